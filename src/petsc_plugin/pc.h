/* -pc_type hoist. */
#ifndef HOIST_PETSC_PLUGIN_PC_H
#define HOIST_PETSC_PLUGIN_PC_H

#include "plugin.h"

/* What a PC of type hoist built in its last set-up; NULL if that failed. It belongs to the PC. */
hoist_preconditioner *pc_preconditioner(PC pc);

/* While this is allowed, a set-up only sends the matrix, so that a solver can build the rest in the
 * background from pc_options. It does nothing to a PC of another type. */
PetscErrorCode pc_allow_postponing(PC pc, bool allowed);
bool pc_is_postponed(PC pc);
const char *pc_options(PC pc);

/* Builds what was postponed, if anything was. */
PetscErrorCode pc_catch_up(PC pc);

#endif
