/* The cuda back end's thresholds, measured on an H100. */
#include "gpu/cuda/cuda.h"

const struct gpu_tuning cuda_tuning = {
    .parallel_items = 1 << 19,
    .batch = {.most_blocks = 1 << 20,
              .block_overhead = 1536,
              .staged_classes = 5,
              .gemm_items = 1 << 22,
              .slot_bytes = 16 << 20},
    .sparse = {.resident_threads = 1 << 19},
};
