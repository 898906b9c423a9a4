/* What lies behind a hoist_queue, and the entry, exit and checks that all calls on it share. */
#ifndef HOIST_BATCH_QUEUE_H
#define HOIST_BATCH_QUEUE_H

#include "core/checks.h"
#include "gpu/gpu.h"

#include <hoist/queue.h>

struct hoist_queue {
    int references; /* the caller's, and one for each halo */
    struct fault fault;
    struct gpu gpu;
    struct gpu_device device;
    struct tree_node *arrays; /* the caller's, by address */
    /* Workspace that is outgrown stays, since a captured graph may still use it. */
    struct scope own;
    void *workspace;
    int64_t workspace_bytes, waits;
    int64_t slot_bytes; /* that the pools keep for batches in host memory */
};

/* A call on a queue. Between enter and leave the queue's device is selected. */
struct queue_call {
    hoist_queue *queue;
    struct gpu_queue *main;
    struct fault *fault;
    struct gpu_selection selection;
};

struct queue_call queue_enter(hoist_queue *queue);
hoist_status queue_leave(struct queue_call call);

void queue_wait(hoist_queue *queue);

/* At least this much, or NULL with the fault set. The queue's next call uses it again. */
void *queue_workspace(hoist_queue *queue, int64_t bytes);

/* Gives up a reference, closes the queue with the last one, and reports its fault. */
hoist_status queue_release(hoist_queue *queue);

/* Sets the fault. Unless there is nothing to be `used`, the array must be in that memory, and
 * aligned to its entries. */
void check_array(struct queue_call call, const char *name, const void *array, bool used,
                 hoist_memory memory, int64_t entry_bytes);

/* No offset in entries may pass this, so that none in bytes overflows. */
#define LONGEST_SPAN ((int64_t)1 << 56)

#endif
