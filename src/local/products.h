/* Matrix products on one device: the BLAS's gemm, and gemmt, which updates one triangle. */
#ifndef HOIST_LOCAL_PRODUCTS_H
#define HOIST_LOCAL_PRODUCTS_H

#include "local/block.h"

/* c = alpha a b + beta c */
void block_multiply(struct gpu_queue *queue, hoist_type type, struct number alpha, struct block a,
                    struct block b, struct number beta, struct block c);

struct product {
    struct block a, b, c;
};

/* c += alpha a b in the lower triangle of a square c, whose diagonal is left real if asked.
 * Squares of order `leaf` along the diagonal are formed in the packed block `scratch`, which must
 * hold at least one. */
void block_add_lower(struct gpu_queue *queue, hoist_type type, struct number alpha,
                     struct product p, int64_t leaf, struct block scratch, bool real_diagonal);

#endif
