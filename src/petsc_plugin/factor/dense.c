/* Copies the matrix to a dense one and calls hoist_lu or hoist_cholesky. Where PETSc asks for the
 * Cholesky factor of an indefinite or complex symmetric matrix, its triangle is reflected and the
 * whole gets an LU factorization. */
#include "factor/dense.h"

#include "mat/symmetry.h"

#include <inttypes.h>

/* The order of the diagonal blocks that are reflected on the first rank. */
enum { BLOCK = 256 };

static PetscErrorCode fill(struct dense_factor *dense, Mat source, hoist_status *status)
{
    PetscFunctionBegin;
    PetscCall(PetscLogEventBegin(events.dense_fill, source, 0, 0, 0));
    PetscCall(densify(source, dense->store.matrix, status));
    PetscCall(PetscLogEventEnd(events.dense_fill, source, 0, 0, 0));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* The copy on the devices settles the usual case. NaN or infinity in either of its triangles gives
 * HOIST_ERROR_NOT_FINITE. */
static PetscErrorCode find_symmetry(const struct dense_factor *dense, Mat source,
                                    const struct request *request, struct symmetry *symmetry,
                                    hoist_status *status)
{
    double asymmetry = 0;
    int64_t row = 0, column = 0;
    bool declared = false;
    PetscInt order;

    PetscFunctionBegin;
    *symmetry = (struct symmetry){.conjugate = true, .meant = true};
    PetscCall(MatGetSize(source, &order, NULL));
    PetscCall(symmetry_is_declared(source, true, &declared));
    if (!declared)
        *status = hoist_dense_asymmetry(dense->store.matrix, 0, 0, &asymmetry, &row, &column);
    if (isnan(asymmetry))
        *status = HOIST_ERROR_NOT_FINITE;
    if (*status == HOIST_OK && asymmetry > asymmetry_limit(order))
        PetscCall(symmetry_find(source, symmetry));
    PetscCheck(symmetry->meant || request->trusts_triangle, comm_of(source), PETSC_ERR_SUP,
               NEEDS_SYMMETRY ", and this one differs from that by about %.1e in row %" PRId64
                              ", column %" PRId64 ". Use -pc_type lu",
               asymmetry, row, column);
    PetscFunctionReturn(PETSC_SUCCESS);
}

static hoist_status reflect_block(hoist_dense *matrix, hoist_triangle triangle, bool conjugate,
                                  hoist_range block, PetscScalar *array)
{
    const int64_t down = triangle == HOIST_LOWER ? 1 : BLOCK, across = BLOCK / down;
    const hoist_status status = hoist_dense_get(matrix, block, 0, HOIST_HOST, array, BLOCK);
    for (int64_t j = 0; j < block.rows; j++) {
        if (conjugate)
            array[j + j * BLOCK] = PetscRealPart(array[j + j * BLOCK]);
        for (int64_t i = j + 1; i < block.rows; i++) {
            const PetscScalar value = array[i * down + j * across];
            array[j * down + i * across] = conjugate ? PetscConj(value) : value;
        }
    }
    return status == HOIST_OK ? hoist_dense_set(matrix, block, 0, HOIST_HOST, array, BLOCK)
                              : status;
}

static hoist_status reflect_panel(hoist_dense *matrix, hoist_triangle triangle, bool conjugate,
                                  hoist_range below)
{
    const hoist_range beside = {below.first_column, below.first_row, below.columns, below.rows};
    hoist_dense *from = NULL, *to = NULL;
    hoist_status status = hoist_dense_view(matrix, triangle == HOIST_LOWER ? below : beside, &from);
    if (status == HOIST_OK)
        status = hoist_dense_view(matrix, triangle == HOIST_LOWER ? beside : below, &to);
    if (status == HOIST_OK)
        status =
            hoist_dense_copy(conjugate ? HOIST_CONJUGATE_TRANSPOSE : HOIST_TRANSPOSE, from, to);
    (void)hoist_dense_destroy(from);
    (void)hoist_dense_destroy(to);
    return status;
}

/* Overwrites the other triangle with the mirror image of Cholesky's. */
static PetscErrorCode reflect(const struct dense_factor *dense, PetscInt order, bool conjugate,
                              hoist_status *status)
{
    hoist_dense *const matrix = dense->store.matrix;
    PetscScalar *array;

    PetscFunctionBegin;
    PetscCall(PetscCalloc1(BLOCK * BLOCK, &array));
    for (int64_t first = 0; first < order && *status == HOIST_OK; first += BLOCK) {
        const int64_t end = PetscMin(first + BLOCK, order), width = end - first;
        *status = reflect_block(matrix, dense->triangle, conjugate,
                                (hoist_range){first, first, width, width}, array);
        if (*status == HOIST_OK && end < order)
            *status = reflect_panel(matrix, dense->triangle, conjugate,
                                    (hoist_range){end, first, order - end, width});
    }
    PetscCall(PetscFree(array));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode run_factorization(struct dense_factor *dense, Mat source, bool is_lu,
                                        int64_t *info, hoist_status *status)
{
    PetscFunctionBegin;
    dense->is_lu = is_lu;
    if (*status != HOIST_OK)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(PetscLogEventBegin(events.factor, source, 0, 0, 0));
    *status = is_lu ? hoist_lu(dense->store.matrix, dense->pivots, info)
                    : hoist_cholesky(dense->triangle, dense->store.matrix, info);
    PetscCall(PetscLogEventEnd(events.factor, source, 0, 0, 0));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* The copy goes where the factor is, so that it takes no room from a factor that is short of it. */
static PetscErrorCode keep_indefinite(struct dense_factor *dense, Mat source, hoist_status *status)
{
    PetscFunctionBegin;
    if (dense->store.host_rows)
        PetscCall(factor_store_restart_on_host(&dense->indefinite, source));
    else
        PetscCall(factor_store_create(&dense->indefinite, source));
    *status = hoist_dense_copy(HOIST_NO_TRANSPOSE, dense->store.matrix, dense->indefinite.matrix);
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode factor_symmetric(struct dense_factor *dense, Mat source,
                                       const struct request *request, int64_t *info,
                                       hoist_status *status)
{
    struct symmetry symmetry;
    bool lower = false;
    PetscInt order;

    PetscFunctionBegin;
    PetscCall(MatGetSize(source, &order, NULL));
    PetscCall(is_dense(source, &lower));
    dense->triangle = lower ? HOIST_LOWER : HOIST_UPPER;
    PetscCall(find_symmetry(dense, source, request, &symmetry, status));
    if (symmetry.conjugate) {
        PetscCall(run_factorization(dense, source, false, info, status));
        dense->knows_inertia = *status == HOIST_OK && *info == 0;
        dense->inertia = (struct inertia){.positive = order};
        if (*status != HOIST_OK || *info == 0)
            PetscFunctionReturn(PETSC_SUCCESS);
        PetscCall(fill(dense, source, status));
    }
    PetscCall(reflect(dense, order, symmetry.conjugate, status));
    if (*status == HOIST_OK && symmetry.conjugate)
        PetscCall(keep_indefinite(dense, source, status));
    PetscCall(run_factorization(dense, source, true, info, status));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode fill_and_factor(struct dense_factor *dense, Mat source,
                                      const struct request *request, int64_t *info,
                                      hoist_status *status)
{
    PetscFunctionBegin;
    dense->knows_inertia = false;
    PetscCall(factor_store_clear(&dense->indefinite));
    PetscCall(fill(dense, source, status));
    if (*status == HOIST_OK && request->cholesky)
        PetscCall(factor_symmetric(dense, source, request, info, status));
    else
        PetscCall(run_factorization(dense, source, true, info, status));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode dense_factor_compute(struct dense_factor *dense, Mat source,
                                    const struct request *request, struct outcome *outcome)
{
    hoist_status status = HOIST_OK;
    int64_t info = 0;
    PetscInt order;

    PetscFunctionBegin;
    PetscCall(MatGetSize(source, &order, NULL));
    if (!dense->store.matrix)
        PetscCall(factor_store_create(&dense->store, source));
    if (!dense->pivots)
        PetscCall(PetscMalloc1(order + 1, &dense->pivots));
    PetscCall(fill_and_factor(dense, source, request, &info, &status));
    /* The devices may hold the matrix, but not the workspace beside it. */
    if (status == HOIST_ERROR_MEMORY && !dense->store.host_rows) {
        PetscCall(factor_store_restart_on_host(&dense->store, source));
        PetscCall(fill_and_factor(dense, source, request, &info, &status));
    }
    note_outcome(outcome, status);
    if (status == HOIST_OK && info > 0) {
        *outcome = (struct outcome){.status = HOIST_ERROR_ZERO_PIVOT, .row = info - 1};
        snprintf(outcome->cause, sizeof outcome->cause,
                 "the matrix is singular: zero pivot in row %" PRId64, info - 1);
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* The transpose of a Hermitian matrix is its conjugate. */
bool dense_factor_conjugates(const struct dense_factor *dense, hoist_transpose op)
{
    return PetscDefined(USE_COMPLEX) && !dense->is_lu && op == HOIST_TRANSPOSE;
}

static void conjugate_slab(struct row_slab slab, PetscInt rows)
{
    for (int64_t column = 0; column < slab.columns; column++) {
        for (int64_t i = column * slab.leading; i < column * slab.leading + rows; i++)
            slab.values[i] = PetscConj(slab.values[i]);
    }
}

static PetscErrorCode substitute(const struct dense_factor *dense, Mat model, hoist_transpose op,
                                 struct row_slab slab, struct outcome *outcome)
{
    const hoist_dense *stored = dense->store.matrix;
    hoist_dense *wrapped;
    hoist_status status;
    PetscInt rows;

    PetscFunctionBegin;
    PetscCall(MatGetLocalSize(model, &rows, NULL));
    PetscCall(wrap_slab(model, slab, &wrapped, &status));
    PetscCall(check_status(comm_of(model), status));
    if (dense_factor_conjugates(dense, op))
        conjugate_slab(slab, rows);
    note_outcome(outcome, dense->is_lu ? hoist_lu_solve(op, stored, dense->pivots, wrapped)
                                       : hoist_cholesky_solve(dense->triangle, stored, wrapped));
    if (dense_factor_conjugates(dense, op))
        conjugate_slab(slab, rows);
    PetscCall(check_status(comm_of(model), hoist_dense_destroy(wrapped)));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode dense_factor_solve(struct dense_factor *dense, Mat model, hoist_transpose op,
                                  struct row_slab slab, struct outcome *outcome)
{
    PetscFunctionBegin;
    PetscCall(substitute(dense, model, op, slab, outcome));
    /* A solve may need more workspace than the factorization did, or find less. */
    if (outcome->status == HOIST_ERROR_MEMORY && !dense->store.host_rows) {
        hoist_status status;
        PetscCall(factor_store_move_to_host(&dense->store, model, &status));
        if (status == HOIST_OK)
            PetscCall(substitute(dense, model, op, slab, outcome));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode dense_factor_clear(struct dense_factor *dense)
{
    PetscFunctionBegin;
    PetscCall(factor_store_clear(&dense->store));
    PetscCall(factor_store_clear(&dense->indefinite));
    PetscCall(PetscFree(dense->pivots));
    dense->knows_inertia = false;
    PetscFunctionReturn(PETSC_SUCCESS);
}
