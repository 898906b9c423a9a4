/* MatIsHermitian is missing for several types, so S A S v is compared with S A^H S v for one
 * irregular v. S scales the diagonal to 1, so that large rows cannot hide a flaw in small ones. */
#include "mat/hermitian.h"

enum { SCALE, PROBE, PRODUCT, DIFFERENCE, VECTORS };

PetscReal scatter(PetscInt row)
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
static PetscErrorCode is_declared(Mat matrix, bool *declared)
{
    PetscBool known, holds;

    PetscFunctionBegin;
    if (PetscDefined(USE_COMPLEX))
        PetscCall(MatIsHermitianKnown(matrix, &known, &holds));
    else
        PetscCall(MatIsSymmetricKnown(matrix, &known, &holds));
    *declared = known && holds;
    PetscCall(holds_everywhere(comm_of(matrix), declared));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode measure_share(Mat matrix, PetscReal *share)
{
    Vec vectors[VECTORS];

    PetscFunctionBegin;
    for (int i = 0; i < VECTORS; i++)
        PetscCall(MatCreateVecs(matrix, &vectors[i], NULL));
    PetscCall(measure(matrix, vectors, share));
    for (int i = 0; i < VECTORS; i++)
        PetscCall(VecDestroy(&vectors[i]));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode check_hermitian(Mat matrix)
{
    PetscReal share = 0;
    bool declared = false;

    PetscFunctionBegin;
    PetscCall(is_declared(matrix, &declared));
    if (!declared)
        PetscCall(measure_share(matrix, &share));
    PetscCheck(share <= PETSC_SQRT_MACHINE_EPSILON, comm_of(matrix), PETSC_ERR_SUP,
               "Hoist's Cholesky factorization needs a symmetric or, if complex, Hermitian matrix, "
               "and this one differs from that by about %.1e. Use -pc_type lu",
               (double)share);
    PetscFunctionReturn(PETSC_SUCCESS);
}
