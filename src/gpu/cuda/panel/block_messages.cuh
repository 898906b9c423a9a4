// How the blocks of one kernel pass numbers to each other, without a barrier or a fence.
//
// Each half of a letter is written at once and carries the number of the turn, so a reader polls
// until both halves have it. Turns alternate between two sets of boxes. A block can be only one
// turn ahead of another, because it needs a letter from each to finish a turn.
#pragma once

using letter = ulonglong2;

struct mail {
    letter heads[2][MOST_BLOCKS];
    letter rows[2][MOST_BLOCKS][WARP];
};

// The low bits of the second half's tag are enough, which leaves room for a note.
constexpr int TAG_BITS = 12;
constexpr unsigned TAG_MASK = (1U << TAG_BITS) - 1, LARGEST_NOTE = ~0U >> TAG_BITS;
static_assert(MOST_BLOCKS * MOST_THREADS < LARGEST_NOTE, "a note can name any row");

#if __CUDA_ARCH__ >= 700
#define UNCACHED "relaxed.gpu"
#else
#define UNCACHED "volatile"
#endif

BODY void post(letter *box, unsigned turn, double number, unsigned note = 0)
{
    const unsigned long long bits = __double_as_longlong(number);
    asm volatile("st." UNCACHED ".global.v2.u64 [%0], {%1, %2};" ::"l"(box),
                 "l"(bits >> 32 << 32 | turn),
                 "l"(bits << 32 | note << TAG_BITS | (turn & TAG_MASK))
                 : "memory");
}

BODY letter look(const letter *box)
{
    letter found;
    asm volatile("ld." UNCACHED ".global.v2.u64 {%0, %1}, [%2];"
                 : "=l"(found.x), "=l"(found.y)
                 : "l"(box)
                 : "memory");
    return found;
}

BODY bool is_of_turn(letter l, unsigned turn)
{
    return ((static_cast<unsigned>(l.x) ^ turn) |
            ((static_cast<unsigned>(l.y) ^ turn) & TAG_MASK)) == 0;
}

BODY double number_in(letter l)
{
    return __hiloint2double(static_cast<int>(l.x >> 32), static_cast<int>(l.y >> 32));
}

BODY unsigned note_in(letter l)
{
    return static_cast<unsigned>(l.y) >> TAG_BITS;
}

// Waits for the letters of the blocks from `first` on that lie `step` apart, and calls
// read(block, letter) for each in order. A block past the last stands for the last, so no load or
// test needs a branch, and several loads are in flight at once.
template <int AtOnce, typename Box, typename Read>
BODY void collect(unsigned turn, int first, int step, Box box_of, Read read)
{
    const int last = gridDim.x - 1;
    ROLLED
    for (int start = 0; start <= last; start += AtOnce * step) {
        letter letters[AtOnce];
        bool complete;
        do {
            complete = true;
            UNROLL
            for (int k = 0; k < AtOnce; k++)
                letters[k] = look(box_of(min(start + first + k * step, last)));
            UNROLL
            for (int k = 0; k < AtOnce; k++)
                complete &= is_of_turn(letters[k], turn);
        } while (!__all_sync(WHOLE_WARP, complete));
        UNROLL
        for (int k = 0; k < AtOnce; k++)
            read(start + first + k * step, letters[k]);
    }
}
