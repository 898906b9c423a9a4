/* What the drivers keep between calls: MPI, and a context on all its ranks. */
#ifndef HOIST_DRIVERS_SESSION_H
#define HOIST_DRIVERS_SESSION_H

#include "core/fault.h"

#include <hoist/context.h>

enum { PARCEL_BYTES = 1 << 20 };

struct session {
    hoist_context *context;
    MPI_Comm comm;
    int rank, size;
    bool log;
    char parcel[PARCEL_BYTES]; /* results on their way to the other ranks */
};

/* Waits for other threads' calls, and gives the session, which the first call makes. Collective.
 * After a fault it returns NULL, and there is nothing to leave. */
struct session *session_enter(struct fault *fault);
void session_leave(void);

/* Gives every rank the fault of the lowest rank that has one, and returns whether there was none.
 * Collective. */
bool session_agree(const struct session *session, struct fault *fault);

/* Turns the failure of a public call into a fault, and returns whether there was none. */
bool succeeded(struct fault *fault, hoist_status status);

#endif
