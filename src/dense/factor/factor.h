/* What surrounds a factorization on the owners: the workspace, the search for NaN, and scaling. */
#ifndef HOIST_DENSE_FACTOR_FACTOR_H
#define HOIST_DENSE_FACTOR_FACTOR_H

#include "dense/factor/algorithms.h"

enum { CHOLESKY_NEEDS = NEED_CHOLESKY | NEED_SQUARE | NEED_ROW_PANELS | NEED_ALIGNED };

/* Opens the workspace, makes sure that the target is finite, and finds its scaling exponent. Close
 * the workspace in either case. */
bool open_finite(struct dense_workspace *ws, const struct operands *operands, struct tiles target,
                 unsigned needs, const char *name, int *exponent);

/* `list` is for the pivots or tau. Returns info. Given `left_exponent`, R stays divided by 2 to
 * that. */
int64_t factor_matrix(const struct operands *operands, enum factorization kind, struct tiles a,
                      void *list, int *left_exponent);

#endif
