    ! Dense matrices and batches.
    subroutine load(matrix, whole)
        type(hoist_dense), intent(out) :: matrix
        SCALAR, intent(in) :: whole(:, :)
        call hoist_dense_create(context, TAG, &
                                hoist_dense_shape(rows=size(whole, 1), columns=size(whole, 2)), &
                                matrix)
        call hoist_dense_set(matrix, whole, root=ranks - 1)
    end subroutine

    ! Gives every rank the matrix, and destroys it.
    subroutine unload(matrix, whole)
        type(hoist_dense), intent(inout) :: matrix
        SCALAR, intent(inout) :: whole(:, :)
        integer :: root
        do root = 0, ranks - 1
            call hoist_dense_get(matrix, whole, root=root)
        end do
        call hoist_dense_destroy(matrix)
    end subroutine

    subroutine test_dense()
        SCALAR, target :: whole(n, n)
        SCALAR :: x(n, 2), tau(n)
        type(hoist_dense) :: a, b, c
        integer :: first, last
        ! A slab of a larger array is used where it is.
        call own_rows(n, first, last)
        whole = general
        call hoist_dense_wrap(context, hoist_layout(kind=HOIST_ROW_SLABS, rows=n, columns=n, &
                              slab=last - first + 1), whole(first:last, :), a)
        call load(b, sides)
        call load(c, sides)
        call hoist_dense_multiply(twist, a, b, -one, c, op_a=HOIST_TRANSPOSE)
        call unload(c, x)
        call same(x, twist*times(transpose(general), sides) - sides, 'multiply')

        call hoist_qr(a, tau)
        call hoist_qr_apply(a, tau, b, op=HOIST_CONJUGATE_TRANSPOSE)
        call hoist_dense_solve_triangular(twist, a, b, triangle=HOIST_UPPER)
        call unload(b, x(n:1:-1, :))
        call solves(general, x(n:1:-1, :)/twist, 'qr')
        call hoist_dense_destroy(a)
    end subroutine

    subroutine test_batches()
        SCALAR :: a(n, n, 3), b(n, n, 2), x(n, 2, 2), tau(n, 2)
        real(wp) :: w(n, 2)
        integer :: pivots(n, 2), info(2)
        type(hoist_queue) :: queue
        call hoist_context_create_queue(context, queue)
        a(:, :, 1) = 0
        a(:, :, 3) = general
        x = spread(sides, 3, 2)
        call hoist_batch_lu(queue, a(:, :, ::2), pivots, info)
        call check(all(info == [1, 0]), 'info of batch lu')
        call hoist_batch_lu_solve(queue, a(:, :, ::2), pivots, x, info, HOIST_TRANSPOSE)
        call solves(transpose(general), x(:, :, 2), 'batch lu')

        b = spread(hermitian, 3, 2)
        x = spread(sides, 3, 2)
        call hoist_batch_cholesky(queue, b, info, HOIST_UPPER)
        call hoist_batch_cholesky_solve(queue, b, x, info, HOIST_UPPER)
        call solves(hermitian, x(:, :, 2), 'batch cholesky')

        b = spread(general, 3, 2)
        x = spread(sides, 3, 2)
        call hoist_batch_multiply(queue, twist, b, spread(sides, 3, 2), one, x)
        call same(x(:, :, 2), twist*times(general, sides) + sides, 'batch multiply')
        x = spread(sides, 3, 2)
        call hoist_batch_least_squares(queue, b(:, :4, :), x, info)
        call fits(x(:, :, 2), 'batch least squares')
        b = spread(general, 3, 2)
        call hoist_batch_qr(queue, b, tau, info)
        ! The first column of Q is e - tau v.
        call same_vector(b(1, 1, 2)*[1 - tau(1, 2), -tau(1, 2)*b(2:, 1, 2)], general(:, 1), &
                         'batch qr')

        a = spread(hermitian, 3, 3)
        call hoist_batch_eigh(queue, HOIST_VALUES_AND_VECTORS, a(:, :, :2), w, info)
        call are_pairs(a(:, :, 2), w(:, 2), .false., 'batch eigh')
        a = spread(hermitian, 3, 3)
        b = spread(mass, 3, 2)
        call hoist_batch_eigh(queue, HOIST_VALUES_AND_VECTORS, a(:, :, :2), w, info, b)
        call are_pairs(a(:, :, 2), w(:, 2), .true., 'generalized batch eigh')
        call test_queue(queue)
        call hoist_queue_destroy(queue)
    end subroutine

    subroutine test_queue(queue)
        type(hoist_queue), intent(in) :: queue
        SCALAR, target :: host(n + 1, n), x(n, 2)
        type(c_ptr) :: a, c
        call hoist_queue_allocate(queue, 16_c_int64_t*n*n, a)
        call hoist_queue_allocate(queue, 16_c_int64_t*n*n, c)
        host(:n, :) = general
        call hoist_queue_copy(queue, host(:n, :), a)
        call hoist_queue_multiply(queue, n, 2, n, twist, a, n, a, n, 0*one, c, n, HOIST_TRANSPOSE)
        call hoist_queue_add(queue, n, 2, -one, a, n, one, c, n, c, n)
        call hoist_queue_axpy(queue, 2*n, twist, a, c)
        call hoist_queue_copy(queue, c, x)
        call hoist_queue_wait(queue)
        call same(x, twist*times(transpose(general), general(:, :2)) + (twist - 1)*general(:, :2), &
                  'arithmetic on a queue')
    end subroutine
