/* The host back end's thresholds, which are the H100's, so that tests take the same paths on both.
 */
#include "gpu/host/host.h"

const struct gpu_tuning host_tuning = {
    .parallel_items = 1, /* the exception: one thread runs all items */
    .batch = {.most_blocks = 1 << 20,
              .block_overhead = 1536,
              .staged_classes = 5,
              .gemm_items = 1 << 22,
              .slot_bytes = 16 << 20},
    .sparse = {.resident_threads = 1 << 19},
};
