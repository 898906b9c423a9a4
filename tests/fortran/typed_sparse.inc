    ! Sparse solves, operators and halos.
    subroutine scale_vector(self, transpose, x, y, status)
        class(scaling), intent(inout) :: self
        integer, intent(in) :: transpose
        SCALAR, intent(in) :: x(:)
        SCALAR, intent(out) :: y(:)
        integer, intent(inout) :: status
        y = merge(2, 1, transpose == HOIST_TRANSPOSE)*self%factor*x
        self%calls = self%calls + 1
        status = self%outcome
    end subroutine

#define SETUP PICK(hoist_scsr_setup, hoist_dcsr_setup, hoist_ccsr_setup, hoist_zcsr_setup)
#define UPDATE PICK(hoist_scsr_update, hoist_dcsr_update, hoist_ccsr_update, hoist_zcsr_update)
#define SOLVE PICK(hoist_scsr_solve, hoist_dcsr_solve, hoist_ccsr_solve, hoist_zcsr_solve)
    subroutine test_sparse()
        integer, allocatable :: starts(:), columns(:)
        real(c_double), allocatable :: entries(:)
        SCALAR, target :: ramp(n), b(n), x(n), values(3*n)
        type(hoist_matrix) :: matrix
        type(hoist_solver) :: solver
        type(hoist_preconditioner) :: preconditioner
        type(scaling), target :: operator
        type(hoist_result), target :: result
        type(hoist_task) :: task
        integer(c_int64_t) :: handle
        real(wp) :: residual
        integer :: f, l, i, status, iterations
        call own_rows(n, f, l)
        call tridiagonal(n, starts, columns, entries)
        values = 0
        values(:starts(size(starts)) - 1) = twist*real(entries(:starts(size(starts)) - 1), wp)
        ramp = [(one*i, i = 1, n)]
        b = twist*real(ramp_image([(i, i = 1, n)], n), wp)

        call hoist_matrix_create(context, starts, columns, values, matrix)
        call hoist_matrix_multiply(matrix, ramp(f:l), x(l:f:-1))
        call same_vector(x(l:f:-1), b(f:l), 'sparse multiply')
        call hoist_solver_create(matrix, solver, 'rtol=0')
        call hoist_solve(solver, b(f:l), x(f:l), result)
        call same_vector(x(f:l), ramp(f:l), 'solve')
        call hoist_matrix_set_values(matrix, 2*values)
        call hoist_solve_begin(solver, 4*b(f:l), x(f:l), result, task)
        call hoist_task_end(task)
        call same_vector(x(f:l), 2*ramp(f:l), 'solve in the background, with new values')
        call check(result%reason > 0, 'the result of a task')

        operator%rows = l - f + 1
        call hoist_preconditioner_create_callback(matrix, operator, preconditioner)
        call hoist_solver_set_preconditioner(solver, preconditioner)
        call hoist_solve(solver, 2*b(f:l), x(f:l), result)
        call same_vector(x(f:l), ramp(f:l), 'solve with a callback')
        call check(operator%calls > 1 .and. result%preconditioner == 'callback', 'the callback')
        operator%factor = twist
        call hoist_preconditioner_apply(preconditioner, ramp(f:l), x(f:l))
        call same_vector(x(f:l), twist*ramp(f:l), 'apply')
        call hoist_preconditioner_destroy(preconditioner)
        call hoist_solver_destroy(solver)
        call hoist_matrix_destroy(matrix)

        call hoist_matrix_create_callback(context, operator, matrix)
        call hoist_matrix_multiply(matrix, ramp(f:l), x(f:l), HOIST_TRANSPOSE)
        call same_vector(x(f:l), 2*twist*ramp(f:l), 'a matrix that calls back')
        operator%outcome = merge(3, 0, rank == ranks - 1)
        call hoist_matrix_multiply(matrix, ramp(f:l), x(f:l), status=status)
        call check(status == HOIST_ERROR_CALLBACK, 'a callback that fails')
        call hoist_matrix_destroy(matrix)

        call SETUP(world, l - f + 1, starts, columns, 3*values, 'rtol=0', handle, status)
        call UPDATE(handle, values, status)
        call SOLVE(handle, b(f:), x(f:), iterations, residual, status)
        call same_vector(x(f:l), ramp(f:l), 'external sparse solve')
        call check(status == 0 .and. iterations > 0 .and. residual < 1e-3, 'its outcome')
        call hoist_csr_free(handle)
        call SOLVE(handle, b(f:), x(f:), iterations, residual, status)
        call refused(-status, 'solver is NULL')
    end subroutine

    subroutine test_halo()
        SCALAR, target :: u(2, 3)
        type(hoist_halo) :: halo
        integer :: next
        ! Each rank owns two entries, and has the next rank's first as its ghost.
        next = modulo(rank + 1, ranks)
        call hoist_halo_create(context, TAG, 2, [2*next + 1], halo, components=2)
        u = twist*rank
        u(2, 1) = 7
        call hoist_halo_begin_forward(halo, u(:, :2), u(:, 3:))
        call hoist_halo_end(halo)
        call same_vector(u(:, 3), [twist*next, 7*one], 'forward')
        call hoist_halo_begin_reverse(halo, u(:, 3:), u(:, :2))
        call hoist_halo_end(halo)
        call same_vector(u(:, 1), [2*twist*rank, 14*one], 'reverse')
        call hoist_halo_destroy(halo)
    end subroutine
