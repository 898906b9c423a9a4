/* A scope is a list of its allocations. */
#include "gpu/gpu.h"

#include <stdlib.h>

struct scope_entry {
    struct scope_entry *next;
    struct pool *pool; /* NULL for plain host memory */
    struct pool_block *block;
    void *memory;
};

static void *take(struct scope *scope, struct pool *pool, int64_t count, int64_t size)
{
    int64_t bytes;
    if (faulted(scope->fault))
        return NULL;
    if (count < 0 || __builtin_mul_overflow(count, size, &bytes) || bytes > INT64_MAX / 2) {
        fault_set(scope->fault, HOIST_ERROR_MEMORY, "%lld items of %lld bytes fit no memory",
                  (long long)count, (long long)size);
        return NULL;
    }
    struct scope_entry *entry = malloc(sizeof *entry);
    struct pool_block *block = entry && pool ? pool_take(pool, bytes) : NULL;
    void *memory = block ? block->address : NULL;
    if (entry && !pool)
        memory = calloc((size_t)larger(bytes, 1), 1);
    if (!memory) {
        fault_set(scope->fault, HOIST_ERROR_MEMORY, "no host memory for %lld more bytes",
                  (long long)bytes);
        free(entry);
        return NULL;
    }
    *entry = (struct scope_entry){scope->entries, pool, block, memory};
    scope->entries = entry;
    return memory;
}

void *scope_device(struct scope *scope, int64_t count, int64_t size)
{
    return take(scope, &scope->gpu->memory, count, size);
}

void *scope_zeros(struct scope *scope, int64_t count, int64_t size)
{
    void *memory = scope_device(scope, count, size);
    if (memory)
        gpu_fill(&scope->gpu->queue, memory, 0, count * size);
    return memory;
}

void *scope_upload(struct scope *scope, const void *host, int64_t count, int64_t size)
{
    void *memory = scope_device(scope, count, size);
    if (memory && count > 0)
        gpu_upload(&scope->gpu->queue, memory, host, count * size);
    return memory;
}

void *scope_pinned(struct scope *scope, int64_t count, int64_t size)
{
    return take(scope, &scope->gpu->pinned, count, size);
}

void *scope_host(struct scope *scope, int64_t count, int64_t size)
{
    return take(scope, NULL, count, size);
}

static void release(struct scope_entry *entry)
{
    if (entry->pool)
        pool_give(entry->pool, entry->block);
    else
        free(entry->memory);
    free(entry);
}

bool scope_free(struct scope *scope, const void *memory)
{
    for (struct scope_entry **link = &scope->entries; *link; link = &(*link)->next) {
        struct scope_entry *entry = *link;
        if (entry->memory == memory) {
            *link = entry->next;
            release(entry);
            return true;
        }
    }
    return false;
}

void scope_close(struct scope *scope)
{
    struct scope_entry *entry = scope->entries;
    scope->entries = NULL;
    while (entry) {
        struct scope_entry *next = entry->next;
        release(entry);
        entry = next;
    }
}
