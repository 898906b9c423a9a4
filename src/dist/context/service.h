/* Lets the owners, in the middle of an algorithm, have every rank of the context run an errand such
 * as a caller's callback. Meanwhile guests sleep in service_attend. An errand may call the API
 * again, because nothing is left in the team's ring while it runs. */
#ifndef HOIST_DIST_CONTEXT_SERVICE_H
#define HOIST_DIST_CONTEXT_SERVICE_H

#include "dist/context/context.h"

/* What the owners ask for. Kinds above 0 and the other fields are the handler's to define. */
struct errand {
    int kind;
    int64_t count;
    double value;
};

/* Runs on every rank. `local` is the owner's own, and NULL on guests. */
typedef void errand_handler(void *self, struct errand errand, void *local);

struct service {
    hoist_context *context;
    errand_handler *handler;
    void *self;
};

/* On owners: has all ranks run the errand, unless there is a fault. Returns whether it ran and no
 * rank met one. */
bool service_request(const struct service *service, struct errand errand, void *local);

/* Ends the errands: owners release their guests, and guests run errands until then. */
void service_attend(const struct service *service);

#endif
