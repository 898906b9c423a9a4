/* Recursive triangular solve. With 1 for the half of the unknowns that is found first,
 *
 *     X1 = A11^-1 B1,   B2 -= A21 X1,   X2 = A22^-1 B2,
 *
 * so products do nearly all the work. Small triangles and solves with few right-hand
 * sides go to the back end whole. */
#include "local/triangular.h"

#include "local/products.h"

/* The rows of b from range[0] up to range[1] or, for a solve from the right, its columns. */
static struct block unknowns(hoist_type type, struct block b, bool from_right, const int64_t *range)
{
    return from_right ? block_part(type, b, 0, b.rows, range[0], range[1])
                      : block_part(type, b, range[0], range[1], 0, b.columns);
}

static struct block square(hoist_type type, struct block a, const int64_t *rows,
                           const int64_t *columns)
{
    return block_part(type, a, rows[0], rows[1], columns[0], columns[1]);
}

void block_solve(const struct gpu *gpu, struct gpu_queue *queue, hoist_type type, bool from_right,
                 struct triangle triangle, struct block a, struct block b)
{
    const struct dense_tuning *tuning = &gpu->tuning.dense;
    const int64_t leaf = ceil_div(tuning->triangle_leaf, scalar_is_complex(type) ? 2 : 1);
    if (b.rows == 0 || b.columns == 0 || faulted(queue->fault))
        return;
    if (a.rows <= leaf || (from_right ? b.rows : b.columns) < tuning->split_right_sides) {
        queue->backend->blas->solve(queue, type, from_right, triangle, a, b);
        return;
    }
    const int64_t cuts[] = {0, first_half(a.rows, leaf), a.rows};
    const bool forward = triangle.lower != from_right;
    const int64_t *early = cuts + !forward, *late = cuts + forward;
    const struct block x = unknowns(type, b, from_right, early),
                       y = unknowns(type, b, from_right, late);
    /* X1 = A11^-1 B1 */
    block_solve(gpu, queue, type, from_right, triangle, square(type, a, early, early), x);
    /* B2 -= A21 X1, or X1 A12 */
    block_multiply(queue, type, NUMBER(-1), from_right ? x : square(type, a, late, early),
                   from_right ? square(type, a, early, late) : x, NUMBER(1), y);
    /* X2 = A22^-1 B2 */
    block_solve(gpu, queue, type, from_right, triangle, square(type, a, late, late), y);
}
