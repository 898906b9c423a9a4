! The C functions for sparse solves, tasks and halos.
! Without TARGET, gfortran takes INTENT(IN) to cover the memory that a c_ptr points to.
module hoist_c_calls_sparse
    use, intrinsic :: iso_c_binding
    use hoist_c_structs
    implicit none

    interface
        integer(c_int) function c_matrix_create(context, type, csr, matrix) &
                bind(c, name='hoist_matrix_create')
            import
            type(c_ptr), value, intent(in), target :: context
            integer(c_int), value, intent(in) :: type
            type(hoist_csr), intent(in), target :: csr
            type(c_ptr), intent(inout) :: matrix
        end function
        integer(c_int) function c_matrix_create_rectangular(context, type, csr, local_columns, &
                matrix) bind(c, name='hoist_matrix_create_rectangular')
            import
            type(c_ptr), value, intent(in), target :: context
            integer(c_int), value, intent(in) :: type
            type(hoist_csr), intent(in), target :: csr
            integer(c_int64_t), value, intent(in) :: local_columns
            type(c_ptr), intent(inout) :: matrix
        end function
        integer(c_int) function c_matrix_set_values(matrix, csr) &
                bind(c, name='hoist_matrix_set_values')
            import
            type(c_ptr), value, intent(in), target :: matrix
            type(hoist_csr), intent(in), target :: csr
        end function
        integer(c_int) function c_matrix_create_callback(context, type, rows, apply, user, matrix) &
                bind(c, name='hoist_matrix_create_callback')
            import
            type(c_ptr), value, intent(in), target :: context, user
            integer(c_int), value, intent(in) :: type
            integer(c_int64_t), value, intent(in) :: rows
            type(c_funptr), value, intent(in) :: apply
            type(c_ptr), intent(inout) :: matrix
        end function
        integer(c_int) function c_matrix_set_block_size(matrix, block_size) &
                bind(c, name='hoist_matrix_set_block_size')
            import
            type(c_ptr), value, intent(in), target :: matrix
            integer(c_int), value, intent(in) :: block_size
        end function
        integer(c_int) function c_matrix_set_coordinates(matrix, dimensions, rows_per_point, &
                points) bind(c, name='hoist_matrix_set_coordinates')
            import
            type(c_ptr), value, intent(in), target :: matrix
            integer(c_int), value, intent(in) :: dimensions, rows_per_point
            real(c_double), intent(in) :: points(*)
        end function
        integer(c_int) function c_matrix_set_fields(matrix, fields) &
                bind(c, name='hoist_matrix_set_fields')
            import
            type(c_ptr), value, intent(in), target :: matrix
            integer(c_int), intent(in) :: fields(*)
        end function
        integer(c_int) function c_matrix_set_space(matrix, space, constant, count, memory, &
                vectors) bind(c, name='hoist_matrix_set_space')
            import
            type(c_ptr), value, intent(in), target :: matrix
            integer(c_int), value, intent(in) :: space, constant, count, memory
            type(c_ptr), intent(in) :: vectors(*)
        end function
        integer(c_int) function c_matrix_set_gradient(matrix, gradient, dimensions, coordinates, &
                flags) bind(c, name='hoist_matrix_set_gradient')
            import
            type(c_ptr), value, intent(in), target :: matrix, gradient
            integer(c_int), value, intent(in) :: dimensions, flags
            real(c_double), intent(in) :: coordinates(*)
        end function
        integer(c_int) function c_matrix_set_interpolations(matrix, gradient, dimensions, count, &
                interpolations) bind(c, name='hoist_matrix_set_interpolations')
            import
            type(c_ptr), value, intent(in), target :: matrix, gradient
            integer(c_int), value, intent(in) :: dimensions, count
            type(c_ptr), intent(in) :: interpolations(*)
        end function
        integer(c_int) function c_matrix_multiply(matrix, op, memory, x, y) &
                bind(c, name='hoist_matrix_multiply')
            import
            type(c_ptr), value, intent(in), target :: matrix, x, y
            integer(c_int), value, intent(in) :: op, memory
        end function
        integer(c_int) function c_matrix_destroy(matrix) bind(c, name='hoist_matrix_destroy')
            import
            type(c_ptr), value, intent(in), target :: matrix
        end function
        integer(c_int) function c_preconditioner_create(matrix, options, preconditioner) &
                bind(c, name='hoist_preconditioner_create')
            import
            type(c_ptr), value, intent(in), target :: matrix
            character(kind=c_char), intent(in) :: options(*)
            type(c_ptr), intent(inout) :: preconditioner
        end function
        integer(c_int) function c_preconditioner_create_callback(matrix, apply, user, &
                preconditioner) bind(c, name='hoist_preconditioner_create_callback')
            import
            type(c_ptr), value, intent(in), target :: matrix, user
            type(c_funptr), value, intent(in) :: apply
            type(c_ptr), intent(inout) :: preconditioner
        end function
        integer(c_int) function c_preconditioner_apply(preconditioner, op, memory, x, y) &
                bind(c, name='hoist_preconditioner_apply')
            import
            type(c_ptr), value, intent(in), target :: preconditioner, x, y
            integer(c_int), value, intent(in) :: op, memory
        end function
        integer(c_int) function c_preconditioner_apply_many(preconditioner, op, memory, count, &
                x, ldx, y, ldy) bind(c, name='hoist_preconditioner_apply_many')
            import
            type(c_ptr), value, intent(in), target :: preconditioner, x, y
            integer(c_int), value, intent(in) :: op, memory
            integer(c_int64_t), value, intent(in) :: count, ldx, ldy
        end function
        integer(c_int) function c_preconditioner_update(preconditioner) &
                bind(c, name='hoist_preconditioner_update')
            import
            type(c_ptr), value, intent(in), target :: preconditioner
        end function
        integer(c_int) function c_preconditioner_get_info(preconditioner, info) &
                bind(c, name='hoist_preconditioner_get_info')
            import
            type(c_ptr), value, intent(in), target :: preconditioner
            type(c_preconditioner_info), intent(inout) :: info
        end function
        integer(c_int) function c_preconditioner_destroy(preconditioner) &
                bind(c, name='hoist_preconditioner_destroy')
            import
            type(c_ptr), value, intent(in), target :: preconditioner
        end function
        integer(c_int) function c_direct_create(matrix, options, direct) &
                bind(c, name='hoist_direct_create')
            import
            type(c_ptr), value, intent(in), target :: matrix
            character(kind=c_char), intent(in) :: options(*)
            type(c_ptr), intent(inout) :: direct
        end function
        integer(c_int) function c_direct_factor(direct) bind(c, name='hoist_direct_factor')
            import
            type(c_ptr), value, intent(in), target :: direct
        end function
        integer(c_int) function c_direct_solve(direct, op, memory, count, b, ldb, x, ldx) &
                bind(c, name='hoist_direct_solve')
            import
            type(c_ptr), value, intent(in), target :: direct, b, x
            integer(c_int), value, intent(in) :: op, memory
            integer(c_int64_t), value, intent(in) :: count, ldb, ldx
        end function
        integer(c_int) function c_direct_get_inertia(direct, negative, zero, positive) &
                bind(c, name='hoist_direct_get_inertia')
            import
            type(c_ptr), value, intent(in), target :: direct
            integer(c_int64_t), intent(inout) :: negative, zero, positive
        end function
        integer(c_int) function c_direct_get_info(direct, info) bind(c, name='hoist_direct_get_info')
            import
            type(c_ptr), value, intent(in), target :: direct
            type(c_direct_info), intent(inout) :: info
        end function
        integer(c_int) function c_direct_destroy(direct) bind(c, name='hoist_direct_destroy')
            import
            type(c_ptr), value, intent(in), target :: direct
        end function
        integer(c_int) function c_modes_advise(context, order, entries, most) &
                bind(c, name='hoist_modes_advise')
            import
            type(c_ptr), value, intent(in), target :: context
            integer(c_int64_t), value, intent(in) :: order, entries
            integer(c_int64_t), intent(inout) :: most
        end function
        integer(c_int) function c_modes_find(a, b, request, options, modes) &
                bind(c, name='hoist_modes_find')
            import
            type(c_ptr), value, intent(in), target :: a, b
            type(c_modes_request), intent(in) :: request
            character(kind=c_char), intent(in) :: options(*)
            type(c_ptr), intent(inout) :: modes
        end function
        integer(c_int) function c_modes_get_info(modes, info) bind(c, name='hoist_modes_get_info')
            import
            type(c_ptr), value, intent(in), target :: modes
            type(c_modes_info), intent(inout) :: info
        end function
        integer(c_int) function c_modes_get_values(modes, first, count, values) &
                bind(c, name='hoist_modes_get_values')
            import
            type(c_ptr), value, intent(in), target :: modes
            integer(c_int64_t), value, intent(in) :: first, count
            real(c_double), intent(inout) :: values(*)
        end function
        integer(c_int) function c_modes_get_vectors(modes, first, count, memory, z, ldz) &
                bind(c, name='hoist_modes_get_vectors')
            import
            type(c_ptr), value, intent(in), target :: modes, z
            integer(c_int64_t), value, intent(in) :: first, count, ldz
            integer(c_int), value, intent(in) :: memory
        end function
        integer(c_int) function c_modes_destroy(modes) bind(c, name='hoist_modes_destroy')
            import
            type(c_ptr), value, intent(in), target :: modes
        end function
        pure type(c_ptr) function c_reason_string(reason) bind(c, name='hoist_reason_string')
            import
            integer(c_int), value, intent(in) :: reason
        end function
        integer(c_int) function c_solver_create(matrix, options, solver) &
                bind(c, name='hoist_solver_create')
            import
            type(c_ptr), value, intent(in), target :: matrix
            character(kind=c_char), intent(in) :: options(*)
            type(c_ptr), intent(inout) :: solver
        end function
        integer(c_int) function c_solver_set_options(solver, options) &
                bind(c, name='hoist_solver_set_options')
            import
            type(c_ptr), value, intent(in), target :: solver
            character(kind=c_char), intent(in) :: options(*)
        end function
        integer(c_int) function c_solver_set_preconditioner(solver, preconditioner) &
                bind(c, name='hoist_solver_set_preconditioner')
            import
            type(c_ptr), value, intent(in), target :: solver, preconditioner
        end function
        integer(c_int) function c_solver_get_preconditioner(solver, preconditioner) &
                bind(c, name='hoist_solver_get_preconditioner')
            import
            type(c_ptr), value, intent(in), target :: solver
            type(c_ptr), intent(inout) :: preconditioner
        end function
        integer(c_int) function c_solver_set_monitor(solver, monitor, user, decides) &
                bind(c, name='hoist_solver_set_monitor')
            import
            type(c_ptr), value, intent(in), target :: solver, user
            type(c_funptr), value, intent(in) :: monitor
            integer(c_int), value, intent(in) :: decides
        end function
        integer(c_int) function c_solver_get_iterate(solver, memory, x) &
                bind(c, name='hoist_solver_get_iterate')
            import
            type(c_ptr), value, intent(in), target :: solver, x
            integer(c_int), value, intent(in) :: memory
        end function
        integer(c_int) function c_solve(solver, op, memory, b, x, result) &
                bind(c, name='hoist_solve')
            import
            type(c_ptr), value, intent(in), target :: solver, b, x
            integer(c_int), value, intent(in) :: op, memory
            type(c_result), intent(inout) :: result
        end function
        integer(c_int) function c_solve_many(solver, op, memory, count, b, ldb, x, ldx, results) &
                bind(c, name='hoist_solve_many')
            import
            type(c_ptr), value, intent(in), target :: solver, b, x
            integer(c_int), value, intent(in) :: op, memory
            integer(c_int64_t), value, intent(in) :: count, ldb, ldx
            type(c_result), intent(inout) :: results(*)
        end function
        integer(c_int) function c_solver_destroy(solver) bind(c, name='hoist_solver_destroy')
            import
            type(c_ptr), value, intent(in), target :: solver
        end function
        integer(c_int) function c_solve_begin(solver, op, memory, b, x, result, task) &
                bind(c, name='hoist_solve_begin')
            import
            type(c_ptr), value, intent(in), target :: solver, b, x, task
            integer(c_int), value, intent(in) :: op, memory
            type(c_result), intent(inout), target :: result
        end function
        integer(c_int) function c_matrix_set_values_begin(matrix, csr, task) &
                bind(c, name='hoist_matrix_set_values_begin')
            import
            type(c_ptr), value, intent(in), target :: matrix, task
            type(hoist_csr), intent(in), target :: csr
        end function
        integer(c_int) function c_lu_begin(a, pivots, b, info, task) &
                bind(c, name='hoist_lu_begin')
            import
            type(c_ptr), value, intent(in), target :: a, pivots, b, task
            integer(c_int64_t), intent(inout), target :: info
        end function
        integer(c_int) function c_cholesky_begin(triangle, a, b, info, task) &
                bind(c, name='hoist_cholesky_begin')
            import
            integer(c_int), value, intent(in) :: triangle
            type(c_ptr), value, intent(in), target :: a, b, task
            integer(c_int64_t), intent(inout), target :: info
        end function
        integer(c_int) function c_least_squares_begin(op, a, b, info, task) &
                bind(c, name='hoist_least_squares_begin')
            import
            integer(c_int), value, intent(in) :: op
            type(c_ptr), value, intent(in), target :: a, b, task
            integer(c_int64_t), intent(inout), target :: info
        end function
        integer(c_int) function c_eigh_begin(a, b, request, values, z, result, task) &
                bind(c, name='hoist_eigh_begin')
            import
            type(c_ptr), value, intent(in), target :: a, b, values, z, task
            type(c_eigen_request), intent(in), target :: request
            type(c_eigen_result), intent(inout), target :: result
        end function
        integer(c_int) function c_task_test(task, done) bind(c, name='hoist_task_test')
            import
            type(c_ptr), value, intent(in), target :: task
            integer(c_int), intent(inout) :: done
        end function
        integer(c_int) function c_task_end(task) bind(c, name='hoist_task_end')
            import
            type(c_ptr), value, intent(in), target :: task
        end function
        integer(c_int) function c_halo_create(context, layout, queue, halo) &
                bind(c, name='hoist_halo_create')
            import
            type(c_ptr), value, intent(in), target :: context, queue
            type(c_halo_layout), intent(in) :: layout
            type(c_ptr), intent(inout) :: halo
        end function
        integer(c_int) function c_halo_forward_begin(halo, memory, owned, ghosts) &
                bind(c, name='hoist_halo_forward_begin')
            import
            type(c_ptr), value, intent(in), target :: halo, owned, ghosts
            integer(c_int), value, intent(in) :: memory
        end function
        integer(c_int) function c_halo_reverse_begin(halo, memory, ghosts, owned) &
                bind(c, name='hoist_halo_reverse_begin')
            import
            type(c_ptr), value, intent(in), target :: halo, ghosts, owned
            integer(c_int), value, intent(in) :: memory
        end function
        integer(c_int) function c_halo_end(halo) bind(c, name='hoist_halo_end')
            import
            type(c_ptr), value, intent(in), target :: halo
        end function
        integer(c_int) function c_halo_destroy(halo) bind(c, name='hoist_halo_destroy')
            import
            type(c_ptr), value, intent(in), target :: halo
        end function
    end interface
end module
