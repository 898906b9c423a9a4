// What kernel bodies need of CUDA: the scalar type, streaming loads, atomics, operations on groups
// of lanes, and the phases of run.h.
#pragma once

#include "gpu/cuda/device/intrinsics.cuh"

typedef KERNEL_REAL real;

#if KERNEL_COMPLEX
// This is more alignment than C's complex has. The pool gives it, and callers' arrays are checked.
struct alignas(2 * sizeof(real)) scalar {
    real re, im;
};

BODY scalar make_scalar(real re, real im)
{
    return {re, im};
}

BODY real real_part(scalar x)
{
    return x.re;
}

BODY real imaginary_part(scalar x)
{
    return x.im;
}

BODY scalar operator+(scalar x, scalar y)
{
    return {x.re + y.re, x.im + y.im};
}

BODY scalar operator-(scalar x, scalar y)
{
    return {x.re - y.re, x.im - y.im};
}

BODY scalar operator*(scalar x, scalar y)
{
    return {x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re};
}

BODY scalar operator*(real x, scalar y)
{
    return {x * y.re, x * y.im};
}

BODY scalar load_once(const scalar *from)
{
    using pair = std::conditional_t<sizeof(real) == sizeof(float), float2, double2>;
    const pair x = __ldcs(reinterpret_cast<const pair *>(from));
    return {x.x, x.y};
}
#else
typedef real scalar;

BODY scalar make_scalar(real re, real)
{
    return re;
}

BODY real real_part(scalar x)
{
    return x;
}

BODY real imaginary_part(scalar)
{
    return 0;
}

// For data that is read once, and so should not push the gathered vector out of the cache.
BODY scalar load_once(const scalar *from)
{
    return __ldcs(from);
}
#endif

BODY int32_t load_index_once(const int32_t *from)
{
    return __ldcs(from);
}

BODY float load_float_once(const float *from)
{
    return __ldcs(from);
}

// *word = max(*word, value). The word only grows, so a stale read costs at most a needless atomic.
BODY void atomic_max(int64_t *word, int64_t value)
{
    if (value > *word && value > *static_cast<volatile int64_t *>(word))
        atomicMax(reinterpret_cast<long long *>(word), static_cast<long long>(value));
}

// Returns the old value.
BODY int64_t atomic_increment(int64_t *counter)
{
    return atomicAdd(reinterpret_cast<unsigned long long *>(counter), 1ULL);
}

BODY uint32_t count_bits(uint32_t bits)
{
    return __popc(bits);
}

// A power of two of neighbouring lanes of a warp, like a cooperative groups tile. Where `size` is a
// constant, its tests fold away.
struct group {
    int lane, size;
    unsigned mask; // the lanes that wait for each other
    int shift;     // the group's first lane in the warp
};

BODY group make_group(int size)
{
    const int lane = threadIdx.x % size, shift = threadIdx.x % WARP - lane;
    return {lane, size, WHOLE_WARP >> (WARP - size) << shift, shift};
}

// A group in lockstep with the rest of its warp. Groups with masks of their own would be serialized
// at every shuffle.
BODY group make_group_in_step(int size)
{
    const int lane = threadIdx.x & (size - 1);
    return {lane, size, WHOLE_WARP, static_cast<int>(threadIdx.x % WARP) - lane};
}

// Whether `yes` holds on any lane that is in lockstep with the group.
BODY bool warp_any(group g, bool yes)
{
    return g.size > 1 ? __any_sync(g.mask, yes) : yes;
}

BODY void group_sync(group g)
{
    if (g.size > 1)
        __syncwarp(g.mask);
}

// The ballot of the group: one bit for each lane on which `yes` holds.
BODY uint32_t group_vote(group g, bool yes)
{
    return g.size > 1 ? __ballot_sync(g.mask, yes) >> g.shift & WHOLE_WARP >> (WARP - g.size) : yes;
}

// The sum over the group, on every lane, by a butterfly of shuffles.
template <typename T> BODY T group_add(group g, T value)
{
    for (int distance = g.size / 2; distance > 0; distance /= 2)
        value += __shfl_xor_sync(g.mask, value, distance);
    return value;
}
#define group_sum_int group_add<int>
#define group_sum group_add<double>

BODY uint32_t group_max_uint(group g, uint32_t value)
{
    for (int distance = g.size / 2; distance > 0; distance /= 2)
        value = max(value, __shfl_xor_sync(g.mask, value, distance));
    return value;
}

// The value of one lane of the group.
template <typename T> BODY T group_read(group g, T value, int lane)
{
    return g.size > 1 ? __shfl_sync(g.mask, value, lane, g.size) : value;
}
#define group_read_int group_read<int>
#define group_read_position group_read<int64_t>

BODY scalar group_read_scalar(group g, scalar value, int lane)
{
    return make_scalar(group_read(g, real_part(value), lane),
                       KERNEL_COMPLEX ? group_read(g, imaginary_part(value), lane) : 0);
}

// A reduce-scatter by recursive halving: lanes exchange halves of their lists, which takes fewer
// shuffles than a reduction of each value.
template <int Distance, int Half> BODY void fold_lists(group g, scalar *values)
{
    const bool upper = g.lane & Distance;
    UNROLL
    for (int k = 0; k < Half; k++) {
        const scalar low = values[k], high = values[k + Half];
        values[k] =
            (upper ? high : low) + group_read_scalar(g, upper ? low : high, g.lane ^ Distance);
    }
    if constexpr (Half == 0)
        values[0] = values[0] + group_read_scalar(g, values[0], g.lane ^ Distance);
    if constexpr (Distance > 1)
        fold_lists<Distance / 2, Half / 2>(g, values);
}

// Gives all lanes of a whole warp the sums of their values. Count is a power of two.
template <int Count> BODY void warp_sums(group g, scalar *values)
{
    fold_lists<WARP / 2, Count / 2>(g, values);
    const scalar own = values[0];
    UNROLL
    for (int k = 0; k < Count; k++)
        values[k] = Count > 1 ? group_read_scalar(g, own, k * (WARP / Count)) : own;
}
#define group_sums(g, values, count) warp_sums<count>(g, values)

BODY real group_max(group g, real value)
{
    for (int distance = g.size / 2; distance > 0; distance /= 2)
        value = fmax(value, group_read(g, value, g.lane ^ distance));
    return value;
}

// Compare-and-swap: stores `value` if the word is empty, and returns what it held.
BODY int32_t group_compare_and_swap(group, int32_t *word, int32_t empty, int32_t value)
{
    const int32_t found = *static_cast<volatile int32_t *>(word);
    return found == empty ? atomicCAS(word, empty, value) : found;
}

BODY void *device_address(void *address)
{
    return address;
}

BODY bool is_usable(const scalar *address)
{
    return address && reinterpret_cast<uintptr_t>(address) % alignof(scalar) == 0;
}

// A block has whole warps. In LANE_PHASE and REDUCE_PHASE each half of a warp takes one index.
#define PHASE(function, argument, count)                                                           \
    do {                                                                                           \
        for (int index = threadIdx.x; index < (count); index += blockDim.x)                        \
            function(argument, index);                                                             \
        __syncthreads();                                                                           \
    } while (false)

#define LANE_PHASE(function, argument, count)                                                      \
    do {                                                                                           \
        for (int index = threadIdx.x / LANES; index < (count); index += blockDim.x / LANES)        \
            function(argument, index, threadIdx.x % LANES);                                        \
        __syncthreads();                                                                           \
    } while (false)

#define GROUP_PHASE(function, argument, count)                                                     \
    do {                                                                                           \
        for (int index = threadIdx.x / WARP; index < (count); index += blockDim.x / WARP)          \
            function(argument, index, make_group(WARP));                                           \
        __syncthreads();                                                                           \
    } while (false)

#define REDUCE_PHASE(part, join, finish, argument, count)                                          \
    do {                                                                                           \
        const group lanes = make_group(LANES);                                                     \
        for (int index = threadIdx.x / LANES; index < (count); index += blockDim.x / LANES) {      \
            scalar joined = part(argument, index, lanes.lane);                                     \
            UNROLL                                                                                 \
            for (int distance = LANES / 2; distance > 0; distance /= 2)                            \
                joined = join(joined, group_read_scalar(lanes, joined, lanes.lane ^ distance));    \
            group_sync(lanes);                                                                     \
            finish(argument, index, lanes.lane, joined);                                           \
        }                                                                                          \
        __syncthreads();                                                                           \
    } while (false)

BODY void block_sync()
{
    __syncthreads();
}

BODY bool is_first_thread()
{
    return threadIdx.x == 0;
}

BODY void block_atomic_max(int64_t *word, int64_t value)
{
    atomicMax(reinterpret_cast<long long *>(word), static_cast<long long>(value));
}
