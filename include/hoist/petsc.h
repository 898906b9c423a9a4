/* What a PETSc program may call. Most need none of it. */
#ifndef HOIST_PETSC_H
#define HOIST_PETSC_H

#include <hoist/base.h>
#include <petscksp.h>

/* For a program that cannot load a plug-in, as with a static PETSc. The first, in
 * libhoist_petsc_static, registers the KSP, the PC and the factor package. The second, in
 * libhoist_slepc_static, also registers the EPS and the SVD. Every rank calls one after
 * PetscInitialize; from Fortran, as a subroutine with the argument ierr. They fail, and say why on
 * standard error, if the archive was built for another PETSc. */
HOIST_API PetscErrorCode HoistRegister(void);
HOIST_API PetscErrorCode HoistRegisterEPS(void);

/* KSPSolve in two halves, for a program that has other work meanwhile. It need not link Hoist, and
 * runs without it: for a KSP of another type, HoistKSPSolveEnd is KSPSolve.
 *
 * Both halves are collective, and take the same arguments. In between, leave the KSP, its matrices,
 * b and x unchanged. Several KSPs may be between the two at once. */
static inline PetscErrorCode HoistKSPSolveBegin(KSP ksp, Vec b, Vec x)
{
    PetscErrorCode (*begin)(KSP, Vec, Vec) = NULL;

    PetscFunctionBegin;
    PetscCall(PetscObjectQueryFunction((PetscObject)ksp, "HoistKSPSolveBegin_C", &begin));
    if (begin)
        PetscCall(begin(ksp, b, x));
    PetscFunctionReturn((PetscErrorCode)0);
}

/* *done is false while the solve is running in the background. Not collective. */
static inline PetscErrorCode HoistKSPSolveTest(KSP ksp, PetscBool *done)
{
    PetscErrorCode (*test)(KSP, PetscBool *) = NULL;

    PetscFunctionBegin;
    *done = PETSC_TRUE;
    PetscCall(PetscObjectQueryFunction((PetscObject)ksp, "HoistKSPSolveTest_C", &test));
    if (test)
        PetscCall(test(ksp, done));
    PetscFunctionReturn((PetscErrorCode)0);
}

/* Afterwards x, the reason and the iteration count are as after KSPSolve. */
static inline PetscErrorCode HoistKSPSolveEnd(KSP ksp, Vec b, Vec x)
{
    PetscErrorCode (*end)(KSP, Vec, Vec) = NULL;

    PetscFunctionBegin;
    PetscCall(PetscObjectQueryFunction((PetscObject)ksp, "HoistKSPSolveEnd_C", &end));
    PetscCall(end ? end(ksp, b, x) : KSPSolve(ksp, b, x));
    PetscFunctionReturn((PetscErrorCode)0);
}

#endif
