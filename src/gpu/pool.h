/* A budgeted pool of device or pinned memory. It keeps what is given back, so that repeated work
 * allocates nothing, until the work has outgrown it. Reuse is safe in the order of the pool's
 * queue; work on another queue must follow that one at its start, and have ended before its memory
 * is given back. */
#ifndef HOIST_GPU_POOL_H
#define HOIST_GPU_POOL_H

#include "core/tree.h"
#include "gpu/queue.h"

/* A part of a chunk, which is one allocation from the back end. Callers use only `address`. */
struct pool_block {
    struct tree_node node; /* while it is free */
    char *address;
    int64_t bytes;
    struct pool_block *before, *after; /* its neighbours in the chunk */
    struct pool_block *older, *newer;  /* in the list of idle chunks, while it is one */
    uint64_t place;                    /* orders blocks of one size */
    int64_t epoch;                     /* in which the chunk fell idle */
    bool small, taken, locked;
};

struct pool {
    struct gpu_queue *queue;
    bool pinned;    /* pinned host memory, not device memory */
    int64_t limit;  /* a ceiling on `held`, or 0 */
    int neighbours; /* other pools that draw on the same memory at the same time */
    int64_t held, peak, used, allocations;
    int64_t most_used;                  /* since the last trim */
    struct tree_node *free_blocks[2];   /* the large and the small, by size */
    struct pool_block *oldest, *newest; /* of the chunks that are wholly free */
    struct {
        int64_t number;
        const char *allocator; /* the last call that allocated in it, or NULL */
    } epoch;
    struct {
        const char *name;
        int64_t used; /* at its start */
    } call;
};

/* What a block of this size takes of the budget, at most. */
static inline int64_t pool_block_bytes(int64_t bytes)
{
    return ceil_div(larger(bytes, 1), 256) * 256;
}

/* A block aligned to 256 bytes, or NULL with the fault set. */
struct pool_block *pool_take(struct pool *pool, int64_t bytes);
void pool_give(struct pool *pool, struct pool_block *block);

/* Marks the start of a call of the API, from which the pool tells one problem from the next. Calls
 * of one function pass the same pointer. */
void pool_begin_call(struct pool *pool, const char *name);

/* The bytes that the budget and the device leave, if all that the pool has unused can serve.
 * Neighbours get equal shares of what is free. */
int64_t pool_available(const struct pool *pool);

/* Returns all unused chunks to the device. */
void pool_trim(struct pool *pool);

#endif
