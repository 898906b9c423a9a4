/* The kinds of kernel, and the macros that launch them. Each family in kernels/ has a table of
 * launchers for each scalar type. A kernel's body is written once, and each back end wraps it.
 *
 * Each kernel NAME has a struct NAME_args. Its pointers, all to device memory, come first, then
 * `n`, the number of items, then plain values; the checking mode relies on that order. A family's
 * header lists its kernels in these kinds:
 *
 *   EACH(name)          one thread for each item, in any order;
 *   ROWS(name)          a group of `lanes` neighbouring lanes of a warp for each item, as in a
 *                       CSR-vector kernel. The groups of a warp run in lockstep: each reaches the
 *                       same group operations, unless all its lanes have returned;
 *   SUM(name, most)     as EACH, with a reduction of `most` numbers in an order fixed by n. The
 *                       first `sum_count` of them go to `sums`;
 *   THREAD_BLOCK(name)  a block of BLOCK_THREADS threads for each item, with a struct NAME_memory
 *                       in shared memory;
 *   BATCH(name)         thread blocks whose number, size and shared memory are in the arguments;
 *   CUSTOM(name)        launched by code of each back end's own.
 *
 * A thread block's body is a series of phases. A phase is a parallel loop over the indices below a
 * count, followed by __syncthreads(). No call may touch what another of its phase writes, so the
 * host can run them one after the other. On the host a group has one lane.
 *
 *   PHASE(f, x, count)        f(x, index), on one thread
 *   LANE_PHASE(f, x, count)   f(x, index, lane), on each of LANES lanes
 *   GROUP_PHASE(f, x, count)  f(x, index, group), on a whole warp
 *   REDUCE_PHASE(part, join, finish, x, count)
 *                             reduces the LANES values part(x, index, lane) by `join`, in a fixed
 *                             order, and then calls finish(x, index, lane, result) on each lane */
#ifndef HOIST_GPU_RUN_H
#define HOIST_GPU_RUN_H

#include "gpu/backend.h"

enum { BLOCK_THREADS = 256 };

typedef void gpu_launcher(struct gpu_queue *queue, const void *args);

#define KERNEL_SLOT(name) gpu_launcher *name;
#define KERNEL_SUM_SLOT(name, most) KERNEL_SLOT(name)

static inline void gpu_launch(struct gpu_queue *queue, gpu_launcher *launcher, const void *args)
{
    if (!faulted(queue->fault))
        launcher(queue, args);
}

/* Launches a kernel of one family's table, with arguments written as designated initializers. */
#define GPU_RUN_FROM(family, queue, type, name, ...)                                               \
    gpu_launch(queue, (queue)->backend->family[type]->name,                                        \
               &(const struct name##_args){__VA_ARGS__})

#endif
