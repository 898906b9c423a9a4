/* A caching allocator with best fit and coalescing. Chunks come from the back end and are split
 * into blocks; free neighbours merge again. Small blocks have chunks of their own, so that they
 * never keep a large one allocated. In checking mode each block is a chunk of its exact size, which
 * lets sanitizers see overruns. Under a limit no chunk is rounded up, so a routine that has counted
 * its bytes gets them. Only free blocks are in the search tree.
 *
 * Chunks are released only when a new one is needed, so work that fits never waits for the device's
 * allocator. An epoch is the calls that set up and solve one problem, and counts only if it
 * allocates. A chunk is outgrown if it has been idle since before the last epoch, which spares two
 * problems that alternate, and if the pool would hold over 1.5 times the most that was ever in
 * use. */
#include "gpu/pool.h"

#include <stdlib.h>

enum { PAGE = 4096, SMALL_BLOCK = 1 << 20, SMALL_CHUNK = 2 << 20 };

static bool is_chunk(const struct pool_block *block)
{
    return !block->before && !block->after;
}

static void list_free(struct pool *pool, struct pool_block *block)
{
    tree_insert(&pool->free_blocks[block->small], &block->node,
                (struct tree_key){(uint64_t)block->bytes, block->place});
    if (!is_chunk(block))
        return;
    block->epoch = pool->epoch.number;
    block->older = pool->newest;
    block->newer = NULL;
    *(pool->newest ? &pool->newest->newer : &pool->oldest) = block;
    pool->newest = block;
}

static void unlist_free(struct pool *pool, struct pool_block *block)
{
    tree_remove(&pool->free_blocks[block->small], &block->node);
    if (!is_chunk(block))
        return;
    *(block->older ? &block->older->newer : &pool->oldest) = block->newer;
    *(block->newer ? &block->newer->older : &pool->newest) = block->older;
}

static void release_chunk(struct pool *pool, struct pool_block *chunk)
{
    struct gpu_queue *queue = pool->queue;
    unlist_free(pool, chunk);
    gpu_synchronize(queue);
    if (chunk->locked)
        queue->backend->runtime->unpin(queue, chunk->address);
    if (pool->pinned)
        free(chunk->address);
    else
        queue->backend->runtime->release(queue, chunk->address);
    pool->held -= chunk->bytes;
    free(chunk);
}

void pool_trim(struct pool *pool)
{
    for (struct pool_block *chunk = pool->oldest, *next; chunk; chunk = next) {
        next = chunk->newer;
        release_chunk(pool, chunk);
    }
    pool->most_used = pool->used;
}

/* Releases outgrown chunks before one of `bytes` is added, those idle longest first. */
static void release_outgrown(struct pool *pool, int64_t bytes)
{
    const int64_t need = larger(pool->most_used, pool->used + bytes);
    for (struct pool_block *chunk = pool->oldest, *next; chunk; chunk = next) {
        if (chunk->epoch + 1 >= pool->epoch.number || pool->held + bytes - need <= need / 2)
            return;
        next = chunk->newer;
        release_chunk(pool, chunk);
    }
}

/* An epoch ends when objects have been destroyed, or when a call that allocated, and kept nothing,
 * is made again. */
void pool_begin_call(struct pool *pool, const char *name)
{
    const bool repeats = pool->used == pool->call.used && name == pool->epoch.allocator;
    if (pool->epoch.allocator && (repeats || pool->used < pool->call.used)) {
        pool->epoch.number++;
        pool->epoch.allocator = NULL;
    }
    pool->call.name = name;
    pool->call.used = pool->used;
}

/* Ties go to the newest chunk and there to the lowest address, whatever the back end's addresses
 * are, so the same calls always find the same blocks. */
static uint64_t first_place(const struct pool *pool)
{
    return ~(uint64_t)pool->allocations << 32;
}

static struct pool_block *add_chunk(struct pool *pool, int64_t bytes, bool small)
{
    if (pool->limit > 0 && bytes > pool->limit - pool->held)
        return NULL;
    struct pool_block *block = malloc(sizeof *block);
    if (!block)
        return NULL;
    char *address = pool->pinned ? aligned_alloc(PAGE, (size_t)(ceil_div(bytes, PAGE) * PAGE))
                                 : pool->queue->backend->runtime->allocate(pool->queue, bytes);
    if (!address) {
        free(block);
        return NULL;
    }
    *block = (struct pool_block){.address = address,
                                 .bytes = bytes,
                                 .place = first_place(pool),
                                 .small = small,
                                 .locked = pool->pinned && gpu_pin(pool->queue, address, bytes)};
    pool->held += bytes;
    pool->peak = larger(pool->peak, pool->held);
    pool->allocations++;
    pool->epoch.allocator = pool->call.name;
    return block;
}

static struct pool_block *new_chunk(struct pool *pool, int64_t bytes, bool small)
{
    const bool shared = small && !pool->queue->checking && pool->limit == 0;
    release_outgrown(pool, bytes);
    struct pool_block *chunk = add_chunk(pool, shared ? SMALL_CHUNK : bytes, small);
    if (chunk)
        return chunk;
    pool_trim(pool);
    return add_chunk(pool, bytes, small);
}

static struct pool_block *take_best_fit(struct pool *pool, int64_t bytes, bool small)
{
    struct pool_block *block = (struct pool_block *)tree_lower_bound(
        pool->free_blocks[small], (struct tree_key){(uint64_t)bytes, 0});
    if (!block || (pool->queue->checking && block->bytes != bytes))
        return NULL;
    unlist_free(pool, block);
    return block;
}

static void split(struct pool *pool, struct pool_block *block, int64_t bytes)
{
    struct pool_block *rest = block->bytes > bytes ? malloc(sizeof *rest) : NULL;
    if (!rest)
        return;
    *rest = (struct pool_block){.address = block->address + bytes,
                                .bytes = block->bytes - bytes,
                                .before = block,
                                .after = block->after,
                                .place = block->place + (uint64_t)(bytes / pool_block_bytes(1)),
                                .small = block->small};
    if (rest->after)
        rest->after->before = rest;
    block->after = rest;
    block->bytes = bytes;
    list_free(pool, rest);
}

static void refuse(const struct pool *pool, int64_t bytes)
{
    struct gpu_queue *queue = pool->queue;
    if (pool->pinned) {
        fault_set(queue->fault, HOIST_ERROR_MEMORY, "no host memory for a buffer of %lld bytes",
                  (long long)bytes);
        return;
    }
    const bool limited = pool->limit > 0 && bytes > pool->limit - pool->held;
    const int64_t available =
        limited ? pool->limit - pool->held : queue->backend->runtime->free_bytes(queue);
    fault_set(queue->fault, HOIST_ERROR_MEMORY,
              "device %d is out of memory: %lld more bytes are needed and %lld are available, with "
              "%lld in use; %suse more GPUs",
              queue->device, (long long)bytes, (long long)available, (long long)pool->used,
              limited ? "raise memory_limit or " : "");
}

int64_t pool_available(const struct pool *pool)
{
    if (faulted(pool->queue->fault))
        return 0;
    /* A margin is left for the driver's and the vendor libraries' own allocations. */
    const int64_t free_bytes = pool->queue->backend->runtime->free_bytes(pool->queue);
    const int64_t most =
        pool->held + (free_bytes - smaller(free_bytes / 4, 512 << 20)) / (1 + pool->neighbours);
    return (pool->limit > 0 ? smaller(pool->limit, most) : most) - pool->used;
}

struct pool_block *pool_take(struct pool *pool, int64_t bytes)
{
    const bool checking = pool->queue->checking;
    if (faulted(pool->queue->fault))
        return NULL;
    bytes = checking ? larger(bytes, 1) : pool_block_bytes(bytes);
    const bool small = bytes < SMALL_BLOCK;

    struct pool_block *block = take_best_fit(pool, bytes, small);
    if (!block)
        block = new_chunk(pool, bytes, small);
    if (!block) {
        refuse(pool, bytes);
        return NULL;
    }
    split(pool, block, bytes);
    block->taken = true;
    pool->used += block->bytes;
    pool->most_used = larger(pool->most_used, pool->used);
    /* All bits set is a NaN in every scalar type, and -1 as an index. */
    if (checking && !pool->pinned)
        gpu_fill(pool->queue, block->address, 0xff, bytes);
    return block;
}

static void absorb_next(struct pool_block *block)
{
    struct pool_block *next = block->after;
    block->bytes += next->bytes;
    block->after = next->after;
    if (block->after)
        block->after->before = block;
    free(next);
}

void pool_give(struct pool *pool, struct pool_block *block)
{
    block->taken = false;
    pool->used -= block->bytes;
    if (block->after && !block->after->taken) {
        unlist_free(pool, block->after);
        absorb_next(block);
    }
    if (block->before && !block->before->taken) {
        block = block->before;
        unlist_free(pool, block);
        absorb_next(block);
    }
    list_free(pool, block);
}
