/* The table of kernels on dense blocks. */
#ifndef HOIST_GPU_KERNELS_DENSE_TABLE_H
#define HOIST_GPU_KERNELS_DENSE_TABLE_H

#include "gpu/kernels/dense/block.h"
#include "gpu/run.h"

struct gpu_dense_kernels {
    BLOCK_KERNELS(KERNEL_SLOT, KERNEL_SLOT)
};

#define GPU_RUN_DENSE(queue, type, name, ...) GPU_RUN_FROM(dense, queue, type, name, __VA_ARGS__)

#endif
