/* Distributed triangular solves and products, as the PBLAS's trsm and trmm from the left. All are
 * collective on the owners. Those on a workspace need row panels; b is a part of its work matrix,
 * and a may lie anywhere. */
#ifndef HOIST_DENSE_BLAS_TRIANGULAR_H
#define HOIST_DENSE_BLAS_TRIANGULAR_H

#include "dense/workspace/workspace.h"

/* b = a^-1 b. A lower a may have more rows than columns, and then b's further rows are only
 * updated. */
void solve_triangular(struct dense_workspace *ws, struct triangle triangle, const struct tiles *a,
                      const struct tiles *b);

/* b = a b, for one triangle of a square a. `square` is from reserve_square. */
void multiply_triangular(struct dense_workspace *ws, void *square, struct triangle triangle,
                         const struct tiles *a, const struct tiles *b);

/* The whole routine: b = alpha a b or, with `inverse`, alpha a^-1 b. */
void dense_apply_triangular(const struct operands *operands, struct triangle triangle, bool inverse,
                            struct number alpha, struct tiles a, struct tiles b);

#endif
