#ifndef HOIST_SCALAPACK_CONTEXTS_H
#define HOIST_SCALAPACK_CONTEXTS_H

#include <hoist/context.h>

/* The context for a grid's communicator, opened on first use. Collective. If there is none, the
 * result is NULL on all ranks, and the first such call has said why on standard error. */
hoist_context *context_of(MPI_Comm grid);

#endif
