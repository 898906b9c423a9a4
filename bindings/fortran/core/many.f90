! Solves and preconditioning with many columns: solver.h and preconditioner.h.
module hoist_core_many
    use hoist_core_solver
    implicit none

    interface hoist_solve_many
        module procedure solve_many_on_device
    end interface
    interface hoist_preconditioner_apply_many
        module procedure apply_many_on_device
    end interface

contains

    ! Checks an input and an output of a handle with this type and these rows, and stages them.
    subroutine stage_columns(fine, type, rows, names, from, to)
        logical, intent(inout) :: fine
        integer(c_int), intent(in) :: type
        integer(i8), intent(in) :: rows
        character, intent(in) :: names(2)
        type(array_ref), intent(inout) :: from, to
        call need_type(fine, names(1), from%type, type)
        if (type /= no_type) &
            call need_shape(fine, names(1), [from%rows, from%columns], rows, from%columns)
        call need_shape(fine, names(2), [to%rows, to%columns], from%rows, from%columns)
        call stage(fine, names(1), from)
        call stage(fine, names(2), to)
    end subroutine

    pure integer(i8) function leading_or_rows(leading, rows)
        integer(c_int), intent(in), optional :: leading
        integer(i8), intent(in) :: rows
        leading_or_rows = max(rows, 1_i8)
        if (present(leading)) leading_or_rows = leading
    end function

    ! There is a column for each result.
    recursive function solve_into(solver, op, memory, b, ldb, x, ldx, results) result(code)
        type(hoist_solver), intent(in) :: solver
        integer(c_int), intent(in) :: op, memory
        type(c_ptr), intent(in), target :: b, x
        integer(i8), intent(in) :: ldb, ldx
        type(hoist_result), intent(out) :: results(:)
        integer(c_int) :: code
        type(c_result), allocatable :: c(:)
        type(c_result) :: none(1)
        integer :: j, failed
        logical :: fine
        fine = .true.
        allocate (c(max(size(results), 1)), stat=failed)
        if (failed /= 0) then
            call refuse(fine, 'there is no memory for the results')
            none%size = c_sizeof(none(1))
            code = c_solve_many(solver%handle, op, vetted(memory, fine), 1_i8, b, ldb, x, ldx, none)
            return
        end if
        c%size = c_sizeof(none(1))
        code = c_solve_many(solver%handle, op, memory, size(results, kind=i8), b, ldb, x, ldx, c)
        if (code /= HOIST_OK) return
        do j = 1, size(results)
            results(j) = result_of(c(j))
        end do
    end function

    recursive subroutine solve_columns(solver, b, x, results, op, status)
        type(hoist_solver), intent(in) :: solver
        type(array_ref), intent(in) :: b, x
        type(hoist_result), intent(out) :: results(:)
        integer(c_int), intent(in), optional :: op
        integer(c_int), intent(out), optional :: status
        type(array_ref) :: from, to
        integer(c_int) :: code
        logical :: fine
        fine = .true.
        from = b
        to = x
        if (size(results, kind=i8) /= b%columns) &
            call refuse(fine, 'results has # entries, but b has # columns', &
                        [size(results, kind=i8), b%columns])
        call stage_columns(fine, solver%type, solver%rows, ['b', 'x'], from, to)
        if (fine) then
            code = solve_into(solver, given(op), HOIST_HOST, from%address, from%leading, &
                              to%address, to%leading, results)
        else
            code = solve_into(solver, vetted(given(op), fine), HOIST_HOST, c_null_ptr, 0_i8, &
                              c_null_ptr, 0_i8, results(:0))
        end if
        call unstage(to, written=fine)
        call unstage(from, written=.false.)
        call finish('hoist_solve_many', code, status)
    end subroutine

    recursive subroutine solve_many_on_device(solver, b, x, results, op, ldb, ldx, status)
        type(hoist_solver), intent(in) :: solver
        type(c_ptr), intent(in), target :: b, x
        type(hoist_result), intent(out) :: results(:)
        integer(c_int), intent(in), optional :: op, ldb, ldx
        integer(c_int), intent(out), optional :: status
        call finish('hoist_solve_many', solve_into(solver, given(op), HOIST_DEVICE, b, &
                    leading_or_rows(ldb, solver%rows), x, leading_or_rows(ldx, solver%rows), &
                    results), status)
    end subroutine

    recursive subroutine apply_to_columns(p, x, y, op, status)
        type(hoist_preconditioner), intent(in) :: p
        type(array_ref), intent(in) :: x, y
        integer(c_int), intent(in), optional :: op
        integer(c_int), intent(out), optional :: status
        type(array_ref) :: from, to
        integer(c_int) :: code
        logical :: fine
        fine = .true.
        from = x
        to = y
        call stage_columns(fine, p%type, p%rows, ['x', 'y'], from, to)
        code = c_preconditioner_apply_many(p%handle, vetted(given(op), fine), HOIST_HOST, &
                                           x%columns, from%address, from%leading, to%address, &
                                           to%leading)
        call unstage(to, written=fine)
        call unstage(from, written=.false.)
        call finish('hoist_preconditioner_apply_many', code, status)
    end subroutine

    recursive subroutine apply_many_on_device(preconditioner, x, y, count, op, ldx, ldy, status)
        type(hoist_preconditioner), intent(in) :: preconditioner
        type(c_ptr), intent(in), target :: x, y
        integer(c_int), intent(in) :: count
        integer(c_int), intent(in), optional :: op, ldx, ldy
        integer(c_int), intent(out), optional :: status
        call finish('hoist_preconditioner_apply_many', c_preconditioner_apply_many( &
                    preconditioner%handle, given(op), HOIST_DEVICE, int(count, i8), &
                    x, leading_or_rows(ldx, preconditioner%rows), &
                    y, leading_or_rows(ldy, preconditioner%rows)), status)
    end subroutine
end module
