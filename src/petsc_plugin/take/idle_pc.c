#include "take/idle_pc.h"

#include <petsc/private/pcimpl.h>

/* The mark is a composed function, because PCSetType removes those. */
#define MARK "HoistDeferredSetUp_C"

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
PetscErrorCode idle_pc_wake(PC pc)
{
    PetscErrorCode (*set_up)(PC) = NULL;
    PetscBool assembled = PETSC_FALSE;

    PetscFunctionBegin;
    PetscCall(PetscObjectQueryFunction((PetscObject)pc, MARK, &set_up));
    if (set_up && pc->pmat)
        PetscCall(MatAssembled(pc->pmat, &assembled));
    if (assembled && (!pc->setupcalled || pc->ops->getfactoredmatrix)) {
        PetscCall(idle_pc_forget(pc));
        PetscCall(set_up(pc));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}
