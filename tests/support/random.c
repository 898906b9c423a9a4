/* Random numbers: the leading bits of a 64-bit linear congruential generator (Knuth's MMIX). */
#include "harness.h"

#include <stdlib.h>

static uint64_t state;

static double next_bits(int bits)
{
    state = state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (double)(state >> (64 - bits));
}

uint64_t first_seed(void)
{
    const char *chosen = getenv("HOIST_TEST_SEED");
    return 1 + (chosen ? 1000 * strtoull(chosen, NULL, 10) : 0);
}

void seed(uint64_t number)
{
    state = number;
}

double uniform(void)
{
    return next_bits(24) * 0x1p-23 - 1;
}

double random_fraction(void)
{
    return next_bits(53) * 0x1p-53;
}

int64_t draw(int64_t count)
{
    return (int64_t)(next_bits(24) * 0x1p-24 * (double)count);
}
