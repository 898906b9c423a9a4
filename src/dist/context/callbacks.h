/* Lets the owners, in the middle of an algorithm, run one of the application's callbacks on every
 * rank of the context. Meanwhile guests sleep in callbacks_serve. A callback may call the API
 * again, because the team's ring buffers are empty while it runs. */
#ifndef HOIST_DIST_CONTEXT_CALLBACKS_H
#define HOIST_DIST_CONTEXT_CALLBACKS_H

#include "dist/context/context.h"

/* What the owners ask for. Kinds above 0 and the other fields are the handler's to define. */
struct callback_request {
    int kind;
    int64_t count;
    double value;
};

/* Runs on every rank. `local` is the owner's own, and NULL on guests. */
typedef void callback_handler(void *self, struct callback_request request, void *local);

struct callback_service {
    hoist_context *context;
    callback_handler *handler;
    void *self;
};

/* On owners: runs the handler on all ranks, unless there is a fault. Returns whether it ran and no
 * rank had one. */
bool callbacks_invoke(const struct callback_service *service, struct callback_request request,
                      void *local);

/* On guests: runs the handler for each request, until the owner makes this call too. */
void callbacks_serve(const struct callback_service *service);

#endif
