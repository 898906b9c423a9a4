! Modes of sparse eigenproblems: modes.h.
module hoist_core_modes
    use hoist_core_matrix
    implicit none

    type :: hoist_modes
        type(c_ptr) :: handle = c_null_ptr
        integer(c_int) :: type = no_type
        integer(i8) :: rows = 0
    end type

    type :: hoist_modes_request
        integer(c_int) :: choice = HOIST_MODES_BY_INDEX, first = 1, count = 0
        real(c_double) :: target = 0, low = 0, high = 0
        logical :: bounded = .false., any_b = .false.
    end type

    type :: hoist_modes_info
        integer(c_int) :: outcome = HOIST_MODES_COMPLETE
        integer(i8) :: count = 0
        integer(i8) :: first = 0, asymmetric_row = 0 ! from 1, or 0
        logical :: asymmetric_b = .false.
        integer(i8) :: factorizations = 0, solves = 0
    end type

    interface hoist_modes_find
        module procedure find_unconstrained_modes
    end interface

    interface hoist_modes_get_vectors
        module procedure mode_vectors_on_device
    end interface

contains

    subroutine hoist_modes_advise(context, order, entries, most, status)
        type(hoist_context), intent(in) :: context
        integer(i8), intent(in) :: order, entries
        integer(i8), intent(out) :: most
        integer(c_int), intent(out), optional :: status
        most = 0
        call finish('hoist_modes_advise', c_modes_advise(context%handle, order, entries, most), &
                    status)
    end subroutine

    subroutine find_modes(a, request, modes, constraints, b, options, status)
        type(hoist_matrix), intent(in) :: a
        type(hoist_modes_request), intent(in) :: request
        type(hoist_modes), intent(out) :: modes
        type(array_ref), intent(in), optional :: constraints
        type(hoist_matrix), intent(in), optional :: b
        character(*), intent(in), optional :: options
        integer(c_int), intent(out), optional :: status
        type(c_modes_request) :: c
        type(array_ref) :: columns
        type(c_ptr) :: mass, made
        integer(c_int) :: code
        logical :: fine
        fine = .true.
        mass = c_null_ptr
        made = c_null_ptr
        if (present(b)) then
            mass = b%handle
            if (.not. c_associated(mass)) call refuse(fine, 'b was never made, or is destroyed')
        end if
        if (present(constraints)) then
            columns = constraints
            call need_type(fine, 'constraints', columns%type, a%type)
            call need_shape(fine, 'constraints', [columns%rows, columns%columns], a%rows, &
                            columns%columns)
            call stage(fine, 'constraints', columns)
        end if
        c = c_modes_request(0, request%choice, request%first - 1_i8, request%count, &
                            request%target, request%low, request%high, flag(request%bounded), &
                            flag(request%any_b), columns%columns, columns%leading, HOIST_HOST, &
                            columns%address)
        c%size = merge(c_sizeof(c), 0_c_size_t, fine)
        code = c_modes_find(a%handle, mass, c, to_c(options), made)
        call unstage(columns, written=.false.)
        if (c_associated(made)) modes = hoist_modes(made, a%type, a%rows)
        call finish('hoist_modes_find', code, status)
    end subroutine

    subroutine find_unconstrained_modes(a, request, modes, b, options, status)
        type(hoist_matrix), intent(in) :: a
        type(hoist_modes_request), intent(in) :: request
        type(hoist_modes), intent(out) :: modes
        type(hoist_matrix), intent(in), optional :: b
        character(*), intent(in), optional :: options
        integer(c_int), intent(out), optional :: status
        call find_modes(a, request, modes, b=b, options=options, status=status)
    end subroutine

    subroutine hoist_modes_get_info(modes, info, status)
        type(hoist_modes), intent(in) :: modes
        type(hoist_modes_info), intent(out) :: info
        integer(c_int), intent(out), optional :: status
        type(c_modes_info) :: c
        integer(c_int) :: code
        c%size = c_sizeof(c)
        code = c_modes_get_info(modes%handle, c)
        if (code == HOIST_OK) info = hoist_modes_info(c%outcome, c%count, c%first + 1, &
            c%asymmetric_row + 1, c%asymmetric_b /= 0, c%factorizations, c%solves)
        call finish('hoist_modes_get_info', code, status)
    end subroutine

    ! Fills the whole array, from pair number `first` on.
    subroutine hoist_modes_get_values(modes, values, first, status)
        type(hoist_modes), intent(in) :: modes
        real(c_double), intent(inout) :: values(:)
        integer(c_int), intent(in), optional :: first
        integer(c_int), intent(out), optional :: status
        call finish('hoist_modes_get_values', c_modes_get_values(modes%handle, &
                    given(first, 1) - 1_i8, size(values, kind=i8), values), status)
    end subroutine

    subroutine get_mode_vectors(modes, z, first, status)
        type(hoist_modes), intent(in) :: modes
        type(array_ref), intent(in) :: z
        integer(c_int), intent(in), optional :: first
        integer(c_int), intent(out), optional :: status
        type(array_ref) :: to
        integer(c_int) :: code
        logical :: fine
        fine = .true.
        to = z
        call need_type(fine, 'z', z%type, modes%type)
        if (modes%type /= no_type) &
            call need_shape(fine, 'z', [z%rows, z%columns], modes%rows, z%columns)
        call stage(fine, 'z', to)
        code = c_modes_get_vectors(modes%handle, given(first, 1) - 1_i8, &
                                   merge(z%columns, -1_i8, fine), HOIST_HOST, to%address, to%leading)
        call unstage(to, written=code == HOIST_OK)
        call finish('hoist_modes_get_vectors', code, status)
    end subroutine

    subroutine mode_vectors_on_device(modes, z, first, count, ldz, status)
        type(hoist_modes), intent(in) :: modes
        type(c_ptr), intent(in), target :: z
        integer(c_int), intent(in), optional :: first, count, ldz
        integer(c_int), intent(out), optional :: status
        integer(i8) :: leading
        leading = max(modes%rows, 1_i8)
        if (present(ldz)) leading = ldz
        call finish('hoist_modes_get_vectors', c_modes_get_vectors(modes%handle, &
                    given(first, 1) - 1_i8, int(given(count, 1), i8), HOIST_DEVICE, z, leading), &
                    status)
    end subroutine

    subroutine hoist_modes_destroy(modes, status)
        type(hoist_modes), intent(inout) :: modes
        integer(c_int), intent(out), optional :: status
        call finish('hoist_modes_destroy', c_modes_destroy(modes%handle), status)
        modes = hoist_modes()
    end subroutine
end module
