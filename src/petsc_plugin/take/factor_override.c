/* Replaces a factor matrix's operations, and keeps its data and its composed functions. */
#include "take/factor_override.h"

#include "factor/factor.h"
#include "factor/mumps_calls.h"
#include "take/reserve.h"

#include <petsc/private/matimpl.h>
#include <petsc/private/pcimpl.h>

#define KEY "hoist_factor_override"
#define READS_FACTOR "the program uses the triangular factors themselves"
#define DIAGONAL_OF_U "MatSuperluDistGetDiagU_C"

struct factor_override {
    PC pc; /* NULL once it has let go */
    struct _MatOps own, hoist;
    PetscBool own_assembled, own_preallocated, own_uses_ordering;
    PetscErrorCode (*own_diagonal_of_u)(Mat, PetscScalar *);
    /* Of the matrix that was factored. */
    PetscObjectId id;
    PetscObjectState state;
};

static PetscErrorCode find_override(Mat matrix, struct factor_override **override)
{
    return find_attached((PetscObject)matrix, KEY, (void **) override);
}

/* Leaves the matrix as its package made it. */
static PetscErrorCode end_override(Mat matrix)
{
    struct factor_override *override;

    PetscFunctionBegin;
    PetscCall(find_override(matrix, &override));
    PetscCall(factor_detach(matrix));
    *matrix->ops = override->own;
    matrix->assembled = override->own_assembled;
    matrix->preallocated = override->own_preallocated;
    matrix->canuseordering = override->own_uses_ordering;
    matrix->factorerrortype = MAT_FACTOR_NOERROR;
    if (override->own_diagonal_of_u)
        PetscCall(PetscObjectComposeFunction((PetscObject)matrix, DIAGONAL_OF_U,
                                             override->own_diagonal_of_u));
    PetscCall(PetscObjectCompose((PetscObject)matrix, KEY, NULL));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Only the PC knows the ordering and the tolerances that the program has chosen. */
static PetscErrorCode factor_with_package(Mat matrix, Mat source, const char *cause)
{
    struct factor_override *override;

    PetscFunctionBegin;
    PetscCall(find_override(matrix, &override));
    PC pc = override->pc;
    PetscCheck(pc, comm_of(matrix), PETSC_ERR_LIB,
               "Hoist cannot go on with a factor whose PC is gone, because %s", cause);
    const struct _p_PC before = *pc;
    PetscCall(end_override(matrix));
    PetscCall(reserve_announce((PetscObject)pc, cause));
    PetscCall(reserve_remember((PetscObject)pc, source->rmap->N));
    pc->setupcalled = PETSC_FALSE;
    pc->pmat = source;
    const PetscErrorCode error = pc->ops->setup(pc);
    pc->pmat = before.pmat;
    pc->setupcalled = before.setupcalled;
    PetscCall(error);
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode hand_over(Mat matrix, const char *cause)
{
    struct factor_override *override;
    PetscObjectState state = 0;
    PetscObjectId id = 0;

    PetscFunctionBegin;
    PetscCall(find_override(matrix, &override));
    Mat source = override->pc ? override->pc->pmat : NULL;
    if (source) {
        PetscCall(PetscObjectGetId((PetscObject)source, &id));
        PetscCall(PetscObjectStateGet((PetscObject)source, &state));
    }
    PetscCall(reserve_check_unchanged(
        comm_of(matrix), source && id == override->id && state == override->state, cause));
    if (source)
        PetscCall(factor_with_package(matrix, source, cause));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Sets `cause` if the program has asked for more since the set-up. */
static PetscErrorCode check_controls(Mat matrix, char cause[CAUSE_SIZE])
{
    bool more = false;

    PetscFunctionBegin;
    PetscCall(mumps_calls_ask_for_more(matrix, &more));
    snprintf(cause, CAUSE_SIZE, "%s",
             more || matrix->schur ? "the program asks its package for more than solutions" : "");
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode factor_values(Mat matrix, Mat source, const MatFactorInfo *info)
{
    struct factor_override *override;
    char cause[CAUSE_SIZE];

    PetscFunctionBegin;
    PetscCall(find_override(matrix, &override));
    PetscCall(check_controls(matrix, cause));
    if (!*cause) {
        PetscCall(reserve_begin_attempt(cause));
        PetscCall(
            reserve_end_attempt(override->hoist.lufactornumeric(matrix, source, info), cause));
    }
    PetscCall(PetscObjectGetId((PetscObject)source, &override->id));
    PetscCall(PetscObjectStateGet((PetscObject)source, &override->state));
    if (*cause)
        PetscCall(factor_with_package(matrix, source, cause));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* One solve, with vectors or with matrices. */
struct operation {
    bool transposed;
    Vec b, x;
    Mat b_columns, x_columns;
};

static PetscErrorCode solve_by_hoist(Mat matrix, const struct _MatOps *ops,
                                     const struct operation *op)
{
    if (op->b)
        return (op->transposed ? ops->solvetranspose : ops->solve)(matrix, op->b, op->x);
    return (op->transposed ? ops->matsolvetranspose : ops->matsolve)(matrix, op->b_columns,
                                                                     op->x_columns);
}

static PetscErrorCode solve_by_package(Mat matrix, const struct operation *op)
{
    if (op->b)
        return (op->transposed ? MatSolveTranspose : MatSolve)(matrix, op->b, op->x);
    return (op->transposed ? MatMatSolveTranspose : MatMatSolve)(matrix, op->b_columns,
                                                                 op->x_columns);
}

static PetscErrorCode run(Mat matrix, struct operation op)
{
    struct factor_override *override;
    char cause[CAUSE_SIZE];

    PetscFunctionBegin;
    PetscCall(find_override(matrix, &override));
    PetscCall(check_controls(matrix, cause));
    if (!*cause) {
        PetscCall(reserve_begin_attempt(cause));
        PetscCall(reserve_end_attempt(solve_by_hoist(matrix, &override->hoist, &op), cause));
    }
    if (*cause) {
        PetscCall(hand_over(matrix, cause));
        PetscCall(solve_by_package(matrix, &op));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode solve(Mat matrix, Vec b, Vec x)
{
    return run(matrix, (struct operation){.b = b, .x = x});
}

static PetscErrorCode solve_transpose(Mat matrix, Vec b, Vec x)
{
    return run(matrix, (struct operation){.transposed = true, .b = b, .x = x});
}

static PetscErrorCode solve_many(Mat matrix, Mat b, Mat x)
{
    return run(matrix, (struct operation){.b_columns = b, .x_columns = x});
}

static PetscErrorCode solve_many_transpose(Mat matrix, Mat b, Mat x)
{
    return run(matrix, (struct operation){.transposed = true, .b_columns = b, .x_columns = x});
}

static PetscErrorCode get_inertia(Mat matrix, PetscInt *negative, PetscInt *zero,
                                  PetscInt *positive)
{
    struct factor_override *override;
    char cause[CAUSE_SIZE];

    PetscFunctionBegin;
    PetscCall(find_override(matrix, &override));
    PetscCall(reserve_begin_attempt(cause));
    PetscCall(
        reserve_end_attempt(override->hoist.getinertia(matrix, negative, zero, positive), cause));
    if (*cause) {
        PetscCall(hand_over(matrix, cause));
        PetscCall(MatGetInertia(matrix, negative, zero, positive));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode get_diagonal(Mat matrix, Vec diagonal)
{
    const PetscErrorCode error = hand_over(matrix, READS_FACTOR);
    return error ? error : MatGetDiagonal(matrix, diagonal);
}

static PetscErrorCode get_diagonal_of_u(Mat matrix, PetscScalar *diagonal)
{
    PetscFunctionBegin;
    PetscCall(hand_over(matrix, READS_FACTOR));
    PetscUseMethod(matrix, DIAGONAL_OF_U, (Mat, PetscScalar *), (matrix, diagonal));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode solve_forward(Mat matrix, Vec b, Vec x)
{
    const PetscErrorCode error = hand_over(matrix, READS_FACTOR);
    return error ? error : MatForwardSolve(matrix, b, x);
}

static PetscErrorCode solve_backward(Mat matrix, Vec b, Vec x)
{
    const PetscErrorCode error = hand_over(matrix, READS_FACTOR);
    return error ? error : MatBackwardSolve(matrix, b, x);
}

static PetscErrorCode solve_rows(Mat matrix, Mat b, Mat x)
{
    const PetscErrorCode error = hand_over(matrix, "the program has sparse right-hand sides");
    return error ? error : MatMatTransposeSolve(matrix, b, x);
}

static PetscErrorCode destroy(Mat matrix)
{
    PetscFunctionBegin;
    PetscCall(end_override(matrix));
    PetscCall(mumps_calls_detach(matrix));
    PetscTryTypeMethod(matrix, destroy);
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode destroy_override(container_argument argument)
{
    struct factor_override *override = container_contents(argument);
    return PetscFree(override);
}

static void set_operations(struct _MatOps *ops)
{
    ops->lufactornumeric = ops->choleskyfactornumeric = factor_values;
    ops->solve = solve;
    ops->solvetranspose = solve_transpose;
    ops->matsolve = solve_many;
    ops->matsolvetranspose = solve_many_transpose;
    ops->getinertia = get_inertia;
    ops->getdiagonal = get_diagonal;
    ops->forwardsolve = solve_forward;
    ops->backwardsolve = solve_backward;
    ops->mattransposesolve = solve_rows;
    ops->destroy = destroy;
}

PetscErrorCode factor_override_begin(Mat matrix, PC pc)
{
    PetscObject object = (PetscObject)matrix;
    struct factor_override *override;
    struct factor *factor;

    PetscFunctionBegin;
    PetscCall(PetscNew(&override));
    *override = (struct factor_override){.pc = pc,
                                         .own = *matrix->ops,
                                         .own_assembled = matrix->assembled,
                                         .own_preallocated = matrix->preallocated,
                                         .own_uses_ordering = matrix->canuseordering};
    PetscCall(attach_data(object, KEY, override, destroy_override));
    PetscCall(PetscLayoutSetUp(matrix->rmap));
    PetscCall(PetscLayoutSetUp(matrix->cmap));
    matrix->preallocated = PETSC_TRUE;
    matrix->canuseordering = PETSC_FALSE;
    *matrix->ops = (struct _MatOps){0};
    PetscCall(factor_attach(matrix, &factor));
    factor->has_reserve = true;
    factor->hand_over = hand_over;
    override->hoist = *matrix->ops;
    set_operations(matrix->ops);
    PetscCall(PetscObjectQueryFunction(object, DIAGONAL_OF_U, &override->own_diagonal_of_u));
    if (override->own_diagonal_of_u)
        PetscCall(PetscObjectComposeFunction(object, DIAGONAL_OF_U, get_diagonal_of_u));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode factor_override_forget_pc(Mat matrix)
{
    struct factor_override *override;

    PetscFunctionBegin;
    PetscCall(find_override(matrix, &override));
    if (override)
        override->pc = NULL;
    PetscFunctionReturn(PETSC_SUCCESS);
}
