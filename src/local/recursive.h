/* Factorizations, triangular solves and triangular updates on one device. They are halved again and
 * again, so that products do nearly all the work; the back end's strips and small triangles do the
 * rest. Complex factorizations and solves are the vendor's. */
#ifndef HOIST_LOCAL_RECURSIVE_H
#define HOIST_LOCAL_RECURSIVE_H

#include "dense/workspace/workspace.h"

/* As in struct gpu_blas, but blocks may be empty, and nothing happens after a fault. */
void block_solve(struct gpu_queue *queue, hoist_type type, bool from_right,
                 struct triangle triangle, struct block a, struct block b);

struct product {
    struct block a, b, c;
};

/* Adds alpha a b to the lower triangle of a square c on the main queue, and leaves c's diagonal
 * real. It takes the workspace's square. */
void block_add_lower(struct dense_workspace *ws, struct number alpha, struct product p);

/* The workspace for a block of this shape, whose data is not used. */
int64_t block_factor_bytes(const struct dense_workspace *ws, enum factorization kind,
                           struct block a);

/* Factors a block on the panel queue, leaving its pivots or tau in `list`. */
void block_factor(struct dense_workspace *ws, enum factorization kind, struct block a, void *list);

#endif
