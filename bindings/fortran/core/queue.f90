! Queues, their memory and their copies: queue.h.
module hoist_core_queue
    use hoist_core_arrays
    implicit none

    type :: hoist_queue
        type(c_ptr) :: handle = c_null_ptr
    end type

    type :: hoist_queue_state
        integer(c_int) :: device = 0
        type(c_ptr) :: stream = c_null_ptr
        character(16) :: backend = ''
        character(96) :: device_name = ''
        character(48) :: device_uuid = ''
        integer(i8) :: waits = 0, device_allocations = 0, device_bytes = 0, device_bytes_peak = 0
    end type

    interface hoist_queue_copy
        module procedure copy_within_device
    end interface

contains

    subroutine hoist_device_count(count, options, status)
        integer(c_int), intent(out) :: count
        character(*), intent(in), optional :: options
        integer(c_int), intent(out), optional :: status
        count = 0
        call finish('hoist_device_count', c_device_count(to_c(options), count), status)
    end subroutine

    subroutine hoist_queue_create(device, queue, options, status)
        integer(c_int), intent(in) :: device
        type(hoist_queue), intent(out) :: queue
        character(*), intent(in), optional :: options
        integer(c_int), intent(out), optional :: status
        call finish('hoist_queue_create', c_queue_create(device, to_c(options), queue%handle), &
                    status)
    end subroutine

    subroutine hoist_queue_wrap(device, stream, queue, options, status)
        integer(c_int), intent(in) :: device
        type(c_ptr), intent(in), target :: stream
        type(hoist_queue), intent(out) :: queue
        character(*), intent(in), optional :: options
        integer(c_int), intent(out), optional :: status
        call finish('hoist_queue_wrap', c_queue_wrap(device, stream, to_c(options), queue%handle), &
                    status)
    end subroutine

    subroutine hoist_queue_destroy(queue, status)
        type(hoist_queue), intent(inout) :: queue
        integer(c_int), intent(out), optional :: status
        call finish('hoist_queue_destroy', c_queue_destroy(queue%handle), status)
        queue = hoist_queue()
    end subroutine

    subroutine hoist_queue_get_state(queue, state, status)
        type(hoist_queue), intent(in) :: queue
        type(hoist_queue_state), intent(out) :: state
        integer(c_int), intent(out), optional :: status
        type(c_queue_state) :: c
        integer(c_int) :: code
        c%size = c_sizeof(c)
        code = c_queue_get_state(queue%handle, c)
        if (code == HOIST_OK) state = hoist_queue_state(c%device, c%stream, from_chars(c%backend), &
            from_chars(c%device_name), from_chars(c%device_uuid), c%waits, c%device_allocations, &
            c%device_bytes, c%device_bytes_peak)
        call finish('hoist_queue_get_state', code, status)
    end subroutine

    subroutine hoist_queue_wait(queue, status)
        type(hoist_queue), intent(in) :: queue
        integer(c_int), intent(out), optional :: status
        call finish('hoist_queue_wait', c_queue_wait(queue%handle), status)
    end subroutine

    subroutine hoist_queue_follow(queue, leader, status)
        type(hoist_queue), intent(in) :: queue, leader
        integer(c_int), intent(out), optional :: status
        call finish('hoist_queue_follow', c_queue_follow(queue%handle, leader%handle), status)
    end subroutine

    ! `memory` is HOIST_DEVICE unless it is given.
    subroutine hoist_queue_allocate(queue, bytes, array, memory, status)
        type(hoist_queue), intent(in) :: queue
        integer(i8), intent(in) :: bytes
        type(c_ptr), intent(out) :: array
        integer(c_int), intent(in), optional :: memory
        integer(c_int), intent(out), optional :: status
        array = c_null_ptr
        call finish('hoist_queue_allocate', &
                    c_queue_allocate(queue%handle, given(memory, HOIST_DEVICE), bytes, array), &
                    status)
    end subroutine

    subroutine hoist_queue_free(queue, array, status)
        type(hoist_queue), intent(in) :: queue
        type(c_ptr), intent(inout) :: array
        integer(c_int), intent(out), optional :: status
        integer(c_int) :: code
        code = c_queue_free(queue%handle, array)
        if (code == HOIST_OK) array = c_null_ptr
        call finish('hoist_queue_free', code, status)
    end subroutine

    subroutine copy_within_device(queue, type, rows, columns, from, from_leading, to, to_leading, &
                                  status)
        type(hoist_queue), intent(in) :: queue
        integer(c_int), intent(in) :: type, rows, columns, from_leading, to_leading
        type(c_ptr), intent(in), target :: from, to
        integer(c_int), intent(out), optional :: status
        call finish('hoist_queue_copy', c_queue_copy(queue%handle, type, int(rows, i8), &
                    int(columns, i8), HOIST_DEVICE, from, int(from_leading, i8), HOIST_DEVICE, to, &
                    int(to_leading, i8)), status)
    end subroutine

    ! Copies all of a host array to or from the device, where its leading dimension is `leading`.
    subroutine copy_array(queue, host, device, upload, leading, status)
        type(hoist_queue), intent(in) :: queue
        type(array_ref), intent(in) :: host
        type(c_ptr), intent(in), target :: device
        logical, intent(in) :: upload
        integer(c_int), intent(in), optional :: leading
        integer(c_int), intent(out), optional :: status
        integer(c_int) :: code
        integer(i8) :: there, here
        logical :: fine
        fine = .true.
        call need_in_place(fine, 'the host array', host, padded=.true.)
        here = max(host%leading, host%rows)
        there = max(host%rows, 1_i8)
        if (present(leading)) there = leading
        if (upload) then
            code = c_queue_copy(queue%handle, host%type, host%rows, host%columns, &
                                vetted(HOIST_HOST, fine), host%address, here, HOIST_DEVICE, &
                                device, there)
        else
            code = c_queue_copy(queue%handle, host%type, host%rows, host%columns, HOIST_DEVICE, &
                                device, there, vetted(HOIST_HOST, fine), host%address, here)
        end if
        call finish('hoist_queue_copy', code, status)
    end subroutine
end module
