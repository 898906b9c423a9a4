! Batches: batch.h. The routines here take hoist_batch values and the addresses of their lists.
! Those for Fortran arrays go through run_on_host.
module hoist_core_batch
    use hoist_core_queue
    implicit none

    ! One call, whichever routine it is. `list` is for the pivots, tau or the eigenvalues.
    type :: batch_job
        character(32) :: routine = ''
        type(hoist_batch) :: a = hoist_batch(), b = hoist_batch(), c = hoist_batch()
        type(c_ptr) :: list = c_null_ptr, info = c_null_ptr
        integer(c_int) :: op = 0, op_b = 0, triangle = 0, job = 0, pencil = 0
        type(c_ptr) :: alpha = c_null_ptr, beta = c_null_ptr
        logical :: generalized = .false.
    end type

    interface hoist_batch_lu
        module procedure batch_lu
    end interface
    interface hoist_batch_lu_solve
        module procedure batch_lu_solve
    end interface
    interface hoist_batch_cholesky
        module procedure batch_cholesky
    end interface
    interface hoist_batch_cholesky_solve
        module procedure batch_cholesky_solve
    end interface
    interface hoist_batch_qr
        module procedure batch_qr
    end interface
    interface hoist_batch_least_squares
        module procedure batch_least_squares
    end interface
    interface hoist_batch_eigh
        module procedure batch_eigh
    end interface

contains

    subroutine run_batch(fine, queue, job, status)
        logical, intent(in) :: fine
        type(hoist_queue), intent(in) :: queue
        type(batch_job), intent(in), target :: job
        integer(c_int), intent(out), optional :: status
        type(batch_job), target :: j
        integer(c_int) :: code
        j = job
        j%a%size = merge(c_sizeof(j%a), 0_c_size_t, fine)
        j%b%size = j%a%size
        j%c%size = j%a%size
        select case (j%routine)
        case ('lu')
            code = c_batch_lu(queue%handle, j%a, j%list, j%info)
        case ('lu_solve')
            code = c_batch_lu_solve(queue%handle, j%op, j%a, j%list, j%b, j%info)
        case ('cholesky')
            code = c_batch_cholesky(queue%handle, j%triangle, j%a, j%info)
        case ('cholesky_solve')
            code = c_batch_cholesky_solve(queue%handle, j%triangle, j%a, j%b, j%info)
        case ('qr')
            code = c_batch_qr(queue%handle, j%a, j%list, j%info)
        case ('least_squares')
            code = c_batch_least_squares(queue%handle, j%a, j%b, j%info)
        case ('eigh')
            code = c_batch_eigh(queue%handle, j%job, j%triangle, j%pencil, j%a, &
                                merge(c_loc(j%b), c_null_ptr, j%generalized), j%list, j%info)
        case default
            code = c_batch_multiply(queue%handle, j%op, j%op_b, j%alpha, j%a, j%b, j%beta, j%c, &
                                    j%info)
        end select
        if (present(status)) status = code
        if (code /= HOIST_OK) call finish('hoist_batch_'//trim(j%routine), code, status)
    end subroutine

    ! Checks the lists, and widens the integers among them. `list` is tau or the eigenvalues.
    subroutine run_on_host(queue, job, info, list, pivots, new_pivots, status)
        type(hoist_queue), intent(in) :: queue
        type(batch_job), intent(in), target :: job
        integer(c_int), intent(inout) :: info(:)
        type(array_ref), intent(in), optional :: list
        integer(c_int), intent(in), optional :: pivots(:, :)
        integer(c_int), intent(inout), optional :: new_pivots(:, :)
        integer(c_int), intent(out), optional :: status
        integer(i8), allocatable, target :: wide_info(:), wide_pivots(:, :)
        type(batch_job) :: j
        integer(i8) :: length, count
        integer(c_int) :: code
        logical :: fine
        fine = .true.
        j = job
        length = min(j%a%rows, j%a%columns)
        count = j%a%count
        call need_room(fine, 'info', size(info, kind=i8), count)
        allocate (wide_info(count + 1))
        allocate (wide_pivots(length, merge(count, 0_i8, present(pivots) .or. present(new_pivots))))
        j%info = c_loc(wide_info)
        if (present(list)) then
            call need_shape(fine, trim(merge('tau   ', 'values', j%routine == 'qr')), &
                            [list%rows, list%columns], length, count)
            j%list = list%address
        else if (size(wide_pivots, kind=i8) > 0) then
            wide_pivots(:, :) = 0
            j%list = c_loc(wide_pivots)
        end if
        if (present(new_pivots)) &
            call need_shape(fine, 'pivots', shape(new_pivots, i8), length, count)
        if (present(pivots)) call need_shape(fine, 'pivots', shape(pivots, i8), length, count)
        if (present(pivots) .and. fine) wide_pivots(:, :) = pivots
        call run_batch(fine, queue, j, code)
        if (code == HOIST_OK) info(:count) = int(wide_info(:count), c_int)
        if (code == HOIST_OK .and. present(new_pivots)) new_pivots = int(wide_pivots, c_int)
        call finish('hoist_batch_'//trim(j%routine), code, status)
    end subroutine

    subroutine batch_lu(queue, a, pivots, info, status)
        type(hoist_queue), intent(in) :: queue
        type(hoist_batch), intent(in), target :: a
        type(c_ptr), intent(in), target :: pivots, info
        integer(c_int), intent(out), optional :: status
        call run_batch(.true., queue, batch_job('lu', a, list=pivots, info=info), status)
    end subroutine

    subroutine batch_lu_solve(queue, a, pivots, b, info, op, status)
        type(hoist_queue), intent(in) :: queue
        type(hoist_batch), intent(in), target :: a, b
        type(c_ptr), intent(in), target :: pivots, info
        integer(c_int), intent(in), optional :: op
        integer(c_int), intent(out), optional :: status
        call run_batch(.true., queue, &
                       batch_job('lu_solve', a, b, list=pivots, info=info, op=given(op)), status)
    end subroutine

    subroutine batch_cholesky(queue, a, info, triangle, status)
        type(hoist_queue), intent(in) :: queue
        type(hoist_batch), intent(in), target :: a
        type(c_ptr), intent(in), target :: info
        integer(c_int), intent(in), optional :: triangle
        integer(c_int), intent(out), optional :: status
        call run_batch(.true., queue, &
                       batch_job('cholesky', a, info=info, triangle=given(triangle)), status)
    end subroutine

    subroutine batch_cholesky_solve(queue, a, b, info, triangle, status)
        type(hoist_queue), intent(in) :: queue
        type(hoist_batch), intent(in), target :: a, b
        type(c_ptr), intent(in), target :: info
        integer(c_int), intent(in), optional :: triangle
        integer(c_int), intent(out), optional :: status
        call run_batch(.true., queue, batch_job('cholesky_solve', a, b, info=info, &
                       triangle=given(triangle)), status)
    end subroutine

    subroutine batch_qr(queue, a, tau, info, status)
        type(hoist_queue), intent(in) :: queue
        type(hoist_batch), intent(in), target :: a
        type(c_ptr), intent(in), target :: tau, info
        integer(c_int), intent(out), optional :: status
        call run_batch(.true., queue, batch_job('qr', a, list=tau, info=info), status)
    end subroutine

    subroutine batch_least_squares(queue, a, b, info, status)
        type(hoist_queue), intent(in) :: queue
        type(hoist_batch), intent(in), target :: a, b
        type(c_ptr), intent(in), target :: info
        integer(c_int), intent(out), optional :: status
        call run_batch(.true., queue, batch_job('least_squares', a, b, info=info), status)
    end subroutine

    subroutine batch_eigh(queue, job, a, values, info, b, triangle, pencil, status)
        type(hoist_queue), intent(in) :: queue
        integer(c_int), intent(in) :: job
        type(hoist_batch), intent(in), target :: a
        type(c_ptr), intent(in), target :: values, info
        type(hoist_batch), intent(in), target, optional :: b
        integer(c_int), intent(in), optional :: triangle, pencil
        integer(c_int), intent(out), optional :: status
        type(batch_job) :: j
        j = batch_job('eigh', a, list=values, info=info, triangle=given(triangle), job=job, &
                      pencil=given(pencil), generalized=present(b))
        if (present(b)) j%b = b
        call run_batch(.true., queue, j, status)
    end subroutine
end module
