// An all-gather among the thread blocks of one kernel, without a grid barrier or a fence. Like
// NCCL's LL protocol, it puts a flag beside the data in each 8-byte store.
//
// A message is one double, in two 8-byte halves. Each half carries the number of the exchange, so a
// reader polls until both have it. Exchanges alternate between two sets of slots. That is enough,
// because a block needs a message from every other to finish an exchange, and so can be only one
// exchange ahead.
#pragma once

using message = ulonglong2;

struct message_slots {
    message heads[2][MOST_BLOCKS];
    message rows[2][MOST_BLOCKS][WARP];
};

// The second half keeps only the low bits of the exchange's number, which leaves room for a
// payload.
constexpr int TAG_BITS = 12;
constexpr unsigned TAG_MASK = (1U << TAG_BITS) - 1, LARGEST_PAYLOAD = ~0U >> TAG_BITS;
static_assert(MOST_BLOCKS * MOST_THREADS < LARGEST_PAYLOAD, "a payload can name any row");

#if __CUDA_ARCH__ >= 700
#define UNCACHED "relaxed.gpu"
#else
#define UNCACHED "volatile"
#endif

BODY void send_message(message *slot, unsigned exchange, double number, unsigned payload = 0)
{
    const unsigned long long bits = __double_as_longlong(number);
    asm volatile("st." UNCACHED ".global.v2.u64 [%0], {%1, %2};" ::"l"(slot),
                 "l"(bits >> 32 << 32 | exchange),
                 "l"(bits << 32 | payload << TAG_BITS | (exchange & TAG_MASK))
                 : "memory");
}

BODY message poll_message(const message *slot)
{
    message found;
    asm volatile("ld." UNCACHED ".global.v2.u64 {%0, %1}, [%2];"
                 : "=l"(found.x), "=l"(found.y)
                 : "l"(slot)
                 : "memory");
    return found;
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

// Waits for the messages of the blocks first, first + step, ..., and calls read(block, message) for
// each in order. A block past the last reads the last one's slot, so no load or test needs a
// branch, and several loads are in flight at once.
template <int AtOnce, typename Slot, typename Read>
BODY void receive_from_all(unsigned exchange, int first, int step, Slot slot_of, Read read)
{
    const int last = gridDim.x - 1;
    NO_UNROLL
    for (int start = 0; start <= last; start += AtOnce * step) {
        message received[AtOnce];
        bool complete;
        do {
            complete = true;
            UNROLL
            for (int k = 0; k < AtOnce; k++)
                received[k] = poll_message(slot_of(min(start + first + k * step, last)));
            UNROLL
            for (int k = 0; k < AtOnce; k++)
                complete &= is_of_exchange(received[k], exchange);
        } while (!__all_sync(WHOLE_WARP, complete));
        UNROLL
        for (int k = 0; k < AtOnce; k++)
            read(start + first + k * step, received[k]);
    }
}
