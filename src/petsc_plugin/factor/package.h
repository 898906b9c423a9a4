/* -pc_factor_mat_solver_type hoist. */
#ifndef HOIST_PETSC_PLUGIN_FACTOR_PACKAGE_H
#define HOIST_PETSC_PLUGIN_FACTOR_PACKAGE_H

#include "common/plugin.h"

PetscErrorCode register_factor_package(void);

/* What MatGetFactor calls, for LU or Cholesky. Collective. */
PetscErrorCode package_create_factor(Mat source, MatFactorType type, Mat *created);

#endif
