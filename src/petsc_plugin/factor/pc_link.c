/* PETSc's PCs expect a factor to fail only while it is computed, and replace it when their states
 * suggest a new pattern. Hoist's can also fail for one right-hand side, and follows patterns by
 * itself. A PC whose factor has never been Hoist's gets only the check after its set-up. */
#include "factor/pc_link.h"

#include "common/nesting.h"
#include "factor/factor.h"

#include <petsc/private/kspimpl.h>
#include <petsc/private/pcimpl.h>
#include <string.h>

static struct petsc_type {
    PetscErrorCode (*create)(PC);
    struct _PCOps ops;
} lu, cholesky;

static const struct _PCOps *own_ops(PC pc)
{
    return strcmp(((PetscObject)pc)->type_name, PCLU) == 0 ? &lu.ops : &cholesky.ops;
}

/* For a PC that has been set up. *factor is NULL unless it is Hoist's. */
static PetscErrorCode find_factor(PC pc, Mat *matrix, struct factor **factor)
{
    PetscBool in_place;

    PetscFunctionBegin;
    *factor = NULL;
    PetscCall(PCFactorGetUseInPlace(pc, &in_place));
    if (!in_place) {
        PetscCall(own_ops(pc)->getfactoredmatrix(pc, matrix));
        PetscCall(factor_find(*matrix, factor));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Each right-hand side starts afresh. */
static PetscErrorCode forget_failed_solve(PC pc, struct factor **factor)
{
    Mat matrix;

    PetscFunctionBegin;
    PetscCall(find_factor(pc, &matrix, factor));
    if (*factor && (*factor)->unsolved) {
        (*factor)->unsolved = false;
        pc->failedreason = PC_NOERROR;
        PetscCall(MatFactorClearError(matrix));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode note_failed_solve(PC pc)
{
    struct factor *factor;
    Mat matrix;

    PetscFunctionBegin;
    PetscCall(find_factor(pc, &matrix, &factor));
    if (!factor)
        PetscFunctionReturn(PETSC_SUCCESS);
    if (factor->unsolved)
        pc->failedreason = PC_FACTOR_NUMERIC_ZEROPIVOT;
    factor->approximates = factor->approximates || factor->iterates;
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Within one KSPSolve the failure stays, or a later application would hide it. */
static PetscErrorCode begin_application(PC pc)
{
    struct factor *factor;
    Mat matrix;

    PetscFunctionBegin;
    PetscCall(find_factor(pc, &matrix, &factor));
    if (factor && !factor->iterates)
        PetscCall(forget_failed_solve(pc, &factor));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode apply(PC pc, Vec b, Vec x)
{
    PetscFunctionBegin;
    PetscCall(begin_application(pc));
    PetscCall(own_ops(pc)->apply(pc, b, x));
    PetscCall(note_failed_solve(pc));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode apply_transpose(PC pc, Vec b, Vec x)
{
    PetscFunctionBegin;
    PetscCall(begin_application(pc));
    PetscCall(own_ops(pc)->applytranspose(pc, b, x));
    PetscCall(note_failed_solve(pc));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode apply_to_columns(PC pc, Mat b, Mat x)
{
    PetscFunctionBegin;
    PetscCall(begin_application(pc));
    PetscCall(own_ops(pc)->matapply(pc, b, x));
    PetscCall(note_failed_solve(pc));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode pc_call_programs_presolve(PC pc, KSP ksp)
{
    const struct _p_PC before = *pc;
    pc->ops->presolve = NULL;
    pc->presolvedone = 0;
    const PetscErrorCode error = PCPreSolve(pc, ksp);
    pc->ops->presolve = before.ops->presolve;
    pc->presolvedone = before.presolvedone;
    return error;
}

/* Only the first application in a solve is to the system's own right-hand side, and not even that
 * with a guess, with a second matrix, or inside a preconditioner. Nor can a reserve take over a
 * factor that is being reused. */
static PetscErrorCode begin_solve(PC pc, KSP ksp, Vec b, Vec x)
{
    const bool had_failed = pc->failedreason != PC_NOERROR;
    struct factor *factor;
    PetscBool preonly;

    PetscFunctionBegin;
    (void)b, (void)x;
    PetscCall(pc_call_programs_presolve(pc, ksp));
    PetscCall(forget_failed_solve(pc, &factor));
    if (had_failed && pc->failedreason == PC_NOERROR)
        ksp->reason = KSP_CONVERGED_ITERATING;
    if (!factor)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(PetscObjectTypeCompareAny((PetscObject)ksp, &preonly, KSPPREONLY, "none", ""));
    factor->iterates = !preonly;
    factor->approximates = (!preonly && (!ksp->guess_zero || pc->mat != pc->pmat)) ||
                           serves_as_preconditioner(ksp) ||
                           (factor->has_reserve && pc->reusepreconditioner);
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode end_solve(PC pc, KSP ksp, Vec b, Vec x)
{
    struct factor *factor;
    Mat matrix;

    PetscFunctionBegin;
    (void)ksp, (void)b, (void)x;
    PetscCall(find_factor(pc, &matrix, &factor));
    if (factor)
        factor->iterates = factor->approximates = false;
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode set_up(PC pc)
{
    struct factor *factor = NULL;
    Mat matrix;

    PetscFunctionBegin;
    if (pc->setupcalled && pc->ops->apply == apply)
        PetscCall(find_factor(pc, &matrix, &factor));
    if (factor)
        pc->flag = SAME_NONZERO_PATTERN;
    PetscCall(own_ops(pc)->setup(pc));
    PetscCall(find_factor(pc, &matrix, &factor));
    if (factor) {
        pc->ops->apply = apply;
        pc->ops->applytranspose = apply_transpose;
        pc->ops->matapply = apply_to_columns;
        pc->ops->presolve = begin_solve;
        pc->ops->postsolve = end_solve;
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode create(struct petsc_type *type, PC pc)
{
    PetscFunctionBegin;
    PetscCall(type->create(pc));
    type->ops = *pc->ops;
    pc->ops->setup = set_up;
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode create_lu(PC pc)
{
    return create(&lu, pc);
}

static PetscErrorCode create_cholesky(PC pc)
{
    return create(&cholesky, pc);
}

static PetscErrorCode put_before(const char *name, struct petsc_type *type,
                                 PetscErrorCode (*creator)(PC))
{
    PetscErrorCode (*present)(PC) = NULL;

    PetscFunctionBegin;
    PetscCall(PetscFunctionListFind(PCList, name, &present));
    if (present && present != creator) {
        type->create = present;
        PetscCall(PCRegister(name, creator));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode register_pc_links(void)
{
    PetscFunctionBegin;
    PetscCall(put_before(PCLU, &lu, create_lu));
    PetscCall(put_before(PCCHOLESKY, &cholesky, create_cholesky));
    PetscFunctionReturn(PETSC_SUCCESS);
}
