/* Right-looking block substitution. Step k takes the block row B_k of the block-cyclic B:
 *
 *     solve:    B_k = A_kk^-1 B_k,    B_i -= A_ik B_k for the rows still to come;
 *     product:  B_i += A_ik B_k for the rows that are done,    B_k = A_kk B_k.
 *
 * A's column panel goes along the grid's rows and B_k down its columns, so for an m by n B on a P
 * by Q grid an owner receives about m (m / 2 P + n / Q) entries. */
#include "dense/blas/triangular.h"

#include "dense/blas/products.h"
#include "dense/blas/scaling.h"
#include "dense/blas/structure.h"
#include "dense/workspace/panels.h"
#include "dense/workspace/windows.h"
#include "gpu/kernels/dense/table.h"
#include "local/products.h"
#include "local/triangular.h"

/* b = a^-1 b for a block on the diagonal, whose `stamp` differs from the others' and from 0.
 *
 * A BLAS may multiply by the diagonal's reciprocals, which overflow for subnormal numbers. The
 * device finds those itself and then solves again, so the host never waits to learn of one. A
 * workspace without a `spare` row panel solves only with factors that have none: L of LU, or
 * Cholesky's, whose diagonal holds square roots. */
static void solve_diagonal_block(struct dense_workspace *ws, struct triangle triangle,
                                 struct block a, struct block b, void *spare, int64_t stamp)
{
    const bool checked = !triangle.unit && spare && b.rows > 0;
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
    if (checked)
        gpu_launch(ws->main, kernels->flag_subnormal_diagonal, &args);
    block_solve(ws->gpu, ws->main, ws->type, false, triangle, a, b);
    args.n = b.columns;
    if (checked)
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
    /* B_k = A_kk^-1 B_k */
    solve_diagonal_block(ws, triangle, block_part(ws->type, x, first, last, 0, x.columns),
                         tiles_local(&solved), buffers->row, end);
    const struct block y = broadcast_rows(ws, &solved, buffers->row);
    const int64_t from = triangle.lower ? last : 0, to = triangle.lower ? x.rows : first;
    /* B_i -= A_ik B_k */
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
static void multiply_block(struct dense_workspace *ws, void *square, struct triangle triangle,
                           const struct tiles *a, const struct tiles *b, int64_t begin, int64_t end)
{
    const bool lower = triangle.lower;
    const int64_t top = lower ? begin : 0, bottom = lower ? tiles_rows(b) : end,
                  n = tiles_columns(b);
    const struct tiles panel = tiles_part(*a, top, bottom, begin, end),
                       reached = tiles_part(*b, top, bottom, 0, n);
    const struct tiles own = tiles_part(*b, begin, end, 0, n);
    const struct panel_buffers *buffers = next_panel_buffers(ws);
    const struct block x = fetch_panel(ws, &panel, &reached, 0, buffers->column),
                       local = tiles_local(&reached);
    wait_for_panel(ws);

    const struct block received = broadcast_rows(ws, &own, buffers->row),
                       y = block_in(buffers->row, received.rows, received.columns);
    if (received.data != y.data)
        block_copy(ws->main, ws->type, y, received);
    const int64_t first = own_before(&reached, 0, begin - top),
                  last = own_before(&reached, 0, end - top);
    /* B_k = A_kk B_k, with zeros in the other triangle of a copy of A_kk */
    const struct block diagonal = block_in(square, last - first, x.columns);
    block_copy(ws->main, ws->type, diagonal, block_part(ws->type, x, first, last, 0, x.columns));
    complete_triangle(ws->main, ws->type, diagonal, triangle);
    block_multiply(ws->main, ws->type, NUMBER(1), diagonal, y, NUMBER(0), tiles_local(&own));
    const int64_t from = lower ? last : 0, to = lower ? x.rows : first;
    /* B_i += A_ik B_k, with the old B_k */
    block_multiply(ws->main, ws->type, NUMBER(1), block_part(ws->type, x, from, to, 0, x.columns),
                   y, NUMBER(1), block_part(ws->type, local, from, to, 0, local.columns));
}

void multiply_triangular(struct dense_workspace *ws, void *square, struct triangle triangle,
                         const struct tiles *a, const struct tiles *b)
{
    const int64_t order = tiles_columns(a);
    for (int64_t begin = 0, end; !triangle.lower && begin < order; begin = end) {
        end = begin + axis_run(&b->axes[0], begin);
        multiply_block(ws, square, triangle, a, b, begin, end);
    }
    for (int64_t end = order, begin; triangle.lower && end > 0; end = begin) {
        begin = axis_run_start(&b->axes[0], end - 1);
        multiply_block(ws, square, triangle, a, b, begin, end);
    }
}

/* Only a product has a square. */
static void reserve(struct workspace_plan *plan, struct dense_workspace *ws, void *buffers)
{
    void **square = buffers;
    reserve_row_panels(plan, ws);
    if (square)
        *square = reserve_square(plan, ws);
}

void dense_apply_triangular(const struct operands *operands, struct triangle triangle, bool inverse,
                            struct number alpha, struct tiles a, struct tiles b)
{
    void *square = NULL;
    struct dense_workspace ws;
    const bool open = workspace_open(
        &ws, operands, b, (struct dense_routine){reserve, .buffers = inverse ? NULL : &square});
    for (int64_t left = 0; open && left < tiles_columns(&b); left += ws.window) {
        const struct tiles window = window_load(&ws, left, 0);
        tiles_update(&ws, &window, (struct region_args){.factor = alpha});
        if (inverse && !number_is_zero(alpha))
            solve_triangular(&ws, triangle, &a, &window);
        else if (!number_is_zero(alpha))
            multiply_triangular(&ws, square, triangle, &a, &window);
        window_store(&ws, left, 0);
    }
    workspace_close(&ws);
}
