/* What the function removes from a random vector is a random null vector. Such samples are
 * orthogonalized until one adds nothing new. */
#include "mat/null_function.h"

#include <petsc/private/matimpl.h>
#include <petscdm.h>

/* The function may expect the vectors of the program's DM. */
static PetscErrorCode create_vector(Mat matrix, Vec *vector)
{
    DM dm;

    PetscFunctionBegin;
    PetscCall(MatGetDM(matrix, &dm));
    PetscCall(dm ? DMCreateGlobalVector(dm, vector) : MatCreateVecs(matrix, vector, NULL));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Adds a sample, and sets *is_new unless it lay in the span of the others. */
static PetscErrorCode add_sample(MatNullSpace space, PetscRandom random, Vec kept,
                                 struct samples *samples, bool *is_new)
{
    PetscScalar coefficients[MOST_SAMPLES];
    PetscReal whole, removed, left;
    Vec sample;

    PetscFunctionBegin;
    PetscCall(VecDuplicate(kept, &sample));
    PetscCall(VecSetRandom(sample, random));
    PetscCall(VecNorm(sample, NORM_2, &whole));
    PetscCall(VecCopy(sample, kept));
    PetscCall(MatNullSpaceRemove(space, kept));
    PetscCall(VecAXPY(sample, -1, kept));
    PetscCall(VecNorm(sample, NORM_2, &removed));
    for (int pass = 0; pass < 2 && samples->count > 0; pass++) {
        PetscCall(VecMDot(sample, samples->count, samples->vectors, coefficients));
        for (PetscInt i = 0; i < samples->count; i++)
            coefficients[i] = -coefficients[i];
        PetscCall(VecMAXPY(sample, samples->count, coefficients, samples->vectors));
    }
    PetscCall(VecNormalize(sample, &left));
    *is_new =
        left > PetscMax(PETSC_SQRT_MACHINE_EPSILON * removed, 10 * PETSC_MACHINE_EPSILON * whole);
    if (*is_new)
        samples->vectors[samples->count++] = sample;
    else
        PetscCall(VecDestroy(&sample));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode samples_create(Mat matrix, MatNullSpace space, struct samples *samples)
{
    PetscRandom random;
    bool is_new = true;
    Vec kept;

    PetscFunctionBegin;
    samples->count = 0;
    if (!space || !space->remove)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(create_vector(matrix, &kept));
    PetscCall(PetscRandomCreate(comm_of(matrix), &random));
    PetscCall(PetscRandomSetType(random, PETSCRANDER48));
    while (is_new && samples->count < MOST_SAMPLES)
        PetscCall(add_sample(space, random, kept, samples, &is_new));
    if (is_new)
        PetscCall(samples_clear(samples));
    PetscCall(PetscRandomDestroy(&random));
    PetscCall(VecDestroy(&kept));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode samples_clear(struct samples *samples)
{
    PetscFunctionBegin;
    while (samples->count > 0)
        PetscCall(VecDestroy(&samples->vectors[--samples->count]));
    PetscFunctionReturn(PETSC_SUCCESS);
}
