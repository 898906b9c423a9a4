/* The drivers' process-wide state: MPI, and one context on MPI_COMM_WORLD. */
#ifndef HOIST_DRIVERS_SESSION_H
#define HOIST_DRIVERS_SESSION_H

#include "core/fault.h"

#include <hoist/context.h>

enum { CHUNK_BYTES = 1 << 20 };

struct session {
    hoist_context *context;
    MPI_Comm comm;
    int rank, size;
    bool log;
    char chunk[CHUNK_BYTES]; /* the broadcast buffer */
};

/* Takes the process's lock and returns the session, which the first call creates. Collective. After
 * a fault it returns NULL, and session_leave must not be called. */
struct session *session_enter(struct fault *fault);
void session_leave(void);

/* Gives every rank the fault of the lowest rank that has one, and returns whether there was none.
 * Collective. */
bool session_agree(const struct session *session, struct fault *fault);

/* Turns the failure of a public call into a fault, and returns whether there was none. */
bool succeeded(struct fault *fault, hoist_status status);

#endif
