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

/* Says that a solver has begun to build what was postponed, and whether one has. */
void pc_delegate(PC pc);
bool pc_is_delegated(PC pc);

/* Takes what was postponed from `builder`, which may be NULL, or else builds it. */
PetscErrorCode pc_catch_up(PC pc, hoist_solver *builder);

#endif
