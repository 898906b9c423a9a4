! <hoist/petsc.h> for Fortran: KSPSolve in two halves, for a program that has other work meanwhile.
!
! Compile this file with the program, against the program's PETSc, and `use hoist_petsc`. Nothing of
! Hoist is linked: for a KSP of another type, HoistKSPSolveEnd is KSPSolve.
!
! Both halves are collective, and take the same arguments. In between, leave the KSP, its matrices,
! b and x unchanged. Several KSPs may be between the two at once.
#include <petsc/finclude/petscksp.h>
module hoist_petsc
   use, intrinsic :: iso_c_binding, only: c_associated, c_char, c_f_procpointer, c_funptr, c_int, &
                                          c_intptr_t, c_null_char
   use petscksp, only: tKSP, tVec
   implicit none
   private
   public :: HoistKSPSolveBegin, HoistKSPSolveTest, HoistKSPSolveEnd

   ! A PETSc object in Fortran holds the address that C passes, or 0 if it is PETSC_NULL_VEC.
   abstract interface
      integer(c_int) function half(ksp, b, x) bind(C)
         import :: c_int, c_intptr_t
         integer(c_intptr_t), value, intent(in) :: ksp, b, x
      end function

      ! A PetscBool has one byte or four, so `done` must be 0 beforehand.
      integer(c_int) function test(ksp, done) bind(C)
         import :: c_int, c_intptr_t
         integer(c_intptr_t), value, intent(in) :: ksp
         integer(c_int), intent(inout) :: done
      end function
   end interface

   procedure(half), bind(C, name="KSPSolve") :: whole_solve

   interface
      integer(c_int) function find_method(object, name, method) &
         bind(C, name="PetscObjectQueryFunction_Private")
         import :: c_char, c_funptr, c_int, c_intptr_t
         integer(c_intptr_t), value, intent(in) :: object
         character(kind=c_char), intent(in) :: name(*)
         type(c_funptr), intent(out) :: method
      end function
   end interface

contains

   subroutine HoistKSPSolveBegin(ksp, b, x, ierr)
      KSP, intent(in) :: ksp
      Vec, intent(in) :: b, x
      PetscErrorCode, intent(out) :: ierr
      procedure(half), pointer :: begin
      type(c_funptr) :: method

      ierr = find_method(ksp%v, "HoistKSPSolveBegin_C"//c_null_char, method)
      if (ierr /= 0) return
      if (.not. c_associated(method)) return
      call c_f_procpointer(method, begin)
      ierr = begin(ksp%v, b%v, x%v)
   end subroutine

   ! `done` is false while the solve is running in the background. Not collective.
   subroutine HoistKSPSolveTest(ksp, done, ierr)
      KSP, intent(in) :: ksp
      PetscBool, intent(out) :: done
      PetscErrorCode, intent(out) :: ierr
      procedure(test), pointer :: ask
      type(c_funptr) :: method
      integer(c_int) :: answer

      done = .true.
      ierr = find_method(ksp%v, "HoistKSPSolveTest_C"//c_null_char, method)
      if (ierr /= 0) return
      if (.not. c_associated(method)) return
      call c_f_procpointer(method, ask)
      answer = 0
      ierr = ask(ksp%v, answer)
      done = answer /= 0
   end subroutine

   ! Afterwards x, the reason and the iteration count are as after KSPSolve.
   subroutine HoistKSPSolveEnd(ksp, b, x, ierr)
      KSP, intent(in) :: ksp
      Vec, intent(in) :: b, x
      PetscErrorCode, intent(out) :: ierr
      procedure(half), pointer :: finish
      type(c_funptr) :: method

      ierr = find_method(ksp%v, "HoistKSPSolveEnd_C"//c_null_char, method)
      if (ierr /= 0) return
      finish => whole_solve
      if (c_associated(method)) call c_f_procpointer(method, finish)
      ierr = finish(ksp%v, b%v, x%v)
   end subroutine

end module
