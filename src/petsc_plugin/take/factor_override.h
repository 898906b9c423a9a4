/* Puts Hoist's factor before that of another package, in the program's own factor matrix. The
 * package does no work unless Hoist fails, or the program asks for what only the package has. Then
 * the PC is set up anew, as it would have been without Hoist. */
#ifndef HOIST_PETSC_PLUGIN_TAKE_FACTOR_OVERRIDE_H
#define HOIST_PETSC_PLUGIN_TAKE_FACTOR_OVERRIDE_H

#include "common/plugin.h"

/* For the PC's factor matrix, before its symbolic phase. */
PetscErrorCode factor_override_begin(Mat matrix, PC pc);

/* Says that the PC no longer holds the matrix, which need not be overridden. */
PetscErrorCode factor_override_forget_pc(Mat matrix);

#endif
