// Turns kernel bodies into __global__ functions and their launchers: one macro for each kind in
// run.h, except for SUM, which is in reduction.cuh.
//
// The build compiles each family's file once for each scalar type. It gives the type as KERNEL_REAL
// and KERNEL_COMPLEX, and the end of the table's name as KERNEL_SUFFIX.
#pragma once

#include "gpu/cuda/cuda.h"
#include "gpu/kernels/common/encodings.h"
#include "gpu/run.h"

#include <cmath>
#include <cstring>
#include <type_traits>

// The namespace keeps the four scalar types apart.
namespace
{

#include "gpu/cuda/device/dialect.cuh"

#include "gpu/kernels/common/helpers.inc"

// Launches on the queue's stream. Every kernel takes its arguments as one struct.
template <typename... Parameters, typename... Arguments>
void launch(gpu_queue *queue, const char *name, void (*kernel)(Parameters...), int64_t blocks,
            int threads, size_t shared_bytes, const Arguments &...arguments)
{
    if (blocks > INT32_MAX)
        fault_set(queue->fault, HOIST_ERROR_UNSUPPORTED, "%s has too many items for one launch",
                  name);
    if (static_cast<int64_t>(shared_bytes) > cuda_shared_bytes(queue))
        fault_set(queue->fault, HOIST_ERROR_UNSUPPORTED, "%s needs %zu bytes of shared memory",
                  name, shared_bytes);
    if (blocks == 0 || faulted(queue->fault))
        return;
    kernel<<<blocks, threads, shared_bytes, cuda_state(queue)->stream>>>(arguments...);
    cuda_check(queue, cudaGetLastError(), name);
}

BODY int64_t thread_number()
{
    return blockIdx.x * static_cast<int64_t>(blockDim.x) + threadIdx.x;
}

BODY int64_t thread_count()
{
    return gridDim.x * static_cast<int64_t>(blockDim.x);
}

// Few items go in small blocks, which reach more multiprocessors.
inline int spread_threads(const gpu_queue *queue, int64_t items)
{
    return items < BLOCK_THREADS / 2 * cuda_state(queue)->multiprocessors ? WARP : BLOCK_THREADS;
}

// A kernel must opt in to more than 48 KB. Every call sets the same limit, so host threads cannot
// race.
template <typename Kernel>
void allow_all_shared_memory(gpu_queue *queue, const char *name, Kernel kernel)
{
    cuda_check(queue,
               cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    cuda_state(queue)->shared_bytes - FIXED_SHARED_BYTES),
               name);
}

} // namespace

#define DEFINE_EACH(name)                                                                          \
    __global__ void __launch_bounds__(BLOCK_THREADS) name(const name##_args a)                     \
    {                                                                                              \
        if (thread_number() < a.n)                                                                 \
            name##_body(&a, thread_number());                                                      \
    }                                                                                              \
    void launch_##name(gpu_queue *queue, const void *given)                                        \
    {                                                                                              \
        const auto &a = *static_cast<const name##_args *>(given);                                  \
        const int threads = spread_threads(queue, a.n);                                            \
        launch(queue, #name, name, ceil_div(a.n, threads), threads, 0, a);                         \
    }

#define DEFINE_ROWS(name)                                                                          \
    __global__ void __launch_bounds__(BLOCK_THREADS) name(const name##_args a)                     \
    {                                                                                              \
        const int64_t item = thread_number() >> (__ffs(a.lanes) - 1);                              \
        if (item < a.n)                                                                            \
            name##_body(&a, item, make_group_in_step(a.lanes));                                    \
    }                                                                                              \
    void launch_##name(gpu_queue *queue, const void *given)                                        \
    {                                                                                              \
        const auto &a = *static_cast<const name##_args *>(given);                                  \
        launch(queue, #name, name, ceil_div(a.n *a.lanes, BLOCK_THREADS), BLOCK_THREADS, 0, a);    \
    }

#define DEFINE_THREAD_BLOCK(name)                                                                  \
    __global__ void __launch_bounds__(BLOCK_THREADS) name(const name##_args a)                     \
    {                                                                                              \
        __shared__ name##_memory memory;                                                           \
        name##_body(&a, blockIdx.x, &memory);                                                      \
    }                                                                                              \
    void launch_##name(gpu_queue *queue, const void *given)                                        \
    {                                                                                              \
        const auto &a = *static_cast<const name##_args *>(given);                                  \
        launch(queue, #name, name, a.n, BLOCK_THREADS, 0, a);                                      \
    }

#define TABLE_OF(family, suffix) cuda_##family##_##suffix
#define TABLE_WITH(family, suffix) TABLE_OF(family, suffix)
#define TABLE(family) TABLE_WITH(family, KERNEL_SUFFIX)
#define ENTRY(name) launch_##name,
#define SUM_ENTRY(name, most) ENTRY(name)
