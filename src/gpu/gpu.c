/* Opens and closes a device's three queues and two pools. */
#include "gpu/gpu.h"

void gpu_start(struct gpu *gpu, const struct gpu_queue *pattern, int64_t memory_limit)
{
    *gpu = (struct gpu){.queue = *pattern,
                        .panel_queue = *pattern,
                        .copies = *pattern,
                        .memory = {.queue = &gpu->queue, .limit = memory_limit},
                        .pinned = {.queue = &gpu->queue, .pinned = true},
                        .tuning = *pattern->backend->tuning};
    gpu_open(&gpu->queue);
    gpu->panel_queue.high_priority = true;
    gpu->panel_queue.wraps_stream = gpu->copies.wraps_stream = false;
    gpu_open(&gpu->panel_queue);
    gpu_open(&gpu->copies);
}

void gpu_stop(struct gpu *gpu)
{
    pool_trim(&gpu->memory);
    pool_trim(&gpu->pinned);
    gpu_close(&gpu->copies);
    gpu_close(&gpu->panel_queue);
    gpu_close(&gpu->queue);
}
