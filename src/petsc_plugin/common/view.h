/* Describes Hoist's objects for -ksp_view and -eps_view. */
#ifndef HOIST_PETSC_PLUGIN_COMMON_VIEW_H
#define HOIST_PETSC_PLUGIN_COMMON_VIEW_H

#include "common/plugin.h"

/* Prints, for each team, its ranks, its device and its transport, and then the bytes that the
 * context has moved. Collective. */
PetscErrorCode view_teams(MPI_Comm comm, PetscViewer viewer) SHARED(view_teams);

/* Prints the method and a line for each level; or only `last_used`, if that is not empty and names
 * another method. */
PetscErrorCode view_preconditioner(const hoist_preconditioner *preconditioner,
                                   const char *last_used, PetscViewer viewer);

#endif
