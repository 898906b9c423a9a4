/* The nonblocking messages of one exchange between neighbours. */
#ifndef HOIST_HALO_MESSAGES_H
#define HOIST_HALO_MESSAGES_H

#include "dist/transport/transport.h"

struct messages {
    MPI_Comm comm;
    int rank, ranks;
    int64_t limit; /* the bytes of the longest message, the same on every rank */
    MPI_Request *requests;
    int receives, count; /* of the requests in flight; the receives come first */
    bool reverse;        /* their direction */
};

/* Duplicates `comm`. Collective, and so is closing. */
struct messages messages_open(MPI_Comm comm, bool checking);
void messages_close(struct messages *messages);

/* Makes room for exchanges with these peers, either way, of items of up to `item_bytes`. */
void messages_reserve(struct messages *messages, struct scope *scope, int64_t item_bytes,
                      const struct peers *to, const struct peers *from);

/* Posts everything but the items that the rank has for itself. With a `status` other than HOIST_OK
 * that status goes out in place of the items. */
void messages_post(struct messages *messages, hoist_status status, bool reverse, int64_t item_bytes,
                   const void *outgoing, const struct peers *to, void *incoming,
                   const struct peers *from);

/* Waits for whatever is posted. A status that arrives in place of items sets the fault, and so does
 * a message of the other direction. */
void messages_wait(struct messages *messages, struct fault *fault);

#endif
