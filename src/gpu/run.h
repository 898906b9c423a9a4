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
 *   THREAD_BLOCK(name)        gives each item a crew: BLOCK_THREADS threads that share a struct
 * NAME_memory; BATCH(name)       starts crews whose number, size and shared memory are in the
 * arguments; GROUP(name)       has threads work together, so each back end drives it in its own
 * way.
 *
 * A crew's body is a series of rounds. Each calls functions for the numbers below a count, in any
 * order, and then all threads wait. No call may touch what another of its round writes.
 *
 *   PHASE(f, x, count)        f(x, number)
 *   LANE_PHASE(f, x, count)   f(x, number, lane) for each of LANES lanes
 *   GROUP_PHASE(f, x, count)  f(x, number, group), on a warp or on the host's group of one lane
 *   REDUCE_PHASE(part, join, finish, x, count)
 *                             joins the lanes' part(x, number, lane) in a fixed order, and then
 *                             calls finish(x, number, lane, joined) */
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
