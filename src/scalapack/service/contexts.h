#ifndef HOIST_SCALAPACK_CONTEXTS_H
#define HOIST_SCALAPACK_CONTEXTS_H

#include <hoist/context.h>

/* A grid's standing, as in struct service. Not collective. */
const char *standing_of(MPI_Comm grid);
void keep_standing(MPI_Comm grid, const char *standing);

/* The context for a grid's communicator, opened on first use. Collective. If it does not open, the
 * result is NULL on all ranks, and the grid's standing says why. */
hoist_context *context_of(MPI_Comm grid);

#endif
