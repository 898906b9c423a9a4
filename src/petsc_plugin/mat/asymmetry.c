/* A v is compared with A^H v for one irregular v. The diagonal is no measure of a row here: in an
 * indefinite matrix it may be only rounding. */
#include "mat/asymmetry.h"

#include "common/device.h"
#include "mat/densify.h"
#include "mat/hermitian.h"

#include <string.h>

enum { PROBE, PRODUCT, MIRRORED, VECTORS };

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

/* The vectors are on PETSc's device if `model`'s are. */
static PetscErrorCode create_vectors(Mat model, PetscReal scale, Vec vectors[VECTORS],
                                     struct slab *shape)
{
    PetscInt order;
    VecType type;

    PetscFunctionBegin;
    *shape = (struct slab){.columns = 1};
    PetscCall(MatGetSize(model, &order, NULL));
    PetscCall(MatGetLocalSize(model, &shape->leading, NULL));
    PetscCall(MatGetVecType(model, &type));
    for (int i = 0; i < VECTORS; i++) {
        PetscCall(VecCreate(comm_of(model), &vectors[i]));
        PetscCall(VecSetSizes(vectors[i], shape->leading, order));
        PetscCall(VecSetType(vectors[i], type && strstr(type, VECCUDA) ? VECCUDA : VECSTANDARD));
    }
    PetscCall(memory_of_vectors(comm_of(model), VECTORS, vectors, &shape->memory));
    PetscCall(fill_irregularly(vectors[PROBE], shape->memory));
    PetscCall(VecScale(vectors[PROBE], scale));
    PetscCall(VecCopy(vectors[PROBE], vectors[PRODUCT]));
    PetscCall(VecCopy(vectors[PROBE], vectors[MIRRORED]));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode multiply_probe(Mat model, const hoist_dense *copy, const Vec vectors[VECTORS],
                                     struct slab shape, hoist_status *status)
{
    const PetscScalar one = 1, zero = 0;
    hoist_dense *wrapped[VECTORS] = {NULL};
    struct slab slabs[VECTORS] = {shape, shape, shape};

    PetscFunctionBegin;
    for (int i = 0; i < VECTORS; i++) {
        PetscCall(vector_begin_write(vectors[i], shape.memory, KEEP_OLD, &slabs[i].values));
        if (*status == HOIST_OK)
            PetscCall(wrap_slab(model, slabs[i], &wrapped[i], status));
    }
    for (int i = PRODUCT; i < VECTORS && *status == HOIST_OK; i++)
        *status =
            hoist_dense_multiply(i == PRODUCT ? HOIST_NO_TRANSPOSE : HOIST_CONJUGATE_TRANSPOSE,
                                 HOIST_NO_TRANSPOSE, &one, copy, wrapped[PROBE], &zero, wrapped[i]);
    for (int i = 0; i < VECTORS; i++) {
        PetscCall(check_status(comm_of(model), hoist_dense_destroy(wrapped[i])));
        PetscCall(vector_end_write(vectors[i], shape.memory, KEEP_OLD, &slabs[i].values));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* A row's product may be small by chance, so it is given a margin. A difference that is below the
 * eigensolver's own rounding, 30 n epsilon of the whole, passes in any row. VecMax stands in for
 * the infinity norm, which PETSc logs as a copy from its device. */
static PetscErrorCode compare(Vec product, Vec mirrored, PetscReal least_size, double *share)
{
    const PetscReal margin = PetscMin(1e3, 1e-2 / PETSC_SQRT_MACHINE_EPSILON);
    PetscReal size, of_whole, of_row;
    PetscInt order;

    PetscFunctionBegin;
    PetscCall(VecGetSize(product, &order));
    PetscCall(VecAXPY(mirrored, -1, product));
    PetscCall(VecAbs(mirrored));
    PetscCall(VecAbs(product));
    PetscCall(VecMax(product, NULL, &size));
    PetscCall(VecScale(mirrored, 1 / PetscMax(size, least_size)));
    PetscCall(VecScale(product, margin / PetscMax(size, least_size)));
    PetscCall(VecMax(mirrored, NULL, &of_whole));
    PetscCall(VecShift(product, 30 * (PetscReal)order * PETSC_SQRT_MACHINE_EPSILON));
    PetscCall(VecPointwiseDivide(mirrored, mirrored, product));
    PetscCall(VecMax(mirrored, NULL, &of_row));
    *share = PetscMax(of_whole, of_row);
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode measure_asymmetry(Mat model, const hoist_dense *copy, double *share)
{
    hoist_status status = HOIST_OK;
    Vec vectors[VECTORS];
    struct slab shape;
    double largest;

    PetscFunctionBegin;
    PetscCall(check_status(comm_of(model), hoist_dense_norm(HOIST_NORM_MAX, copy, &largest)));
    *share = isfinite(largest) ? 0 : NAN;
    if (largest == 0 || !isfinite(largest))
        PetscFunctionReturn(PETSC_SUCCESS);
    /* With this scale neither the probe nor its products can overflow. */
    PetscCall(create_vectors(model, (PetscReal)(1 / sqrt(largest)), vectors, &shape));
    PetscCall(multiply_probe(model, copy, vectors, shape, &status));
    if (status == HOIST_OK)
        PetscCall(compare(vectors[PRODUCT], vectors[MIRRORED], (PetscReal)sqrt(largest), share));
    for (int i = 0; i < VECTORS; i++)
        PetscCall(VecDestroy(&vectors[i]));
    PetscCall(check_status(comm_of(model), status));
    PetscFunctionReturn(PETSC_SUCCESS);
}
