/* What the service keeps for each BLACS grid: its status and its Hoist context. */
#ifndef HOIST_SCALAPACK_CONTEXTS_H
#define HOIST_SCALAPACK_CONTEXTS_H

#include <hoist/context.h>

/* A grid's status, as in struct service. Not collective. */
const char *grid_status_of(MPI_Comm grid);
void store_grid_status(MPI_Comm grid, const char *grid_status);

/* The context for a grid's communicator, opened on first use. Collective. If it does not open, the
 * result is NULL on all ranks, and the grid's status says why. */
hoist_context *context_of(MPI_Comm grid);

#endif
