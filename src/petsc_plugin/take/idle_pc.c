/* Marks a PC whose set-up was skipped, and does that set-up when the program asks for its results.
 */
#include "take/idle_pc.h"

#include <petsc/private/matimpl.h>
#include <petsc/private/pcimpl.h>

/* The marks are composed functions, because PCSetType removes those. */
#define MARK "HoistDeferredSetUp_C"
#define HELD "HoistFactorIsHeld_C"

static PetscErrorCode mark(PC pc)
{
    PetscFunctionBegin;
    PetscCall(PetscObjectComposeFunction((PetscObject)pc, MARK, PCSetUp));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode idle_pc_forget(PC pc)
{
    PetscErrorCode (*set_up)(PC) = NULL;

    PetscFunctionBegin;
    PetscCall(PetscObjectQueryFunction((PetscObject)pc, MARK, &set_up));
    if (set_up)
        PetscCall(PetscObjectComposeFunction((PetscObject)pc, MARK, NULL));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode mark_blocks(PC pc)
{
    PetscBool jacobi, schwarz;
    PetscInt count = 0;
    KSP *blocks = NULL;

    PetscFunctionBegin;
    PetscCall(PetscObjectTypeCompare((PetscObject)pc, PCBJACOBI, &jacobi));
    PetscCall(PetscObjectTypeCompare((PetscObject)pc, PCASM, &schwarz));
    if (jacobi)
        PetscCall(PCBJacobiGetSubKSP(pc, &count, NULL, &blocks));
    if (schwarz)
        PetscCall(PCASMGetSubKSP(pc, &count, NULL, &blocks));
    for (PetscInt i = 0; i < count; i++) {
        PC inner;
        PetscCall(KSPGetPC(blocks[i], &inner));
        PetscCall(mark(inner));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* One rank alone may ask for sub-solvers, so those are made at once; that factors nothing. A PCMG
 * has the levels that the program gave it, and may be asked for them while it is being changed. */
PetscErrorCode idle_pc_defer(PC pc)
{
    PetscBool has_blocks, has_levels;

    PetscFunctionBegin;
    PetscCall(PetscObjectTypeCompareAny((PetscObject)pc, &has_blocks, PCBJACOBI, PCASM, PCGASM,
                                        PCFIELDSPLIT, ""));
    PetscCall(PetscObjectTypeCompare((PetscObject)pc, PCMG, &has_levels));
    if (has_blocks && !pc->setupcalled)
        PetscCall(PCSetUp(pc));
    if (has_blocks)
        PetscCall(mark_blocks(pc));
    else if (!has_levels)
        PetscCall(mark(pc));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* A factor must be of the present matrix, since programs solve with it or read its inertia. */
PetscErrorCode idle_pc_inspect(PC pc, bool nested)
{
    PetscErrorCode (*set_up)(PC) = NULL;
    PetscBool assembled = PETSC_FALSE;

    PetscFunctionBegin;
    PetscCall(PetscObjectQueryFunction((PetscObject)pc, MARK, &set_up));
    if (!nested && pc->ops->getfactoredmatrix)
        PetscCall(PetscObjectComposeFunction((PetscObject)pc, HELD, PCSetUp));
    if (set_up && pc->pmat)
        PetscCall(MatAssembled(pc->pmat, &assembled));
    if (assembled && (!pc->setupcalled || pc->ops->getfactoredmatrix)) {
        PetscCall(idle_pc_forget(pc));
        PetscCall(set_up(pc));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode idle_pc_factor_is_held(PC pc, bool *held)
{
    PetscErrorCode (*marked)(PC) = NULL;

    PetscFunctionBegin;
    PetscCall(PetscObjectQueryFunction((PetscObject)pc, HELD, &marked));
    *held = marked && pc->ops->getfactoredmatrix;
    PetscFunctionReturn(PETSC_SUCCESS);
}

#if defined(PETSC_HAVE_SUPERLU_DIST) && PETSC_VERSION_LT(3, 25, 0)
static PetscErrorCode (*create_superlu_factor)(Mat, MatFactorType, Mat *);
static PetscErrorCode (*destroy_superlu_factor)(Mat);

/* The symbolic factorization sets the numeric one's function, and before it a factor has only its
 * own struct to free. */
static PetscErrorCode destroy_factor(Mat factor)
{
    if (factor->ops->lufactornumeric || factor->ops->choleskyfactornumeric)
        return destroy_superlu_factor(factor);
    return PetscFree(factor->data);
}

static PetscErrorCode create_factor(Mat matrix, MatFactorType type, Mat *factor)
{
    PetscFunctionBegin;
    PetscCall(create_superlu_factor(matrix, type, factor));
    destroy_superlu_factor = (*factor)->ops->destroy;
    (*factor)->ops->destroy = destroy_factor;
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc 3.18 fails in destroying a SuperLU_DIST factor that was created but never computed. */
PetscErrorCode idle_pc_prepare(void)
{
    const MatType types[] = {MATSEQAIJ, MATMPIAIJ};
    const MatFactorType kinds[] = {MAT_FACTOR_LU, MAT_FACTOR_CHOLESKY};

    PetscFunctionBegin;
    PetscCall(MatInitializePackage());
    PetscCall(MatSolverTypeGet(MATSOLVERSUPERLU_DIST, MATMPIAIJ, MAT_FACTOR_LU, NULL, NULL,
                               &create_superlu_factor));
    for (int i = 0; create_superlu_factor && i < 4; i++)
        PetscCall(MatSolverTypeRegister(MATSOLVERSUPERLU_DIST, types[i / 2], kinds[i % 2],
                                        create_factor));
    PetscFunctionReturn(PETSC_SUCCESS);
}
#else
PetscErrorCode idle_pc_prepare(void)
{
    return PETSC_SUCCESS;
}
#endif
