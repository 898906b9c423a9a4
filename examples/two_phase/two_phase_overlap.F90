! The two-phase pressure solver, moving its interface while Hoist solves.
!
!     mpirun -n 16 hoist run ./two_phase_overlap -p_ksp_type hoist -p_pc_type hoist
!
! It is compiled with include/hoist/petsc.F90, and links nothing of Hoist.
#include <petsc/finclude/petscksp.h>
program two_phase_overlap
   use bubble
   use hoist_petsc
   use petscksp
   implicit none
   type(flow) :: state
   PetscInt :: step
   PetscBool :: done
   PetscErrorCode :: ierr
   PetscMPIInt :: provided

   ! With several GPUs, the thread that drives each one talks to the others through MPI.
   call MPI_Init_thread(MPI_THREAD_MULTIPLE, provided, ierr)
   PetscCallA(PetscInitialize(ierr))
   PetscCallA(create_flow(state, ierr))
   do step = 1, state%steps
      PetscCallA(assemble_pressure(state, ierr))
      PetscCallA(HoistKSPSolveBegin(state%solver, state%rhs, state%pressure, ierr))
      PetscCallA(advect_interface(state, ierr))
      PetscCallA(HoistKSPSolveTest(state%solver, done, ierr))
      if (.not. done) then
         PetscCallA(PetscPrintf(PETSC_COMM_WORLD, "the interface has moved before the solve ended"//new_line("a"), ierr))
      end if
      PetscCallA(HoistKSPSolveEnd(state%solver, state%rhs, state%pressure, ierr))
      PetscCallA(report_step(state, step, ierr))
   end do
   PetscCallA(destroy_flow(state, ierr))
   PetscCallA(PetscFinalize(ierr))
   call MPI_Finalize(ierr)
end program
