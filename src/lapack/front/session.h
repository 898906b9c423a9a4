/* The process's options and its GPU, which all threads share. Any thread may call these. */
#ifndef HOIST_LAPACK_SESSION_H
#define HOIST_LAPACK_SESSION_H

#include "../../preload/offload.h"
#include "service.h"

/* What is known without loading the service. */
struct terms {
    int64_t offload_min;
    int64_t least_order; /* a smaller call is neither served, logged nor recorded */
    bool reports;        /* hoist run --report */
};

const struct terms *session_terms(void);

bool session_logs(void);

/* Why a call of this cost would not pay even on an open GPU, or NULL. It takes no lock. */
const char *session_refusal(const struct offload_cost *cost);

/* Opens the GPU if the time has come, and has the call served. Threads take turns. */
void session_offer(const struct invocation *call, const struct offload_cost *cost,
                   struct service_reply *reply);

void decline(struct service_reply *reply, const char *reason);

#endif
