/* The transport: how device arrays move between the ranks that drive devices.
 *
 * A transport is a table of exchange, broadcast and reduce, and a channel is an MPI communicator
 * with one transport. Algorithms reach the table through transfer.h and owners.h, and never learn
 * which one they have. To add a transport, define NAME_transport in a file of its own, list it in
 * TRANSPORTS, and add NAME to the values of the option `transport`. */
#ifndef HOIST_DIST_TRANSPORT_TRANSPORT_H
#define HOIST_DIST_TRANSPORT_TRANSPORT_H

#include "gpu/gpu.h"

#include <mpi.h>

/* In the order of the option's values after "auto". */
#define TRANSPORTS(X)                                                                              \
    X(direct)                                                                                      \
    X(staged)

/* Messages are cut to these sizes. The first keeps MPI's int counts in range, and the second lets
 * small tests reach the cutting. */
enum { LONGEST_MESSAGE = 1 << 30, CHECKING_MESSAGE = 1 << 12 };

struct channel;
struct rank_group;
struct transfer_sum;
struct transfer;
struct transfer_side;

/* The operations have the contracts of the transfer_ and owners_ functions of the same names. A
 * rank with a fault runs them too, and must send and receive as many messages as without one. */
struct transport {
    const char *name;        /* as in the option and in hoist_binding */
    int64_t longest_message; /* in bytes */

    /* For every transport but the default. Obstacle says why the channel's ranks cannot use it and
     * what to do about that, or returns NULL. With `requested`, only what is certain to fail
     * counts. It is collective, and the same on all ranks. */
    const char *library; /* what carries the data, for error messages */
    const char *(*obstacle)(const struct channel *channel, bool requested);

    /* Optional. Open and close keep channel->state, and are collective. Reserve allocates what one
     * direction of a transfer needs for up to `bytes`. */
    void (*open)(struct channel *channel);
    void (*close)(struct channel *channel);
    void (*reserve)(struct transfer_side *side, struct scope *scope, int64_t bytes);

    /* The pipelined exchange. */
    void (*begin)(const struct transfer *transfer);
    void (*end)(const struct transfer *transfer);

    /* The posted exchange; stage is optional. Its peers may have other transports, so it must send
     * the MPI messages of messages_post, and cannot use channel->state. */
    void (*stage)(const struct transfer *transfer);
    void (*post)(const struct transfer *transfer, hoist_status status);
    void (*wait)(const struct transfer *transfer, struct fault *fault);

    /* Collectives. Timing may choose the transport, so all transports must add in one order. */
    void (*broadcast)(struct transfer *transfer, struct gpu_queue *queue,
                      const struct rank_group *group, int root, void *data, int64_t bytes);
    void (*reduce)(struct transfer *transfer, struct gpu_queue *queue,
                   const struct rank_group *group, const struct transfer_sum *sum);
    void (*sum_begin)(const struct channel *channel, const struct number *numbers, int count);
    void (*sum_end)(const struct channel *channel, struct number *numbers, int count);
};

#define DECLARE_TRANSPORT(name) extern const struct transport name##_transport;
TRANSPORTS(DECLARE_TRANSPORT)
#undef DECLARE_TRANSPORT

/* The transport that works with every MPI and device. */
static inline const struct transport *default_transport(void)
{
    return &staged_transport;
}

struct channel {
    const struct transport *transport;
    bool transport_is_open;
    void *state;   /* the transport's own */
    MPI_Comm comm; /* borrowed */
    int rank;
    struct gpu *gpu;         /* NULL if the arrays are in host memory */
    struct gpu_event *event; /* orders a transfer's queue against the transport's work */
    int64_t longest_message; /* in bytes, the same on every rank */
    int64_t messages_sent, bytes_sent;
    struct number *sum_buffer; /* pinned */
    struct gpu_event *summed;  /* follows the download into it */
};

/* Opens a channel on which all ranks have the same transport. Collective, and so is closing. The
 * ranks must agree on the fault before they use it. */
struct channel channel_open(MPI_Comm comm, struct gpu *gpu, const struct transport *transport);

/* Changes the transport of such a channel, before any transfer is reserved on it. Collective. */
void channel_switch(struct channel *channel, const struct transport *transport);

/* Allocates what sum_begin and sum_end need for up to `count` numbers. */
void channel_reserve_sums(struct channel *channel, struct scope *scope, int count);

/* These open a channel for posted exchanges only, on which each rank may have its own transport and
 * kind of memory. They are not collective, but `checking` must be the same on all ranks. */
struct channel channel_for_host(MPI_Comm comm, bool checking);
struct channel channel_for_device(MPI_Comm comm, bool checking, struct gpu *gpu,
                                  const struct transport *transport);

/* Closing a zeroed channel does nothing. */
void channel_close(struct channel *channel);

/* MPI's waits spin, which in a background task would starve the application's thread. There these
 * two poll and sleep instead. The first is MPI_Waitany, and returns the request's index. The second
 * goes before a blocking collective, so that the collective finds all ranks present. */
int channel_wait_any(const struct channel *channel, int count, MPI_Request *requests);
void channel_idle_barrier(const struct channel *channel);

#endif
