! The C functions for dense matrices and the drivers.
! Without TARGET, gfortran takes INTENT(IN) to cover the memory that a c_ptr points to.
module hoist_c_calls_dense
    use, intrinsic :: iso_c_binding
    use hoist_c_structs
    implicit none

    interface
        integer(c_int) function c_dense_create(context, type, shape, matrix) &
                bind(c, name='hoist_dense_create')
            import
            type(c_ptr), value, intent(in), target :: context
            integer(c_int), value, intent(in) :: type
            type(hoist_dense_shape), intent(in) :: shape
            type(c_ptr), intent(inout) :: matrix
        end function
        integer(c_int) function c_dense_wrap(context, type, layout, local, matrix) &
                bind(c, name='hoist_dense_wrap')
            import
            type(c_ptr), value, intent(in), target :: context, local
            integer(c_int), value, intent(in) :: type
            type(hoist_layout), intent(in) :: layout
            type(c_ptr), intent(inout) :: matrix
        end function
        integer(c_int) function c_dense_view(matrix, range, view) bind(c, name='hoist_dense_view')
            import
            type(c_ptr), value, intent(in), target :: matrix
            type(hoist_range), value, intent(in) :: range
            type(c_ptr), intent(inout) :: view
        end function
        integer(c_int) function c_dense_destroy(matrix) bind(c, name='hoist_dense_destroy')
            import
            type(c_ptr), value, intent(in), target :: matrix
        end function
        integer(c_int) function c_dense_set(matrix, range, root, memory, array, leading) &
                bind(c, name='hoist_dense_set')
            import
            type(c_ptr), value, intent(in), target :: matrix, array
            type(hoist_range), value, intent(in) :: range
            integer(c_int), value, intent(in) :: root, memory
            integer(c_int64_t), value, intent(in) :: leading
        end function
        integer(c_int) function c_dense_get(matrix, range, root, memory, array, leading) &
                bind(c, name='hoist_dense_get')
            import
            type(c_ptr), value, intent(in), target :: matrix, array
            type(hoist_range), value, intent(in) :: range
            integer(c_int), value, intent(in) :: root, memory
            integer(c_int64_t), value, intent(in) :: leading
        end function
        integer(c_int) function c_dense_copy(op, a, b) bind(c, name='hoist_dense_copy')
            import
            integer(c_int), value, intent(in) :: op
            type(c_ptr), value, intent(in), target :: a, b
        end function
        integer(c_int) function c_dense_multiply(op_a, op_b, alpha, a, b, beta, c) &
                bind(c, name='hoist_dense_multiply')
            import
            integer(c_int), value, intent(in) :: op_a, op_b
            type(c_ptr), value, intent(in), target :: alpha, a, b, beta, c
        end function
        integer(c_int) function c_dense_rank_update(triangle, op, alpha, a, beta, c) &
                bind(c, name='hoist_dense_rank_update')
            import
            integer(c_int), value, intent(in) :: triangle, op
            real(c_double), value, intent(in) :: alpha, beta
            type(c_ptr), value, intent(in), target :: a, c
        end function
        integer(c_int) function c_dense_multiply_symmetric(side, triangle, mirror, alpha, a, b, &
                beta, c) bind(c, name='hoist_dense_multiply_symmetric')
            import
            integer(c_int), value, intent(in) :: side, triangle, mirror
            type(c_ptr), value, intent(in), target :: alpha, a, b, beta, c
        end function
        integer(c_int) function c_dense_update_symmetric(triangle, mirror, op, alpha, a, b, beta, &
                c) bind(c, name='hoist_dense_update_symmetric')
            import
            integer(c_int), value, intent(in) :: triangle, mirror, op
            type(c_ptr), value, intent(in), target :: alpha, a, b, beta, c
        end function
        integer(c_int) function c_dense_multiply_triangular(side, triangle, op, diagonal, alpha, &
                a, b) bind(c, name='hoist_dense_multiply_triangular')
            import
            integer(c_int), value, intent(in) :: side, triangle, op, diagonal
            type(c_ptr), value, intent(in), target :: alpha, a, b
        end function
        integer(c_int) function c_dense_invert_triangular(triangle, diagonal, a, info) &
                bind(c, name='hoist_dense_invert_triangular')
            import
            integer(c_int), value, intent(in) :: triangle, diagonal
            type(c_ptr), value, intent(in), target :: a
            integer(c_int64_t), intent(inout) :: info
        end function
        integer(c_int) function c_dense_solve_triangular(side, triangle, op, diagonal, alpha, a, &
                b) bind(c, name='hoist_dense_solve_triangular')
            import
            integer(c_int), value, intent(in) :: side, triangle, op, diagonal
            type(c_ptr), value, intent(in), target :: alpha, a, b
        end function
        integer(c_int) function c_dense_norm(norm, a, value) bind(c, name='hoist_dense_norm')
            import
            integer(c_int), value, intent(in) :: norm
            type(c_ptr), value, intent(in), target :: a
            real(c_double), intent(inout) :: value
        end function
        integer(c_int) function c_dense_asymmetry(a, definite, noise, value, row, column) &
                bind(c, name='hoist_dense_asymmetry')
            import
            type(c_ptr), value, intent(in), target :: a
            integer(c_int), value, intent(in) :: definite
            real(c_double), value, intent(in) :: noise
            real(c_double), intent(inout) :: value
            integer(c_int64_t), intent(inout) :: row, column
        end function
        integer(c_int) function c_context_set_progress(context, progress, user) &
                bind(c, name='hoist_context_set_progress')
            import
            type(c_ptr), value, intent(in), target :: context, user
            type(c_funptr), value, intent(in) :: progress
        end function
        integer(c_int) function c_lu(a, pivots, info) bind(c, name='hoist_lu')
            import
            type(c_ptr), value, intent(in), target :: a, pivots
            integer(c_int64_t), intent(inout) :: info
        end function
        integer(c_int) function c_lu_solve(op, a, pivots, b) bind(c, name='hoist_lu_solve')
            import
            integer(c_int), value, intent(in) :: op
            type(c_ptr), value, intent(in), target :: a, pivots, b
        end function
        integer(c_int) function c_cholesky(triangle, a, info) bind(c, name='hoist_cholesky')
            import
            integer(c_int), value, intent(in) :: triangle
            type(c_ptr), value, intent(in), target :: a
            integer(c_int64_t), intent(inout) :: info
        end function
        integer(c_int) function c_lu_invert(a, pivots, info) bind(c, name='hoist_lu_invert')
            import
            type(c_ptr), value, intent(in), target :: a, pivots
            integer(c_int64_t), intent(inout) :: info
        end function
        integer(c_int) function c_cholesky_invert(triangle, a, info) &
                bind(c, name='hoist_cholesky_invert')
            import
            integer(c_int), value, intent(in) :: triangle
            type(c_ptr), value, intent(in), target :: a
            integer(c_int64_t), intent(inout) :: info
        end function
        integer(c_int) function c_cholesky_reduce(pencil, triangle, b, a) &
                bind(c, name='hoist_cholesky_reduce')
            import
            integer(c_int), value, intent(in) :: pencil, triangle
            type(c_ptr), value, intent(in), target :: b, a
        end function
        integer(c_int) function c_cholesky_solve(triangle, a, b) &
                bind(c, name='hoist_cholesky_solve')
            import
            integer(c_int), value, intent(in) :: triangle
            type(c_ptr), value, intent(in), target :: a, b
        end function
        integer(c_int) function c_qr(a, tau) bind(c, name='hoist_qr')
            import
            type(c_ptr), value, intent(in), target :: a, tau
        end function
        integer(c_int) function c_qr_apply(side, op, a, tau, c) bind(c, name='hoist_qr_apply')
            import
            integer(c_int), value, intent(in) :: side, op
            type(c_ptr), value, intent(in), target :: a, tau, c
        end function
        integer(c_int) function c_least_squares(op, a, b, info) bind(c, name='hoist_least_squares')
            import
            integer(c_int), value, intent(in) :: op
            type(c_ptr), value, intent(in), target :: a, b
            integer(c_int64_t), intent(inout) :: info
        end function
        integer(c_int) function c_eigh(a, b, request, values, z, result) &
                bind(c, name='hoist_eigh')
            import
            type(c_ptr), value, intent(in), target :: a, b, values, z
            type(c_eigen_request), intent(in), target :: request
            type(c_eigen_result), intent(inout) :: result
        end function
        integer(c_int) function c_eigh_accurate(a, b, request, values, z, result, accuracy) &
                bind(c, name='hoist_eigh_accurate')
            import
            type(c_ptr), value :: a, b, values, z
            type(c_eigen_request), intent(in), target :: request
            type(c_eigen_result), intent(inout) :: result
            type(c_eigen_accuracy), intent(inout) :: accuracy
        end function
        integer(c_int) function c_eigh_memory(context, shape, bytes) &
                bind(c, name='hoist_eigh_memory')
            import
            type(c_ptr), value, intent(in), target :: context
            type(c_eigen_shape), intent(in) :: shape
            integer(c_int64_t), intent(inout) :: bytes
        end function
        integer(c_int) function c_eigh_check(context, shape) bind(c, name='hoist_eigh_check')
            import
            type(c_ptr), value, intent(in), target :: context
            type(c_eigen_shape), intent(in) :: shape
        end function
        integer(c_int) function c_svd(a, values, u, vh) bind(c, name='hoist_svd')
            import
            type(c_ptr), value, intent(in), target :: a, values, u, vh
        end function
        integer(c_int) function c_getrf(type, m, n, a, lda, pivots, info) &
                bind(c, name='hoist_getrf')
            import
            integer(c_int), value, intent(in) :: type
            integer(c_int64_t), value, intent(in) :: m, n, lda
            type(c_ptr), value, intent(in), target :: a, pivots
            integer(c_int64_t), intent(inout) :: info
        end function
        integer(c_int) function c_getrs(type, op, n, nrhs, a, lda, pivots, b, ldb) &
                bind(c, name='hoist_getrs')
            import
            integer(c_int), value, intent(in) :: type, op
            integer(c_int64_t), value, intent(in) :: n, nrhs, lda, ldb
            type(c_ptr), value, intent(in), target :: a, pivots, b
        end function
        integer(c_int) function c_gesv(type, n, nrhs, a, lda, pivots, b, ldb, info) &
                bind(c, name='hoist_gesv')
            import
            integer(c_int), value, intent(in) :: type
            integer(c_int64_t), value, intent(in) :: n, nrhs, lda, ldb
            type(c_ptr), value, intent(in), target :: a, pivots, b
            integer(c_int64_t), intent(inout) :: info
        end function
        integer(c_int) function c_potrf(type, triangle, n, a, lda, info) &
                bind(c, name='hoist_potrf')
            import
            integer(c_int), value, intent(in) :: type, triangle
            integer(c_int64_t), value, intent(in) :: n, lda
            type(c_ptr), value, intent(in), target :: a
            integer(c_int64_t), intent(inout) :: info
        end function
        integer(c_int) function c_potrs(type, triangle, n, nrhs, a, lda, b, ldb) &
                bind(c, name='hoist_potrs')
            import
            integer(c_int), value, intent(in) :: type, triangle
            integer(c_int64_t), value, intent(in) :: n, nrhs, lda, ldb
            type(c_ptr), value, intent(in), target :: a, b
        end function
        integer(c_int) function c_posv(type, triangle, n, nrhs, a, lda, b, ldb, info) &
                bind(c, name='hoist_posv')
            import
            integer(c_int), value, intent(in) :: type, triangle
            integer(c_int64_t), value, intent(in) :: n, nrhs, lda, ldb
            type(c_ptr), value, intent(in), target :: a, b
            integer(c_int64_t), intent(inout) :: info
        end function
        integer(c_int) function c_gels(type, op, m, n, nrhs, a, lda, b, ldb, info) &
                bind(c, name='hoist_gels')
            import
            integer(c_int), value, intent(in) :: type, op
            integer(c_int64_t), value, intent(in) :: m, n, nrhs, lda, ldb
            type(c_ptr), value, intent(in), target :: a, b
            integer(c_int64_t), intent(inout) :: info
        end function
        integer(c_int) function c_heev(type, job, triangle, n, a, lda, values) &
                bind(c, name='hoist_heev')
            import
            integer(c_int), value, intent(in) :: type, job, triangle
            integer(c_int64_t), value, intent(in) :: n, lda
            type(c_ptr), value, intent(in), target :: a, values
        end function
        integer(c_int) function c_hegv(type, pencil, job, triangle, n, a, lda, b, ldb, values, &
                info) bind(c, name='hoist_hegv')
            import
            integer(c_int), value, intent(in) :: type, pencil, job, triangle
            integer(c_int64_t), value, intent(in) :: n, lda, ldb
            type(c_ptr), value, intent(in), target :: a, b, values
            integer(c_int64_t), intent(inout) :: info
        end function
    end interface
end module
