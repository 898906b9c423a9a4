#include "gpu/gpu.h"

void gpu_start(struct gpu *gpu, const struct gpu_queue *pattern, int64_t memory_limit)
{
    *gpu = (struct gpu){.queue = *pattern,
                        .urgent = *pattern,
                        .copies = *pattern,
                        .memory = {.queue = &gpu->queue, .limit = memory_limit},
                        .pinned = {.queue = &gpu->queue, .pinned = true}};
    gpu_open(&gpu->queue);
    gpu->urgent.urgent = true;
    gpu->urgent.borrows = gpu->copies.borrows = false;
    gpu_open(&gpu->urgent);
    gpu_open(&gpu->copies);
}

void gpu_stop(struct gpu *gpu)
{
    pool_trim(&gpu->memory);
    pool_trim(&gpu->pinned);
    gpu_close(&gpu->copies);
    gpu_close(&gpu->urgent);
    gpu_close(&gpu->queue);
}
