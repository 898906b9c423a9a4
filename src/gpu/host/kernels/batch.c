/* The batched kernels on the host, for one scalar type. */
#include "gpu/host/kernels/launch.h"
#include "gpu/kernels/batch/table.h"

#include "gpu/kernels/batch/bodies.inc"

#define DEFINE_BATCH(name)                                                                         \
    static void run_##name(const struct batch_args *a)                                             \
    {                                                                                              \
        struct crew_memory memory;                                                                 \
        _Alignas(16) char chip[HOST_CHIP_BYTES];                                                   \
        memset(&memory, 0xff, sizeof memory);                                                      \
        memset(chip, 0xff, (size_t)a->launch.chip_bytes);                                          \
        for (int64_t first = 0; first < a->launch.crews; first++)                                  \
            name##_body(a, first, &memory, chip, a->launch.staged, true);                          \
    }                                                                                              \
    DEFINE_LAUNCH(name, batch_args)

BATCH_KERNELS(DEFINE_EACH, DEFINE_BATCH)

const struct gpu_batch_kernels TABLE(batch) = {BATCH_KERNELS(ENTRY, ENTRY)};
