/* Makes a program's LU or Cholesky PC use Hoist's factorization. The PC keeps its type, its package
 * and its factor matrix, and its KSP runs as it always has. */
#ifndef HOIST_PETSC_PLUGIN_TAKE_PC_OVERRIDE_H
#define HOIST_PETSC_PLUGIN_TAKE_PC_OVERRIDE_H

#include "common/plugin.h"

/* For a PC that intends a factorization. Its first set-up decides whether Hoist does that. This
 * lasts until the PC's type changes, may be repeated, and does not communicate. */
PetscErrorCode pc_override_install(PC pc);

/* If PETSc lacks the package that an LU or Cholesky PC names, for its matrix, makes the factor
 * matrix with Hoist's, under that name. Collective. */
PetscErrorCode pc_override_supply_package(PC pc);

#endif
