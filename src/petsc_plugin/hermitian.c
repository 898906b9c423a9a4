/* MatIsHermitian is missing for several types, so S A S v is compared with S A^H S v for one
 * irregular v. S scales the diagonal to 1, so that large rows cannot hide a flaw in small ones. */
#include "hermitian.h"

#include "densify.h"
#include "device.h"

#include <string.h>

enum { SCALE, PROBE, PRODUCT, DIFFERENCE, VECTORS };

/* A number in [1, 2) that has no simple relation to those of other rows. */
static PetscReal scatter(PetscInt row)
{
    uint64_t bits = ((uint64_t)row + 1) * UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    return 1 + (PetscReal)(bits >> 40) / (1 << 24);
}

static PetscErrorCode make_probe(Mat matrix, Vec scale, Vec probe)
{
    PetscScalar *scales, *values;
    PetscInt first, end;

    PetscFunctionBegin;
    PetscCall(MatGetDiagonal(matrix, scale));
    PetscCall(VecGetOwnershipRange(scale, &first, &end));
    PetscCall(VecGetArray(scale, &scales));
    PetscCall(VecGetArrayWrite(probe, &values));
    for (PetscInt i = 0; i < end - first; i++) {
        const PetscReal size = PetscAbsScalar(scales[i]);
        scales[i] = size > 0 ? 1 / PetscSqrtReal(size) : 1;
        values[i] = scales[i] * scatter(first + i);
    }
    PetscCall(VecRestoreArrayWrite(probe, &values));
    PetscCall(VecRestoreArray(scale, &scales));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Sets *share to the largest difference of the two products, or to 0 if one is not finite. */
static PetscErrorCode measure(Mat matrix, Vec *vectors, PetscReal *share)
{
    PetscReal size, difference, sum;

    PetscFunctionBegin;
    PetscCall(make_probe(matrix, vectors[SCALE], vectors[PROBE]));
    PetscCall(MatMult(matrix, vectors[PROBE], vectors[PRODUCT]));
    PetscCall(MatMultHermitianTranspose(matrix, vectors[PROBE], vectors[DIFFERENCE]));
    PetscCall(VecAXPY(vectors[DIFFERENCE], -1, vectors[PRODUCT]));
    PetscCall(VecPointwiseMult(vectors[PRODUCT], vectors[PRODUCT], vectors[SCALE]));
    PetscCall(VecPointwiseMult(vectors[DIFFERENCE], vectors[DIFFERENCE], vectors[SCALE]));
    PetscCall(VecNorm(vectors[PRODUCT], NORM_INFINITY, &size));
    PetscCall(VecNorm(vectors[DIFFERENCE], NORM_INFINITY, &difference));
    /* A maximum over the ranks may lose a NaN on some of them, but a sum does not. */
    PetscCall(VecNorm(vectors[DIFFERENCE], NORM_1, &sum));
    *share = isfinite(sum) ? difference / PetscMax(size, 1) : 0;
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc keeps the flag on each rank, and MatSetOption does not compare them. */
static PetscErrorCode is_declared(Mat matrix, int *declared)
{
    PetscBool known, holds;

    PetscFunctionBegin;
    if (PetscDefined(USE_COMPLEX))
        PetscCall(MatIsHermitianKnown(matrix, &known, &holds));
    else
        PetscCall(MatIsSymmetricKnown(matrix, &known, &holds));
    *declared = known && holds;
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, declared, 1, MPI_INT, MPI_LAND, comm_of(matrix)));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode check_hermitian(Mat matrix)
{
    Vec vectors[VECTORS];
    PetscReal share;
    int declared;

    PetscFunctionBegin;
    PetscCall(is_declared(matrix, &declared));
    if (declared)
        PetscFunctionReturn(PETSC_SUCCESS);
    for (int i = 0; i < VECTORS; i++)
        PetscCall(MatCreateVecs(matrix, &vectors[i], NULL));
    PetscCall(measure(matrix, vectors, &share));
    for (int i = 0; i < VECTORS; i++)
        PetscCall(VecDestroy(&vectors[i]));
    PetscCheck(share <= PETSC_SQRT_MACHINE_EPSILON, comm_of(matrix), PETSC_ERR_SUP,
               "Hoist's Cholesky factorization needs a symmetric or, if complex, Hermitian matrix, "
               "and this one differs from that by about %.1e. Use -pc_type lu",
               (double)share);
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Overwrites y with A x - A^H x, and gives the largest magnitudes in A x and in that. */
static hoist_status compare_products(const hoist_dense *a, const hoist_dense *x, hoist_dense *y,
                                     double *size, double *difference)
{
    const PetscScalar one = 1, zero = 0, minus_one = -1;
    hoist_status status =
        hoist_dense_multiply(HOIST_NO_TRANSPOSE, HOIST_NO_TRANSPOSE, &one, a, x, &zero, y);
    if (status == HOIST_OK)
        status = hoist_dense_norm(HOIST_NORM_MAX, y, size);
    if (status == HOIST_OK)
        status = hoist_dense_multiply(HOIST_CONJUGATE_TRANSPOSE, HOIST_NO_TRANSPOSE, &minus_one, a,
                                      x, &one, y);
    return status == HOIST_OK ? hoist_dense_norm(HOIST_NORM_MAX, y, difference) : status;
}

/* On PETSc's device the numbers are drawn there, from a generator with a fixed seed. */
static PetscErrorCode fill_irregularly(Vec vector, hoist_memory memory)
{
    PetscScalar *values;
    PetscInt first, end;

    PetscFunctionBegin;
    if (memory == HOIST_DEVICE) {
        PetscCall(VecSetRandom(vector, NULL));
        PetscCall(VecShift(vector, 1));
        PetscFunctionReturn(PETSC_SUCCESS);
    }
    PetscCall(VecGetOwnershipRange(vector, &first, &end));
    PetscCall(VecGetArrayWrite(vector, &values));
    for (PetscInt row = first; row < end; row++)
        values[row - first] = scatter(row);
    PetscCall(VecRestoreArrayWrite(vector, &values));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Makes a probe and room for its product, on PETSc's device if `model`'s vectors are. */
static PetscErrorCode create_pair(Mat model, PetscReal scale, Vec pair[2], struct slab *shape)
{
    PetscInt order;
    VecType type;

    PetscFunctionBegin;
    *shape = (struct slab){.columns = 1};
    PetscCall(MatGetSize(model, &order, NULL));
    PetscCall(MatGetLocalSize(model, &shape->leading, NULL));
    PetscCall(MatGetVecType(model, &type));
    for (int i = 0; i < 2; i++) {
        PetscCall(VecCreate(comm_of(model), &pair[i]));
        PetscCall(VecSetSizes(pair[i], shape->leading, order));
        PetscCall(VecSetType(pair[i], type && strstr(type, VECCUDA) ? VECCUDA : VECSTANDARD));
    }
    PetscCall(memory_of_vectors(comm_of(model), 2, pair, &shape->memory));
    PetscCall(fill_irregularly(pair[0], shape->memory));
    PetscCall(VecScale(pair[0], scale));
    PetscCall(VecCopy(pair[0], pair[1]));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* The rows are not scaled here: an indefinite matrix may have only rounding on its diagonal. */
PetscErrorCode measure_asymmetry(Mat model, const hoist_dense *copy, double *share)
{
    hoist_dense *wrapped[2] = {NULL, NULL};
    double largest, size = 0, difference = 0;
    hoist_status status = HOIST_OK;
    struct slab slabs[2];
    Vec pair[2];

    PetscFunctionBegin;
    PetscCall(check_status(comm_of(model), hoist_dense_norm(HOIST_NORM_MAX, copy, &largest)));
    *share = isfinite(largest) ? 0 : NAN;
    if (largest == 0 || !isfinite(largest))
        PetscFunctionReturn(PETSC_SUCCESS);
    /* With this scale neither the probe nor its products can overflow. */
    PetscCall(create_pair(model, (PetscReal)(1 / sqrt(largest)), pair, &slabs[0]));
    slabs[1] = slabs[0];
    for (int i = 0; i < 2; i++) {
        PetscCall(vector_begin_write(pair[i], slabs[i].memory, KEEP_OLD, &slabs[i].values));
        if (status == HOIST_OK)
            PetscCall(wrap_slab(model, slabs[i], &wrapped[i], &status));
    }
    if (status == HOIST_OK)
        status = compare_products(copy, wrapped[0], wrapped[1], &size, &difference);
    for (int i = 0; i < 2; i++) {
        PetscCall(check_status(comm_of(model), hoist_dense_destroy(wrapped[i])));
        PetscCall(vector_end_write(pair[i], slabs[i].memory, KEEP_OLD, &slabs[i].values));
        PetscCall(VecDestroy(&pair[i]));
    }
    PetscCall(check_status(comm_of(model), status));
    *share = difference / PetscMax(size, sqrt(largest));
    PetscFunctionReturn(PETSC_SUCCESS);
}
