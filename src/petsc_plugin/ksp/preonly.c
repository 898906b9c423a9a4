#include "ksp/preonly.h"

#include "common/nesting.h"
#include "ksp/ksp.h"

#include <petsc/private/pcimpl.h>

static struct {
    PetscErrorCode (*create)(KSP);
    PetscErrorCode (*solve)(KSP);
    PetscErrorCode (*solve_columns)(KSP, Mat, Mat);
} petsc;

/* *exact is a KSP of type hoist that shares the PC, or NULL if one application is what is meant. */
static PetscErrorCode create_exact_solver(KSP ksp, KSP *exact)
{
    PetscBool ours;

    PetscFunctionBegin;
    *exact = NULL;
    PetscCall(PetscObjectTypeCompare((PetscObject)ksp->pc, TYPE_NAME, &ours));
    if (!ours || serves_as_preconditioner(ksp))
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(KSPCreate(comm_of(ksp), exact));
    PetscCall(KSPSetPC(*exact, ksp->pc));
    PetscCall(KSPSetType(*exact, TYPE_NAME));
    PetscCall(KSPSetErrorIfNotConverged(*exact, ksp->errorifnotconverged));
    ksp_set_role(*exact, (struct role){.exact = true});
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode conclude(KSP ksp, KSP *exact)
{
    PetscFunctionBegin;
    ksp->its = (*exact)->its;
    ksp->reason = (*exact)->reason > 0    ? KSP_CONVERGED_ITS
                  : ksp->pc->failedreason ? KSP_DIVERGED_PC_FAILED
                                          : (*exact)->reason;
    PetscCall(KSPDestroy(exact));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode solve(KSP ksp)
{
    KSP exact;

    PetscFunctionBegin;
    PetscCall(create_exact_solver(ksp, &exact));
    if (!exact)
        PetscCall(petsc.solve(ksp));
    else if (ksp->transpose_solve)
        PetscCall(KSPSolveTranspose(exact, ksp->vec_rhs, ksp->vec_sol));
    else
        PetscCall(KSPSolve(exact, ksp->vec_rhs, ksp->vec_sol));
    if (exact)
        PetscCall(conclude(ksp, &exact));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode solve_columns(KSP ksp, Mat b, Mat x)
{
    KSP exact;

    PetscFunctionBegin;
    PetscCall(create_exact_solver(ksp, &exact));
    if (!exact)
        PetscCall(petsc.solve_columns(ksp, b, x));
#if PETSC_VERSION_GE(3, 19, 0)
    else if (ksp->transpose_solve)
        PetscCall(KSPMatSolveTranspose(exact, b, x));
#endif
    else
        PetscCall(KSPMatSolve(exact, b, x));
    if (exact)
        PetscCall(conclude(ksp, &exact));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode create(KSP ksp)
{
    PetscFunctionBegin;
    PetscCall(petsc.create(ksp));
    petsc.solve = ksp->ops->solve;
    petsc.solve_columns = ksp->ops->matsolve;
    ksp->ops->solve = solve;
    ksp->ops->matsolve = solve_columns;
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode register_preonly(void)
{
    static const char *const names[] = {KSPPREONLY, "none"};

    PetscFunctionBegin;
    for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(names); i++) {
        PetscErrorCode (*present)(KSP) = NULL;
        PetscCall(PetscFunctionListFind(KSPList, names[i], &present));
        if (!present || present == create)
            continue;
        petsc.create = present;
        PetscCall(KSPRegister(names[i], create));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}
