/* Thresholds that were tuned on one card. Each back end has a table of them, and an open device has
 * a copy, which tests lower to reach every path at small sizes. */
#ifndef HOIST_GPU_TUNING_H
#define HOIST_GPU_TUNING_H

#include <stdint.h>

/* None of these changes a member's bits. */
struct batch_tuning {
    int64_t most_blocks;    /* in one launch; with more members, each block loops over several */
    int64_t block_overhead; /* shared memory that each further block on a multiprocessor costs */
    int staged_classes;     /* size classes in shared memory: class c fits 2^c blocks at once */
    int64_t gemm_items;     /* in one launch; with more tiles, each item loops over several */
    int64_t slot_bytes;     /* the most of a batch in host memory that is uploaded at a time */
};

struct sparse_tuning {
    int64_t resident_threads; /* with fewer rows than this, each row gets more lanes */
};

struct gpu_tuning {
    int64_t parallel_items; /* this many items of a kernel keep a device busy */
    struct batch_tuning batch;
    struct sparse_tuning sparse;
};

#endif
