/* Under --take, falls back to the program's own KSP and PC, the reserve, when Hoist's solve
 * fails. */
#ifndef HOIST_PETSC_PLUGIN_TAKE_RESERVE_H
#define HOIST_PETSC_PLUGIN_TAKE_RESERVE_H

#include "common/plugin.h"

/* Around a call to Hoist, whose result is `error`. If Hoist has raised that, for anything but a
 * mistake in an option, it goes unprinted and `cause` says why; otherwise `cause` is empty. */
PetscErrorCode reserve_begin_attempt(char cause[CAUSE_SIZE]);
PetscErrorCode reserve_end_attempt(PetscErrorCode error, const char cause[CAUSE_SIZE]);

/* Does Hoist's solve on a KSP that has its type for the moment. If that fails, or Hoist lacks the
 * memory or the means, `cause` says why and x is as it was; otherwise `cause` is empty. */
PetscErrorCode reserve_try_hoist(KSP ksp, char cause[CAUSE_SIZE]);

/* Does the work of KSPSolve from the set-up to the solve, on a KSP that has its own types back and
 * is already inside that call. */
PetscErrorCode reserve_solve(KSP ksp, bool was_set_up);

/* A factor that is being reused cannot be made again from newer values. Raises an error unless the
 * matrix is `unchanged` on all ranks. */
PetscErrorCode reserve_check_unchanged(MPI_Comm comm, bool unchanged, const char *cause);

/* Says, once in a run, that the program's own solver takes over a KSP or its PC. Collective. */
PetscErrorCode reserve_announce(PetscObject solver, const char *cause);

/* A KSP or PC that Hoist has failed keeps its own solver, and so does a later one with the same
 * type, order and prefix. Digits in the prefix do not count, since FEniCSx numbers its prefixes.
 * Both calls are collective, on an object that has its own type. */
PetscErrorCode reserve_remember(PetscObject solver, PetscInt order);
PetscErrorCode reserve_recalls(PetscObject solver, PetscInt order, bool *failed);

PetscErrorCode reserve_forget_all(void);

#endif
