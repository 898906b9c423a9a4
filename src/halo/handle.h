/* What lies behind a hoist_halo. It shares nothing with its context. */
#ifndef HOIST_HALO_HANDLE_H
#define HOIST_HALO_HANDLE_H

#include "batch/queue.h"
#include "halo/plan.h"

/* Where arrays of one kind of memory are packed and unpacked. */
struct site {
    struct gpu_queue *queue;
    struct side_maps maps[SIDES];
    void *buffers[SIDES];
    void *staging[SIDES]; /* pinned, or NULL if MPI takes the buffers */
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
    struct messages messages;
    hoist_type real; /* a complex number moves, and is added, as two real ones */
    int64_t width, item_bytes;
    struct side_plan plan[SIDES];
    struct gpu_queue host_queue; /* runs kernels on host memory, at once */
    struct site sites[HOIST_DEVICE + 1];
    struct gpu_event *uploaded;
    uint64_t begun;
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

/* Waits for the messages of a failed begin that had no end. */
static inline void drop_messages(hoist_halo *halo)
{
    struct fault ignored = {0};
    messages_wait(&halo->messages, &ignored);
}

#endif
