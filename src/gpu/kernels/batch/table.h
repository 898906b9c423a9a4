/* The table of kernels on batches of small matrices. */
#ifndef HOIST_GPU_KERNELS_BATCH_TABLE_H
#define HOIST_GPU_KERNELS_BATCH_TABLE_H

#include "gpu/kernels/batch/batch.h"
#include "gpu/run.h"

struct gpu_batch_kernels {
    BATCH_KERNELS(KERNEL_SLOT, KERNEL_SLOT)
    const struct gpu_group_kernels *groups; /* of a translation unit of their own */
};

#define GPU_RUN_BATCH(queue, type, name, ...) GPU_RUN_FROM(batch, queue, type, name, __VA_ARGS__)

#endif
