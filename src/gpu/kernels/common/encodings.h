/* Results that kernels combine by an atomic maximum, in a word that starts as zero. */
#ifndef HOIST_GPU_KERNELS_COMMON_ENCODINGS_H
#define HOIST_GPU_KERNELS_COMMON_ENCODINGS_H

#include <stdint.h>

/* Exponents are kept shifted up, so that 0 can stand for a zero and the top for NaN or infinity. */
enum { EXPONENT_SHIFT = 2048, EXPONENT_NOT_FINITE = 4096 };

/* The row in a word that kernels have marked, or -1 if they marked none. */
static inline int64_t marked_row(int64_t mark)
{
    return mark == 0 ? -1 : INT64_MAX - mark;
}

#endif
