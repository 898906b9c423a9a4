/* Solves with a factor, in place on the arrays of PETSc's result. */
#include "factor/factor.h"

#include "common/device.h"
#include "mat/densify.h"

#include <petsc/private/matimpl.h>

static void conjugate(struct row_slab slab, PetscInt rows)
{
    for (int64_t column = 0; PetscDefined(USE_COMPLEX) && column < slab.columns; column++) {
        for (int64_t i = column * slab.leading; i < column * slab.leading + rows; i++)
            slab.values[i] = PetscConj(slab.values[i]);
    }
}

/* Whether the solve must conjugate its vectors, which is done in host memory. */
static bool conjugates(Mat matrix, hoist_transpose op)
{
    return PetscDefined(USE_COMPLEX) && matrix->factortype != MAT_FACTOR_LU &&
           op == HOIST_TRANSPOSE;
}

static PetscErrorCode apply_factor(Mat matrix, hoist_transpose op, struct row_slab slab,
                                   hoist_status *status)
{
    const struct factor *factor = matrix->data;
    const hoist_dense *stored = factor->store.matrix;
    hoist_dense *wrapped;

    PetscFunctionBegin;
    PetscCall(wrap_slab(matrix, slab, &wrapped, status));
    PetscCall(check_status(comm_of(matrix), *status));
    PetscCall(PetscLogEventBegin(events.factor_solve, matrix, 0, 0, 0));
    if (matrix->factortype == MAT_FACTOR_LU) {
        *status = hoist_lu_solve(op, stored, factor->pivots, wrapped);
    } else {
        /* The transpose of a Hermitian matrix is its conjugate. */
        if (op == HOIST_TRANSPOSE)
            conjugate(slab, matrix->rmap->n);
        *status = hoist_cholesky_solve(factor->triangle, stored, wrapped);
        if (op == HOIST_TRANSPOSE)
            conjugate(slab, matrix->rmap->n);
    }
    PetscCall(PetscLogEventEnd(events.factor_solve, matrix, 0, 0, 0));
    PetscCall(check_status(comm_of(matrix), hoist_dense_destroy(wrapped)));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* A failed factor, like NaN in the input, gives HOIST_ERROR_NOT_FINITE. The result is then filled
 * with infinities, from which PETSc's solvers learn of it. */
static PetscErrorCode solve_slab(Mat matrix, hoist_transpose op, struct row_slab slab,
                                 hoist_status *status)
{
    struct factor *factor = matrix->data;

    PetscFunctionBegin;
    *status = HOIST_ERROR_NOT_FINITE;
    if (factor->usable)
        PetscCall(apply_factor(matrix, op, slab, status));
    /* A solve may need more workspace than the factorization did, or find less. */
    if (*status == HOIST_ERROR_MEMORY && !factor->store.host_rows) {
        PetscCall(factor_store_move_to_host(&factor->store, matrix, status));
        if (*status == HOIST_OK)
            PetscCall(apply_factor(matrix, op, slab, status));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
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
static PetscErrorCode check_arguments(Mat matrix, PetscInt b_rows, PetscInt x_rows)
{
    const struct factor *factor = matrix->data;
    bool fits = b_rows == matrix->rmap->n && x_rows == matrix->rmap->n;

    PetscFunctionBegin;
    PetscCheck(factor->usable || *factor->failure, comm_of(matrix), PETSC_ERR_ARG_WRONGSTATE,
               "Hoist cannot solve before a numeric factorization");
    PetscCall(reduce_and(comm_of(matrix), &fits));
    PetscCheck(fits, comm_of(matrix), PETSC_ERR_ARG_SIZ,
               "Hoist needs right-hand sides and solutions distributed like the matrix's rows");
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode solve_vector(Mat matrix, hoist_transpose op, Vec b, Vec x)
{
    struct row_slab slab = {.columns = 1, .memory = HOIST_HOST};
    hoist_status status;
    PetscInt b_rows;

    PetscFunctionBegin;
    PetscCall(VecGetLocalSize(b, &b_rows));
    PetscCall(VecGetLocalSize(x, &slab.leading));
    PetscCall(check_arguments(matrix, b_rows, slab.leading));
    PetscCall(VecCopy(b, x));
    if (!conjugates(matrix, op))
        PetscCall(memory_of_vectors(comm_of(matrix), 1, &x, &slab.memory));
    PetscCall(vector_begin_write(x, slab.memory, KEEP_OLD, &slab.values));
    PetscCall(solve_slab(matrix, op, slab, &status));
    PetscCall(vector_end_write(x, slab.memory, KEEP_OLD, &slab.values));
    PetscCall(status == HOIST_ERROR_NOT_FINITE ? fill_with_infinity(x)
                                               : check_status(comm_of(matrix), status));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode solve_columns(Mat matrix, hoist_transpose op, Mat b, Mat x)
{
    bool dense_b, dense_x;
    hoist_status status;
    struct row_slab slab = {.memory = HOIST_HOST};

    PetscFunctionBegin;
    PetscCall(is_dense(b, &dense_b));
    PetscCall(is_dense(x, &dense_x));
    PetscCheck(dense_b && dense_x, comm_of(matrix), PETSC_ERR_ARG_WRONG,
               "Hoist needs right-hand sides and solutions of type MATDENSE");
    PetscCall(check_arguments(matrix, b->rmap->n, x->rmap->n));
    if (b != x)
        PetscCall(MatCopy(b, x, SAME_NONZERO_PATTERN));
    PetscCall(MatGetSize(x, NULL, &slab.columns));
    PetscCall(MatDenseGetLDA(x, &slab.leading));
    if (!conjugates(matrix, op))
        PetscCall(memory_of_matrix(comm_of(matrix), x, &slab.memory));
    PetscCall(dense_begin_write(x, slab.memory, &slab.values));
    PetscCall(solve_slab(matrix, op, slab, &status));
    PetscCall(dense_end_write(x, slab.memory, &slab.values));
    PetscCall(status == HOIST_ERROR_NOT_FINITE ? fill_columns_with_infinity(x)
                                               : check_status(comm_of(matrix), status));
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
