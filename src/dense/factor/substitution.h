/* Solves with the factors of LU or Cholesky, as ScaLAPACK's p?getrs and p?potrs. */
#ifndef HOIST_DENSE_FACTOR_SUBSTITUTION_H
#define HOIST_DENSE_FACTOR_SUBSTITUTION_H

#include "dense/layout/operands.h"

/* Solves with a lower and then an upper factor. Swaps, if any, come first or, with `swaps_last`,
 * are undone at the end. */
struct substitution {
    struct tiles lower, upper;
    bool lower_unit, upper_unit, swaps_last;
    const int64_t *pivots;
};

/* Overwrites b with the solution. Collective on the owners. */
void dense_substitute(const struct operands *operands, const struct substitution *s,
                      struct tiles b);

#endif
