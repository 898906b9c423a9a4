/* The batched kernels on the host, for one scalar type. */
#include "gpu/host/kernels/launch.h"
#include "gpu/kernels/batch/table.h"

#include "gpu/kernels/batch/blocks/bodies.inc"

BODY void multiply_row_panel(const struct merge_state *m)
{
    PHASE(multiply_piece, m, m->pieces * m->q.columns);
}

#define DEFINE_BATCH(name)                                                                         \
    static void run_##name(const struct batch_args *a)                                             \
    {                                                                                              \
        struct block_shared memory;                                                                \
        _Alignas(16) char shared[HOST_SHARED_BYTES];                                               \
        memset(&memory, 0xff, sizeof memory);                                                      \
        memset(shared, 0xff, (size_t)a->launch.shared_bytes);                                      \
        for (int64_t first = 0; first < a->launch.blocks; first++)                                 \
            name##_body(a, first, &memory, shared, a->launch.staged, true);                        \
    }                                                                                              \
    DEFINE_LAUNCH(name, batch_args)

BATCH_KERNELS(DEFINE_EACH, DEFINE_BATCH)

extern const struct gpu_group_kernels TABLE(batch_groups);
const struct gpu_batch_kernels TABLE(batch) = {BATCH_KERNELS(ENTRY, ENTRY) & TABLE(batch_groups)};
