/* A randomized test of symmetry. MatIsHermitian is missing for several matrix types, so S A S v is
 * compared with S A^H S v for one pseudo-random v, at the cost of two products. S scales the
 * diagonal to 1, so that large rows cannot hide an asymmetry in small ones. */
#include "take/symmetry_probe.h"

enum { SCALE, PROBE, PRODUCT, DIFFERENCE, VECTORS };

/* A hash of the row number, in [1, 2). */
static PetscReal probe_entry(PetscInt row)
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
        values[i] = scales[i] * probe_entry(first + i);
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

/* An SBAIJ matrix multiplies as it is factored. */
PetscErrorCode is_stored_hermitian(Mat matrix, bool *hermitian)
{
    PetscReal share = 0;
    PetscBool mirrored;

    PetscFunctionBegin;
    PetscCall(
        PetscObjectTypeCompareAny((PetscObject)matrix, &mirrored, MATSEQSBAIJ, MATMPISBAIJ, ""));
    if (!mirrored)
        PetscCall(measure_share(matrix, &share));
    *hermitian = share <= 1e3 * PETSC_MACHINE_EPSILON;
    PetscFunctionReturn(PETSC_SUCCESS);
}
