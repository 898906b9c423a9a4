/* What PCLU and PCCHOLESKY must do besides, while their factor is Hoist's. */
#ifndef HOIST_PETSC_PLUGIN_FACTOR_PC_LINK_H
#define HOIST_PETSC_PLUGIN_FACTOR_PC_LINK_H

#include "common/plugin.h"

/* Puts that before PETSc's own two types. */
PetscErrorCode register_pc_links(void);

/* For a `presolve` operation on a type that had none: runs the function from PCSetPreSolve, which
 * PETSc then skips, in the releases that have it. */
PetscErrorCode pc_call_programs_presolve(PC pc, KSP ksp);

#endif
