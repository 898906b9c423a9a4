/* The cuda back end's thresholds, measured on an H100. */
#include "gpu/cuda/cuda.h"

const struct gpu_tuning cuda_tuning = {
    .sparse = {.resident_threads = 1 << 19, .spgemm_few_rows = 1 << 15},
};
