/* Lets the owners, in the middle of an algorithm, have every rank of the context run an request
 * such as a caller's callback. Meanwhile guests sleep in callbacks_serve. An request may call the
 * API again, because nothing is left in the team's ring while it runs. */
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

/* On owners: has all ranks run the request, unless there is a fault. Returns whether it ran and no
 * rank met one. */
bool callbacks_invoke(const struct callback_service *service, struct callback_request request,
                      void *local);

/* Ends the errands: owners release their guests, and guests run errands until then. */
void callbacks_serve(const struct callback_service *service);

#endif
