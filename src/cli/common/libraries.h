/* Finds out which libraries the sparse direct solver can use. */
#ifndef HOIST_CLI_COMMON_LIBRARIES_H
#define HOIST_CLI_COMMON_LIBRARIES_H

#include "common/failure.h"

#include <hoist/context.h>

/* Tries to make a direct solver with these options. HOIST_ERROR_UNSUPPORTED means that a library
 * is missing. After any error, `why` has the message. Collective. */
hoist_status probe_direct_solver(hoist_context *context, MPI_Comm comm, const char *options,
                                 struct failure *why);

#endif
