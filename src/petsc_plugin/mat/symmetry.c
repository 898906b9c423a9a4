/* A randomized test of symmetry. MatIsHermitian is missing for several matrix types, so S A S v is
 * compared with S A^H S v for one pseudo-random v, at the cost of two products. S scales the
 * diagonal to 1, so that large rows cannot hide an asymmetry in small ones. */
#include "mat/symmetry.h"

#include "mat/rows.h"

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

/* PETSc's own transposed product with a SELL matrix is wrong in a partly filled slice. */
static PetscErrorCode multiply_transposed(Mat matrix, bool conjugate, Vec x, Vec y)
{
    const PetscScalar *input;
    PetscBool sliced;
    struct rows rows;

    PetscFunctionBegin;
    PetscCall(
        PetscObjectBaseTypeCompareAny((PetscObject)matrix, &sliced, MATSEQSELL, MATMPISELL, ""));
    if (!sliced)
        PetscFunctionReturn(
            (conjugate ? MatMultHermitianTranspose : MatMultTranspose)(matrix, x, y));
    PetscCall(rows_get(matrix, HOIST_HOST, &rows));
    PetscCall(VecZeroEntries(y));
    PetscCall(VecGetArrayRead(x, &input));
    for (const hoist_csr *csr = &rows.own.csr; csr; csr = csr->plus) {
        const PetscInt *starts = csr->row_starts;
        const PetscScalar *values = csr->values;
        for (int64_t row = 0; row < csr->rows; row++)
            for (PetscInt k = starts[row]; k < starts[row + 1]; k++)
                PetscCall(VecSetValue(y, (PetscInt)global_column(csr, k),
                                      (conjugate ? PetscConj(values[k]) : values[k]) * input[row],
                                      ADD_VALUES));
    }
    PetscCall(VecRestoreArrayRead(x, &input));
    PetscCall(rows_restore(&rows));
    PetscCall(VecAssemblyBegin(y));
    PetscCall(VecAssemblyEnd(y));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Sets *share to the largest difference of the two products, or to 0 if one is not finite. */
static PetscErrorCode measure(Mat matrix, bool conjugate, Vec *vectors, PetscReal *share)
{
    PetscReal size, difference, sum;

    PetscFunctionBegin;
    PetscCall(make_probe(matrix, vectors[SCALE], vectors[PROBE]));
    PetscCall(MatMult(matrix, vectors[PROBE], vectors[PRODUCT]));
    PetscCall(multiply_transposed(matrix, conjugate, vectors[PROBE], vectors[DIFFERENCE]));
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

static PetscErrorCode measure_share(Mat matrix, bool conjugate, PetscReal *share)
{
    Vec vectors[VECTORS];

    PetscFunctionBegin;
    for (int i = 0; i < VECTORS; i++)
        PetscCall(MatCreateVecs(matrix, &vectors[i], NULL));
    PetscCall(measure(matrix, conjugate, vectors, share));
    for (int i = 0; i < VECTORS; i++)
        PetscCall(VecDestroy(&vectors[i]));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc keeps the flags on each rank, and MatSetOption does not compare them. */
PetscErrorCode symmetry_is_declared(Mat matrix, bool conjugate, bool *declared)
{
    PetscBool known, holds;

    PetscFunctionBegin;
    if (PetscDefined(USE_COMPLEX) && conjugate)
        PetscCall(MatIsHermitianKnown(matrix, &known, &holds));
    else
        PetscCall(MatIsSymmetricKnown(matrix, &known, &holds));
    *declared = known && holds;
    PetscCall(reduce_and(comm_of(matrix), declared));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode upper_triangle_is_zero(Mat dense, PetscInt first, bool *zero)
{
    PetscInt rows, columns, leading;
    const PetscScalar *values;

    PetscFunctionBegin;
    PetscCall(MatGetLocalSize(dense, &rows, NULL));
    PetscCall(MatGetSize(dense, NULL, &columns));
    PetscCall(MatDenseGetLDA(dense, &leading));
    PetscCall(MatDenseGetArrayRead(dense, &values));
    for (int64_t column = first + 1; column < columns && *zero; column++)
        for (PetscInt row = 0; row < rows && first + row < column; row++)
            *zero = *zero && values[row + column * leading] == 0;
    PetscCall(MatDenseRestoreArrayRead(dense, &values));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode lower_triangle_is_zero(Mat sparse, PetscInt first, bool *zero)
{
    struct rows rows;

    PetscFunctionBegin;
    PetscCall(rows_get(sparse, HOIST_HOST, &rows));
    for (const hoist_csr *csr = &rows.own.csr; csr; csr = csr->plus) {
        const PetscInt *starts = csr->row_starts;
        const PetscScalar *values = csr->values;
        for (int64_t row = 0; row < csr->rows && *zero; row++)
            for (PetscInt k = starts[row]; k < starts[row + 1]; k++)
                *zero = *zero && (global_column(csr, k) >= first + row || values[k] == 0);
    }
    PetscCall(rows_restore(&rows));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode stores_one_triangle(Mat matrix, bool *one)
{
    bool dense = false;
    PetscInt first;

    PetscFunctionBegin;
    *one = true;
    PetscCall(is_dense(matrix, &dense));
    PetscCall(MatGetOwnershipRange(matrix, &first, NULL));
    PetscCall((dense ? upper_triangle_is_zero : lower_triangle_is_zero)(matrix, first, one));
    PetscCall(reduce_and(comm_of(matrix), one));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* The entries decide if they can, and otherwise the declarations, as they do in PETSc. An SBAIJ
 * matrix has no entries that could contradict those. */
PetscErrorCode symmetry_find(Mat matrix, struct symmetry *symmetry)
{
    bool hermitian = false, symmetric = false, halved = false;

    PetscFunctionBegin;
    PetscCall(rows_are_halved(matrix, &halved));
    for (int conjugate = 1; !halved && conjugate >= !PetscDefined(USE_COMPLEX); conjugate--) {
        PetscReal share = 0;
        PetscCall(measure_share(matrix, conjugate, &share));
        *symmetry = (struct symmetry){.conjugate = conjugate,
                                      .whole = share <= 1e3 * PETSC_MACHINE_EPSILON,
                                      .meant = share <= PETSC_SQRT_MACHINE_EPSILON};
        if (symmetry->meant)
            PetscFunctionReturn(PETSC_SUCCESS);
    }
    PetscCall(symmetry_is_declared(matrix, true, &hermitian));
    PetscCall(symmetry_is_declared(matrix, false, &symmetric));
    *symmetry = (struct symmetry){.conjugate = hermitian || !PetscDefined(USE_COMPLEX),
                                  .whole = halved,
                                  .meant = halved || hermitian || symmetric};
    if (!symmetry->meant)
        PetscCall(stores_one_triangle(matrix, &symmetry->meant));
    PetscFunctionReturn(PETSC_SUCCESS);
}
