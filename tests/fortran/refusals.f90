! Mistakes that only Fortran can see. The last rank makes them, and all must get the message.
module refusals
    use checks
    implicit none
    private
    public :: test_refusals

    integer, parameter :: wp = c_double, n = 4
    ! 1 on the rank that errs, and 0 on the others.
    integer :: slip

    type :: point
        real(wp) :: x, y
    end type

contains

    subroutine test_refusals()
        suite = 'refusals'
        slip = merge(1, 0, rank == ranks - 1)
        call refuse_sparse()
        call refuse_layouts()
        call refuse_lists()
        call refuse_halos()
        call refuse_on_queues()
    end subroutine

    subroutine refuse_sparse()
        real(wp), target :: b(2*n), x(2*n)
        real(c_float) :: single(n, 2)
        type(point), target :: points(n)
        complex(wp), target :: z(n)
        real(wp), pointer :: heights(:)
        type(hoist_matrix) :: matrix
        type(hoist_solver) :: solver
        type(hoist_result), target :: result
        type(hoist_task) :: task
        integer :: starts(n + 1), i, status
        starts = [(i, i = 1, n + 1)]
        b = 2
        single = 1
        call hoist_matrix_create(context, starts, starts, b(:n - slip), matrix, status=status)
        call refused(status, 'values has 3 entries, but needs at least 4')
        call hoist_matrix_create(context, starts, starts, b, matrix, column_offset=rank*n)
        call hoist_matrix_set_values(matrix, single(:, 1), status)
        call refused(status, 'values is real(real32), but must be real(real64)')
        call hoist_matrix_set_space(matrix, HOIST_NULL_SPACE, single, status=status)
        call refused(status, 'each vector is real(real32)')
        call hoist_solver_create(matrix, solver)
        call hoist_solve(solver, b(:n), x(:n + slip), result, status=status)
        call refused(status, 'x has 5 entries, but must have 4')
        if (ranks > 1) call refused(status, 'rank '//achar(iachar('0') + ranks - 1))
        call hoist_solve_begin(solver, b(:n), x(1:n + slip*n:1 + slip), result, task, status=status)
        call refused(status, 'x is not contiguous')
        call hoist_solve_begin(solver, b(:n), points%y, result, task, status=status)
        call refused(status, 'x is not contiguous')
        heights => points%y
        call hoist_solve_begin(solver, b(:n), heights, result, task, status=status)
        call refused(status, 'x is not contiguous')
        call hoist_solve_begin(solver, b(:n), z%im, result, task, status=status)
        call refused(status, 'x is not contiguous')

        ! Nothing lingers, and the sections that are copied at once may be strided.
        b(2::2) = 6
        points = point(-1, 0)
        call hoist_solve(solver, b(2::2), points%y, result)
        call check(all(abs(points%y - 3) + abs(points%x + 1) < 1e-7_wp), 'a strided solve')
        z = -1
        call hoist_solve(solver, heights, z%im, result)
        call check(all(abs(z - (-1, 1.5_wp)) < 1e-7_wp), 'a solve into imaginary parts')
        call hoist_solve_begin(solver, b(2::2), x(:n), result, task)
        b = 0
        call hoist_task_end(task)
        call check(all(abs(x(:n) - 3) < 1e-7_wp), 'a strided b in the background')
        call hoist_solver_destroy(solver)
        call hoist_solve(solver, b(:n), x(:n), result, status=status)
        call refused(status, 'solver is NULL')
        call hoist_matrix_destroy(matrix)
    end subroutine

    subroutine refuse_layouts()
        real(wp), target :: a(2*n, n), flat(n*n)
        type(point), target :: points(1, n)
        real(wp) :: norm
        type(hoist_layout) :: layout
        type(hoist_dense) :: matrix, view
        integer :: status
        layout = hoist_layout(kind=HOIST_ROW_SLABS, rows=n*ranks, columns=n, slab=n)
        call hoist_dense_wrap(context, layout, a(::1 + slip, :), matrix, status)
        call refused(status, 'local is not contiguous')
        call hoist_dense_wrap(context, layout, a(:, n:1:-1), matrix, status)
        call refused(status, 'local is not contiguous')
        call hoist_dense_wrap(context, layout, a(:, :n - slip), matrix, status)
        call refused(status, 'local is 8 by 3, but this rank holds 4 by 4')
        call hoist_dense_wrap(context, layout, flat(1 + slip:), matrix, status)
        call refused(status, 'local has 15 entries, but needs at least 16')
        layout%leading = 2*n - slip
        call hoist_dense_wrap(context, layout, a, matrix, status)
        call refused(status, 'given as 7, but that of local is 8')
        ! One row of components is a padded matrix, unless the compiler misplaces its first entry.
        points = point(-9, 1)
        call hoist_dense_wrap(context, hoist_layout(kind=HOIST_ROW_SLABS, rows=ranks, columns=n, &
                              slab=1), points%y, matrix, status)
        if (status == HOIST_OK) then
            call hoist_dense_norm(HOIST_NORM_INFINITY, matrix, norm)
            call check(abs(norm - n) < 1e-9_wp, 'one row of components')
            call hoist_dense_destroy(matrix)
        else
            call refused(status, 'local is not contiguous')
        end if
        call hoist_dense_wrap(context, [1, 0, n, n, 2, 2, 0, 0, n], flat, matrix, status)
        call refused(status, 'BLACS')

        call hoist_dense_create(context, HOIST_F64, hoist_dense_shape(rows=n, columns=n), matrix)
        call hoist_dense_view(matrix, hoist_range(1 - slip, 1, 2, 2), view, status)
        call refused(status, 'a range of 2 by 2 from (0, 1) does not lie in a 4 by 4 matrix')
        call hoist_dense_get(matrix, a, root=ranks - 1, status=status)
        call refused(status, 'array is 8 by 4, but must be 4 by 4')
        call hoist_dense_destroy(matrix)
    end subroutine

    subroutine refuse_lists()
        real(wp), target :: values(2*n), a(n, n)
        integer, target :: pivots(2*n), info
        type(hoist_eigen_result), target :: result
        type(hoist_dense) :: matrix, unmade
        type(hoist_task) :: task
        integer :: status
        a = 1
        call hoist_dense_create(context, HOIST_F64, hoist_dense_shape(rows=n, columns=n), matrix)
        call hoist_lu(matrix, pivots(:n - slip), info, status)
        call refused(status, 'pivots has 3 entries')
        call hoist_lu_begin(matrix, pivots(::1 + slip), info, task, status=status)
        call refused(status, 'pivots is not contiguous')
        call hoist_lu_solve(matrix, [1, 1 - slip, 3, 4], matrix, status=status)
        call refused(status, trim(merge('pivots(2) is 0', 'same matrix   ', ranks == 1)))
        call hoist_qr(matrix, values(:n - slip), status)
        call refused(status, 'tau has 3 entries')
        call hoist_dense_multiply(1.0_c_float, matrix, matrix, 0.0_c_float, matrix, status=status)
        call refused(status, 'alpha is real(real32)')
        call hoist_eigh(matrix, values(:n - slip), result, status=status)
        call refused(status, 'values has 3 entries')
        call hoist_eigh(matrix, values, result, b=unmade, status=status)
        call refused(status, 'b was never made')
        call hoist_eigh_begin(matrix, values, result, task, status=status, request= &
                              hoist_eigen_request(subset=HOIST_BY_INDEX, first=1 - slip, count=1))
        call refused(status, 'from number 0 on are wanted, but there are 4, counted from 1')
        call hoist_dense_destroy(matrix)

        call hoist_gesv(a, values(:n + slip), info, status=status)
        call refused(status, 'b has 5 rows, but must have 4')
        call hoist_potrf(a(:, :n - slip), info, status=status)
        call refused(status, 'a is 4 by 3, but must be square')
        call hoist_heev(HOIST_VALUES_ONLY, a, values(:n - slip), status=status)
        call refused(status, 'values has 3 entries')
    end subroutine

    ! A rank that refuses still takes part, so its neighbour fails and does not wait.
    subroutine refuse_halos()
        real(wp), target :: owned(3, 2), ghosts(2, 1)
        type(hoist_halo) :: halo
        integer :: status
        owned = 1
        call hoist_halo_create(context, HOIST_F64, 2, [2_c_int64_t*ranks], halo, components=2)
        if (slip == 1) then
            call hoist_halo_forward_begin(halo, owned(:2, :), ghosts, status)
            call refused(status, 'owned is not contiguous')
        else
            call hoist_halo_forward_begin(halo, flat(owned), ghosts(:, 1))
        end if
        call hoist_halo_end(halo, status)
        call check(status == HOIST_ERROR_ARGUMENT, 'the end of a refused exchange')
        call hoist_halo_destroy(halo)
    contains
        function flat(x)
            real(wp), intent(in), target :: x(4)
            real(wp), pointer :: flat(:)
            flat => x
        end function
    end subroutine

    subroutine refuse_on_queues()
        real(wp), target :: a(n, n, 2)
        integer :: pivots(n, 2), info(2), status
        type(hoist_queue) :: queue
        type(c_ptr) :: device
        a = 1
        call hoist_context_create_queue(context, queue)
        call hoist_batch_lu(queue, a, pivots, info(:1), status)
        call refused(status, 'info has 1 entries, but needs at least 2')
        call hoist_batch_lu(queue, a, pivots(2:, :), info, status)
        call refused(status, 'pivots is 3 by 2, but must be 4 by 2')
        call hoist_queue_allocate(queue, 8_c_int64_t*n, device)
        call hoist_queue_copy(queue, a(1, :, 1), device, status=status)
        call refused(status, 'the host array is not contiguous')
        call hoist_queue_destroy(queue)
    end subroutine
end module
