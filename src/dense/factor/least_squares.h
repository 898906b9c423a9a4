/* Least squares and least norm for a matrix of full rank, as ScaLAPACK's p?gels. */
#ifndef HOIST_DENSE_FACTOR_LEAST_SQUARES_H
#define HOIST_DENSE_FACTOR_LEAST_SQUARES_H

#include "dense/layout/operands.h"

/* Solves with the first operand or its adjoint, for the second. Collective on the owners. Returns
 * dense_qr's info. */
int64_t dense_least_squares(const struct operands *operands, bool adjoint);

#endif
