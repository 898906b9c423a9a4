#include <petsc/finclude/petscksp.h>
program snippet
   use petscksp
   implicit none
   Mat :: a
   Vec :: b, x
   KSP :: ksp
   PetscInt, parameter :: order = 5
   PetscScalar, parameter :: one = 1
   PetscReal :: largest
   PetscBool :: done
   PetscErrorCode :: ierr

   PetscCallA(PetscInitialize(ierr))
   PetscCallA(HoistRegister(ierr))
   PetscCallA(MatCreateConstantDiagonal(PETSC_COMM_WORLD, order, order, order, order, one/2, a, ierr))
   PetscCallA(MatCreateVecs(a, x, b, ierr))
   PetscCallA(VecSet(b, one, ierr))
   PetscCallA(KSPCreate(PETSC_COMM_WORLD, ksp, ierr))
   PetscCallA(KSPSetOperators(ksp, a, a, ierr))
   PetscCallA(KSPSetType(ksp, 'hoist', ierr))
   block
#include "petsc_1.snippet"
   end block
   PetscCallA(VecNorm(x, NORM_INFINITY, largest, ierr))
   PetscCallA(KSPDestroy(ksp, ierr))
   PetscCallA(PetscFinalize(ierr))
   if (.not. abs(largest - 2) < 1d-6) error stop 1
end program
