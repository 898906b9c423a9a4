! Contexts: context.h and transports.h.
module hoist_core_context
    use hoist_core_queue
    implicit none

    type :: hoist_context
        type(c_ptr) :: handle = c_null_ptr
        integer(c_int) :: comm = 0, rank = -1
        logical :: has_comm = .false.
    end type

    ! Types with BIND(C) and the same name and components are one type, and MPI fixes this one's
    ! definition. So this is mpi_f08's, and the module needs no MPI module file.
    type, bind(c) :: MPI_Comm
        integer(c_int) :: MPI_VAL
    end type

    type :: hoist_binding
        integer(c_int) :: team = 0, teams = 0, owner = 0, device = 0
        integer(i8) :: device_memory = 0
        character(64) :: host = ''
        character(16) :: backend = '', transport = ''
        character(96) :: device_name = ''
        character(48) :: device_uuid = ''
        character(24) :: device_pci = ''
    end type

    type :: hoist_transports
        real(c_double) :: staged = 0, direct = 0
        character(256) :: advice = ''
    end type

    interface hoist_context_create
        module procedure create_from_integer, create_from_type
    end interface

contains

    subroutine create_from_integer(comm, context, options, status)
        integer(c_int), intent(in) :: comm
        type(hoist_context), intent(out) :: context
        character(*), intent(in), optional :: options
        integer(c_int), intent(out), optional :: status
        call finish('hoist_context_create', &
                    glue_open(comm, to_c(options), context%handle, context%comm, context%rank), &
                    status)
        context%has_comm = c_associated(context%handle)
    end subroutine

    subroutine create_from_type(comm, context, options, status)
        type(MPI_Comm), intent(in) :: comm
        type(hoist_context), intent(out) :: context
        character(*), intent(in), optional :: options
        integer(c_int), intent(out), optional :: status
        call create_from_integer(comm%MPI_VAL, context, options, status)
    end subroutine

    subroutine hoist_context_create_serial(context, options, status)
        type(hoist_context), intent(out) :: context
        character(*), intent(in), optional :: options
        integer(c_int), intent(out), optional :: status
        call finish('hoist_context_create_serial', &
                    c_context_create_serial(to_c(options), context%handle), status)
        if (c_associated(context%handle)) context%rank = 0
    end subroutine

    subroutine hoist_context_destroy(context, status)
        type(hoist_context), intent(inout) :: context
        integer(c_int), intent(out), optional :: status
        if (context%has_comm) call glue_close(context%comm)
        call finish('hoist_context_destroy', c_context_destroy(context%handle), status)
        context = hoist_context()
    end subroutine

    subroutine hoist_context_trim(context, status)
        type(hoist_context), intent(in) :: context
        integer(c_int), intent(out), optional :: status
        call finish('hoist_context_trim', c_context_trim(context%handle), status)
    end subroutine

    subroutine hoist_context_create_queue(context, queue, status)
        type(hoist_context), intent(in) :: context
        type(hoist_queue), intent(out) :: queue
        integer(c_int), intent(out), optional :: status
        call finish('hoist_context_create_queue', &
                    c_context_create_queue(context%handle, queue%handle), status)
    end subroutine

    subroutine hoist_context_get_binding(context, binding, status)
        type(hoist_context), intent(in) :: context
        type(hoist_binding), intent(out) :: binding
        integer(c_int), intent(out), optional :: status
        type(c_binding) :: c
        integer(c_int) :: code
        c%size = c_sizeof(c)
        code = c_context_get_binding(context%handle, c)
        if (code == HOIST_OK) binding = hoist_binding(c%team, c%teams, c%owner, c%device, &
            c%device_memory, from_chars(c%host), from_chars(c%backend), from_chars(c%transport), &
            from_chars(c%device_name), from_chars(c%device_uuid), from_chars(c%device_pci))
        call finish('hoist_context_get_binding', code, status)
    end subroutine

    subroutine hoist_context_get_counters(context, counters, status)
        type(hoist_context), intent(in) :: context
        type(hoist_counters), intent(out) :: counters
        integer(c_int), intent(out), optional :: status
        counters%size = c_sizeof(counters)
        call finish('hoist_context_get_counters', &
                    c_context_get_counters(context%handle, counters), status)
    end subroutine

    subroutine hoist_context_measure_transports(context, transports, status)
        type(hoist_context), intent(in) :: context
        type(hoist_transports), intent(out) :: transports
        integer(c_int), intent(out), optional :: status
        type(c_transports) :: c
        integer(c_int) :: code
        c%size = c_sizeof(c)
        code = c_context_measure_transports(context%handle, c)
        if (code == HOIST_OK) &
            transports = hoist_transports(c%staged, c%direct, from_chars(c%advice))
        call finish('hoist_context_measure_transports', code, status)
    end subroutine
end module
