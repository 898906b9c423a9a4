/* Tests a sparse matrix for symmetry without making a dense copy of it. */
#ifndef HOIST_PETSC_PLUGIN_TAKE_SYMMETRY_PROBE_H
#define HOIST_PETSC_PLUGIN_TAKE_SYMMETRY_PROBE_H

#include "common/plugin.h"

/* Whether the stored entries are Hermitian, whatever has been declared. NaN and infinity pass.
 * Collective. */
PetscErrorCode is_stored_hermitian(Mat matrix, bool *hermitian);

#endif
