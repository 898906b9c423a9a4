/* -pc_type hoist. */
#ifndef HOIST_PETSC_PLUGIN_PC_PC_H
#define HOIST_PETSC_PLUGIN_PC_PC_H

#include "mat/device_matrix.h"

/* What a PC of type hoist built in its last set-up; NULL if that failed. It belongs to the PC. */
hoist_preconditioner *pc_preconditioner(PC pc);

/* While this is allowed, a set-up builds nothing: pc_finish_postponed does, or a solver in the
 * background from pc_options. It does nothing to a PC of another type. */
PetscErrorCode pc_allow_postponing(PC pc, bool allowed);
bool pc_is_postponed(PC pc);
const char *pc_options(PC pc);

/* For a solver that is to build the preconditioner: gives the current copy of the PC's matrix its
 * block size and near-null vectors. */
PetscErrorCode pc_send_structure(PC pc, struct device_matrix *copy);

/* Whether the last set-up was for other values than this copy of the PC's matrix has; and a way to
 * drop it and postpone the next. */
bool pc_is_outdated(PC pc, const struct device_matrix *copy);
PetscErrorCode pc_postpone(PC pc);

/* Says that a solver has begun to build what was postponed, and whether one has. */
void pc_delegate(PC pc);
bool pc_is_delegated(PC pc);

/* Takes what was postponed from `builder`, which may be NULL, or else builds it. */
PetscErrorCode pc_finish_postponed(PC pc, hoist_solver *builder);

/* Tells the PC's view which preconditioner a solve ended with. */
void pc_note_result(PC pc, const hoist_result *result);

/* Why the last set-up failed, or NULL. */
const char *pc_failure(PC pc);

#endif
