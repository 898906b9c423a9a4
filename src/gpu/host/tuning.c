/* The host back end's thresholds, which are the H100's, so that tests take the same paths on both.
 */
#include "gpu/host/host.h"

const struct gpu_tuning host_tuning = {
    .sparse = {.resident_threads = 1 << 19, .spgemm_few_rows = 1 << 15},
};
