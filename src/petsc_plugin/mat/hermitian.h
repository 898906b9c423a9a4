/* Whether one triangle, which is all that Cholesky reads, stands for a matrix. */
#ifndef HOIST_PETSC_PLUGIN_MAT_HERMITIAN_H
#define HOIST_PETSC_PLUGIN_MAT_HERMITIAN_H

#include "common/plugin.h"

/* Raises an error if the matrix differs from its conjugate transpose by more than rounding, unless
 * the program has declared that it does not. NaN and infinity pass. Collective. */
PetscErrorCode check_hermitian(Mat matrix);

/* A number in [1, 2) that has no simple relation to those of other rows. */
PetscReal scatter(PetscInt row);

#endif
