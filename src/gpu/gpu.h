/* An opened device with its queues and pools, and scopes that release memory together. */
#ifndef HOIST_GPU_GPU_H
#define HOIST_GPU_GPU_H

#include "gpu/pool.h"
#include "gpu/tuning.h"

struct gpu {
    struct gpu_queue queue;       /* most kernels */
    struct gpu_queue panel_queue; /* the panels of dense routines, which overlap their updates */
    struct gpu_queue copies;      /* staging that overlaps them */
    struct pool memory, pinned;
    struct gpu_tuning tuning;
};

/* Opens the device of `pattern`, a queue that is not open. Closing a zeroed one does nothing. */
void gpu_start(struct gpu *gpu, const struct gpu_queue *pattern, int64_t memory_limit);
void gpu_stop(struct gpu *gpu);

/* Owns allocations until it is closed. A scope without a gpu holds host memory only. */
struct scope {
    struct gpu *gpu;
    struct fault *fault;
    struct scope_entry *entries;
};

static inline struct scope scope_open(struct gpu *gpu)
{
    return (struct scope){gpu, gpu->queue.fault, NULL};
}

/* These return NULL if and only if the fault is set. Host memory comes zeroed. */
void *scope_device(struct scope *scope, int64_t count, int64_t size);
void *scope_zeros(struct scope *scope, int64_t count, int64_t size);
void *scope_upload(struct scope *scope, const void *host, int64_t count, int64_t size);
void *scope_pinned(struct scope *scope, int64_t count, int64_t size);
void *scope_host(struct scope *scope, int64_t count, int64_t size);

/* Releases one allocation early. Returns false if the scope has no such. */
bool scope_free(struct scope *scope, const void *memory);

/* Releases all, and leaves the scope empty. The scope may lie inside one of its own blocks. */
void scope_close(struct scope *scope);

/* A routine lists its device buffers once, as calls of plan_reserve. Without a scope that list only
 * counts bytes and gives NULL; with one it allocates. So the count cannot drift from the use. */
struct workspace_plan {
    struct scope *scope; /* NULL to count only */
    int64_t bytes;
};

static inline void *plan_reserve(struct workspace_plan *plan, int64_t count, int64_t size)
{
    plan->bytes += pool_block_bytes(count * size);
    return plan->scope ? scope_device(plan->scope, count, size) : NULL;
}

/* A buffer that is not needed takes nothing, and is NULL. */
static inline void *plan_reserve_if(struct workspace_plan *plan, bool needed, int64_t count,
                                    int64_t size)
{
    return needed ? plan_reserve(plan, count, size) : NULL;
}

/* Turns `count` lengths into count + 1 starting positions, in place, and returns their total. */
int64_t gpu_scan(struct gpu *gpu, int64_t *values, int64_t count);

/* Replaces `keys`, which belong to `scope`, by a copy that is stably sorted by key >> low. Those
 * values lie from 0 up to `bound`. */
int64_t *gpu_sort(struct scope *scope, int64_t *keys, int64_t count, int low, int64_t bound);

#endif
