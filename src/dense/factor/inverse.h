/* Inverses in place, as ScaLAPACK's p?trtri, p?potri and p?getri. Each is a whole routine,
 * collective on the owners, and returns LAPACK's info. If that is not 0, nothing is written. */
#ifndef HOIST_DENSE_FACTOR_INVERSE_H
#define HOIST_DENSE_FACTOR_INVERSE_H

#include "dense/layout/operands.h"

int64_t dense_invert_triangular(const struct operands *operands, struct triangle triangle,
                                struct tiles a);

/* From the lower Cholesky factor, to the lower triangle of the inverse. */
int64_t dense_invert_cholesky(const struct operands *operands, struct tiles a);

int64_t dense_invert_lu(const struct operands *operands, struct tiles a, const int64_t *pivots);

#endif
