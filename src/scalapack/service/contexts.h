/* The Hoist context of each BLACS grid. */
#ifndef HOIST_SCALAPACK_CONTEXTS_H
#define HOIST_SCALAPACK_CONTEXTS_H

#include <hoist/context.h>

/* The context for a grid's communicator, opened on first use. Collective. If it does not open, the
 * result is NULL on all ranks, and *refusal is set to a string that lasts. */
hoist_context *context_of(MPI_Comm grid, const char **refusal);

/* This process's rank in a context from context_of, which may have been made for another grid. */
int rank_in_context(const hoist_context *context);

#endif
