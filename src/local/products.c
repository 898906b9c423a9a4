/* The update of a triangle is recursive:
 *
 *     C11 += A1 B1 (a triangle),   C21 += A2 B1,   C22 += A2 B2 (a triangle).
 *
 * The rectangles of one level have one shape and lie at equal distances, so each level is a single
 * strided batched product. */
#include "local/products.h"

#include "gpu/kernels/dense/table.h"

void block_multiply(struct gpu_queue *queue, hoist_type type, struct number alpha, struct block a,
                    struct block b, struct number beta, struct block c)
{
    if (c.rows == 0 || c.columns == 0 || faulted(queue->fault))
        return;
    if (a.columns == 0)
        block_update(queue, type, c, (struct region_args){.factor = beta});
    else
        queue->backend->blas->multiply(queue, type, alpha, a, b, beta, c);
}

/* The part of a product that has these rows and columns of c. */
static struct product product_part(hoist_type type, struct product p, int64_t top, int64_t bottom,
                                   int64_t left, int64_t right)
{
    return (struct product){block_part(type, p.a, top, bottom, 0, p.a.columns),
                            block_part(type, p.b, 0, p.b.rows, left, right),
                            block_part(type, p.c, top, bottom, left, right)};
}

/* `count` products of one shape, each `step` rows of a and columns of b after the last. */
struct series {
    int64_t count, step, c_stride;
};

static void multiply_series(struct gpu_queue *queue, hoist_type type, struct number alpha,
                            struct product first, struct number beta, struct series series)
{
    const struct block blocks[] = {first.a, first.b, first.c};
    const int64_t strides[] = {series.step * (first.a.op ? first.a.leading : 1),
                               series.step * (first.b.op ? 1 : first.b.leading), series.c_stride};
    if (series.count == 1)
        block_multiply(queue, type, alpha, first.a, first.b, beta, first.c);
    else if (series.count > 1 && !faulted(queue->fault))
        queue->backend->blas->multiply_strided(queue, type, alpha, blocks, beta, strides,
                                               series.count);
}

/* C_ii += lower(alpha A_i B_i), for as many diagonal squares at a time as fit the scratch space. */
static void add_leaves(struct gpu_queue *queue, hoist_type type, struct number alpha,
                       struct product p, int64_t leaf, struct block scratch, bool real_diagonal)
{
    const int64_t n = p.c.columns;
    for (int64_t left = 0; left < n;) {
        const int64_t order = smaller(leaf, n - left),
                      count = smaller((n - left) / order,
                                      scratch.rows * scratch.columns / (order * order));
        struct product part = product_part(type, p, left, left + order, left, left + order);
        void *const corner = part.c.data;
        part.c = block_in(scratch.data, order, order);
        multiply_series(queue, type, alpha, part, NUMBER(0),
                        (struct series){count, order, order * order});
        GPU_RUN_DENSE(queue, type, add_triangles, corner, scratch.data, .n = count * order * order,
                      .order = order, .leading = p.c.leading, .real_diagonal = real_diagonal);
        left += count * order;
    }
}

void block_add_lower(struct gpu_queue *queue, hoist_type type, struct number alpha,
                     struct product p, int64_t leaf, struct block scratch, bool real_diagonal)
{
    const int64_t n = p.c.columns;
    if (p.c.rows == 0)
        return;
    add_leaves(queue, type, alpha, p, leaf, scratch, real_diagonal);
    for (int64_t half = leaf; half < n; half *= 2) {
        const int64_t pairs = n / (2 * half), last = 2 * half * pairs;
        /* C21 += alpha A2 B1, for all whole pairs of triangles and then for a shorter last one */
        if (pairs > 0)
            multiply_series(queue, type, alpha, product_part(type, p, half, 2 * half, 0, half),
                            NUMBER(1),
                            (struct series){pairs, 2 * half, 2 * half * (p.c.leading + 1)});
        if (last + half < n)
            multiply_series(queue, type, alpha,
                            product_part(type, p, last + half, n, last, last + half), NUMBER(1),
                            (struct series){.count = 1});
    }
}
