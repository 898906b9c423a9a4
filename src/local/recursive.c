#include "local/recursive.h"

#include "dense/factor/algorithms.h"
#include "gpu/kernels/dense/table.h"

/* With fewer right-hand sides, a solve is bound by reading the triangle. */
enum { MANY_SIDES = 32 };

/* About half of a length, in whole units. */
static int64_t first_half(int64_t length, int64_t unit)
{
    return ceil_div(length, 2 * unit) * unit;
}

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

void block_solve(struct gpu_queue *queue, hoist_type type, bool from_right,
                 struct triangle triangle, struct block a, struct block b)
{
    if (b.rows == 0 || b.columns == 0 || faulted(queue->fault))
        return;
    if (a.rows <= SMALL_TRIANGLE || scalar_is_complex(type) ||
        (from_right ? b.rows : b.columns) < MANY_SIDES) {
        queue->backend->blas->solve(queue, type, from_right, triangle, a, b);
        return;
    }
    const int64_t cuts[] = {0, first_half(a.rows, SMALL_TRIANGLE), a.rows};
    const bool forward = triangle.lower != from_right;
    const int64_t *early = cuts + !forward, *late = cuts + forward;
    const struct block x = unknowns(type, b, from_right, early),
                       y = unknowns(type, b, from_right, late);
    block_solve(queue, type, from_right, triangle, square(type, a, early, early), x);
    block_multiply(queue, type, NUMBER(-1), from_right ? x : square(type, a, late, early),
                   from_right ? square(type, a, early, late) : x, NUMBER(1), y);
    block_solve(queue, type, from_right, triangle, square(type, a, late, late), y);
}

/* The part of a product that has these rows and columns of c. */
static struct product product_part(hoist_type type, struct product p, int64_t top, int64_t bottom,
                                   int64_t left, int64_t right)
{
    return (struct product){block_part(type, p.a, top, bottom, 0, p.a.columns),
                            block_part(type, p.b, 0, p.b.rows, left, right),
                            block_part(type, p.c, top, bottom, left, right)};
}

/* Makes `count` products of one shape, each `step` rows of a and columns of b after the last. */
static void multiply_along(struct dense_workspace *ws, struct number alpha, struct product first,
                           struct number beta, int64_t step, int64_t c_stride, int64_t count)
{
    const struct block blocks[] = {first.a, first.b, first.c};
    const int64_t strides[] = {step * (first.a.op ? first.a.leading : 1),
                               step * (first.b.op ? 1 : first.b.leading), c_stride};
    if (count == 1)
        block_multiply(ws->main, ws->type, alpha, first.a, first.b, beta, first.c);
    else if (count > 1 && !faulted(ws->owners->fault))
        ws->main->backend->blas->multiply_strided(ws->main, ws->type, alpha, blocks, beta, strides,
                                                  count);
}

/* The smallest squares on the diagonal are formed whole in scratch space, as many as fit at once.
 */
static void add_leaves(struct dense_workspace *ws, struct number alpha, struct product p,
                       int64_t leaf)
{
    const int64_t n = p.c.columns;
    for (int64_t left = 0; left < n;) {
        const int64_t order = smaller(leaf, n - left),
                      count = smaller((n - left) / order, ws->block * ws->block / (order * order));
        struct product part = product_part(ws->type, p, left, left + order, left, left + order);
        void *const corner = part.c.data;
        part.c = block_in(ws->square, order, order);
        multiply_along(ws, alpha, part, NUMBER(0), order, order * order, count);
        GPU_RUN_DENSE(ws->main, ws->type, add_triangles, corner, ws->square,
                      .n = count * order * order, .order = order, .leading = p.c.leading);
        left += count * order;
    }
}

/* Halving leaves rectangles of each size at equal distances, so one call makes them all. Several
 * owners have narrow blocks, which are not worth it. */
void block_add_lower(struct dense_workspace *ws, struct number alpha, struct product p)
{
    const int64_t n = p.c.columns,
                  leaf = ws->owners->size > 1 ? ws->block : smaller(ws->block, SMALL_TRIANGLE);
    if (p.c.rows == 0)
        return;
    add_leaves(ws, alpha, p, leaf);
    for (int64_t half = leaf; half < n; half *= 2) {
        const int64_t pairs = n / (2 * half), last = 2 * half * pairs;
        if (pairs > 0)
            multiply_along(ws, alpha, product_part(ws->type, p, half, 2 * half, 0, half), NUMBER(1),
                           2 * half, 2 * half * (p.c.leading + 1), pairs);
        if (last + half < n)
            multiply_along(ws, alpha, product_part(ws->type, p, last + half, n, last, last + half),
                           NUMBER(1), 0, 0, 1);
    }
}

/* Whether a block is factored in strips, and not by the vendor's routine. The strips' workspace
 * does not shrink with the block, as that of the vendor's LU does, so a tiny memory limit rules
 * them out. */
static bool uses_panel_kernels(const struct dense_workspace *ws, enum factorization kind,
                               int64_t rows, int64_t columns)
{
    const struct gpu_panel_factorization *strips = ws->panel_queue->backend->panel_factorization;
    const int64_t limit = ws->owners->gpu.memory.limit;
    const bool cramped = limit > 0 && limit < 2 * strips->workspace_bytes;
    return (kind == FACTOR_QR || (kind == FACTOR_LU && !cramped)) && !scalar_is_complex(ws->type) &&
           rows >= columns && !faulted(ws->owners->fault) &&
           rows <= strips->most_rows(ws->panel_queue, ws->type, kind);
}

/* QR keeps the first half's reflectors, the inverse of their T, and their product with the second
 * half, in this order after the strips' own workspace. */
static int64_t qr_offset(const struct dense_workspace *ws, struct block a, int squares)
{
    const int64_t half =
        a.columns > INNER_PANEL_WIDTH ? first_half(a.columns, INNER_PANEL_WIDTH) : 0;
    return ws->panel_queue->backend->panel_factorization->workspace_bytes +
           (a.rows + squares * half) * half * scalar_bytes(ws->type);
}

/* The columns' exponents lie before the vendor's own workspace. */
static int64_t lift_bytes(enum factorization kind, struct block a)
{
    return kind == FACTOR_CHOLESKY ? 0
                                   : pool_block_bytes((a.columns + 1) * (int64_t)sizeof(int64_t));
}

int64_t block_factor_bytes(const struct dense_workspace *ws, enum factorization kind,
                           struct block a)
{
    if (uses_panel_kernels(ws, kind, a.rows, a.columns))
        return kind == FACTOR_QR ? qr_offset(ws, a, 2)
                                 : ws->panel_queue->backend->panel_factorization->workspace_bytes;
    return faulted(ws->owners->fault)
               ? 0
               : lift_bytes(kind, a) + ws->panel_queue->backend->blas->factor_bytes(
                                           ws->panel_queue, ws->type, kind, a);
}

/* Factors the columns from `left` up to `right`, which are up to date with those before them. */
static void factor_columns(struct dense_workspace *ws, enum factorization kind, struct block a,
                           int64_t left, int64_t right, struct factor_space space)
{
    if (faulted(ws->owners->fault))
        return;
    if (right - left <= INNER_PANEL_WIDTH) {
        ws->panel_queue->backend->panel_factorization->factor(ws->panel_queue, ws->type, kind, a,
                                                              left, space);
        return;
    }
    const hoist_type type = ws->type;
    const int64_t middle = left + first_half(right - left, INNER_PANEL_WIDTH);
    factor_columns(ws, kind, a, left, middle, space);
    if (kind == FACTOR_LU) {
        const struct block u = block_part(type, a, left, middle, middle, right);
        block_solve(ws->panel_queue, type, false, (struct triangle){.lower = true, .unit = true},
                    block_part(type, a, left, middle, left, middle), u);
        block_multiply(ws->panel_queue, type, NUMBER(-1),
                       block_part(type, a, middle, a.rows, left, middle), u, NUMBER(1),
                       block_part(type, a, middle, a.rows, middle, right));
    } else {
        const struct reflectors h =
            form_reflectors(ws, block_part(type, a, left, a.rows, left, middle),
                            advance(space.list, left * scalar_bytes(type)),
                            advance(space.workspace,
                                    ws->panel_queue->backend->panel_factorization->workspace_bytes),
                            advance(space.workspace, qr_offset(ws, a, 0)), true, false);
        apply_reflectors(ws, ws->panel_queue, h, true,
                         block_part(type, a, left, a.rows, middle, right),
                         advance(space.workspace, qr_offset(ws, a, 1)), false);
    }
    factor_columns(ws, kind, a, middle, right, space);
}

/* A vendor's LU may multiply by a pivot's reciprocal, and its QR may add plain squares. Scaling a
 * column by a power of two changes neither L nor Q, so a block with tiny entries has its columns
 * lifted meanwhile. The device decides that, and other blocks are only read once more. */
static void factor_by_vendor(struct dense_workspace *ws, enum factorization kind, struct block a,
                             struct factor_space space)
{
    enum { ROWS_PER_PART = 32 };
    const struct gpu_dense_kernels *kernels = ws->panel_queue->backend->dense[ws->type];
    const int64_t bytes = lift_bytes(kind, a), parts = ceil_div(a.rows, ROWS_PER_PART);
    const struct column_scaling_args args = {.a = a.data,
                                             .exponents = space.workspace,
                                             .info = kind == FACTOR_LU ? space.info : NULL,
                                             .n = parts * a.columns,
                                             .parts = parts,
                                             .rows = a.rows,
                                             .columns = a.columns,
                                             .leading = a.leading,
                                             .ceiling = exponent_ceiling(ws->type, true)};
    if (bytes > 0) {
        gpu_fill(ws->panel_queue, args.exponents, 0, bytes);
        gpu_launch(ws->panel_queue, kernels->column_exponents, &args);
        gpu_launch(ws->panel_queue, kernels->scale_columns_up, &args);
    }
    space.workspace = advance(space.workspace, bytes);
    space.workspace_bytes -= bytes;
    if (!faulted(ws->owners->fault))
        ws->panel_queue->backend->blas->factor(ws->panel_queue, ws->type, kind, a, space);
    if (bytes > 0)
        gpu_launch(ws->panel_queue, kernels->scale_columns_down, &args);
}

void block_factor(struct dense_workspace *ws, enum factorization kind, struct block a, void *list)
{
    const int64_t bytes = block_factor_bytes(ws, kind, a);
    /* The plan asked about a sample of shapes, and the vendor promises nothing for the others. */
    if (bytes > ws->factor.workspace_bytes) {
        gpu_synchronize(ws->panel_queue);
        scope_free(&ws->scope, ws->factor.workspace);
        ws->factor.workspace = scope_device(&ws->scope, bytes, 1);
        ws->factor.workspace_bytes = bytes;
        order_queues(ws, ws->main, ws->panel_queue);
    }
    struct factor_space space = ws->factor;
    space.list = list;
    if (uses_panel_kernels(ws, kind, a.rows, a.columns))
        factor_columns(ws, kind, a, 0, a.columns, space);
    else
        factor_by_vendor(ws, kind, a, space);
}
