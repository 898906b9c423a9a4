program snippet
    use mpi
    implicit none
    integer :: row_starts(3) = [1, 3, 5], columns(4) = [1, 2, 1, 2], error
    double precision :: values(4) = [2, 1, 1, 3], b(2) = [4, 7], x(2) = 0
    call MPI_Init(error)
    block
#include "fortran_1.snippet"
        call hoist_solver_destroy(solver)
        call hoist_matrix_destroy(matrix)
        call hoist_context_destroy(context)
    end block
    call MPI_Finalize(error)
    if (.not. all(abs(x - [1, 2]) < 1d-9)) error stop 1
end program
