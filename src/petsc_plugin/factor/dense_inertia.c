/* The inertia of a dense indefinite matrix, from the eigenvalues of S A S, which by Sylvester's law
 * have the same signs as A's. S equilibrates the rows, so that large ones cannot hide the
 * eigenvalues of small ones in their rounding errors.
 *
 * Each rank scales its own rows in host memory; a sweep costs one sum of n numbers over the
 * ranks. */
#include "factor/dense.h"

enum { MOST_SWEEPS = 12 };

/* Ruiz's step, with powers of two: s_i = 1 / sqrt(max_j |a_ij|), and a_ij *= s_i s_j. `scales` has
 * room for all rows. */
static PetscErrorCode sweep(Mat model, PetscScalar *rows, PetscReal *scales, bool *settled)
{
    PetscInt first, count, order;

    PetscFunctionBegin;
    PetscCall(MatGetSize(model, &order, NULL));
    PetscCall(MatGetLocalSize(model, &count, NULL));
    PetscCall(MatGetOwnershipRange(model, &first, NULL));
    PetscCall(PetscArrayzero(scales, order));
    PetscReal *const own = scales + first;
    for (int64_t j = 0; j < order; j++)
        for (PetscInt i = 0; i < count; i++)
            own[i] = PetscMax(own[i], PetscAbsScalar(rows[i + j * count]));
    for (PetscInt i = 0; i < count; i++)
        own[i] = own[i] > 0 ? (PetscReal)ldexp(1, -ilogb(own[i]) / 2) : 1;
    PetscCallMPI(
        MPI_Allreduce(MPI_IN_PLACE, scales, (int)order, MPIU_REAL, MPIU_SUM, comm_of(model)));
    *settled = true;
    for (PetscInt j = 0; j < order; j++)
        *settled = *settled && scales[j] == 1;
    for (int64_t j = 0; j < order && !*settled; j++)
        for (PetscInt i = 0; i < count; i++)
            rows[i + j * count] = rows[i + j * count] * own[i] * scales[j];
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode equilibrate(Mat model, PetscInt order, PetscScalar *rows)
{
    bool settled = false;
    PetscReal *scales;

    PetscFunctionBegin;
    PetscCall(PetscMalloc1(order, &scales));
    for (int i = 0; i < MOST_SWEEPS && !settled; i++)
        PetscCall(sweep(model, rows, scales, &settled));
    PetscCall(PetscFree(scales));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Zero is what lies within the eigensolver's rounding errors. The values ascend. */
static struct inertia count_signs(const double *values, PetscInt order)
{
    const double largest = fmax(-values[0], values[order - 1]);
    const double noise = 4 * sqrt((double)order) * PETSC_MACHINE_EPSILON * largest;
    struct inertia inertia = {0};
    for (PetscInt i = 0; i < order; i++) {
        inertia.negative += values[i] < -noise;
        inertia.positive += values[i] > noise;
    }
    inertia.zero = order - inertia.negative - inertia.positive;
    return inertia;
}

static PetscErrorCode compute_inertia(struct dense_factor *dense, Mat model)
{
    hoist_eigen_result result = {.size = sizeof result};
    struct factor_store *const kept = &dense->indefinite;
    hoist_status status = HOIST_OK;
    double *values;
    PetscInt order;

    PetscFunctionBegin;
    PetscCall(MatGetSize(model, &order, NULL));
    if (!kept->host_rows)
        PetscCall(factor_store_move_to_host(kept, model, &status));
    PetscCall(check_status(comm_of(model), status));
    PetscCall(equilibrate(model, order, kept->host_rows));
    PetscCall(PetscMalloc1(order, &values));
    status = hoist_eigh(kept->matrix, NULL, NULL, values, NULL, &result);
    if (status == HOIST_OK)
        dense->inertia = count_signs(values, order);
    PetscCall(PetscFree(values));
    PetscCall(check_status(comm_of(model), status));
    dense->knows_inertia = true;
    PetscCall(factor_store_clear(kept));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode dense_factor_inertia(struct dense_factor *dense, Mat model, struct inertia *inertia)
{
    PetscFunctionBegin;
    if (!dense->knows_inertia && !dense->indefinite.matrix)
        PetscCall(raise_status(comm_of(model), HOIST_ERROR_UNSUPPORTED,
                               "the inertia needs the Cholesky factorization of a real symmetric "
                               "or complex Hermitian matrix"));
    if (!dense->knows_inertia)
        PetscCall(compute_inertia(dense, model));
    *inertia = dense->inertia;
    PetscFunctionReturn(PETSC_SUCCESS);
}
