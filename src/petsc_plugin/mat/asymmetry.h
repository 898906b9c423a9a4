/* Whether one triangle, which is all that the eigensolver reads, stands for a dense copy. */
#ifndef HOIST_PETSC_PLUGIN_MAT_ASYMMETRY_H
#define HOIST_PETSC_PLUGIN_MAT_ASYMMETRY_H

#include "common/plugin.h"

/* How far a copy of `model` is from its conjugate transpose, relative to its size or, in a much
 * smaller row, to that row's; NaN if it holds NaN or infinity. This asks nothing of `model`, which
 * may be a shell. Collective. */
PetscErrorCode measure_asymmetry(Mat model, const hoist_dense *copy, double *share)
    SHARED(measure_asymmetry);

#endif
