/* PCREDUNDANT under --take. In place of a copy of the matrix and a factor on every rank, Hoist
 * factors the distributed matrix once. */
#ifndef HOIST_PETSC_PLUGIN_TAKE_REDUNDANT_H
#define HOIST_PETSC_PLUGIN_TAKE_REDUNDANT_H

#include "common/plugin.h"

/* As pc_override_install. */
PetscErrorCode redundant_install(PC pc);

#endif
