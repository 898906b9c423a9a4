/* -ksp_type preonly -pc_type hoist.
 *
 * A program uses preonly when its PC is a factorization, and then takes one application for the
 * solution. One cycle of multigrid is no such thing. So unless the KSP is itself part of a
 * preconditioner, Hoist iterates with its PC down to the rounding floor. */
#ifndef HOIST_PETSC_PLUGIN_KSP_PREONLY_H
#define HOIST_PETSC_PLUGIN_KSP_PREONLY_H

#include "common/plugin.h"

/* Puts that check before PETSc's own type. */
PetscErrorCode register_preonly(void);

#endif
