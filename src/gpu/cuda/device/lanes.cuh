// What the batched kernels need of CUDA beside dialect.cuh: a thread's place in its block, a quick
// maximum, and asynchronous copies to shared memory.
#pragma once

#include "gpu/cuda/device/tensor_cores.cuh"

BODY int block_thread()
{
    return threadIdx.x;
}

BODY int block_threads()
{
    return blockDim.x;
}

BODY group warp_of_thread()
{
    return make_group_in_step(WARP);
}

BODY uint32_t group_max_word(group g, uint32_t word)
{
#if __CUDA_ARCH__ >= 800
    if (g.size == WARP)
        return __reduce_max_sync(WHOLE_WARP, word);
#endif
    return group_max_uint(g, word);
}

// The bits that x needs.
BODY int bit_length(int x)
{
    return 32 - __clz(x);
}

// The entry has arrived after await_shared_copies.
BODY void copy_to_shared(scalar *to, const scalar *from)
{
#if __CUDA_ARCH__ >= 900
    start_copy(to, from);
#else
    *to = *from;
#endif
}

BODY void await_shared_copies()
{
    finish_copies();
}

// As group_sums, but only lane k WARP / count gets sum k, in the place of its first value.
#define scatter_sums(g, values, count) fold_lists<WARP / 2, (count) / 2>(g, values)
