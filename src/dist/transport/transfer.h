/* Transfers: exchanges of arrays between neighbours on a channel, and broadcasts and sums within a
 * group of its ranks. A transfer holds a list of messages and all the memory that they need, so
 * running one allocates nothing. An exchange is split-phase, in one of two ways:
 *
 *   pipelined  begin, end         The begin does not block the host, and the end does all the
 *                                 waiting. A channel has one in flight at a time.
 *   posted     stage, post, wait  The post starts all messages, so no wait depends on a neighbour's
 *                                 wait. Exchanges on several channels may end in any order. */
#ifndef HOIST_DIST_TRANSPORT_TRANSFER_H
#define HOIST_DIST_TRANSPORT_TRANSFER_H

#include "dist/transport/transport.h"

/* Rank ranks[i] has the items from starts[i] up to starts[i + 1] of an array. Host memory. */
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
    int64_t offset; /* in the array */
};

/* One direction of a transfer. */
struct transfer_side {
    void *array;
    void *staging; /* the array's copy in pinned memory, if the transport keeps one */
    int64_t bytes; /* up to the end of the last message */
    int count;
    struct transfer_message *messages;
    MPI_Request *requests;
};

struct transfer {
    struct channel *channel;
    struct gpu_queue *queue; /* whose work fills the outgoing array */
    struct transfer_side out, in;
    bool reversed; /* the sides have been swapped */
    bool posted;   /* and not yet waited for */
};

/* Allocates for transfers of up to these bytes each way, with up to `peers` ranks. Before each
 * exchange, call transfer_reset to set its arrays and empty its lists, and then transfer_add for
 * every range of bytes that goes out or comes in. */
struct transfer transfer_reserve(struct channel *channel, struct scope *scope, int64_t out_bytes,
                                 int64_t in_bytes, int64_t peers);
void transfer_reset(struct transfer *transfer, struct gpu_queue *queue, void *outgoing,
                    void *incoming);
void transfer_add(struct transfer *transfer, bool out, int peer, int64_t offset, int64_t bytes);

/* Prepares to send `outgoing` to `to` and receive `incoming` from `from`, any number of times, in
 * the order of the device's main queue. The items whose peer is this rank are left out. The ranks
 * must agree on the fault before the first exchange. */
struct transfer transfer_prepare(struct channel *channel, struct scope *scope, int64_t item_bytes,
                                 void *outgoing, const struct peers *to, void *incoming,
                                 const struct peers *from);

static inline bool transfer_is_empty(const struct transfer *transfer)
{
    return transfer->out.count + transfer->in.count == 0;
}

/* The pipelined exchange. It sends what the queue's work up to the begin leaves in the outgoing
 * array. Kernels launched between the two calls overlap it, and those launched after the end see
 * the incoming array. */
void transfer_begin(const struct transfer *transfer);
void transfer_end(const struct transfer *transfer);

/* A whole pipelined exchange of one array with one peer: a send if `out`, and else a receive. */
void transfer_one_way(struct transfer *transfer, struct gpu_queue *queue, bool out, int peer,
                      void *data, int64_t bytes);

/* Makes a prepared transfer run as it was prepared or, if `reversed`, with its sides swapped. */
void transfer_set_direction(struct transfer *transfer, bool reversed);

/* The posted exchange. The stage enqueues the work that must precede the messages, and the caller
 * then synchronizes the queue, unless the transfer is empty. The post sends the outgoing array or,
 * in its place, a `status` other than HOIST_OK. The wait sets `fault` if such a status arrives, or
 * a message of the other direction. The queue's later work sees the incoming array. A wait without
 * a post does nothing. */
void transfer_stage(const struct transfer *transfer);
void transfer_post(struct transfer *transfer, hoist_status status);
void transfer_wait(struct transfer *transfer, struct fault *fault);

/* Some of a channel's ranks in an order, such as a row of a process grid. */
struct rank_group {
    int size, own; /* this rank's index */
    int (*rank_at)(const void *self, int index);
    const void *self;
};

/* `count` scalars in device memory to be summed in place, and scratch space for as many. */
struct transfer_sum {
    hoist_type type;
    void *data, *scratch;
    int64_t count;
};

/* Collective on the group, and ordered on `queue`. `root` is an index in the group. The reduction
 * leaves the same sum on all its ranks. `transfer` must be reserved for the data, each way. */
void transfer_broadcast(struct transfer *transfer, struct gpu_queue *queue,
                        const struct rank_group *group, int root, void *data, int64_t bytes);
void transfer_reduce(struct transfer *transfer, struct gpu_queue *queue,
                     const struct rank_group *group, const struct transfer_sum *sum);

#endif
