/* Distributed matrix products, as the PBLAS's gemm, and gemmt. All are collective on the owners.
 * Those on a workspace write a part of its work matrix, and read matrices that may lie anywhere.
 * They need row panels, and those of a lower triangle also a `square` from reserve_square. */
#ifndef HOIST_DENSE_BLAS_PRODUCTS_H
#define HOIST_DENSE_BLAS_PRODUCTS_H

#include "dense/workspace/workspace.h"

/* Scratch space of one block by one block, for the main queue. */
static inline void *reserve_square(struct workspace_plan *plan, const struct dense_workspace *ws)
{
    return plan_reserve(plan, ws->block * ws->block, scalar_bytes(ws->type));
}

/* c += alpha a b */
void add_product(struct dense_workspace *ws, struct number alpha, const struct tiles *a,
                 const struct tiles *b, const struct tiles *c);

/* The same on and below the diagonal, on which c's corner lies. */
void add_lower_product(struct dense_workspace *ws, void *square, struct number alpha,
                       const struct tiles *a, const struct tiles *b, const struct tiles *c);

/* The same from panels that have been fetched, for c's columns from `left` up to `right`. */
void update_lower(struct dense_workspace *ws, void *square, struct number alpha, struct block a,
                  struct block b, const struct tiles *c, int64_t left, int64_t right);

/* The whole routine: c = alpha a b + beta c. */
void dense_multiply(const struct operands *operands, struct number alpha, struct tiles a,
                    struct tiles b, struct number beta, struct tiles c);

#endif
