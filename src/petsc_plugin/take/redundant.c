/* A hidden PC of type LU or Cholesky, with Hoist's package, does the work. The program's inner KSP
 * exists and has its options, but gets no matrix unless Hoist fails. */
#include "take/redundant.h"

#include "common/nesting.h"
#include "factor/factor.h"
#include "factor/pc_link.h"
#include "take/obstacle.h"
#include "take/reserve.h"

#include <petsc/private/matimpl.h>
#include <petsc/private/pcimpl.h>

#define KEY "hoist_redundant"

/* It hangs on the PC, and on the inner one while there is a hidden one. */
struct redundant {
    PC pc, hidden, inner; /* the last two are NULL unless Hoist does the work */
    struct _PCOps own;
    PetscErrorCode (*get_inner_factor)(PC, Mat *);
};

static PetscErrorCode find_redundant(PC pc, struct redundant **redundant)
{
    return find_attached((PetscObject)pc, KEY, (void **)redundant);
}

static PetscErrorCode get_inner_factor(PC inner, Mat *matrix);
static PetscErrorCode set_up(PC pc);
static PetscErrorCode destroy(PC pc);

static void restore_operations(const struct redundant *redundant)
{
    *redundant->pc->ops = redundant->own;
    redundant->pc->ops->setup = set_up;
    redundant->pc->ops->destroy = destroy;
}

static PetscErrorCode stop_serving(struct redundant *redundant)
{
    PC inner = redundant->inner;

    PetscFunctionBegin;
    restore_operations(redundant);
    if (inner && inner->ops->getfactoredmatrix == get_inner_factor)
        inner->ops->getfactoredmatrix = redundant->get_inner_factor;
    if (inner)
        PetscCall(PetscObjectCompose((PetscObject)inner, KEY, NULL));
    redundant->inner = NULL;
    PetscCall(PCDestroy(&redundant->hidden));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode hand_over(struct redundant *redundant, const char *cause)
{
    PC pc = redundant->pc;
    const struct _p_PC before = *pc;
    PetscObjectState state;

    PetscFunctionBegin;
    PetscCall(PetscObjectStateGet((PetscObject)pc->pmat, &state));
    PetscCall(reserve_check_unchanged(comm_of(pc), state == pc_matrix_state(pc), cause));
    PetscCall(stop_serving(redundant));
    PetscCall(reserve_announce((PetscObject)pc, cause));
    PetscCall(reserve_remember((PetscObject)pc, pc->pmat->rmap->N));
    pc->setupcalled = PETSC_FALSE;
    pc->failedreason = PC_NOERROR;
    PetscCall(redundant->own.setup(pc));
    pc->setupcalled = before.setupcalled;
    PetscTryTypeMethod(pc, setuponblocks);
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* SLEPc only asks the factor for its inertia, on all ranks. Any other caller counts on a factor of
 * its own rank's copy. */
static PetscErrorCode get_inner_factor(PC inner, Mat *matrix)
{
    struct redundant *redundant;

    PetscFunctionBegin;
    PetscCall(find_redundant(inner, &redundant));
    if (belongs_to_eigensolver(prefix_of(inner))) {
        PetscCall(PCFactorGetMatrix(redundant->hidden, matrix));
    } else {
        PetscCall(hand_over(redundant, "the program has fetched the factor of its copy"));
        PetscCall(PCFactorGetMatrix(inner, matrix));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* The interface's functions would leave b locked after an error. */
static PetscErrorCode apply_to_vector(PC pc, bool transposed, Vec b, Vec x)
{
    struct redundant *redundant;
    char cause[CAUSE_SIZE];

    PetscFunctionBegin;
    PetscCall(find_redundant(pc, &redundant));
    PC hidden = redundant->hidden;
    PetscCall(reserve_begin_attempt(cause));
    PetscCall(reserve_end_attempt(
        (transposed ? hidden->ops->applytranspose : hidden->ops->apply)(hidden, b, x), cause));
    if (*cause) {
        PetscCall(hand_over(redundant, cause));
        PetscCall((transposed ? pc->ops->applytranspose : pc->ops->apply)(pc, b, x));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode apply(PC pc, Vec b, Vec x)
{
    return apply_to_vector(pc, false, b, x);
}

static PetscErrorCode apply_transpose(PC pc, Vec b, Vec x)
{
    return apply_to_vector(pc, true, b, x);
}

static PetscErrorCode apply_to_columns(PC pc, Mat b, Mat x)
{
    struct redundant *redundant;
    char cause[CAUSE_SIZE];

    PetscFunctionBegin;
    PetscCall(find_redundant(pc, &redundant));
    PetscCall(reserve_begin_attempt(cause));
    PetscCall(
        reserve_end_attempt(redundant->hidden->ops->matapply(redundant->hidden, b, x), cause));
    if (*cause) {
        PetscCall(hand_over(redundant, cause));
        PetscCall(PCMatApply(pc, b, x));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode begin_solve(PC pc, KSP ksp, Vec b, Vec x)
{
    struct redundant *redundant;

    PetscFunctionBegin;
    PetscCall(pc_call_programs_presolve(pc, ksp));
    PetscCall(find_redundant(pc, &redundant));
    redundant->hidden->reusepreconditioner = pc->reusepreconditioner;
    PetscTryTypeMethod(redundant->hidden, presolve, ksp, b, x);
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode end_solve(PC pc, KSP ksp, Vec b, Vec x)
{
    struct redundant *redundant;

    PetscFunctionBegin;
    PetscCall(find_redundant(pc, &redundant));
    PetscTryTypeMethod(redundant->hidden, postsolve, ksp, b, x);
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode view(PC pc, PetscViewer viewer)
{
    struct redundant *redundant;

    PetscFunctionBegin;
    PetscCall(find_redundant(pc, &redundant));
    PetscCall(PCView(redundant->hidden, viewer));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode reset(PC pc)
{
    struct redundant *redundant;

    PetscFunctionBegin;
    PetscCall(find_redundant(pc, &redundant));
    PetscCall(stop_serving(redundant));
    PetscTryTypeMethod(pc, reset);
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode destroy(PC pc)
{
    struct redundant *redundant;

    PetscFunctionBegin;
    PetscCall(find_redundant(pc, &redundant));
    PetscCall(stop_serving(redundant));
    PetscCall(redundant->own.destroy(pc));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode keep_redundant(container_argument argument)
{
    (void)argument;
    return PETSC_SUCCESS;
}

static PetscErrorCode create_hidden(PC pc, PC inner, PC *hidden)
{
    MatFactorShiftType shift = MAT_SHIFT_NONE;
    struct factor *factor;
    PetscBool lu, cholesky;
    Mat matrix;

    PetscFunctionBegin;
    PetscCall(PetscObjectTypeCompare((PetscObject)inner, PCLU, &lu));
    PetscCall(PetscObjectTypeCompare((PetscObject)inner, PCCHOLESKY, &cholesky));
    if (lu || cholesky)
        PetscCall(PCFactorGetShiftType(inner, &shift));
    PetscCall(PCCreate(comm_of(pc), hidden));
    PetscCall(PetscObjectIncrementTabLevel((PetscObject)*hidden, (PetscObject)pc, 1));
    PetscCall(PCSetOptionsPrefix(*hidden, ((PetscObject)pc)->prefix));
    PetscCall(PCSetType(*hidden, cholesky ? PCCHOLESKY : PCLU));
    PetscCall(PCFactorSetShiftType(*hidden, shift));
    PetscCall(PCFactorSetMatSolverType(*hidden, TYPE_NAME));
    PetscCall(PCSetOperators(*hidden, pc->mat, pc->pmat));
    PetscCall(MatSetOptionsPrefixFactor(pc->pmat, ((PetscObject)pc)->prefix));
    PetscCall(PCFactorSetUpMatSolverType(*hidden));
    PetscCall(PCFactorGetMatrix(*hidden, &matrix));
    PetscCall(factor_find(matrix, &factor));
    factor->has_reserve = true;
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode begin_serving(struct redundant *redundant)
{
    PC pc = redundant->pc, inner;
    KSP solver;

    PetscFunctionBegin;
    PetscCall(PCRedundantGetKSP(pc, &solver));
    if (pc->setfromoptionscalled)
        PetscCall(KSPSetFromOptions(solver));
    PetscCall(KSPGetPC(solver, &inner));
    PetscCall(create_hidden(pc, inner, &redundant->hidden));
    PetscCall(attach_data((PetscObject)inner, KEY, redundant, keep_redundant));
    redundant->inner = inner;
    redundant->get_inner_factor = inner->ops->getfactoredmatrix;
    if (redundant->get_inner_factor)
        inner->ops->getfactoredmatrix = get_inner_factor;
    pc->ops->apply = apply;
    pc->ops->applytranspose = apply_transpose;
    pc->ops->matapply = apply_to_columns;
    pc->ops->presolve = begin_solve;
    pc->ops->postsolve = end_solve;
    pc->ops->setuponblocks = NULL;
    pc->ops->view = view;
    pc->ops->reset = reset;
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode consider(struct redundant *redundant)
{
    PC pc = redundant->pc;
    enum obstacle obstacle;
    PetscBool available;

    PetscFunctionBegin;
    PetscCall(obstacle_to_gain((PetscObject)pc, pc->pmat->rmap->N, &obstacle));
    if (obstacle == NONE)
        PetscCall(obstacle_in_matrices(pc, &obstacle));
    PetscCall(MatGetFactorAvailable(pc->pmat, TYPE_NAME, MAT_FACTOR_LU, &available));
    PetscCall(obstacle_explain((PetscObject)pc, obstacle));
    if (obstacle == NONE && available)
        PetscCall(begin_serving(redundant));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode set_up(PC pc)
{
    struct redundant *redundant;
    char cause[CAUSE_SIZE];

    PetscFunctionBegin;
    PetscCall(find_redundant(pc, &redundant));
    if (!pc->setupcalled && !redundant->hidden)
        PetscCall(consider(redundant));
    if (!redundant->hidden)
        PetscFunctionReturn(redundant->own.setup(pc));
    PC hidden = redundant->hidden;
    hidden->erroriffailure = pc->erroriffailure;
    PetscCall(PCSetOperators(hidden, pc->mat, pc->pmat));
    PetscCall(reserve_begin_attempt(cause));
    PetscCall(reserve_end_attempt(hidden->ops->setup(hidden), cause));
    hidden->setupcalled = PETSC_TRUE;
    pc->failedreason = hidden->failedreason;
    if (*cause)
        PetscCall(hand_over(redundant, cause));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode free_redundant(container_argument argument)
{
    struct redundant *redundant = container_contents(argument);
    return PetscFree(redundant);
}

PetscErrorCode redundant_install(PC pc)
{
    struct redundant *redundant;

    PetscFunctionBegin;
    if (pc->ops->setup == set_up)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(PetscNew(&redundant));
    *redundant = (struct redundant){.pc = pc, .own = *pc->ops};
    PetscCall(attach_data((PetscObject)pc, KEY, redundant, free_redundant));
    restore_operations(redundant);
    PetscFunctionReturn(PETSC_SUCCESS);
}
