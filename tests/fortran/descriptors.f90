! ScaLAPACK descriptors, on five ranks with the `mpi` module. The grid is 2 by 2, ordered by columns
! and with its first block on the last rank; one rank is outside it. pdelset and pdelget place the
! entries, so ScaLAPACK says where they belong.
program descriptors
    use, intrinsic :: iso_c_binding
    use hoist
    use mpi
    implicit none
    integer, parameter :: n = 11, block = 3
    integer, external :: numroc
    real(c_double), allocatable, target :: a(:, :), b(:)
    real(c_double) :: x
    type(hoist_context) :: context
    type(hoist_dense) :: whole, matrix, column, rhs
    type(hoist_queue) :: queue
    type(c_ptr) :: device
    integer :: desc_a(9), desc_b(9), pivots(n), grid, p, q, row, col, rows, i, j, info, status

    call MPI_Init(info)
    call blacs_get(-1, 0, grid)
    call blacs_gridinit(grid, 'C', 2, 2)
    call blacs_gridinfo(grid, p, q, row, col)
    desc_a = -1
    desc_b = -1
    if (row < 0) then
        allocate (a(0, 0), b(0))
    else
        rows = numroc(n, block, row, 1, p)
        allocate (a(rows + 2, numroc(n, block, col, 1, q)), b(rows))
        call descinit(desc_a, n, n, block, block, 1, 1, grid, rows + 2, info)
        call descinit(desc_b, n, 1, block, block, 1, 0, grid, rows, info)
        ! From row and column 2 on, a(i, j) = |i - j| + i, and the solution is all ones.
        do i = 1, n
            do j = 1, n
                call pdelset(a, i, j, desc_a, real(abs(i - j) + i, c_double))
            end do
            call pdelset(b, i, 1, desc_b, real(sum([(abs(i - j) + i, j = 2, n)]), c_double))
        end do
    end if

    call hoist_context_create(MPI_COMM_WORLD, context)
    call hoist_dense_wrap(context, desc_a, a(:, 2:), whole, status)
    call refused('but this rank holds')
    call hoist_dense_wrap(context, desc_a(:8), a, whole, status)
    call refused('descriptor has 8 entries')
    call hoist_dense_wrap(context, [1, 99, desc_a(3:)], a, whole, status)
    call refused('no BLACS grid')
    call hoist_dense_wrap(context, [(-1, i = 1, 9)], a, whole, status)
    call refused('no rank has a descriptor')

    ! A stays on the host, and b goes to the device.
    call hoist_context_create_queue(context, queue)
    call hoist_queue_allocate(queue, 8_c_int64_t*n, device)
    call hoist_queue_copy(queue, b, device)
    call hoist_queue_wait(queue)
    call hoist_dense_wrap(context, desc_a, a, whole)
    call hoist_dense_wrap(context, HOIST_F64, desc_b, device, column)
    call hoist_dense_view(whole, hoist_range(2, 2, n - 1, n - 1), matrix)
    call hoist_dense_view(column, hoist_range(2, 1, n - 1, 1), rhs)
    call hoist_lu(matrix, pivots, info)
    call hoist_lu_solve(matrix, pivots, rhs)
    call hoist_queue_copy(queue, device, b)
    call hoist_queue_wait(queue)
    do i = 1, merge(n, 0, row >= 0)
        call pdelget('A', ' ', x, b, i, 1, desc_b)
        if (.not. abs(x - merge(1, 65, i > 1)) < 1e-10_c_double) error stop 'wrong solution'
    end do

    call hoist_dense_destroy(rhs)
    call hoist_dense_destroy(matrix)
    call hoist_dense_destroy(column)
    call hoist_dense_destroy(whole)
    call hoist_queue_destroy(queue)
    call hoist_context_destroy(context)
    call MPI_Finalize(info)

contains

    subroutine refused(words)
        character(*), intent(in) :: words
        character(:), allocatable :: message
        message = hoist_error_message()
        if (status == HOIST_ERROR_ARGUMENT .and. index(message, words) > 0) return
        print '(4a)', 'wanted: ', words, '; got: ', message
        error stop 1
    end subroutine
end program
