/* Under --take, falls back to the program's own KSP and PC, the reserve, when Hoist's solve fails.
 */
#ifndef HOIST_PETSC_PLUGIN_TAKE_RESERVE_H
#define HOIST_PETSC_PLUGIN_TAKE_RESERVE_H

#include "common/plugin.h"

enum { CAUSE_SIZE = 512 };

/* Does Hoist's solve on a KSP that has its type for the moment. If that fails, or Hoist lacks the
 * memory or the means, `cause` says why and x is as it was; otherwise `cause` is empty. */
PetscErrorCode reserve_try_hoist(KSP ksp, char cause[CAUSE_SIZE]);

/* Does the work of KSPSolve from the set-up to the solve, on a KSP that has its own types back and
 * is already inside that call. */
PetscErrorCode reserve_solve(KSP ksp, bool was_set_up);

/* Says, once in a run, that the KSP's own solver takes over. Collective. */
PetscErrorCode reserve_announce(KSP ksp, const char *cause);

/* A KSP that Hoist has failed keeps its own solver, and so does a later one with the same type,
 * order and prefix. Digits in the prefix do not count, since FEniCSx numbers its prefixes. Both
 * calls are collective, on a KSP that has its own types. */
PetscErrorCode reserve_remember(KSP ksp, PetscInt order);
PetscErrorCode reserve_recalls(KSP ksp, PetscInt order, bool *failed);

PetscErrorCode reserve_forget_all(void);

#endif
