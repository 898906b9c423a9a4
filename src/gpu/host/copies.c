/* Copies and fills on the host. In checking mode they treat host memory as CUDA does: pinned memory
 * is read or written when the copy's turn comes, and other memory before the call returns. */
#include "core/tree.h"
#include "gpu/host/host.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* Pinning belongs to the process, as it does on a card. A range's key is its end and its start. */
static struct tree_node *pinned;
static pthread_mutex_t pinned_lock = PTHREAD_MUTEX_INITIALIZER;

/* The range that holds an address, or NULL. */
static struct tree_node *find_range(const void *memory)
{
    struct tree_node *range = tree_lower_bound(pinned, (struct tree_key){(uintptr_t)memory + 1, 0});
    return range && range->key.minor <= (uintptr_t)memory ? range : NULL;
}

bool host_pin(struct gpu_queue *queue, void *memory, int64_t bytes)
{
    if (!queue->checking)
        return true;
    struct tree_node *range =
        host_resolve(queue, "pinning", NULL, 0) ? malloc(sizeof *range) : NULL;
    if (!range)
        return false;
    pthread_mutex_lock(&pinned_lock);
    tree_insert(&pinned, range,
                (struct tree_key){(uintptr_t)memory + (uintptr_t)bytes, (uintptr_t)memory});
    pthread_mutex_unlock(&pinned_lock);
    return true;
}

void host_unpin(struct gpu_queue *queue, void *memory)
{
    host_resolve(queue, "unpinning", NULL, 0);
    pthread_mutex_lock(&pinned_lock);
    struct tree_node *range = find_range(memory);
    if (range)
        tree_remove(&pinned, range);
    pthread_mutex_unlock(&pinned_lock);
    free(range);
}

static bool is_pinned(const void *memory)
{
    pthread_mutex_lock(&pinned_lock);
    const bool found = find_range(memory) != NULL;
    pthread_mutex_unlock(&pinned_lock);
    return found;
}

struct copy {
    void *to;
    const void *from; /* NULL for a fill */
    void *snapshot;
    size_t bytes;
    int byte;
};

static void run_copy(const void *arguments)
{
    const struct copy *c = arguments;
    if (c->from)
        memcpy(c->to, c->from, c->bytes);
    else
        memset(c->to, c->byte, c->bytes);
    free(c->snapshot);
}

void host_copy(struct gpu_queue *queue, void *to, const void *from, int64_t bytes,
               enum gpu_direction direction)
{
    struct copy c = {to, from, .bytes = (size_t)bytes};
    if (!host_resolve(queue, "a copy", &c.to, direction != GPU_DOWNLOAD) ||
        !host_resolve(queue, "a copy", &c.from, direction != GPU_UPLOAD))
        return;
    const bool pageable = queue->checking && direction != GPU_WITHIN &&
                          !is_pinned(direction == GPU_UPLOAD ? from : to);
    if (pageable && direction == GPU_UPLOAD && (c.snapshot = malloc(c.bytes)))
        c.from = memcpy(c.snapshot, from, c.bytes);
    host_submit(queue, run_copy, &c, sizeof c);
    if (pageable && !c.snapshot)
        deferred_finish(host_deferred(queue));
}

void host_fill(struct gpu_queue *queue, void *to, int byte, int64_t bytes)
{
    struct copy c = {to, .bytes = (size_t)bytes, .byte = byte};
    if (host_resolve(queue, "a fill", &c.to, 1))
        host_submit(queue, run_copy, &c, sizeof c);
}
