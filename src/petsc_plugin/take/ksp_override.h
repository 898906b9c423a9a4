/* Gives a program's KSP Hoist's type and PC for the length of one call.
 *
 * A hidden KSP of type hoist holds those. For the call, the two exchange all that belongs to a
 * type. Tolerances, monitors, viewers and the DM stay where they are, and between calls the program
 * finds its own types, with everything that it has set in them. If Hoist fails, they are exchanged
 * back in the middle of the solve. */
#ifndef HOIST_PETSC_PLUGIN_TAKE_KSP_OVERRIDE_H
#define HOIST_PETSC_PLUGIN_TAKE_KSP_OVERRIDE_H

#include "common/plugin.h"

struct ksp_override;

enum purpose { FOR_SET_UP, FOR_SOLVE, FOR_VIEW };

/* An override belongs to its KSP. *override is NULL if that has none. */
PetscErrorCode ksp_override_find(KSP ksp, struct ksp_override **override);
PetscErrorCode ksp_override_create(KSP ksp, struct ksp_override **override);

/* Leaves the KSP to set itself up again. *override may be NULL, and is afterwards. Collective. */
PetscErrorCode ksp_override_remove(KSP ksp, struct ksp_override **override);

bool ksp_override_is_active(const struct ksp_override *override);
bool ksp_override_has_solved(const struct ksp_override *override);

/* Collective. */
PetscErrorCode ksp_override_enter(struct ksp_override *override, enum purpose purpose);

/* For a view from inside a call: shows the program's types until the next ksp_override_leave if
 * they did the last solve, and returns whether it does. */
bool ksp_override_show_reserve(struct ksp_override *override);

/* *idle is the program's PC if the call would have set that up, and otherwise NULL. An
 * override that has failed for good is gone afterwards. */
PetscErrorCode ksp_override_leave(struct ksp_override *override, PC *idle);

#endif
