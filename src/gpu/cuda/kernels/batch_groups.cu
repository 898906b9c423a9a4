// The batched kernels that are written for a member's lanes, on a GPU, for one scalar type.
#include "gpu/cuda/device/launch.cuh"
#include "gpu/kernels/batch/groups/table.h"

#include <string_view>

namespace
{

#include "gpu/cuda/device/lanes.cuh"

#include "gpu/kernels/batch/groups/bodies.inc"

constexpr int PACKED_WARPS = sizeof(scalar) > 8 ? 2 : 4;

#define DEFINE_PACKED(name)                                                                        \
    template <int Order>                                                                           \
    __global__ void __launch_bounds__(PACKED_WARPS *WARP) name(const batch_args a)                 \
    {                                                                                              \
        __shared__ scalar shared[PACKED_WARPS][WARP * (Order * Order | 1)];                        \
        const int64_t first = thread_number() & -WARP;                                             \
        if (first < a.count)                                                                       \
            name##_body(&a, first, Order, shared[threadIdx.x / WARP]);                             \
    }                                                                                              \
    void launch_##name(gpu_queue *queue, const void *given)                                        \
    {                                                                                              \
        void (*const kernels[PACKED_ORDER - 1])(batch_args) = {name<2>, name<3>, name<4>,          \
                                                               name<5>};                           \
        const auto &a = *static_cast<const batch_args *>(given);                                   \
        launch(queue, #name, kernels[a.shapes[0].rows - 2], ceil_div(a.count, PACKED_WARPS *WARP), \
               PACKED_WARPS *WARP, 0, a);                                                          \
    }

// These kernels wait on latency, so their registers are capped to keep enough blocks resident.
constexpr int held_blocks(int order)
{
    const size_t row_bytes = order * sizeof(scalar);
    return row_bytes > 256 ? 3 : (row_bytes > 128 ? 4 : (row_bytes > 64 ? 6 : 8));
}

constexpr int grouped_blocks(std::string_view name)
{
    return name == "grouped_eigh" ? 3 : (name == "grouped_qr" && sizeof(scalar) <= 8 ? 8 : 4);
}

constexpr int blocked_threads(std::string_view name)
{
    return name == "blocked_solve" ? int{SOLVE_THREADS} : int{MAX_BLOCK_THREADS};
}

constexpr int blocked_blocks(std::string_view name)
{
    return name == "blocked_solve" ? (sizeof(scalar) > 8 ? 2 : 3) : 1;
}

constexpr int HELD_THREADS = 128;

// There is a kernel for each power of two from 2 to GROUP_SIDE.
#define DEFINE_HELD(name)                                                                          \
    template <int Order>                                                                           \
    __global__ void __launch_bounds__(HELD_THREADS, held_blocks(Order)) name(const batch_args a)   \
    {                                                                                              \
        name##_body(&a, static_cast<uint64_t>(thread_number()) / Order, make_group_in_step(Order), \
                    Order);                                                                        \
    }                                                                                              \
    void launch_##name(gpu_queue *queue, const void *given)                                        \
    {                                                                                              \
        void (*const kernels[])(batch_args) = {name<2>, name<4>, name<8>, name<16>, name<32>};     \
        const auto &a = *static_cast<const batch_args *>(given);                                   \
        launch(queue, #name, kernels[__builtin_ctz(a.launch.threads) - 1],                         \
               ceil_div(a.count *a.launch.threads, HELD_THREADS), HELD_THREADS, 0, a);             \
    }

// The warps of a block do not depend on each other. It has several only because a multiprocessor
// holds few blocks, and each costs shared memory.
constexpr int GROUPED_WARPS = 4, GROUPED_BLOCK_BYTES = 20 << 10;

void launch_groups(gpu_queue *queue, const char *name, void (*kernel)(batch_args, slots),
                   const batch_args &a)
{
    const int lanes = a.launch.threads, members = WARP / lanes;
    const slots plan = plan_slots(&a, sizeof(scalar), a.launch.up_to, lanes, members);
    const int64_t needed = ceil_div(a.count, members),
                  warps = needed < GROUPED_WARPS * cuda_state(queue)->multiprocessors
                              ? 1
                              : larger(1, smaller(GROUPED_WARPS, GROUPED_BLOCK_BYTES / plan.bytes));
    if (plan.bytes > 32 << 10)
        allow_all_shared_memory(queue, name, kernel);
    launch(queue, name, kernel, ceil_div(needed, warps), warps * WARP, warps * plan.bytes, a, plan);
}

#define DEFINE_GROUPED(name)                                                                       \
    constexpr int name##_blocks = grouped_blocks(#name);                                           \
    __global__ void __launch_bounds__(GROUPED_WARPS *WARP, name##_blocks)                          \
        name(const batch_args a, const slots plan)                                                 \
    {                                                                                              \
        extern __shared__ double2 shared[];                                                        \
        const int64_t first = (thread_number() & -WARP) >> (bit_length(plan.lanes) - 1);           \
        name##_body(&a, plan, first, make_group_in_step(plan.lanes),                               \
                    reinterpret_cast<char *>(shared) + threadIdx.x / WARP * plan.bytes);           \
    }                                                                                              \
    void launch_##name(gpu_queue *queue, const void *given)                                        \
    {                                                                                              \
        launch_groups(queue, #name, name, *static_cast<const batch_args *>(given));                \
    }

#define DEFINE_BLOCKED(name)                                                                       \
    constexpr int name##_threads = blocked_threads(#name), name##_blocks = blocked_blocks(#name);  \
    __global__ void __launch_bounds__(name##_threads, name##_blocks) name(const batch_args a)      \
    {                                                                                              \
        __shared__ warp_results results;                                                           \
        extern __shared__ double2 shared[];                                                        \
        name##_body(&a, blockIdx.x, &results, reinterpret_cast<char *>(shared));                   \
    }                                                                                              \
    void launch_##name(gpu_queue *queue, const void *given)                                        \
    {                                                                                              \
        const auto &a = *static_cast<const batch_args *>(given);                                   \
        if (a.launch.shared_bytes > 32 << 10)                                                      \
            allow_all_shared_memory(queue, #name, name);                                           \
        launch(queue, #name, name, a.launch.blocks, a.launch.threads, a.launch.shared_bytes, a);   \
    }

GROUP_KERNELS(DEFINE_PACKED, DEFINE_HELD, DEFINE_GROUPED, DEFINE_BLOCKED)

} // namespace

extern "C" const gpu_group_kernels TABLE(batch_groups) = {
    GROUP_KERNELS(ENTRY, ENTRY, ENTRY, ENTRY)};
