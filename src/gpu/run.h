/* The tables of kernels, one per scalar type, and the macros that launch them.
 *
 * Each kernel NAME has a struct NAME_args. Its pointers, all to device memory, come first, then
 * `n`, the number of items, then plain values; the checking mode relies on that order. A family's
 * header lists its kernels in these kinds:
 *
 *   EACH(name)        calls the body once for each item, in any order;
 *   ROWS(name)        gives each item a group of `lanes` threads, one on the host, so that they
 *                     read a row of a sparse matrix together. The groups of a warp go in step:
 *                     each reaches the same group operations, unless all its lanes have returned;
 *   SUM(name, most)   also adds up what the body puts in `most` numbers, in an order fixed by n,
 *                     and stores the first `sum_count` of them in `sums`;
 *   CREW(name)        gives each item a crew: CREW_SIZE threads that share a struct NAME_memory;
 *   BATCH(name)       starts crews whose number, size and shared memory are in the arguments;
 *   GROUP(name)       has threads work together, so each back end drives it in its own way.
 *
 * A crew's body is a series of rounds. Each calls functions for the numbers below a count, in any
 * order, and then all threads wait. No call may touch what another of its round writes.
 *
 *   ROUND(f, x, count)        f(x, number)
 *   LANE_ROUND(f, x, count)   f(x, number, lane) for each of LANES lanes
 *   GROUP_ROUND(f, x, count)  f(x, number, group), on a warp or on the host's group of one lane
 *   JOIN_ROUND(part, join, finish, x, count)
 *                             joins the lanes' part(x, number, lane) in a fixed order, and then
 *                             calls finish(x, number, lane, joined) */
#ifndef HOIST_GPU_RUN_H
#define HOIST_GPU_RUN_H

#include "gpu/backend.h"
#include "gpu/kernels/amg.h"
#include "gpu/kernels/band.h"
#include "gpu/kernels/batch.h"
#include "gpu/kernels/block.h"
#include "gpu/kernels/deflation.h"
#include "gpu/kernels/krylov.h"
#include "gpu/kernels/merge.h"
#include "gpu/kernels/multiply.h"
#include "gpu/kernels/precond.h"
#include "gpu/kernels/product.h"
#include "gpu/kernels/structure.h"
#include "gpu/kernels/vector.h"

#define SPARSE_KERNELS(EACH, ROWS, SUM, GROUP)                                                     \
    VECTOR_KERNELS(EACH, ROWS, SUM, GROUP)                                                         \
    KRYLOV_KERNELS(EACH, ROWS, SUM, GROUP)                                                         \
    STRUCTURE_KERNELS(EACH, ROWS, SUM, GROUP)                                                      \
    PRODUCT_KERNELS(EACH, ROWS, SUM, GROUP)                                                        \
    MULTIPLY_KERNELS(EACH, ROWS, SUM, GROUP)                                                       \
    PRECOND_KERNELS(EACH, ROWS, SUM, GROUP)                                                        \
    AMG_KERNELS(EACH, ROWS, SUM, GROUP)

#define EIGEN_KERNELS(EACH, CREW) BAND_KERNELS(EACH, CREW) MERGE_KERNELS(EACH)

enum { CREW_SIZE = 256 };

typedef void gpu_launcher(struct gpu_queue *queue, const void *args);

#define KERNEL_SLOT(name) gpu_launcher *name;
#define KERNEL_SUM_SLOT(name, most) KERNEL_SLOT(name)
struct gpu_sparse_kernels {
    SPARSE_KERNELS(KERNEL_SLOT, KERNEL_SLOT, KERNEL_SUM_SLOT, KERNEL_SLOT)
};

struct gpu_dense_kernels {
    BLOCK_KERNELS(KERNEL_SLOT, KERNEL_SLOT)
};

/* A back end's own way to apply a group of sweeps, if `usable` is not NULL and says so. */
struct gpu_fused_sweeps {
    bool (*usable)(struct gpu_queue *queue);
    gpu_launcher *pack, *apply;
};

struct gpu_eigen_kernels {
    EIGEN_KERNELS(KERNEL_SLOT, KERNEL_SLOT)
    struct gpu_fused_sweeps fused;
};

struct gpu_batch_kernels {
    BATCH_KERNELS(KERNEL_SLOT, KERNEL_SLOT)
};

static inline void gpu_launch(struct gpu_queue *queue, gpu_launcher *launcher, const void *args)
{
    if (!faulted(queue->fault))
        launcher(queue, args);
}

/* Launches a kernel with arguments written as designated initializers. */
#define GPU_RUN(queue, type, name, ...)                                                            \
    gpu_launch(queue, (queue)->backend->sparse[type]->name,                                        \
               &(const struct name##_args){__VA_ARGS__})

#define GPU_RUN_DENSE(queue, type, name, ...)                                                      \
    gpu_launch(queue, (queue)->backend->dense[type]->name, &(const struct name##_args){__VA_ARGS__})

#define GPU_RUN_EIGEN(queue, type, name, ...)                                                      \
    gpu_launch(queue, (queue)->backend->eigen[type]->name, &(const struct name##_args){__VA_ARGS__})

#define GPU_RUN_BATCH(queue, type, name, ...)                                                      \
    gpu_launch(queue, (queue)->backend->batch[type]->name, &(const struct name##_args){__VA_ARGS__})

/* GPU_RUN for a kernel that touches no array of scalars. */
#define GPU_RUN_UNTYPED(queue, name, ...) GPU_RUN(queue, HOIST_F64, name, __VA_ARGS__)

#endif
