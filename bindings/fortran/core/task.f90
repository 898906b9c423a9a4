! Solves in the background: task.h. The outputs of a begin are pointer arguments, so the compiler
! insists on variables with the TARGET attribute. C writes to a delivery on the heap, and the end
! converts from there.
module hoist_core_task
    use hoist_core_eigen
    use hoist_core_factor
    use hoist_core_solver
    implicit none

    type :: delivery
        type(c_ptr) :: task = c_null_ptr
        type(c_result) :: c_solved
        type(c_eigen_result) :: c_pairs
        integer(i8) :: c_info = 0
        integer(i8), allocatable :: c_pivots(:)
        type(hoist_result), pointer :: solved => null()
        type(hoist_eigen_result), pointer :: pairs => null()
        integer(c_int), pointer :: info => null(), pivots(:) => null()
    end type

    type :: hoist_task
        type(delivery), pointer, private :: pending => null()
    end type

    interface hoist_solve_begin
        module procedure begin_on_device
    end interface

contains

    ! Where C is to put the task or, after a refusal, null.
    type(c_ptr) function vetted_place(task, fine)
        type(hoist_task), intent(in) :: task
        logical, intent(in) :: fine
        vetted_place = merge(c_loc(task%pending%task), c_null_ptr, fine)
    end function

    subroutine finish_begin(routine, code, task, status)
        character(*), intent(in) :: routine
        integer(c_int), intent(in) :: code
        type(hoist_task), intent(inout) :: task
        integer(c_int), intent(out), optional :: status
        if (code /= HOIST_OK) deallocate (task%pending)
        call finish(routine, code, status)
    end subroutine

    recursive subroutine begin_solve(solver, b, x, result, task, op, status)
        type(hoist_solver), intent(in) :: solver
        type(array_ref), intent(in) :: b, x
        type(hoist_result), intent(in), pointer :: result
        type(hoist_task), intent(out) :: task
        integer(c_int), intent(in), optional :: op
        integer(c_int), intent(out), optional :: status
        integer(c_int) :: code
        allocate (task%pending)
        task%pending%solved => result
        task%pending%c_solved%size = c_sizeof(task%pending%c_solved)
        code = c_solve_begin(solver%handle, given(op), &
                             vetted_pair(solver%type, solver%rows, 'b', b, 'x', x), b%address, &
                             x%address, task%pending%c_solved, vetted_place(task, .true.))
        call finish_begin('hoist_solve_begin', code, task, status)
    end subroutine

    recursive subroutine begin_on_device(solver, b, x, result, task, op, status)
        type(hoist_solver), intent(in) :: solver
        type(c_ptr), intent(in), target :: b, x
        type(hoist_result), intent(in), pointer :: result
        type(hoist_task), intent(out) :: task
        integer(c_int), intent(in), optional :: op
        integer(c_int), intent(out), optional :: status
        call begin_solve(solver, on_device(b), on_device(x), result, task, op, status)
    end subroutine

    subroutine hoist_matrix_set_values_begin(matrix, csr, task, plus, status)
        type(hoist_matrix), intent(in) :: matrix
        type(hoist_csr), intent(in), target :: csr
        type(hoist_task), intent(out) :: task
        type(hoist_csr), intent(in), target, optional :: plus
        integer(c_int), intent(out), optional :: status
        type(hoist_csr), target :: parts(2)
        integer(c_int) :: code
        call join_parts(.true., csr, plus, parts)
        allocate (task%pending)
        code = c_matrix_set_values_begin(matrix%handle, parts(1), vetted_place(task, .true.))
        call finish_begin('hoist_matrix_set_values_begin', code, task, status)
    end subroutine

    subroutine hoist_lu_begin(a, pivots, info, task, b, status)
        type(hoist_dense), intent(in) :: a
        integer(c_int), intent(in), pointer :: pivots(:), info
        type(hoist_task), intent(out) :: task
        type(hoist_dense), intent(in), optional :: b
        integer(c_int), intent(out), optional :: status
        type(array_ref) :: list
        type(c_ptr) :: c_b
        integer(c_int) :: code
        logical :: fine
        fine = .true.
        list = kept(pivots)
        call take_optional(fine, 'b', b, c_b)
        call need_room(fine, 'pivots', list%rows, diagonal_length(a))
        call need_in_place(fine, 'pivots', list, padded=.false.)
        allocate (task%pending)
        allocate (task%pending%c_pivots(diagonal_length(a) + 1))
        task%pending%info => info
        if (fine .and. list%rows > 0) &
            call c_f_pointer(list%address, task%pending%pivots, [diagonal_length(a)])
        code = c_lu_begin(a%handle, c_loc(task%pending%c_pivots), c_b, task%pending%c_info, &
                          vetted_place(task, fine))
        call finish_begin('hoist_lu_begin', code, task, status)
    end subroutine

    subroutine hoist_cholesky_begin(a, info, task, b, triangle, status)
        type(hoist_dense), intent(in) :: a
        integer(c_int), intent(in), pointer :: info
        type(hoist_task), intent(out) :: task
        type(hoist_dense), intent(in), optional :: b
        integer(c_int), intent(in), optional :: triangle
        integer(c_int), intent(out), optional :: status
        type(c_ptr) :: c_b
        integer(c_int) :: code
        logical :: fine
        fine = .true.
        call take_optional(fine, 'b', b, c_b)
        allocate (task%pending)
        task%pending%info => info
        code = c_cholesky_begin(given(triangle), a%handle, c_b, task%pending%c_info, &
                                vetted_place(task, fine))
        call finish_begin('hoist_cholesky_begin', code, task, status)
    end subroutine

    subroutine hoist_least_squares_begin(a, b, info, task, op, status)
        type(hoist_dense), intent(in) :: a, b
        integer(c_int), intent(in), pointer :: info
        type(hoist_task), intent(out) :: task
        integer(c_int), intent(in), optional :: op
        integer(c_int), intent(out), optional :: status
        integer(c_int) :: code
        allocate (task%pending)
        task%pending%info => info
        code = c_least_squares_begin(given(op), a%handle, b%handle, task%pending%c_info, &
                                     vetted_place(task, .true.))
        call finish_begin('hoist_least_squares_begin', code, task, status)
    end subroutine

    ! With a chooser the begin does the whole solve, so the chooser need not outlive it.
    subroutine hoist_eigh_begin(a, values, result, task, b, z, request, chooser, status)
        type(hoist_dense), intent(in) :: a
        real(c_double), intent(in), pointer :: values(:)
        type(hoist_eigen_result), intent(in), pointer :: result
        type(hoist_task), intent(out) :: task
        type(hoist_dense), intent(in), optional :: b, z
        type(hoist_eigen_request), intent(in), optional :: request
        class(hoist_chooser), intent(inout), target, optional :: chooser
        integer(c_int), intent(out), optional :: status
        type(c_eigen_request) :: c_request
        type(array_ref) :: list
        type(c_ptr) :: c_b, c_z
        integer(c_int) :: code
        logical :: fine
        fine = .true.
        list = kept(values)
        call take_optional(fine, 'b', b, c_b)
        call take_optional(fine, 'z', z, c_z)
        call prepare_request(fine, a, list, request, chooser, c_request)
        allocate (task%pending)
        task%pending%pairs => result
        task%pending%c_pairs%size = c_sizeof(task%pending%c_pairs)
        code = c_eigh_begin(a%handle, c_b, c_request, list%address, c_z, task%pending%c_pairs, &
                            vetted_place(task, .true.))
        call finish_begin('hoist_eigh_begin', code, task, status)
    end subroutine

    subroutine hoist_task_test(task, done, status)
        type(hoist_task), intent(in) :: task
        logical, intent(out) :: done
        integer(c_int), intent(out), optional :: status
        type(c_ptr) :: handle
        integer(c_int) :: c_done
        handle = c_null_ptr
        if (associated(task%pending)) handle = task%pending%task
        c_done = 0
        call finish('hoist_task_test', c_task_test(handle, c_done), status)
        done = c_done /= 0
    end subroutine

    subroutine hoist_task_end(task, status)
        type(hoist_task), intent(inout) :: task
        integer(c_int), intent(out), optional :: status
        integer(c_int) :: code
        code = HOIST_OK
        if (associated(task%pending)) then
            code = c_task_end(task%pending%task)
            call deliver(task%pending, code == HOIST_OK)
            deallocate (task%pending)
        end if
        call finish('hoist_task_end', code, status)
    end subroutine

    subroutine deliver(d, succeeded)
        type(delivery), intent(inout) :: d
        logical, intent(in) :: succeeded
        if (associated(d%pairs)) d%pairs = eigen_result_of(d%c_pairs)
        if (associated(d%info)) d%info = int(d%c_info, c_int)
        if (associated(d%solved)) d%solved = hoist_result()
        if (.not. succeeded) return
        if (associated(d%solved)) d%solved = result_of(d%c_solved)
        if (associated(d%pivots)) d%pivots = int(d%c_pivots(:size(d%pivots)), c_int)
    end subroutine
end module
