! The pressure equation of a light bubble that is carried through a closed cube of liquid:
!
!     -div(grad(p) / density) = -div(u) / dt,    with no flow through the walls.
!
! The interface is the zero of a level set, which the rising flow advects. The density jumps across
! it by -ratio, so each step has new coefficients on the same seven-point pattern, and the constant
! is a null vector. Nothing here knows of Hoist.
#include <petsc/finclude/petscksp.h>
#include <petsc/finclude/petscdmda.h>
#if PETSC_VERSION_LT(3,22,0)
#define PETSC_NULL_INTEGER_ARRAY PETSC_NULL_INTEGER
#define PETSC_NULL_VEC_ARRAY PETSC_NULL_VEC
#endif
#if PETSC_VERSION_LT(3,23,0)
#define VecGetArray VecGetArrayF90
#define VecRestoreArray VecRestoreArrayF90
#endif
module bubble
   use petscdmda
   use petscksp
   implicit none
   private
   public :: flow, create_flow, assemble_pressure, advect_interface, report_step, destroy_flow

   PetscInt, parameter :: one = 1, none = 0
   PetscReal, parameter :: radius = 0.2, start(3) = [0.5, 0.5, 0.3], courant = 0.5

   type :: flow
      PetscInt :: n = 32, steps = 3 ! -n cells along an edge, and -steps
      PetscReal :: ratio = 1000     ! -ratio of the liquid's density to the bubble's
      PetscInt :: first(3), last(3), first_ghost(3), last_ghost(3)
      DM :: grid
      Vec :: level, ghosted_level, rhs, pressure
      Mat :: matrix
      KSP :: solver
   end type

contains

   subroutine read_options(self, ierr)
      type(flow), intent(inout) :: self
      PetscErrorCode, intent(out) :: ierr
      PetscBool :: given

      PetscCall(PetscOptionsGetInt(PETSC_NULL_OPTIONS, PETSC_NULL_CHARACTER, "-n", self%n, given, ierr))
      PetscCall(PetscOptionsGetInt(PETSC_NULL_OPTIONS, PETSC_NULL_CHARACTER, "-steps", self%steps, given, ierr))
      PetscCall(PetscOptionsGetReal(PETSC_NULL_OPTIONS, PETSC_NULL_CHARACTER, "-ratio", self%ratio, given, ierr))
      if (self%n < 4 .or. .not. self%ratio > 0) error stop "-n must be at least 4, and -ratio positive"
   end subroutine

   subroutine create_grid(self, ierr)
      type(flow), intent(inout) :: self
      PetscErrorCode, intent(out) :: ierr
      PetscInt :: at(3), width(3)

      call DMDACreate3d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, &
                        DMDA_STENCIL_STAR, self%n, self%n, self%n, PETSC_DECIDE, PETSC_DECIDE, &
                        PETSC_DECIDE, one, one, PETSC_NULL_INTEGER_ARRAY, PETSC_NULL_INTEGER_ARRAY, &
                        PETSC_NULL_INTEGER_ARRAY, self%grid, ierr)
      CHKERRQ(ierr)
      PetscCall(DMSetFromOptions(self%grid, ierr))
      PetscCall(DMSetUp(self%grid, ierr))
      PetscCall(DMDAGetCorners(self%grid, at(1), at(2), at(3), width(1), width(2), width(3), ierr))
      self%first = at
      self%last = at + width - 1
      PetscCall(DMDAGetGhostCorners(self%grid, at(1), at(2), at(3), width(1), width(2), width(3), ierr))
      self%first_ghost = at
      self%last_ghost = at + width - 1
   end subroutine

   ! A cell's place, from 1, in the array of a box of cells.
   pure PetscInt function place(cell, first, last)
      PetscInt, intent(in) :: cell(3), first(3), last(3)
      PetscInt :: offset(3), width(3)

      offset = cell - first
      width = last - first + 1
      place = 1 + offset(1) + width(1)*(offset(2) + width(2)*offset(3))
   end function

   pure PetscInt function ghosted(self, cell)
      type(flow), intent(in) :: self
      PetscInt, intent(in) :: cell(3)

      ghosted = place(cell, self%first_ghost, self%last_ghost)
   end function

   ! The cell at a place in this rank's own arrays.
   pure function own_cell(self, at) result(cell)
      type(flow), intent(in) :: self
      PetscInt, intent(in) :: at
      PetscInt :: cell(3), width(3)

      width = self%last - self%first + 1
      cell = self%first + mod((at - 1)/[one, width(1), width(1)*width(2)], width)
   end function

   subroutine share_level(self, ierr)
      type(flow), intent(inout) :: self
      PetscErrorCode, intent(out) :: ierr

      PetscCall(DMGlobalToLocalBegin(self%grid, self%level, INSERT_VALUES, self%ghosted_level, ierr))
      PetscCall(DMGlobalToLocalEnd(self%grid, self%level, INSERT_VALUES, self%ghosted_level, ierr))
   end subroutine

   ! The level set starts as the distance from a sphere.
   subroutine place_bubble(self, ierr)
      type(flow), intent(inout) :: self
      PetscErrorCode, intent(out) :: ierr
      PetscScalar, pointer :: level(:)
      PetscReal :: centre(3)
      PetscInt :: at

      PetscCall(VecGetArray(self%level, level, ierr))
      do at = 1, size(level)
         centre = (real(own_cell(self, at), kind(centre)) + 0.5)/self%n
         level(at) = norm2(centre - start) - radius
      end do
      PetscCall(VecRestoreArray(self%level, level, ierr))
      PetscCall(share_level(self, ierr))
   end subroutine

   subroutine create_flow(self, ierr)
      type(flow), intent(out) :: self
      PetscErrorCode, intent(out) :: ierr
      PetscReal, parameter :: rtol = 1e-8
      MatNullSpace :: constant

      PetscCall(read_options(self, ierr))
      PetscCall(create_grid(self, ierr))
      PetscCall(DMCreateGlobalVector(self%grid, self%level, ierr))
      PetscCall(DMCreateLocalVector(self%grid, self%ghosted_level, ierr))
      PetscCall(VecDuplicate(self%level, self%rhs, ierr))
      PetscCall(VecDuplicate(self%level, self%pressure, ierr))
      PetscCall(place_bubble(self, ierr))

      PetscCall(DMCreateMatrix(self%grid, self%matrix, ierr))
      PetscCall(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_TRUE, none, PETSC_NULL_VEC_ARRAY, constant, ierr))
      PetscCall(MatSetNullSpace(self%matrix, constant, ierr))
      PetscCall(MatNullSpaceDestroy(constant, ierr))

      PetscCall(KSPCreate(PETSC_COMM_WORLD, self%solver, ierr))
      PetscCall(KSPSetOptionsPrefix(self%solver, "p_", ierr))
      PetscCall(KSPSetOperators(self%solver, self%matrix, self%matrix, ierr))
      PetscCall(KSPSetType(self%solver, KSPCG, ierr))
      call KSPSetTolerances(self%solver, rtol, PETSC_DEFAULT_REAL, PETSC_DEFAULT_REAL, &
                            PETSC_DEFAULT_INTEGER, ierr)
      CHKERRQ(ierr)
      PetscCall(KSPSetInitialGuessNonzero(self%solver, PETSC_TRUE, ierr))
      PetscCall(KSPSetErrorIfNotConverged(self%solver, PETSC_TRUE, ierr))
      PetscCall(KSPSetFromOptions(self%solver, ierr))
   end subroutine

   ! The jump is spread over three cells.
   pure PetscReal function density(self, level)
      type(flow), intent(in) :: self
      PetscReal, intent(in) :: level
      PetscReal, parameter :: empty = 0, full = 1
      PetscReal :: liquid

      liquid = min(max(0.5 + level*self%n/3, empty), full)
      density = liquid + (1 - liquid)/self%ratio
   end function

   ! The flux through a face is a pressure difference over the density there, less the buoyancy.
   subroutine assemble_cell(self, cell, level, source, ierr)
      type(flow), intent(in) :: self
      PetscInt, intent(in) :: cell(3)
      PetscScalar, intent(in) :: level(:)
      PetscScalar, intent(out) :: source
      PetscErrorCode, intent(out) :: ierr
      PetscInt :: places(7), neighbour(3), count, axis, side
      PetscScalar :: values(7)
      PetscReal :: face

      count = 1
      places(1) = ghosted(self, cell)
      values(1) = 0
      source = 0
      do axis = 1, 3
         do side = -1, 1, 2
            neighbour = cell
            neighbour(axis) = cell(axis) + side
            if (neighbour(axis) < 0 .or. neighbour(axis) >= self%n) cycle
            count = count + 1
            places(count) = ghosted(self, neighbour)
            face = density(self, (level(places(1)) + level(places(count)))/2)
            values(count) = -1/face
            values(1) = values(1) + 1/face
            if (axis == 3) source = source - side*(1/face - 1)/self%n
         end do
      end do
      places(:count) = places(:count) - 1
      PetscCall(MatSetValuesLocal(self%matrix, one, places(:1), count, places, values, INSERT_VALUES, ierr))
   end subroutine

   subroutine assemble_pressure(self, ierr)
      type(flow), intent(inout) :: self
      PetscErrorCode, intent(out) :: ierr
      PetscScalar, pointer :: level(:), rhs(:)
      PetscInt :: at

      PetscCall(VecGetArray(self%ghosted_level, level, ierr))
      PetscCall(VecGetArray(self%rhs, rhs, ierr))
      do at = 1, size(rhs)
         PetscCall(assemble_cell(self, own_cell(self, at), level, rhs(at), ierr))
      end do
      PetscCall(VecRestoreArray(self%rhs, rhs, ierr))
      PetscCall(VecRestoreArray(self%ghosted_level, level, ierr))
      PetscCall(MatAssemblyBegin(self%matrix, MAT_FINAL_ASSEMBLY, ierr))
      PetscCall(MatAssemblyEnd(self%matrix, MAT_FINAL_ASSEMBLY, ierr))
   end subroutine

   ! One upwind step in a uniform upward flow. It communicates, but leaves the pressure system alone.
   subroutine advect_interface(self, ierr)
      type(flow), intent(inout) :: self
      PetscErrorCode, intent(out) :: ierr
      PetscScalar, pointer :: old(:), level(:)
      PetscInt :: at, below(3)

      PetscCall(VecGetArray(self%ghosted_level, old, ierr))
      PetscCall(VecGetArray(self%level, level, ierr))
      do at = 1, size(level)
         below = own_cell(self, at)
         below(3) = max(below(3) - 1, none)
         level(at) = level(at) + courant*(old(ghosted(self, below)) - level(at))
      end do
      PetscCall(VecRestoreArray(self%level, level, ierr))
      PetscCall(VecRestoreArray(self%ghosted_level, old, ierr))
      PetscCall(share_level(self, ierr))
   end subroutine

   ! The residual is PETSc's own product, whoever solved.
   subroutine report_step(self, step, ierr)
      type(flow), intent(in) :: self
      PetscInt, intent(in) :: step
      PetscErrorCode, intent(out) :: ierr
      PetscReal :: residual_norm, rhs_norm, pressure_norm
      PetscInt :: iterations
      Vec :: residual
      character(len=120) :: line

      PetscCall(VecDuplicate(self%rhs, residual, ierr))
      PetscCall(MatResidual(self%matrix, self%rhs, self%pressure, residual, ierr))
      PetscCall(VecNorm(residual, NORM_2, residual_norm, ierr))
      PetscCall(VecDestroy(residual, ierr))
      PetscCall(VecNorm(self%rhs, NORM_2, rhs_norm, ierr))
      PetscCall(VecNorm(self%pressure, NORM_2, pressure_norm, ierr))
      PetscCall(KSPGetIterationNumber(self%solver, iterations, ierr))
      write (line, '("step ", i0, ": ", i0, " iterations, relative residual ", es8.2, " pressure ", es12.6)') &
         step, iterations, residual_norm/max(rhs_norm, tiny(rhs_norm)), pressure_norm
      PetscCall(PetscPrintf(PETSC_COMM_WORLD, trim(line)//new_line(line), ierr))
   end subroutine

   subroutine destroy_flow(self, ierr)
      type(flow), intent(inout) :: self
      PetscErrorCode, intent(out) :: ierr

      PetscCall(KSPDestroy(self%solver, ierr))
      PetscCall(MatDestroy(self%matrix, ierr))
      PetscCall(VecDestroy(self%level, ierr))
      PetscCall(VecDestroy(self%ghosted_level, ierr))
      PetscCall(VecDestroy(self%rhs, ierr))
      PetscCall(VecDestroy(self%pressure, ierr))
      PetscCall(DMDestroy(self%grid, ierr))
   end subroutine

end module
