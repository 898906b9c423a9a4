/* `hoist run --take`: which of the program's KSPs go to Hoist, and for which calls. */
#ifndef HOIST_PETSC_PLUGIN_TAKE_TAKE_H
#define HOIST_PETSC_PLUGIN_TAKE_TAKE_H

#include "take/ksp_override.h"

/* `prefixes` has a comma after each, and is NULL if there are none. */
PetscErrorCode take_set_request(const char *prefixes);
PetscErrorCode take_clear_request(void);
bool take_is_requested(void);

/* Precedes a call on a KSP. If it sets *token, the KSP is overridden until take_end. Otherwise it
 * may set *remark to a few words on why not. Collective. */
PetscErrorCode take_begin(KSP ksp, enum purpose purpose, bool nested, void **token,
                          const char **remark);
PetscErrorCode take_end(void *token, bool failed);

/* Precedes the program's own call on a PC, which may be about to make its factor matrix. Only that
 * is collective. */
PetscErrorCode take_pc(PC pc, bool makes_factor);

/* Frees what Hoist holds for a KSP that is being reset. Collective. */
PetscErrorCode take_forget(KSP ksp);

#endif
