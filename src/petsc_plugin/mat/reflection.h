/* The whole symmetric or Hermitian matrix that the upper triangle of a sparse one stands for. */
#ifndef HOIST_PETSC_PLUGIN_MAT_REFLECTION_H
#define HOIST_PETSC_PLUGIN_MAT_REFLECTION_H

#include "common/plugin.h"

/* Zero is empty. */
struct reflection {
    Mat whole;        /* of type AIJ */
    uint64_t pattern; /* a hash of the source's */
};

/* Makes `whole` from the source's present values. Both calls are collective. */
PetscErrorCode reflection_update(struct reflection *reflection, Mat source, bool conjugate);
PetscErrorCode reflection_clear(struct reflection *reflection);

#endif
