/* P A = L U, as ScaLAPACK's p?getrf. */
#ifndef HOIST_DENSE_FACTOR_LU_H
#define HOIST_DENSE_FACTOR_LU_H

#include "dense/layout/operands.h"

/* Collective on the owners, which all get the pivots, counted from 1. Returns LAPACK's info. */
int64_t dense_lu(const struct operands *operands, struct tiles a, int64_t *pivots);

#endif
