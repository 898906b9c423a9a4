/* Products with and into a symmetric matrix, as the PBLAS's symm, syrk and syr2k, or a Hermitian
 * one. Only its lower triangle is stored. X^* is the `mirror` of X, its transpose or its adjoint.
 * All are collective on the owners. */
#ifndef HOIST_DENSE_BLAS_SYMMETRIC_H
#define HOIST_DENSE_BLAS_SYMMETRIC_H

#include "dense/workspace/workspace.h"

/* The term alpha A B^* + alpha^* B A^* or, if `b` is NULL, alpha A A^*. */
struct rank_update {
    hoist_transpose mirror;
    struct number alpha;
    const struct tiles *a, *b;
};

/* Adds the term to a part of the work matrix, on and below the diagonal. c's corner lies on that,
 * and c has the rows of A. It needs what add_lower_product needs. */
void add_rank_update(struct dense_workspace *ws, void *square, struct rank_update update,
                     const struct tiles *c);

/* The whole routine: c = the term + beta c. */
void dense_update_symmetric(const struct operands *operands, struct rank_update update,
                            struct number beta, struct tiles c);

/* The whole routine: c = alpha a b + beta c, for a = a^*. */
void dense_multiply_symmetric(const struct operands *operands, hoist_transpose mirror,
                              struct number alpha, struct tiles a, struct tiles b,
                              struct number beta, struct tiles c);

#endif
