/* Split-phase exchanges of device arrays between owners, direct or staged. */
#ifndef HOIST_DIST_TRANSPORT_TRANSPORT_H
#define HOIST_DIST_TRANSPORT_TRANSPORT_H

#include "core/options.h"
#include "dist/transport/owners.h"

/* Messages are cut to these sizes. The first keeps MPI's int counts in range, and the second lets
 * small tests reach the cutting. */
enum { LONGEST_MESSAGE = 1 << 30, CHECKING_MESSAGE = 1 << 12 };

/* Owner ranks[i] has the items from starts[i] up to starts[i + 1] of an array. Host memory. */
struct peers {
    int count;
    int *ranks;
    int64_t *starts;
};

static inline int64_t peers_total(const struct peers *peers)
{
    return peers->count ? peers->starts[peers->count] : 0;
}

struct transfer_message {
    int peer, bytes;
    int64_t offset;
};

/* One direction of a transfer. */
struct transfer_side {
    void *device, *staging;
    int64_t bytes;
    int count;
    struct transfer_message *messages;
    MPI_Request *requests;
};

struct transfer {
    struct owners *owners;
    struct gpu_queue *queue; /* whose work fills `outgoing` */
    struct transfer_side out, in;
};

/* Makes room for transfers of up to these bytes each way, with up to `peers`. Before each one, call
 * transfer_aim and then transfer_add for every piece that goes out or comes in. */
struct transfer transfer_reserve(struct owners *owners, struct scope *scope, int64_t out_bytes,
                                 int64_t in_bytes, int64_t peers);
void transfer_aim(struct transfer *transfer, struct gpu_queue *queue, void *outgoing,
                  void *incoming);
void transfer_add(struct transfer *transfer, bool out, int peer, int64_t offset, int64_t bytes);

/* Prepares to send `outgoing` to `to` and receive `incoming` from `from`, any number of times. The
 * owners must agree on the fault before they begin. */
struct transfer transfer_prepare(struct owners *owners, struct scope *scope, int64_t item_bytes,
                                 void *outgoing, const struct peers *to, void *incoming,
                                 const struct peers *from);

/* Begin sends what the queue's work so far leaves in `outgoing`. Kernels launched between the two
 * calls overlap the transfer; those launched after the end see `incoming`. One transfer is in
 * flight at a time. */
void transfer_begin(const struct transfer *transfer);
void transfer_end(const struct transfer *transfer);

/* Prepares, agrees, and transfers once. Returns false, on all owners, if there was a fault. */
bool transfer_once(struct owners *owners, int64_t item_bytes, void *outgoing,
                   const struct peers *to, void *incoming, const struct peers *from);

/* Sets owners->direct, after trials that need at least two arrays of PROBE_BYTES. Collective. */
enum { PROBE_BYTES = 1 << 16 };
void transport_choose(struct owners *owners, enum transport_choice choice);

#endif
