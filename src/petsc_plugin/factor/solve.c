/* Solves with a factor, straight on PETSc's arrays. A solve that fails for its numbers fills the
 * result with infinities, from which PETSc's solvers learn of it. */
#include "factor/factor.h"

#include "common/device.h"
#include "common/run_link.h"

#include <petsc/private/matimpl.h>

/* The dense factor works in place, on an x that holds b. */
struct operands {
    const PetscScalar *b;
    PetscInt b_leading;
    struct row_slab x;
};

static void run_direct(const struct factor *factor, hoist_transpose op,
                       const struct operands *operands, struct outcome *outcome)
{
    const struct row_slab x = operands->x;
    note_outcome(outcome, hoist_direct_solve(factor->sparse.direct, op, x.memory, x.columns,
                                             operands->b, PetscMax(operands->b_leading, 1),
                                             x.values, PetscMax(x.leading, 1)));
}

/* A Krylov method also applies its preconditioner to residuals that are mere rounding errors. With
 * a singular matrix those have no solution, though the system has, and they must not fail it. The
 * factor then stays tolerant, and those that do need a solution are failed here. */
static PetscErrorCode solve_sparse(Mat matrix, struct factor *factor, hoist_transpose op,
                                   const struct operands *operands, struct outcome *outcome)
{
    PetscFunctionBegin;
    run_direct(factor, op, operands, outcome);
    if (outcome->status == HOIST_ERROR_ZERO_PIVOT && factor->approximates) {
        factor->tolerates = true;
        PetscCall(sparse_factor_redo(&factor->sparse, matrix, "solve", outcome));
        if (outcome->status == HOIST_OK)
            run_direct(factor, op, operands, outcome);
        else
            factor->outcome = *outcome;
    }
    const hoist_direct_info info = sparse_factor_info(&factor->sparse);
    if (outcome->status == HOIST_OK && factor->tolerates && !factor->approximates &&
        info.inconsistent) {
        outcome->status = HOIST_ERROR_ZERO_PIVOT;
        snprintf(outcome->cause, sizeof outcome->cause,
                 "the system has no solution, since the matrix is singular: %s", info.singularity);
    }
    outcome->row = info.singular_row;
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode solve_arrays(Mat matrix, struct factor *factor, hoist_transpose op,
                                   const struct operands *operands, struct outcome *outcome)
{
    PetscFunctionBegin;
    note_served("MatSolve");
    *outcome = (struct outcome){.status = HOIST_ERROR_NOT_FINITE};
    if (factor->outcome.status != HOIST_OK)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(PetscLogEventBegin(events.factor_solve, matrix, 0, 0, 0));
    if (factor->kind == SPARSE_FACTOR)
        PetscCall(solve_sparse(matrix, factor, op, operands, outcome));
    else
        PetscCall(dense_factor_solve(&factor->dense, matrix, op, operands->x, outcome));
    PetscCall(PetscLogEventEnd(events.factor_solve, matrix, 0, 0, 0));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* A NaN in one right-hand side says nothing against the factor. */
static PetscErrorCode report(Mat matrix, struct factor *factor, const struct outcome *outcome)
{
    factor->unsolved = outcome->status == HOIST_ERROR_ZERO_PIVOT && !factor->has_reserve;
    if (outcome->status == HOIST_OK || outcome->status == HOIST_ERROR_NOT_FINITE)
        return PETSC_SUCCESS;
    return factor_report(matrix, outcome);
}

static PetscErrorCode fill_columns_with_infinity(Mat x)
{
    PetscScalar *values;
    PetscInt leading;

    PetscFunctionBegin;
    PetscCall(MatDenseGetLDA(x, &leading));
    PetscCall(MatDenseGetArray(x, &values));
    for (int64_t column = 0; column < x->cmap->N; column++) {
        for (PetscInt row = 0; row < x->rmap->n; row++)
            values[row + column * leading] = INFINITY;
    }
    PetscCall(MatDenseRestoreArray(x, &values));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc compares only the global sizes of a result. */
static PetscErrorCode check_arguments(Mat matrix, PetscInt b_rows, PetscInt x_rows,
                                      struct factor **factor)
{
    bool fits = b_rows == matrix->rmap->n && x_rows == matrix->rmap->n;

    PetscFunctionBegin;
    PetscCall(factor_find(matrix, factor));
    PetscCheck((*factor)->kind != NOT_FACTORED, comm_of(matrix), PETSC_ERR_ARG_WRONGSTATE,
               "Hoist cannot solve before a numeric factorization");
    PetscCall(reduce_and(comm_of(matrix), &fits));
    PetscCheck(fits, comm_of(matrix), PETSC_ERR_ARG_SIZ,
               "Hoist needs right-hand sides and solutions distributed like the matrix's rows");
    PetscFunctionReturn(PETSC_SUCCESS);
}

static bool needs_host(const struct factor *factor, hoist_transpose op)
{
    return factor->kind == DENSE_FACTOR && dense_factor_conjugates(&factor->dense, op);
}

static PetscErrorCode solve_vector(Mat matrix, hoist_transpose op, Vec b, Vec x)
{
    struct operands operands = {.x = {.columns = 1, .memory = HOIST_HOST}};
    struct row_slab *const result = &operands.x;
    const Vec vectors[] = {x, b};
    struct outcome outcome;
    struct factor *factor;

    PetscFunctionBegin;
    PetscCall(VecGetLocalSize(b, &operands.b_leading));
    PetscCall(VecGetLocalSize(x, &result->leading));
    PetscCall(check_arguments(matrix, operands.b_leading, result->leading, &factor));
    const bool in_place = factor->kind == DENSE_FACTOR;
    const enum old_values old = in_place ? KEEP_OLD : DISCARD_OLD;
    if (!needs_host(factor, op))
        PetscCall(memory_of_vectors(comm_of(matrix), in_place ? 1 : 2, vectors, &result->memory));
    PetscCall(in_place ? VecCopy(b, x) : vector_begin_read(b, result->memory, &operands.b));
    PetscCall(vector_begin_write(x, result->memory, old, &result->values));
    PetscCall(solve_arrays(matrix, factor, op, &operands, &outcome));
    PetscCall(vector_end_write(x, result->memory, old, &result->values));
    if (!in_place)
        PetscCall(vector_end_read(b, result->memory, &operands.b));
    PetscCall(report(matrix, factor, &outcome));
    if (outcome.status != HOIST_OK)
        PetscCall(fill_with_infinity(x));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode solve_columns(Mat matrix, hoist_transpose op, Mat b, Mat x)
{
    struct operands operands = {.x = {.memory = HOIST_HOST}};
    struct row_slab *const result = &operands.x;
    bool dense_b = false, dense_x = false;
    struct outcome outcome;
    struct factor *factor;

    PetscFunctionBegin;
    PetscCall(is_dense(b, &dense_b));
    PetscCall(is_dense(x, &dense_x));
    if (!dense_b || !dense_x)
        PetscCall(raise_status(comm_of(matrix), HOIST_ERROR_ARGUMENT,
                               "right-hand sides and solutions must be of type MATDENSE"));
    PetscCall(check_arguments(matrix, b->rmap->n, x->rmap->n, &factor));
    if (b != x)
        PetscCall(MatCopy(b, x, SAME_NONZERO_PATTERN));
    PetscCall(MatGetSize(x, NULL, &result->columns));
    PetscCall(MatDenseGetLDA(x, &result->leading));
    if (!needs_host(factor, op))
        PetscCall(memory_of_matrix(comm_of(matrix), x, &result->memory));
    PetscCall(dense_begin_write(x, result->memory, &result->values));
    operands.b = result->values;
    operands.b_leading = result->leading;
    PetscCall(solve_arrays(matrix, factor, op, &operands, &outcome));
    PetscCall(dense_end_write(x, result->memory, &result->values));
    PetscCall(report(matrix, factor, &outcome));
    if (outcome.status != HOIST_OK)
        PetscCall(fill_columns_with_infinity(x));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode solve(Mat matrix, Vec b, Vec x)
{
    return solve_vector(matrix, HOIST_NO_TRANSPOSE, b, x);
}

static PetscErrorCode solve_transpose(Mat matrix, Vec b, Vec x)
{
    return solve_vector(matrix, HOIST_TRANSPOSE, b, x);
}

static PetscErrorCode solve_many(Mat matrix, Mat b, Mat x)
{
    return solve_columns(matrix, HOIST_NO_TRANSPOSE, b, x);
}

static PetscErrorCode solve_many_transpose(Mat matrix, Mat b, Mat x)
{
    return solve_columns(matrix, HOIST_TRANSPOSE, b, x);
}

void factor_set_solves(Mat matrix)
{
    matrix->ops->solve = solve;
    matrix->ops->solvetranspose = solve_transpose;
    matrix->ops->matsolve = solve_many;
    matrix->ops->matsolvetranspose = solve_many_transpose;
}
