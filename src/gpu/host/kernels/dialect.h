/* What kernel bodies need of the host: the scalar type, and serial versions of the atomics, warp
 * operations and phases. cuda/device/dialect.cuh says what each does on a GPU. */
#ifndef HOIST_GPU_HOST_KERNELS_DIALECT_H
#define HOIST_GPU_HOST_KERNELS_DIALECT_H

#include "gpu/host/host.h"
#include "gpu/kernels/common/encodings.h"
#include "gpu/run.h"

#include <assert.h>
#include <math.h>
#include <stdalign.h>

#define BODY static inline
#define UNROLL
#define NO_UNROLL
#define UNROLL_2
#define UNROLL_4

typedef KERNEL_REAL real;
#if KERNEL_COMPLEX
typedef KERNEL_REAL _Complex scalar;
#else
typedef real scalar;
#endif

/* A complex number is laid out as an array of its two parts. */
union parts {
    scalar whole;
    real part[2];
};

BODY scalar make_scalar(real re, real im)
{
    return (union parts){.part = {re, im}}.whole;
}

BODY real real_part(scalar x)
{
    return (real)x;
}

BODY real imaginary_part(scalar x)
{
    return KERNEL_COMPLEX ? (union parts){.whole = x}.part[1] : 0;
}

BODY scalar load_once(const scalar *from)
{
    return *from;
}

BODY int32_t load_index_once(const int32_t *from)
{
    return *from;
}

BODY float load_float_once(const float *from)
{
    return *from;
}

BODY void atomic_max(int64_t *word, int64_t value)
{
    if (value > *word)
        *word = value;
}

BODY int64_t atomic_increment(int64_t *counter)
{
    return (*counter)++;
}

BODY uint32_t count_bits(uint32_t bits)
{
    return (uint32_t)__builtin_popcount(bits);
}

/* A group is one thread here. */
struct group {
    int lane, size;
};

enum { WARP = 1 };

#define group_sync(g) ((void)(g))
#define group_vote(g, yes) ((void)(g), (uint32_t)(yes))
#define warp_any(g, yes) (yes)
#define group_sum(g, value) (value)
#define group_max_uint(g, value) (value)
#define group_sum_int(g, value) (value)
#define group_sums(g, values, count) ((void)(values), (void)(count))
#define group_max(g, value) (value)
#define group_read_int(g, value, lane) ((void)(lane), (value))
#define group_read_position(g, value, lane) (value)
#define group_read_scalar(g, value, lane) (value)

BODY int32_t group_compare_and_swap(struct group g, int32_t *word, int32_t empty, int32_t value)
{
    (void)g;
    const int32_t found = *word;
    if (found == empty)
        *word = value;
    return found;
}

BODY double inverse_root(double x)
{
    return 1 / sqrt(x);
}

BODY double quick_inverse(double x)
{
    return 1 / x;
}

/* An address that was read from device memory, without the checking mode's mark. */
BODY void *device_address(void *address)
{
    return address ? (char *)address - ((uintptr_t)address >> DEVICE_SHIFT << DEVICE_SHIFT) : NULL;
}

BODY bool is_usable(const scalar *address)
{
    return address && (uintptr_t)address % _Alignof(scalar) == 0;
}

/* The checking mode runs each phase backwards. So a phase with a race between its calls gives other
 * bits than it does without checking. */
static _Thread_local bool backwards;

BODY int in_order(int call, int count)
{
    return backwards ? count - 1 - call : call;
}

#define PHASE(function, argument, count)                                                           \
    for (int call = 0, calls = (count); call < calls; call++)                                      \
    function(argument, in_order(call, calls))

#define LANE_PHASE(function, argument, count)                                                      \
    for (int call = 0, calls = (count)*LANES; call < calls; call++)                                \
    function(argument, in_order(call, calls) / LANES, in_order(call, calls) % LANES)

#define GROUP_PHASE(function, argument, count)                                                     \
    for (int call = 0, calls = (count); call < calls; call++)                                      \
    function(argument, in_order(call, calls), (struct group){0, 1})

#define REDUCE_PHASE(part, join, finish, argument, count)                                          \
    for (int call = 0, calls = (count); call < calls; call++) {                                    \
        scalar parts[LANES];                                                                       \
        for (int lane = 0; lane < LANES; lane++)                                                   \
            parts[lane] = part(argument, in_order(call, calls), lane);                             \
        for (int distance = LANES / 2; distance > 0; distance /= 2)                                \
            for (int lane = 0; lane < distance; lane++)                                            \
                parts[lane] = join(parts[lane], parts[lane + distance]);                           \
        for (int lane = 0; lane < LANES; lane++)                                                   \
            finish(argument, in_order(call, calls), in_order(lane, LANES), parts[0]);              \
    }

#define block_sync() ((void)0)
#define is_first_thread() true
#define block_atomic_max atomic_max

/* cuda/device/lanes.cuh */
#define block_thread() 0
#define block_threads() 1
#define warp_of_thread() ((struct group){0, 1})
#define bit_length(x) ((x) > 0 ? 32 - __builtin_clz((unsigned)(x)) : 0)
#define copy_to_shared(to, from) (*(to) = *(from))
#define await_shared_copies() ((void)0)
#define scatter_sums group_sums

BODY uint32_t group_max_word(struct group g, uint32_t word)
{
    (void)g;
    return word;
}

#endif
