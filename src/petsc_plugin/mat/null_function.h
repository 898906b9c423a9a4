/* The vectors behind a null space that a program gives as a function. */
#ifndef HOIST_PETSC_PLUGIN_MAT_NULL_FUNCTION_H
#define HOIST_PETSC_PLUGIN_MAT_NULL_FUNCTION_H

#include "common/plugin.h"

enum { MOST_SAMPLES = 64 };

struct samples {
    PetscInt count;
    Vec vectors[MOST_SAMPLES];
};

/* Finds a basis of all that MatNullSpaceRemove takes from the vectors of `matrix`. The count is 0
 * if the space has no function, or MOST_SAMPLES dimensions or more. Collective. */
PetscErrorCode samples_create(Mat matrix, MatNullSpace space, struct samples *samples);
PetscErrorCode samples_clear(struct samples *samples);

#endif
