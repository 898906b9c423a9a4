// Deterministic sums over a grid in one launch, as in CUDA's threadFenceReduction sample: each
// block stores its partial sums, and the last block to finish adds them up in block order.
#pragma once

#include "gpu/cuda/device/launch.cuh"

namespace
{

// The sum over a block, valid in its first thread.
BODY number block_sum(number x)
{
    __shared__ number of_warp[BLOCK_THREADS / WARP];
    for (int distance = WARP / 2; distance > 0; distance /= 2) {
        x.re += __shfl_down_sync(WHOLE_WARP, x.re, distance);
        if (KERNEL_COMPLEX)
            x.im += __shfl_down_sync(WHOLE_WARP, x.im, distance);
    }
    __syncthreads();
    if (threadIdx.x % WARP == 0)
        of_warp[threadIdx.x / WARP] = x;
    __syncthreads();
    for (int warp = 1; threadIdx.x == 0 && warp < BLOCK_THREADS / WARP; warp++)
        x = number_add(x, of_warp[warp]);
    return x;
}

// Sums over the grid. Whichever block ends last adds the blocks' sums, in the blocks' order.
template <int Most>
BODY void grid_sum(const number (&sums)[Most], int count, cuda_sum_space *space, number *result,
                   bool add)
{
    static_assert(Most <= SUM_NUMBERS);
    UNROLL
    for (int j = 0; j < Most; j++) {
        if (j >= count)
            break;
        const number sum = block_sum(sums[j]);
        if (threadIdx.x == 0)
            space->partial[j][blockIdx.x] = sum;
    }
    bool last = false;
    if (threadIdx.x == 0) {
        __threadfence();
        last = atomicInc(&space->finished, gridDim.x - 1) == gridDim.x - 1;
        __threadfence();
    }
    if (!__syncthreads_or(last))
        return;
    for (int j = 0; j < count; j++) {
        number sum = {0, 0};
        for (unsigned block = threadIdx.x; block < gridDim.x; block += BLOCK_THREADS) {
            const number *partial = &space->partial[j][block];
            sum = number_add(sum, {__ldcg(&partial->re), __ldcg(&partial->im)});
        }
        sum = block_sum(sum);
        if (threadIdx.x == 0)
            result[j] = add ? number_add(result[j], sum) : sum;
    }
}

// As many blocks as the card holds at once, so that a reduction's strided loop has no tail.
template <typename Kernel> int64_t sum_blocks(gpu_queue *queue, Kernel kernel, int64_t threads)
{
    const int64_t wanted = larger(1, ceil_div(threads, BLOCK_THREADS));
    const int multiprocessors = cuda_state(queue)->multiprocessors;
    int resident = 1;
    if (wanted > multiprocessors)
        cuda_check(
            queue,
            cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, BLOCK_THREADS, 0),
            "an occupancy query");
    return smaller(wanted, smaller(SUM_BLOCKS, resident * multiprocessors));
}

} // namespace

#define DEFINE_SUM(name, most)                                                                     \
    __global__ void __launch_bounds__(BLOCK_THREADS)                                               \
        name(const name##_args a, cuda_sum_space *space)                                           \
    {                                                                                              \
        number sums[most] = {};                                                                    \
        for (int64_t i = thread_number(); i < a.n; i += thread_count())                            \
            name##_body(&a, i, sums);                                                              \
        grid_sum(sums, a.sum_count, space, a.sums, false);                                         \
    }                                                                                              \
    void launch_##name(gpu_queue *queue, const void *given)                                        \
    {                                                                                              \
        const auto &a = *static_cast<const name##_args *>(given);                                  \
        launch(queue, #name, name, sum_blocks(queue, name, a.n), BLOCK_THREADS, 0, a,              \
               cuda_state(queue)->sum_space);                                                      \
    }
