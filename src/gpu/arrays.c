/* Scans and sorts, with the workspace that the back end asks for. */
#include "gpu/gpu.h"

int64_t gpu_scan(struct gpu *gpu, int64_t *values, int64_t count)
{
    struct gpu_queue *queue = &gpu->queue;
    if (faulted(queue->fault))
        return 0;
    struct scope scratch = scope_open(gpu);
    gpu_fill(queue, values + count, 0, sizeof *values);
    const int64_t bytes = queue->backend->arrays->scan(queue, values, count + 1, NULL, 0);
    void *workspace = scope_device(&scratch, bytes, 1);
    if (workspace)
        queue->backend->arrays->scan(queue, values, count + 1, workspace, bytes);
    scope_close(&scratch);
    return gpu_read_integer(queue, values + count);
}

int64_t *gpu_sort(struct scope *scope, int64_t *keys, int64_t count, int low, int64_t bound)
{
    struct gpu_queue *queue = &scope->gpu->queue;
    if (count == 0 || faulted(queue->fault))
        return keys;
    const int high = low + 64 - __builtin_clzll((uint64_t)larger(bound, 1));
    int64_t *sorted = scope_device(scope, count, sizeof *sorted);
    const int64_t bytes =
        queue->backend->arrays->sort(queue, keys, sorted, count, low, high, NULL, 0);
    void *workspace = scope_device(scope, bytes, 1);
    if (workspace)
        queue->backend->arrays->sort(queue, keys, sorted, count, low, high, workspace, bytes);
    scope_free(scope, workspace);
    scope_free(scope, keys);
    return sorted;
}
