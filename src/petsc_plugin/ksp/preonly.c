/* Replaces KSPPREONLY's solve where its PC is Hoist's, since one multigrid cycle is no solution. */
#include "ksp/preonly.h"

#include "common/nesting.h"
#include "ksp/ksp.h"

#include <petsc/private/pcimpl.h>

static struct {
    PetscErrorCode (*create)(KSP);
    PetscErrorCode (*solve)(KSP);
    PetscErrorCode (*solve_columns)(KSP, Mat, Mat);
} petsc;

static PetscErrorCode must_be_exact(KSP ksp, bool *exact)
{
    PetscBool ours;

    PetscFunctionBegin;
    PetscCall(PetscObjectTypeCompare((PetscObject)ksp->pc, TYPE_NAME, &ours));
    *exact = ours && !serves_as_preconditioner(ksp);
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* For the KSP's vectors or, if `b` is given, for its columns. */
static PetscErrorCode run(KSP ksp, KSP exact, Mat b, Mat x)
{
#if PETSC_VERSION_GE(3, 19, 0)
    if (b && ksp->transpose_solve)
        return KSPMatSolveTranspose(exact, b, x);
#endif
    if (b)
        return KSPMatSolve(exact, b, x);
    return (ksp->transpose_solve ? KSPSolveTranspose : KSPSolve)(exact, ksp->vec_rhs, ksp->vec_sol);
}

/* A KSP of type hoist shares the PC. As with a factorization, the system is the PC's matrix. */
static PetscErrorCode solve_exactly(KSP ksp, Mat b, Mat x)
{
    PC pc = ksp->pc;
    Mat operator_matrix = pc->mat;
    KSP exact;

    PetscFunctionBegin;
    PetscCall(KSPCreate(comm_of(ksp), &exact));
    PetscCall(KSPSetPC(exact, pc));
    PetscCall(KSPSetType(exact, TYPE_NAME));
    PetscCall(KSPSetErrorIfNotConverged(exact, ksp->errorifnotconverged));
    ksp_set_role(exact, (struct role){.exact = true});
    pc->mat = pc->pmat;
    const PetscErrorCode error = run(ksp, exact, b, x);
    pc->mat = operator_matrix;
    ksp->its = exact->its;
    ksp->reason = exact->reason > 0  ? KSP_CONVERGED_ITS
                  : pc->failedreason ? KSP_DIVERGED_PC_FAILED
                                     : exact->reason;
    PetscCall(KSPDestroy(&exact));
    PetscCall(error);
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode solve(KSP ksp)
{
    bool exact = false;

    PetscFunctionBegin;
    PetscCall(must_be_exact(ksp, &exact));
    PetscCall(exact ? solve_exactly(ksp, NULL, NULL) : petsc.solve(ksp));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode solve_columns(KSP ksp, Mat b, Mat x)
{
    bool exact = false;

    PetscFunctionBegin;
    PetscCall(must_be_exact(ksp, &exact));
    PetscCall(exact ? solve_exactly(ksp, b, x) : petsc.solve_columns(ksp, b, x));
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
