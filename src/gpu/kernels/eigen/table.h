/* The table of the eigensolver's kernels. */
#ifndef HOIST_GPU_KERNELS_EIGEN_TABLE_H
#define HOIST_GPU_KERNELS_EIGEN_TABLE_H

#include "gpu/kernels/eigen/band.h"
#include "gpu/kernels/eigen/deflation.h"
#include "gpu/kernels/eigen/merge.h"
#include "gpu/run.h"

#define EIGEN_KERNELS(EACH, ROWS, THREAD_BLOCK)                                                    \
    BAND_KERNELS(EACH, THREAD_BLOCK) MERGE_KERNELS(EACH, ROWS)

/* A back end's own way to apply a group of sweeps, if `usable` is not NULL and says so. */
struct gpu_fused_sweeps {
    bool (*usable)(struct gpu_queue *queue);
    gpu_launcher *pack, *apply;
};

/* A kernel that keeps its matrix on the chip, and so takes only so many rows. `most_rows` is NULL
 * on a back end that lacks it. */
struct gpu_resident_kernel {
    int64_t (*most_rows)(struct gpu_queue *queue);
    gpu_launcher *launch;
};

static inline int64_t resident_rows(struct gpu_queue *queue,
                                    const struct gpu_resident_kernel *kernel)
{
    return kernel->most_rows && !faulted(queue->fault) ? kernel->most_rows(queue) : 0;
}

struct gpu_eigen_kernels {
    EIGEN_KERNELS(KERNEL_SLOT, KERNEL_SLOT, KERNEL_SLOT)
    struct gpu_resident_kernel tridiagonalize, systolic_chase;
    struct gpu_fused_sweeps fused;
};

#define GPU_RUN_EIGEN(queue, type, name, ...) GPU_RUN_FROM(eigen, queue, type, name, __VA_ARGS__)

#endif
