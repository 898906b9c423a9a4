/* Products and triangular solves, as sums of outer products of panels.
 *
 * Each step sends a column panel along the grid's rows and a row panel down its columns, so on a P
 * by Q grid an owner receives about k (m / P + n / Q) entries. */
#include "dense/factor/algorithms.h"

#include "gpu/kernels/dense/table.h"

static struct block local_part(const struct tiles *t, const int64_t rows[2],
                               const int64_t columns[2])
{
    const struct tiles part = tiles_part(*t, rows[0], rows[1], columns[0], columns[1]);
    return tiles_local(&part);
}

/* The factors and the result of the update of c's rows and columns in two ranges. */
static struct product part_of_update(const struct dense_workspace *ws, struct block a,
                                     struct block b, const struct tiles *c, const int64_t rows[2],
                                     const int64_t columns[2])
{
    return (struct product){
        block_part(ws->type, a, own_before(c, 0, rows[0]), own_before(c, 0, rows[1]), 0, a.columns),
        block_part(ws->type, b, 0, b.rows, own_before(c, 1, columns[0]),
                   own_before(c, 1, columns[1])),
        local_part(c, rows, columns)};
}

static void update_rectangle(struct dense_workspace *ws, struct number alpha, struct product p)
{
    block_multiply(ws->main, ws->type, alpha, p.a, p.b, NUMBER(1), p.c);
}

/* Halves the triangle until each part lies on one owner. */
static void update_triangle(struct dense_workspace *ws, struct number alpha, struct block a,
                            struct block b, const struct tiles *c, int64_t begin, int64_t end)
{
    const int64_t blocks = ceil_div(end - begin, ws->block),
                  middle = begin + blocks / 2 * ws->block;
    const int64_t range[2] = {begin, end}, rows[2] = {middle, end}, columns[2] = {begin, middle};
    if (blocks <= 1 || ws->owners->size == 1) {
        block_add_lower(ws, alpha, part_of_update(ws, a, b, c, range, range));
        return;
    }
    update_triangle(ws, alpha, a, b, c, begin, middle);
    update_rectangle(ws, alpha, part_of_update(ws, a, b, c, rows, columns));
    update_triangle(ws, alpha, a, b, c, middle, end);
}

void update_lower(struct dense_workspace *ws, struct number alpha, struct block a, struct block b,
                  const struct tiles *c, int64_t left, int64_t right)
{
    const int64_t rows[2] = {right, tiles_rows(c)}, columns[2] = {left, right};
    update_triangle(ws, alpha, a, b, c, left, right);
    update_rectangle(ws, alpha, part_of_update(ws, a, b, c, rows, columns));
}

void add_matrix_product(struct dense_workspace *ws, struct number alpha, const struct tiles *a,
                        const struct tiles *b, const struct tiles *c, bool lower)
{
    const int64_t depth = tiles_columns(a);
    for (int64_t k = 0; k < depth; k += ws->block) {
        const int64_t end = smaller(k + ws->block, depth);
        const struct tiles columns = tiles_part(*a, 0, tiles_rows(a), k, end),
                           rows = tiles_part(*b, k, end, 0, tiles_columns(b));
        const struct panel_buffers *buffers = next_panel_buffers(ws);
        const struct block x = fetch_panel(ws, &columns, c, 0, buffers->column);
        const struct block y = fetch_panel(ws, &rows, c, 1, buffers->row);
        wait_for_panel(ws);
        if (lower)
            update_lower(ws, alpha, x, y, c, 0, tiles_columns(c));
        else
            block_multiply(ws->main, ws->type, alpha, x, y, NUMBER(1), tiles_local(c));
    }
}

/* b = a^-1 b for a block on the diagonal, whose `stamp` differs from the others' and from 0.
 *
 * A BLAS may multiply by the diagonal's reciprocals, which overflow for subnormal numbers. The
 * device finds those itself and then solves again, so the host never waits to learn of one. An
 * workspace without a `spare` row panel solves only with factors that have none: L of LU, or
 * Cholesky's, whose diagonal holds square roots. */
static void solve_diagonal_block(struct dense_workspace *ws, struct triangle triangle,
                                 struct block a, struct block b, void *spare, int64_t stamp)
{
    const bool watched = !triangle.unit && spare && b.rows > 0;
    struct subnormal_args args = {.a = a.data,
                                  .b = b.data,
                                  .kept = spare,
                                  .mark = ws->word,
                                  .n = b.rows * b.columns,
                                  .order = b.rows,
                                  .down = a.op ? a.leading : 1,
                                  .across = a.op ? 1 : a.leading,
                                  .leading = b.leading,
                                  .stamp = stamp,
                                  .lower = triangle.lower,
                                  .conjugate = a.op == HOIST_CONJUGATE_TRANSPOSE};
    const struct gpu_dense_kernels *kernels = ws->main->backend->dense[ws->type];
    if (watched)
        gpu_launch(ws->main, kernels->flag_subnormal_diagonal, &args);
    block_solve(ws->main, ws->type, false, triangle, a, b);
    args.n = b.columns;
    if (watched)
        gpu_launch(ws->main, kernels->divide_by_diagonal, &args);
}

/* Solves for b's rows from `begin` up to `end`, and takes them out of the rows still to come. */
static void eliminate(struct dense_workspace *ws, struct triangle triangle, const struct tiles *a,
                      const struct tiles *b, int64_t begin, int64_t end)
{
    const int64_t top = triangle.lower ? begin : 0, bottom = triangle.lower ? tiles_rows(b) : end,
                  n = tiles_columns(b);
    const struct tiles panel = tiles_part(*a, top, bottom, begin, end),
                       reached = tiles_part(*b, top, bottom, 0, n);
    const struct tiles solved = tiles_part(*b, begin, end, 0, n);
    const struct panel_buffers *buffers = next_panel_buffers(ws);
    const struct block x = fetch_panel(ws, &panel, &reached, 0, buffers->column),
                       local = tiles_local(&reached);
    wait_for_panel(ws);

    const int64_t first = own_before(&reached, 0, begin - top),
                  last = own_before(&reached, 0, end - top);
    solve_diagonal_block(ws, triangle, block_part(ws->type, x, first, last, 0, x.columns),
                         tiles_local(&solved), buffers->row, end);
    const struct block y = spread_rows(ws, &solved, buffers->row);
    const int64_t from = triangle.lower ? last : 0, to = triangle.lower ? x.rows : first;
    block_multiply(ws->main, ws->type, NUMBER(-1), block_part(ws->type, x, from, to, 0, x.columns),
                   y, NUMBER(1), block_part(ws->type, local, from, to, 0, local.columns));
}

void solve_triangular(struct dense_workspace *ws, struct triangle triangle, const struct tiles *a,
                      const struct tiles *b)
{
    const int64_t order = tiles_columns(a);
    if (!triangle.unit)
        gpu_fill(ws->main, ws->word, 0, sizeof *ws->word);
    for (int64_t begin = 0, end; triangle.lower && begin < order; begin = end) {
        end = smaller(begin + axis_run(&b->axes[0], begin), order);
        eliminate(ws, triangle, a, b, begin, end);
    }
    for (int64_t end = order, begin; !triangle.lower && end > 0; end = begin) {
        begin = axis_run_start(&b->axes[0], end - 1);
        eliminate(ws, triangle, a, b, begin, end);
    }
}

/* Replaces b's rows from `begin` up to `end` by their own term of the product, and adds their other
 * terms to the rows that are done. */
static void multiply_block(struct dense_workspace *ws, bool lower, const struct tiles *a,
                           const struct tiles *b, int64_t begin, int64_t end)
{
    const int64_t top = lower ? begin : 0, bottom = lower ? tiles_rows(b) : end,
                  n = tiles_columns(b);
    const struct tiles panel = tiles_part(*a, top, bottom, begin, end),
                       reached = tiles_part(*b, top, bottom, 0, n);
    const struct tiles own = tiles_part(*b, begin, end, 0, n);
    const struct panel_buffers *buffers = next_panel_buffers(ws);
    const struct block x = fetch_panel(ws, &panel, &reached, 0, buffers->column),
                       local = tiles_local(&reached);
    wait_for_panel(ws);

    const struct block spread = spread_rows(ws, &own, buffers->row),
                       y = block_in(buffers->row, spread.rows, spread.columns);
    if (spread.data != y.data)
        block_copy(ws->main, ws->type, y, spread);
    const int64_t first = own_before(&reached, 0, begin - top),
                  last = own_before(&reached, 0, end - top);
    const struct block triangle = block_in(ws->square, last - first, x.columns);
    block_copy(ws->main, ws->type, triangle, block_part(ws->type, x, first, last, 0, x.columns));
    block_update(ws->main, ws->type, triangle,
                 (struct region_args){.region = lower ? REGION_UPPER : REGION_BELOW,
                                      .places[0].shift = lower});
    block_multiply(ws->main, ws->type, NUMBER(1), triangle, y, NUMBER(0), tiles_local(&own));
    const int64_t from = lower ? last : 0, to = lower ? x.rows : first;
    block_multiply(ws->main, ws->type, NUMBER(1), block_part(ws->type, x, from, to, 0, x.columns),
                   y, NUMBER(1), block_part(ws->type, local, from, to, 0, local.columns));
}

void multiply_triangular(struct dense_workspace *ws, bool lower, const struct tiles *a,
                         const struct tiles *b)
{
    const int64_t order = tiles_columns(a);
    for (int64_t begin = 0, end; !lower && begin < order; begin = end) {
        end = begin + axis_run(&b->axes[0], begin);
        multiply_block(ws, lower, a, b, begin, end);
    }
    for (int64_t end = order, begin; lower && end > 0; end = begin) {
        begin = axis_run_start(&b->axes[0], end - 1);
        multiply_block(ws, lower, a, b, begin, end);
    }
}
