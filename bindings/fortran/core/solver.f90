! Iterative solvers: solver.h.
module hoist_core_solver
    use hoist_core_callbacks
    use hoist_core_matrix
    implicit none

    type :: hoist_solver
        type(c_ptr) :: handle = c_null_ptr
        integer(c_int) :: type = no_type
        integer(i8) :: rows = 0
    end type

    type :: hoist_result
        integer(c_int) :: reason = HOIST_ITERATING
        integer(i8) :: iterations = 0
        real(c_double) :: residual_norm = 0, rhs_norm = 0, inconsistency = 0
        character(16) :: krylov = '', preconditioner = ''
        integer(c_int) :: levels = 0
        real(c_double) :: setup_seconds = 0, solve_seconds = 0
    end type

    interface hoist_solve
        module procedure solve_on_device
    end interface
    interface hoist_solver_get_iterate
        module procedure get_iterate_to_device
    end interface

contains

    subroutine hoist_solver_create(matrix, solver, options, status)
        type(hoist_matrix), intent(in) :: matrix
        type(hoist_solver), intent(out) :: solver
        character(*), intent(in), optional :: options
        integer(c_int), intent(out), optional :: status
        type(c_ptr) :: made
        made = c_null_ptr
        call finish('hoist_solver_create', c_solver_create(matrix%handle, to_c(options), made), &
                    status)
        if (c_associated(made)) solver = hoist_solver(made, matrix%type, matrix%rows)
    end subroutine

    subroutine hoist_solver_set_options(solver, options, status)
        type(hoist_solver), intent(in) :: solver
        character(*), intent(in) :: options
        integer(c_int), intent(out), optional :: status
        call finish('hoist_solver_set_options', &
                    c_solver_set_options(solver%handle, to_c(options)), status)
    end subroutine

    subroutine hoist_solver_set_preconditioner(solver, preconditioner, status)
        type(hoist_solver), intent(in) :: solver
        type(hoist_preconditioner), intent(in), optional :: preconditioner
        integer(c_int), intent(out), optional :: status
        type(c_ptr) :: handle
        handle = c_null_ptr
        if (present(preconditioner)) handle = preconditioner%handle
        call finish('hoist_solver_set_preconditioner', &
                    c_solver_set_preconditioner(solver%handle, handle), status)
    end subroutine

    subroutine hoist_solver_get_preconditioner(solver, preconditioner, status)
        type(hoist_solver), intent(in) :: solver
        type(hoist_preconditioner), intent(out) :: preconditioner
        integer(c_int), intent(out), optional :: status
        type(c_ptr) :: made
        made = c_null_ptr
        call finish('hoist_solver_get_preconditioner', &
                    c_solver_get_preconditioner(solver%handle, made), status)
        if (c_associated(made)) &
            preconditioner = hoist_preconditioner(made, solver%type, solver%rows)
    end subroutine

    subroutine hoist_solver_set_monitor(solver, monitor, decides, status)
        type(hoist_solver), intent(in) :: solver
        class(hoist_monitor), intent(in), pointer, optional :: monitor
        logical, intent(in), optional :: decides
        integer(c_int), intent(out), optional :: status
        type(c_funptr) :: relay
        type(c_ptr) :: user
        relay = c_null_funptr
        user = c_null_ptr
        if (present(monitor)) call attach_monitor(monitor, relay, user)
        call finish('hoist_solver_set_monitor', &
                    c_solver_set_monitor(solver%handle, relay, user, flag(decides)), status)
    end subroutine

    subroutine get_iterate(solver, x, status)
        type(hoist_solver), intent(in) :: solver
        type(array_ref), intent(in) :: x
        integer(c_int), intent(out), optional :: status
        call finish('hoist_solver_get_iterate', c_solver_get_iterate(solver%handle, &
                    vetted_pair(solver%type, solver%rows, 'x', x, 'x', x), x%address), status)
    end subroutine

    subroutine get_iterate_to_device(solver, x, status)
        type(hoist_solver), intent(in) :: solver
        type(c_ptr), intent(in), target :: x
        integer(c_int), intent(out), optional :: status
        call get_iterate(solver, on_device(x), status)
    end subroutine

    pure type(hoist_result) function result_of(c)
        type(c_result), intent(in) :: c
        result_of = hoist_result(c%reason, c%iterations, c%residual_norm, c%rhs_norm, &
            c%inconsistency, from_chars(c%krylov), from_chars(c%preconditioner), c%levels, &
            c%setup_seconds, c%solve_seconds)
    end function

    recursive subroutine solve_vector(solver, b, x, result, op, status)
        type(hoist_solver), intent(in) :: solver
        type(array_ref), intent(in) :: b, x
        type(hoist_result), intent(out) :: result
        integer(c_int), intent(in), optional :: op
        integer(c_int), intent(out), optional :: status
        type(c_result) :: c
        integer(c_int) :: code
        c%size = c_sizeof(c)
        code = c_solve(solver%handle, given(op), &
                       vetted_pair(solver%type, solver%rows, 'b', b, 'x', x), b%address, &
                       x%address, c)
        if (code == HOIST_OK) result = result_of(c)
        call finish('hoist_solve', code, status)
    end subroutine

    recursive subroutine solve_on_device(solver, b, x, result, op, status)
        type(hoist_solver), intent(in) :: solver
        type(c_ptr), intent(in), target :: b, x
        type(hoist_result), intent(out) :: result
        integer(c_int), intent(in), optional :: op
        integer(c_int), intent(out), optional :: status
        call solve_vector(solver, on_device(b), on_device(x), result, op, status)
    end subroutine

    subroutine hoist_solver_destroy(solver, status)
        type(hoist_solver), intent(inout) :: solver
        integer(c_int), intent(out), optional :: status
        call finish('hoist_solver_destroy', c_solver_destroy(solver%handle), status)
        solver = hoist_solver()
    end subroutine
end module
