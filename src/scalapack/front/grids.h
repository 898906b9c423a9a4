/* Decides, alike on all ranks of a grid, which of its calls are offered to the service. */
#ifndef HOIST_SCALAPACK_GRIDS_H
#define HOIST_SCALAPACK_GRIDS_H

#include "cost.h"
#include "setup.h"

/* Returns why the call is passed on, or NULL if all ranks have the service, with a context for the
 * grid. `own_reason` is NULL, or why this rank's arguments are nothing to serve.
 *
 * It is collective. A routine without INFO sends messages only in a grid's first call and in the
 * first that pays. */
const char *grid_refusal(struct setup *setup, const struct invocation *call, struct grid grid,
                         const struct offload_cost *cost, const char *own_reason);

#endif
