! As program.c, with the diagonal matrix 1 / 210.
#include <petsc/finclude/petscksp.h>
program relinked
   use petscksp
   implicit none
   Mat :: a
   Vec :: x, b
   KSP :: ksp
   PetscInt, parameter :: order = 40
   PetscScalar, parameter :: one = 1, shift = one/210
   PetscReal :: largest
   PetscErrorCode :: ierr
   external :: HoistRegister

   PetscCallA(PetscInitialize(ierr))
   PetscCallA(HoistRegister(ierr))
   PetscCallA(MatCreate(PETSC_COMM_WORLD, a, ierr))
   PetscCallA(MatSetSizes(a, PETSC_DECIDE, PETSC_DECIDE, order, order, ierr))
   PetscCallA(MatSetUp(a, ierr))
   PetscCallA(MatAssemblyBegin(a, MAT_FINAL_ASSEMBLY, ierr))
   PetscCallA(MatAssemblyEnd(a, MAT_FINAL_ASSEMBLY, ierr))
   PetscCallA(MatShift(a, shift, ierr))
   PetscCallA(MatCreateVecs(a, x, b, ierr))
   PetscCallA(VecSet(b, one, ierr))
   PetscCallA(KSPCreate(PETSC_COMM_WORLD, ksp, ierr))
   PetscCallA(KSPSetOperators(ksp, a, a, ierr))
   PetscCallA(KSPSetFromOptions(ksp, ierr))
   PetscCallA(KSPSolve(ksp, b, x, ierr))
   PetscCallA(VecNorm(x, NORM_INFINITY, largest, ierr))
   print '(a, f0.1)', 'largest entry ', largest
   PetscCallA(KSPDestroy(ksp, ierr))
   PetscCallA(VecDestroy(x, ierr))
   PetscCallA(VecDestroy(b, ierr))
   PetscCallA(MatDestroy(a, ierr))
   PetscCallA(PetscFinalize(ierr))
end program
