/* Norms of a distributed matrix, as ScaLAPACK's p?lange. Both are collective on the owners. */
#ifndef HOIST_DENSE_BLAS_NORM_H
#define HOIST_DENSE_BLAS_NORM_H

#include "dense/workspace/workspace.h"

/* A sum along a row or a column is split into this many parts on the device. */
enum { LINE_PARTS = 32 };

/* The largest magnitude in a region of the target, which is NaN if any entry is. With `by_parts`,
 * real and imaginary parts count apart, so it cannot overflow. It leaves the first window loaded.
 */
double largest_in_target(struct dense_workspace *ws, enum region region, bool by_parts);

/* The whole routine. */
double dense_norm(const struct operands *operands, struct tiles a, hoist_norm norm);

#endif
