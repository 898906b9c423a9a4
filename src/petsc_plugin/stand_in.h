/* Gives a program's KSP Hoist's type and PC for the length of one call.
 *
 * A hidden KSP of type hoist holds those. For the call, the two exchange all that belongs to a
 * type. Tolerances, monitors, viewers and the DM stay where they are, and between calls the program
 * finds its own types, with everything that it has set in them. If Hoist fails, they are exchanged
 * back in the middle of the solve. */
#ifndef HOIST_PETSC_PLUGIN_STAND_IN_H
#define HOIST_PETSC_PLUGIN_STAND_IN_H

#include "plugin.h"

struct stand_in;

enum purpose { FOR_SET_UP, FOR_SOLVE, FOR_VIEW };

/* A stand-in belongs to its KSP. *stand_in is NULL if that has none. */
PetscErrorCode stand_in_find(KSP ksp, struct stand_in **stand_in);
PetscErrorCode stand_in_create(KSP ksp, struct stand_in **stand_in);

/* Leaves the KSP to set itself up again. *stand_in may be NULL, and is afterwards. Collective. */
PetscErrorCode stand_in_remove(KSP ksp, struct stand_in **stand_in);

bool stand_in_is_active(const struct stand_in *stand_in);
bool stand_in_has_solved(const struct stand_in *stand_in);

/* Collective. */
PetscErrorCode stand_in_enter(struct stand_in *stand_in, enum purpose purpose);

/* For a view from inside a call: shows the program's types until the next stand_in_leave if they
 * did the last solve, and returns whether it does. */
bool stand_in_show_reserve(struct stand_in *stand_in);

/* *passed_over is the program's PC if the call would have set that up, and otherwise NULL. A
 * stand-in that has failed for good is gone afterwards. */
PetscErrorCode stand_in_leave(struct stand_in *stand_in, PC *passed_over);

#endif
