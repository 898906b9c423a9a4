/* Views of a column-major matrix on one device, and entrywise operations on them.
 *
 * Nothing in this folder communicates. Its routines are ordered on the queue that they are given,
 * accept empty blocks unless they say otherwise, and do nothing after a fault. Those that read
 * tuned thresholds also take the `struct gpu` to which the queue belongs. */
#ifndef HOIST_LOCAL_BLOCK_H
#define HOIST_LOCAL_BLOCK_H

#include "gpu/blas.h"
#include "gpu/gpu.h"
#include "gpu/kernels/dense/block.h"

#define NUMBER(x) ((struct number){(x), 0})

/* A packed block in `data`. */
static inline struct block block_in(void *data, int64_t rows, int64_t columns)
{
    return (struct block){data, rows, columns, larger(rows, 1), HOIST_NO_TRANSPOSE};
}

/* A leading dimension with which the BLAS can use wide loads. */
static inline int64_t aligned_leading(int64_t rows)
{
    return ceil_div(larger(rows, 1), 16) * 16;
}

/* Where a recursive algorithm splits a length: at about half, in whole units. */
static inline int64_t first_half(int64_t length, int64_t unit)
{
    return ceil_div(length, 2 * unit) * unit;
}

/* The rows from `top` up to `bottom`, and the columns from `left` up to `right`. */
struct block block_part(hoist_type type, struct block b, int64_t top, int64_t bottom, int64_t left,
                        int64_t right);
struct block block_adjoint(struct block b);

/* to = from */
void block_copy(struct gpu_queue *queue, hoist_type type, struct block to, struct block from);

/* b = 2^exponent (factor b + added) + constant I in a region of b; see struct region_args. */
void block_update(struct gpu_queue *queue, hoist_type type, struct block b,
                  struct region_args args);

#endif
