program snippet
    use hoist
    use mpi
    implicit none
    integer, parameter :: ia = 2, ja = 2, m = 2, n = 2
    double precision, target :: local(3, 3)
    type(hoist_context) :: context
    type(hoist_dense) :: whole, a
    integer :: grid, desc(9), pivots(2), info
    call MPI_Init(info)
    call blacs_get(-1, 0, grid)
    call blacs_gridinit(grid, 'R', 1, 1)
    call descinit(desc, 3, 3, 2, 2, 0, 0, grid, 3, info)
    local = reshape([9, 9, 9, 9, 1, 2, 9, 3, 4], [3, 3])
    call hoist_context_create(MPI_COMM_WORLD, context)
#include "fortran_2.snippet"
    if (info /= 0 .or. any(pivots /= 2) .or. .not. abs(local(3, 3) - 1) < 1d-14) error stop 1
    call hoist_dense_destroy(a)
    call hoist_dense_destroy(whole)
    call hoist_context_destroy(context)
    call MPI_Finalize(info)
end program
