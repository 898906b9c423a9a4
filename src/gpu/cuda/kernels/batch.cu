// The batched kernels on a GPU, for one scalar type.
#include "gpu/cuda/device/launch.cuh"
#include "gpu/kernels/batch/table.h"

#include <string_view>

namespace
{

#include "gpu/cuda/device/lanes.cuh"

#include "gpu/kernels/batch/blocks/bodies.inc"

#include "gpu/cuda/device/merge_product.cuh"

void launch_blocks(gpu_queue *queue, const char *name, void (*kernel)(batch_args),
                   const batch_args &a)
{
    if (a.launch.shared_bytes > 32 << 10)
        allow_all_shared_memory(queue, name, kernel);
    launch(queue, name, kernel, a.launch.blocks, a.launch.threads, a.launch.shared_bytes, a);
}

// Kernels are compiled for members in shared memory, and for members in place with scratch in
// either memory. Only the eigensolver gains from a third form, with scratch known to be in shared
// memory.
constexpr bool uses_little_scratch(std::string_view name)
{
    return name != "batched_eigh";
}

#define DEFINE_BATCH(name)                                                                         \
    template <bool Staged, bool MaySpill>                                                          \
    __global__ void __launch_bounds__(MAX_BLOCK_THREADS, 1) name(const batch_args a)               \
    {                                                                                              \
        __shared__ block_shared memory;                                                            \
        extern __shared__ double2 shared[];                                                        \
        name##_body(&a, blockIdx.x, &memory, reinterpret_cast<char *>(shared), Staged, MaySpill);  \
    }                                                                                              \
    void launch_##name(gpu_queue *queue, const void *given)                                        \
    {                                                                                              \
        const auto &a = *static_cast<const batch_args *>(given);                                   \
        constexpr bool LIGHT = uses_little_scratch(#name);                                         \
        launch_blocks(queue, #name,                                                                \
                      a.launch.staged            ? name<true, false>                               \
                      : a.launch.workspace_bytes ? name<false, true>                               \
                                                 : name<false, LIGHT>,                             \
                      a);                                                                          \
    }

BATCH_KERNELS(DEFINE_EACH, DEFINE_BATCH)

} // namespace

extern "C" const gpu_group_kernels TABLE(batch_groups);
const gpu_batch_kernels TABLE(batch) = {BATCH_KERNELS(ENTRY, ENTRY) & TABLE(batch_groups)};
