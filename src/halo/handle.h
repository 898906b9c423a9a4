/* What lies behind a hoist_halo. It has a communicator of its own and shares nothing with its
 * context, so it may outlive the context and be in flight beside other halos. */
#ifndef HOIST_HALO_HANDLE_H
#define HOIST_HALO_HANDLE_H

#include "batch/queue.h"
#include "halo/plan.h"

/* What exchanges the caller's arrays in one kind of memory, host or device. */
struct memory_space {
    struct gpu_queue *queue; /* packs and unpacks */
    struct side_maps maps[SIDES];
    void *buffers[SIDES];
    struct channel channel;
    struct transfer transfer; /* from buffers[OWNED] to buffers[GHOSTS], or reversed */
};

struct exchange {
    bool open;            /* begun, and not ended */
    struct fault failure; /* of the begin */
    hoist_memory memory;
    enum side to;
    void *target;
};

struct hoist_halo {
    hoist_queue *queue;  /* or NULL */
    struct fault *fault; /* the queue's, or without one own_fault */
    struct fault own_fault;
    struct scope scope;
    MPI_Comm comm;
    hoist_type real;           /* a complex number moves, and is added, as two real ones */
    int64_t width, item_bytes; /* an item is an entry: `width` real numbers */
    struct side_plan plan[SIDES];
    struct gpu_queue host_queue; /* runs kernels on host memory, synchronously */
    struct memory_space spaces[HOIST_DEVICE + 1];
    uint64_t begun; /* exchanges */
    struct exchange exchange;
};

static inline bool is_in_flight(const hoist_halo *halo)
{
    return halo->exchange.open && !faulted(&halo->exchange.failure);
}

/* Selects the device of the halo's queue, if it has one. */
static inline struct gpu_selection select_halo_device(const hoist_halo *halo)
{
    return halo->queue ? gpu_select(&halo->queue->gpu.queue) : (struct gpu_selection){0};
}

/* Waits for the messages of a failed begin that had no end. They use the host's buffers. */
static inline void drop_messages(hoist_halo *halo)
{
    struct fault ignored = {0};
    transfer_wait(&halo->spaces[HOIST_HOST].transfer, &ignored);
}

#endif
