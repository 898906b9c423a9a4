! A two-phase pressure solver that reaches Hoist through PETSc's options alone.
!
!     mpirun -n 16 hoist run ./two_phase -p_ksp_type hoist -p_pc_type hoist
#include <petsc/finclude/petscksp.h>
program two_phase
   use bubble
   use petscksp
   implicit none
   type(flow) :: state
   PetscInt :: step
   PetscErrorCode :: ierr

   PetscCallA(PetscInitialize(ierr))
   PetscCallA(create_flow(state, ierr))
   do step = 1, state%steps
      PetscCallA(assemble_pressure(state, ierr))
      PetscCallA(KSPSolve(state%solver, state%rhs, state%pressure, ierr))
      PetscCallA(advect_interface(state, ierr))
      PetscCallA(report_step(state, step, ierr))
   end do
   PetscCallA(destroy_flow(state, ierr))
   PetscCallA(PetscFinalize(ierr))
end program
