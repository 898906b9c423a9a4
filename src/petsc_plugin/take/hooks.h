/* What the plug-in does around the PETSc calls that `hoist run` intercepts. */
#ifndef HOIST_PETSC_PLUGIN_TAKE_HOOKS_H
#define HOIST_PETSC_PLUGIN_TAKE_HOOKS_H

#include "common/plugin.h"

/* Registers the KSP type, and follows the program's calls from now until PetscFinalize. */
PetscErrorCode register_ksp_and_attach(void);

#endif
