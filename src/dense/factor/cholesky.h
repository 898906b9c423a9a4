/* A = L L^H for the lower triangle, as ScaLAPACK's p?potrf. Collective on the owners. */
#ifndef HOIST_DENSE_FACTOR_CHOLESKY_H
#define HOIST_DENSE_FACTOR_CHOLESKY_H

#include "dense/workspace/workspace.h"

/* The whole routine, which returns LAPACK's info. */
int64_t dense_cholesky(const struct operands *operands, struct tiles a);

/* Its parts, for a caller that opens the workspace itself. */
struct cholesky_buffers {
    void *square;      /* for the updates */
    void *diagonal[2]; /* a copy of L11, for each set of panel buffers */
    int64_t tail;      /* a trailing matrix up to this order is one panel */
};

struct dense_routine cholesky_routine(const struct operands *operands, const struct tiles *a,
                                      struct cholesky_buffers *buffers);

/* Factors the target, which is divided by 2^exponent meanwhile. */
int64_t factor_cholesky(struct dense_workspace *ws, const struct cholesky_buffers *buffers,
                        int exponent);

#endif
