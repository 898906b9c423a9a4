! Device memory as c_ptr. In checking mode the host back end's device addresses crash host code, so
! this means the same on both back ends.
module device
    use checks
    implicit none
    private
    public :: test_device

    integer, parameter :: wp = c_double, n = 6
    type(hoist_queue) :: queue

contains

    subroutine test_device()
        suite = 'device'
        call hoist_context_create_queue(context, queue)
        call test_queues()
        call test_sparse()
        call test_dense()
        call test_batches()
        call test_halo()
        call hoist_queue_destroy(queue)
    end subroutine

    type(c_ptr) function uploaded(x)
        real(wp), intent(in), target, contiguous :: x(:)
        call hoist_queue_allocate(queue, 8*(size(x, kind=c_int64_t) + 1), uploaded)
        call hoist_queue_copy(queue, x, uploaded)
        call hoist_queue_wait(queue)
    end function

    ! Integers travel as the bits of reals.
    type(c_ptr) function uploaded_indices(x)
        integer, intent(in) :: x(:)
        uploaded_indices = uploaded(transfer(int(x, c_int64_t), [0.0_wp]))
    end function

    subroutine holds(address, wanted, what)
        type(c_ptr), intent(in) :: address
        real(wp), intent(in) :: wanted(:)
        character(*), intent(in) :: what
        real(wp), target :: x(size(wanted))
        call hoist_queue_copy(queue, address, x)
        call hoist_queue_wait(queue)
        call check(all(abs(x - wanted) < 1e-9_wp), what)
    end subroutine

    subroutine test_queues()
        real(wp), pointer :: pinned(:)
        type(hoist_queue) :: other
        type(hoist_queue_state) :: state
        type(c_ptr) :: x, y, host
        integer :: count, status
        call hoist_queue_get_state(queue, state)
        call hoist_device_count(count)
        call check(state%device < count, 'the device of a queue')
        call hoist_queue_wrap(state%device, state%stream, other, status=status)
        call check(status == merge(HOIST_OK, HOIST_ERROR_UNSUPPORTED, state%backend == 'cuda'), &
                   'a wrapped stream')
        call hoist_queue_destroy(other)
        call hoist_queue_create(state%device, other)
        x = uploaded([1.0_wp, 2.0_wp])
        y = uploaded([0.0_wp, 0.0_wp])
        call hoist_queue_allocate(other, 16_c_int64_t, host, HOIST_HOST)
        call c_f_pointer(host, pinned, [2])
        call hoist_queue_copy(queue, HOIST_F64, 2, 1, x, 2, y, 2)
        call hoist_queue_follow(other, queue)
        call hoist_queue_copy(other, y, pinned)
        call hoist_queue_wait(other)
        call check(all(abs(pinned - [1, 2]) < 1e-9_wp), 'a copy to pinned memory')
        call hoist_queue_free(other, host)
        call check(.not. c_associated(host), 'a freed pointer')
        call hoist_queue_destroy(other)
    end subroutine

    subroutine test_sparse()
        integer, allocatable :: starts(:), columns(:)
        real(wp), allocatable :: values(:)
        real(wp) :: ramp(n), image(n)
        type(hoist_csr) :: csr
        type(hoist_matrix) :: matrix
        type(hoist_preconditioner) :: jacobi
        type(hoist_solver) :: solver
        type(hoist_direct) :: direct
        type(hoist_result), target :: result
        type(hoist_task) :: task
        type(c_ptr) :: b, x
        integer :: f, l, i, k, status
        call own_rows(n, f, l)
        call tridiagonal(n, starts, columns, values)
        k = starts(size(starts)) - 1
        ramp = [(i, i = 1, n)]
        image = ramp_image([(i, i = 1, n)], n)
        csr = hoist_csr(index_bytes=8, rows=l - f + 1, entries=k)
        csr%row_starts = uploaded_indices(starts)
        csr%columns = uploaded_indices(columns(:k))
        csr%values = uploaded(values(:k))
        b = uploaded(0*ramp)
        x = uploaded(ramp(f:l))
        call hoist_matrix_create(context, HOIST_F64, csr, matrix, plus=csr)
        call hoist_matrix_multiply(matrix, x, b)
        call holds(b, 2*image(f:l), 'a product with a matrix of two parts')
        call hoist_preconditioner_create(matrix, jacobi, 'preconditioner=jacobi')
        call hoist_preconditioner_apply(jacobi, b, x)
        call holds(x, image(f:l)/4, 'jacobi')

        call hoist_solver_create(matrix, solver, 'rtol=1e-13')
        call hoist_matrix_set_space(matrix, HOIST_NEAR_NULL_SPACE, [x])
        call hoist_solve(solver, b, x, result)
        call holds(x, ramp(f:l), 'a solve')
        call hoist_matrix_set_values_begin(matrix, csr, task, plus=csr)
        call hoist_task_end(task)
        csr%values = uploaded(values(:k)/2)
        call hoist_matrix_set_values(matrix, csr, plus=csr)
        call hoist_solve_begin(solver, b, x, result, task)
        call hoist_task_end(task)
        call holds(x, 2*ramp(f:l), 'a solve in the background')
        call hoist_solver_get_iterate(solver, x, status)
        call refused(status, 'only inside')
        call hoist_solver_destroy(solver)

        call hoist_direct_create(matrix, direct, status=status)
        if (status /= HOIST_ERROR_UNSUPPORTED) then
            call hoist_direct_factor(direct)
            b = uploaded([image(f:l), 0.0_wp, 3*image(f:l)])
            x = uploaded([0*ramp, 0*ramp])
            call hoist_direct_solve(direct, b, x, count=2, ldb=l - f + 2)
            call holds(x, [ramp(f:l), 3*ramp(f:l)], 'a direct solve')
        end if
        call hoist_direct_destroy(direct)
        call hoist_preconditioner_destroy(jacobi)
        call hoist_matrix_destroy(matrix)
    end subroutine

    subroutine test_dense()
        type(hoist_dense) :: a, b
        type(c_ptr) :: local, x
        integer :: info
        local = uploaded(real([4, 2, 2, 5], wp))
        x = uploaded(real([8, 12], wp))
        call hoist_dense_wrap(context, HOIST_F64, &
                              hoist_layout(kind=HOIST_ONE_RANK, rows=2, columns=2), local, a)
        call hoist_dense_create(context, HOIST_F64, hoist_dense_shape(rows=2, columns=1), b)
        call hoist_dense_set(b, x)
        call hoist_cholesky(a, info)
        call hoist_cholesky_solve(a, b)
        call hoist_dense_get(b, x, root=ranks - 1)
        if (rank == 0) call holds(local, real([2, 1, 2, 2], wp), 'a factor in place')
        if (rank == ranks - 1) call holds(x, real([1, 2], wp), 'a dense solve')
        call hoist_dense_destroy(a)
        call hoist_dense_destroy(b)
    end subroutine

    ! Two members of 2 by `columns`.
    type(hoist_batch) function pair(columns, entries)
        integer, intent(in) :: columns, entries(:)
        pair = hoist_batch(count=2, rows=2, columns=columns, leading=2, stride=2*columns)
        pair%data = uploaded(real(entries, wp))
    end function

    subroutine test_batches()
        integer, parameter :: matrices(8) = [2, 1, 1, 2, 4, 0, 0, 9], sides(4) = [4, 5, 4, 18]
        real(wp), parameter :: solutions(4) = [1, 2, 1, 2]
        type(hoist_batch) :: a, b, c
        type(c_ptr) :: list, info
        integer :: way
        list = uploaded_indices([0, 0, 0, 0])
        info = uploaded([1.0_wp, 1.0_wp])
        do way = 1, 3
            a = pair(2, matrices)
            b = pair(1, sides)
            if (way == 1) call hoist_batch_lu(queue, a, list, info)
            if (way == 1) call hoist_batch_lu_solve(queue, a, list, b, info)
            if (way == 2) call hoist_batch_cholesky(queue, a, info)
            if (way == 2) call hoist_batch_cholesky_solve(queue, a, b, info)
            if (way == 3) call hoist_batch_least_squares(queue, a, b, info)
            call holds(b%data, solutions, 'a batch of solves')
        end do
        call holds(info, [0.0_wp, 0.0_wp], 'info')
        a = pair(2, matrices)
        c = pair(1, sides)
        call hoist_batch_multiply(queue, 2.0_wp, a, b, -1.0_wp, c)
        call holds(c%data, real(sides, wp), 'a batch of products')
        b = pair(2, [2, 0, 0, 2, 1, 0, 0, 9])
        call hoist_batch_eigh(queue, HOIST_VALUES_ONLY, a, list, info, b)
        call holds(list, [0.5_wp, 1.5_wp, 1.0_wp, 4.0_wp], 'a batch of eigenvalues')
        a = pair(1, [3, 4, 0, 2])
        call hoist_batch_qr(queue, a, list, info)
        call holds(list, [1.6_wp, 1.0_wp], 'a batch of reflectors')
    end subroutine

    subroutine test_halo()
        type(hoist_halo) :: halo
        type(c_ptr) :: owned, ghosts
        owned = uploaded([rank + 1.0_wp])
        ghosts = uploaded([0.0_wp])
        call hoist_halo_create(context, HOIST_F64, 1, [ranks - rank], halo, queue=queue)
        call hoist_halo_forward_begin(halo, owned, ghosts)
        call hoist_halo_end(halo)
        call holds(ghosts, [real(ranks - rank, wp)], 'forward')
        call hoist_halo_reverse_begin(halo, ghosts, owned)
        call hoist_halo_end(halo)
        call holds(owned, [2*(rank + 1.0_wp)], 'reverse')
        call hoist_halo_destroy(halo)
    end subroutine
end module
