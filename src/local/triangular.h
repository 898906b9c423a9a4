/* Triangular solves on one device: the BLAS's trsm. */
#ifndef HOIST_LOCAL_TRIANGULAR_H
#define HOIST_LOCAL_TRIANGULAR_H

#include "local/block.h"

/* b = a^-1 b or, `from_right`, b a^-1. */
void block_solve(const struct gpu *gpu, struct gpu_queue *queue, hoist_type type, bool from_right,
                 struct triangle triangle, struct block a, struct block b);

#endif
