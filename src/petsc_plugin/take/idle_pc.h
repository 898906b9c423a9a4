/* The program's own PC, while Hoist's does its work under --take. It is set up only as far as the
 * program's questions to it need. */
#ifndef HOIST_PETSC_PLUGIN_TAKE_IDLE_PC_H
#define HOIST_PETSC_PLUGIN_TAKE_IDLE_PC_H

#include "common/plugin.h"

/* Follows a call in which PETSc would have set the PC up. Collective. */
PetscErrorCode idle_pc_defer(PC pc);

/* Makes up for a deferred set-up, if there is one, and is collective then. */
PetscErrorCode idle_pc_wake(PC pc);

/* Says that no set-up is deferred any longer. */
PetscErrorCode idle_pc_forget(PC pc);

#endif
