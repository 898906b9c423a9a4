/* The table of kernels on vectors. */
#ifndef HOIST_GPU_KERNELS_COMMON_TABLE_H
#define HOIST_GPU_KERNELS_COMMON_TABLE_H

#include "gpu/kernels/common/vector.h"
#include "gpu/run.h"

struct gpu_common_kernels {
    VECTOR_KERNELS(KERNEL_SLOT, KERNEL_SUM_SLOT)
};

#define GPU_RUN_COMMON(queue, type, name, ...) GPU_RUN_FROM(common, queue, type, name, __VA_ARGS__)

#endif
