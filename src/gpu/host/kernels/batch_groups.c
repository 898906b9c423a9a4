/* The batched kernels that are written for a member's lanes, on the host, for one scalar type. */
#include "gpu/host/kernels/launch.h"
#include "gpu/kernels/batch/groups/table.h"

#include "gpu/kernels/batch/groups/bodies.inc"

#define DEFINE_PACKED(name)                                                                        \
    static void run_##name(const struct batch_args *a)                                             \
    {                                                                                              \
        const int order = max_int(2, min_int((int)a->shapes[0].rows, PACKED_ORDER));               \
        scalar shared[PACKED_ORDER * PACKED_ORDER] = {0};                                          \
        for (int64_t k = 0; k < a->count; k++)                                                     \
            name##_body(a, k, order, shared);                                                      \
    }                                                                                              \
    DEFINE_LAUNCH(name, batch_args)

#define DEFINE_HELD(name)                                                                          \
    static void run_##name(const struct batch_args *a)                                             \
    {                                                                                              \
        for (int64_t k = 0; k < a->count; k++)                                                     \
            name##_body(a, k, (struct group){0, 1}, a->launch.threads);                            \
    }                                                                                              \
    DEFINE_LAUNCH(name, batch_args)

#define DEFINE_GROUPED(name)                                                                       \
    static void run_##name(const struct batch_args *a)                                             \
    {                                                                                              \
        const struct slots plan = plan_slots(a, sizeof(scalar), a->launch.up_to, 1, 1);            \
        _Alignas(16) char shared[HOST_SHARED_BYTES];                                               \
        memset(shared, 0xff, (size_t)plan.bytes);                                                  \
        for (int64_t k = 0; k < a->count; k++)                                                     \
            name##_body(a, plan, k, (struct group){0, 1}, shared);                                 \
    }                                                                                              \
    DEFINE_LAUNCH(name, batch_args)

#define DEFINE_BLOCKED(name)                                                                       \
    static void run_##name(const struct batch_args *a)                                             \
    {                                                                                              \
        struct warp_results results;                                                               \
        _Alignas(16) char shared[HOST_SHARED_BYTES];                                               \
        memset(shared, 0xff, (size_t)a->launch.shared_bytes);                                      \
        for (int64_t first = 0; first < a->launch.blocks; first++)                                 \
            name##_body(a, first, &results, shared);                                               \
    }                                                                                              \
    DEFINE_LAUNCH(name, batch_args)

GROUP_KERNELS(DEFINE_PACKED, DEFINE_HELD, DEFINE_GROUPED, DEFINE_BLOCKED)

const struct gpu_group_kernels TABLE(batch_groups) = {GROUP_KERNELS(ENTRY, ENTRY, ENTRY, ENTRY)};
