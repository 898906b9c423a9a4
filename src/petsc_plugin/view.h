/* Describes Hoist's objects for -ksp_view and -eps_view. */
#ifndef HOIST_PETSC_PLUGIN_VIEW_H
#define HOIST_PETSC_PLUGIN_VIEW_H

#include "plugin.h"

/* Prints, for each team, its ranks, its device and its transport, and then the bytes that the
 * context has moved. Collective. */
PetscErrorCode view_teams(MPI_Comm comm, PetscViewer viewer) SHARED(view_teams);

/* Prints the method and a line for each level. */
PetscErrorCode view_preconditioner(const hoist_preconditioner *preconditioner, PetscViewer viewer);

#endif
