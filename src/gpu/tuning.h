/* Thresholds that were tuned on one card. Each back end has a table of them, and an open device has
 * a copy, which tests lower to reach every path at small sizes. */
#ifndef HOIST_GPU_TUNING_H
#define HOIST_GPU_TUNING_H

#include <stdint.h>

struct sparse_tuning {
    int64_t resident_threads; /* with fewer rows than this, each row gets more lanes */
    int64_t spgemm_few_rows;  /* with fewer than this, each row of a matrix product gets a warp */
};

struct gpu_tuning {
    struct sparse_tuning sparse;
};

#endif
