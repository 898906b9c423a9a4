// An all-gather among the thread blocks of one kernel, without a grid barrier or a fence. Like
// NCCL's LL protocol, it puts a flag beside the data in each 8-byte store.
//
// A message is one double, in two 8-byte halves. Each half carries the number of the exchange, so a
// reader polls until both have it. Exchanges alternate between two sets of slots. That is enough,
// because a block needs a message from every other to finish an exchange, and so can be only one
// exchange ahead. Slots lie in global memory or, for the blocks of one cluster, in shared memory.
#pragma once

#include "gpu/cuda/device/uncached.cuh"

using message = ulonglong2;

// A complex double takes two messages, which lie WARP slots apart.
template <typename T> constexpr int MESSAGES = sizeof(T) > sizeof(double) ? 2 : 1;

struct message_slots {
    message heads[2][MOST_BLOCKS];
    message rows[2][MOST_BLOCKS][2 * WARP];
};

// The second half keeps only the low bits of the exchange's number, which leaves room for a
// payload.
constexpr int TAG_BITS = 12;
constexpr unsigned TAG_MASK = (1U << TAG_BITS) - 1, LARGEST_PAYLOAD = ~0U >> TAG_BITS;
static_assert(MOST_BLOCKS * MOST_THREADS < LARGEST_PAYLOAD, "a payload can name any row");

BODY void send_message(message *slot, unsigned exchange, double number, unsigned payload = 0)
{
    const unsigned long long bits = __double_as_longlong(number);
    store_uncached(slot, bits >> 32 << 32 | exchange,
                   bits << 32 | payload << TAG_BITS | (exchange & TAG_MASK));
}

BODY bool is_of_exchange(message found, unsigned exchange)
{
    return ((static_cast<unsigned>(found.x) ^ exchange) |
            ((static_cast<unsigned>(found.y) ^ exchange) & TAG_MASK)) == 0;
}

BODY double number_in(message found)
{
    return __hiloint2double(static_cast<int>(found.x >> 32), static_cast<int>(found.y >> 32));
}

BODY unsigned payload_in(message found)
{
    return static_cast<unsigned>(found.y) >> TAG_BITS;
}

template <typename T> BODY void send_scalar(message *slot, unsigned exchange, T x, unsigned payload)
{
    if constexpr (is_complex<T> && MESSAGES<T> == 1)
        send_message(slot, exchange, __hiloint2double(__float_as_int(x.re), __float_as_int(x.im)),
                     payload);
    else
        send_message(slot, exchange, real_part(x), payload);
    if constexpr (MESSAGES<T> == 2)
        send_message(slot + WARP, exchange, x.im);
}

// The messages of one scalar, as a poll found them.
template <typename T> struct scalar_messages {
    message parts[MESSAGES<T>];

    BODY void poll(const message *slot)
    {
        UNROLL
        for (int k = 0; k < MESSAGES<T>; k++)
            parts[k] = load_uncached(slot + k * WARP);
    }

    BODY bool are_of(unsigned exchange) const
    {
        return is_of_exchange(parts[0], exchange) &
               is_of_exchange(parts[MESSAGES<T> - 1], exchange);
    }

    BODY T value() const
    {
        const double x = number_in(parts[0]);
        if constexpr (MESSAGES<T> == 2)
            return {x, number_in(parts[1])};
        else if constexpr (is_complex<T>)
            return {__int_as_float(__double2hiint(x)), __int_as_float(__double2loint(x))};
        else
            return static_cast<T>(x);
    }
};

// Waits for the scalars of the blocks first, first + step, ..., and calls read(block, messages) for
// each in order. A block past the last reads the last one's slot, so no load or test needs a
// branch, and several loads are in flight at once.
template <typename T, int AtOnce, typename Slot, typename Read>
BODY void receive_from_all(unsigned exchange, int first, int step, Slot slot_of, Read read)
{
    const int last = gridDim.x - 1;
    NO_UNROLL
    for (int start = 0; start <= last; start += AtOnce * step) {
        scalar_messages<T> received[AtOnce];
        bool complete;
        do {
            complete = true;
            UNROLL
            for (int k = 0; k < AtOnce; k++)
                received[k].poll(slot_of(min(start + first + k * step, last)));
            UNROLL
            for (int k = 0; k < AtOnce; k++)
                complete &= received[k].are_of(exchange);
        } while (!__all_sync(WHOLE_WARP, complete));
        UNROLL
        for (int k = 0; k < AtOnce; k++)
            read(start + first + k * step, received[k]);
    }
}

// Thread block clusters need compute capability 9. Older cards compile the kernels that use them to
// nothing, and never run them.
#if __CUDA_ARCH__ >= 900
constexpr bool HAS_CLUSTERS = true;
#else
constexpr bool HAS_CLUSTERS = false;
#endif

// Where another block of the cluster has what this one has at `own`, in shared memory.
BODY message *in_block(message *own, [[maybe_unused]] int block)
{
#if __CUDA_ARCH__ >= 900
    asm("mapa.u64 %0, %0, %1;" : "+l"(own) : "r"(block));
#endif
    return own;
}

// A barrier for all threads of the cluster, which orders their accesses to memory.
BODY void cluster_sync()
{
#if __CUDA_ARCH__ >= 900
    asm volatile("barrier.cluster.arrive;\n\tbarrier.cluster.wait;" ::: "memory");
#endif
}
