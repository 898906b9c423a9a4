/* Inverses of a block-cyclic matrix in place, by the passes of LAPACK's methods:
 *
 *     triangle:  solve X T = I;
 *     Cholesky:  solve X L = I, and form X^H X;
 *     LU:        solve Y U = I and X L = Y, and swap X's columns.
 *
 * So, as there, it is the left residual X A - I that is small (Du Croz and Higham, 1992). Windows
 * come in the order in which X's columns are found, and each reads the finished ones.
 *
 * A pass sends a panel along the rows of the P by Q grid and one down its columns for each block,
 * so an owner receives about n^2 (1 / P + 1 / Q) / 2 entries. For X L = Y a column panel is summed
 * along the rows instead, and the swaps move the matrix twice. */
#include "dense/factor/inverse.h"

#include "dense/blas/gram.h"
#include "dense/blas/passes.h"
#include "dense/blas/products.h"
#include "dense/blas/scaling.h"
#include "dense/blas/structure.h"
#include "dense/blas/swaps.h"
#include "dense/workspace/panels.h"
#include "local/products.h"
#include "local/triangular.h"

struct inversion {
    struct dense_workspace ws;
    enum region region; /* that is inverted; all of the matrix only for LU */
    void *square;
    struct swap_buffers swaps;
    int64_t info;
};

static void reserve(struct workspace_plan *plan, struct dense_workspace *ws, void *buffers)
{
    struct inversion *own = buffers;
    reserve_row_panels(plan, ws);
    own->square = reserve_square(plan, ws);
    if (own->region == REGION_ALL)
        own->swaps = reserve_swaps(plan, ws);
}

/* Returns whether the matrix has an inverse, and all is well. Close the workspace in either case.
 */
static bool open_inversion(struct inversion *v, const struct operands *operands, struct tiles a,
                           bool unit)
{
    struct dense_workspace *ws = &v->ws;
    if (!workspace_open(ws, operands, a,
                        (struct dense_routine){reserve, v, .aligned = true, .triangle = v->region}))
        return false;
    passes_begin(ws);
    const struct tiles matrix = present_matrix(ws);
    v->info = unit ? 0 : measure_diagonal(ws, &matrix).first_zero;
    return owners_agree(ws->owners) && v->info == 0;
}

/* Where the last of the pieces of this width begins that make up a length above 0. */
static int64_t last_start(int64_t length, int64_t width)
{
    return (length - 1) / width * width;
}

/* Finishes the block column from k up to `end`, whose rows off the diagonal are `sides`. */
static void finish_column(struct inversion *v, struct triangle triangle, const struct window *w,
                          const struct tiles *sides, int64_t k, int64_t end, void *buffer)
{
    struct dense_workspace *ws = &v->ws;
    const struct tiles corner = window_part(w, k, end, k, end);
    if (!owns(&corner, 1, 0))
        return;
    const struct block t = broadcast_rows(ws, &corner, buffer),
                       x = block_in(v->square, end - k, end - k);
    /* X_ik = X_ik T_kk^-1 */
    block_solve(ws->gpu, ws->main, ws->type, true, triangle, t, tiles_local(sides));
    if (!owns(&corner, 0, 0))
        return;
    /* X_kk = I T_kk^-1. A unit diagonal is not written. */
    struct region_args stored = {.added = x.data,
                                 .added_leading = x.leading,
                                 .region = triangle.lower ? REGION_LOWER : REGION_UPPER};
    stored.places[1].shift = !triangle.unit ? 0 : (triangle.lower ? 1 : -1);
    block_update(ws->main, ws->type, x, (struct region_args){.constant = 1});
    block_solve(ws->gpu, ws->main, ws->type, true, triangle, t, x);
    tiles_update(ws, &corner, stored);
}

/* The right-looking step of X T = I for the block column from k up to `end`. It is the last to read
 * T's block row, whose place X's then takes. */
static void eliminate_column(struct inversion *v, struct triangle triangle, const struct window *w,
                             int64_t k, int64_t end)
{
    struct dense_workspace *ws = &v->ws;
    const bool lower = triangle.lower;
    const int64_t n = tiles_rows(&ws->target), top = lower ? k : 0, bottom = lower ? n : end;
    const int64_t left = lower ? 0 : end, right = lower ? k : n;
    const struct tiles column = column_panel(ws, w, top, bottom, k, end),
                       row = window_part(w, k, end, left, right),
                       rest = window_part(w, top, bottom, left, right);
    const struct panel_buffers *buffers = next_panel_buffers(ws);
    const struct block t = copy_panel(ws, &row, &rest, 1, buffers->row);
    if (window_has(w, k)) {
        const struct tiles sides = window_part(w, lower ? end : 0, lower ? n : k, k, end);
        finish_column(v, triangle, w, &sides, k, end, buffers->column);
        order_queues(ws, ws->main, ws->panel_queue);
    }
    const struct block x = copy_panel(ws, &column, &rest, 0, buffers->column);
    complete_triangle(ws->panel_queue, ws->type, panel_part(x, &rest, 0, k - top, end - top),
                      triangle);
    wait_for_panel(ws);
    /* X_kj = 0, and X_j -= X_k T_kj, for the columns j still to come */
    tiles_update(ws, &row, (struct region_args){0});
    block_multiply(ws->main, ws->type, NUMBER(-1), x, t, NUMBER(1), tiles_local(&rest));
}

static void invert_lower(struct inversion *v, bool unit)
{
    struct dense_workspace *ws = &v->ws;
    const int64_t n = tiles_rows(&ws->target);
    for (int64_t right = n, left; right > 0; right = left) {
        left = last_start(right, ws->window);
        const struct window w = window_open(ws, left, true);
        for (int64_t end = n, k; end > left; end = k) {
            k = last_start(end, ws->block);
            eliminate_column(v, (struct triangle){true, unit}, &w, k, end);
        }
        window_close(ws, &w);
    }
}

static void invert_upper(struct inversion *v, bool unit)
{
    struct dense_workspace *ws = &v->ws;
    for (int64_t left = 0; left < tiles_rows(&ws->target); left += ws->window) {
        const struct window w = window_open(ws, left, false);
        for (int64_t k = 0; k < w.right; k += ws->block)
            eliminate_column(v, (struct triangle){false, unit}, &w, k,
                             smaller(k + ws->block, w.right));
        window_close(ws, &w);
    }
}

/* Writes zeros where L is stored in the columns from `left` up to `right`. */
static void clear_lower(struct dense_workspace *ws, const struct window *w, int64_t left,
                        int64_t right)
{
    const struct tiles l = window_part(w, left, tiles_rows(&ws->target), left, right);
    tiles_update(ws, &l, (struct region_args){.region = REGION_BELOW});
}

/* The left-looking step of X L = Y within a window. A right-looking one would write where L is
 * still stored. Only the main queue uses the column panels' buffers here. */
static void solve_column(struct dense_workspace *ws, const struct window *w, int64_t k, int64_t end)
{
    const int64_t n = tiles_rows(&ws->target);
    const struct tiles stored =
        tiles_op(tiles_part(present_matrix(ws), k, w->right, k, end), HOIST_TRANSPOSE);
    const struct tiles like = window_part(w, 0, n, k, n), column = window_part(w, 0, n, k, end),
                       finished = window_part(w, 0, n, end, n);
    const struct block row = copy_panel(ws, &stored, &like, 1, next_panel_buffers(ws)->row),
                       l = {row.data, row.columns, row.rows, row.leading, HOIST_TRANSPOSE};
    const struct block x = tiles_local(&column),
                       sum = block_in(ws->panels[0].column, x.rows, end - k);
    wait_for_panel(ws);
    if (!is_out_of_core(ws))
        clear_lower(ws, w, k, end);
    /* X_k = (Y_k - sum_j X_j L_jk) L_kk^-1 */
    block_multiply(ws->main, ws->type, NUMBER(-1), tiles_local(&finished),
                   block_part(ws->type, l, x.columns, l.rows, 0, l.columns), NUMBER(0), sum);
    line_sum(ws, ws->main, 1, sum, ws->panels[1].column);
    block_update(
        ws->main, ws->type, x,
        (struct region_args){.factor = NUMBER(1), .added = sum.data, .added_leading = sum.leading});
    block_solve(ws->gpu, ws->main, ws->type, true, (struct triangle){true, true},
                block_part(ws->type, l, 0, x.columns, 0, l.columns), x);
}

/* Solves X L = Y, for the unit L that is stored below the upper triangular Y. */
static void solve_with_lower(struct dense_workspace *ws)
{
    const int64_t n = tiles_rows(&ws->target);
    for (int64_t right = n, left; right > 0; right = left) {
        left = last_start(right, ws->window);
        const struct window w = window_open(ws, left, false);
        if (is_out_of_core(ws)) {
            const struct tiles x = tiles_part(ws->target, 0, n, right, n),
                               l = tiles_part(ws->target, right, n, left, right);
            /* Y -= X L, for the columns of X in later windows. The target still has this one's L.
             */
            clear_lower(ws, &w, left, right);
            add_product(ws, NUMBER(-1), &x, &l, &w.columns);
        }
        for (int64_t end = right, k; end > left; end = k) {
            k = last_start(end, ws->block);
            solve_column(ws, &w, k, end);
        }
        window_close(ws, &w);
    }
}

/* X = X P. Each block row is transposed into a column panel, whose row swaps are undone. */
static void swap_columns(struct inversion *v, const int64_t *pivots)
{
    struct dense_workspace *ws = &v->ws;
    const int64_t n = tiles_rows(&ws->target);
    struct tiles panel = ws->work;
    panel.data = ws->panels[0].column;
    panel.leading = ws->most_rows;
    order_queues(ws, ws->main, ws->panel_queue);
    for (int64_t k = 0; k < n; k += ws->block) {
        const struct tiles row = tiles_op(
            tiles_part(present_matrix(ws), k, smaller(k + ws->block, n), 0, n), HOIST_TRANSPOSE);
        panel.axes[1] = (struct axis){.length = tiles_columns(&row),
                                      .block = WHOLE_AXIS,
                                      .count = panel.axes[1].count,
                                      .source = (int)(k / ws->block % panel.axes[1].count)};
        redistribute(&ws->redistributor, &panel, &row);
        wait_for_panel(ws);
        swap_rows(ws, &v->swaps, &panel, pivots, 0, n, true);
        order_queues(ws, ws->main, ws->panel_queue);
        redistribute(&ws->redistributor, &row, &panel);
    }
}

int64_t dense_invert_triangular(const struct operands *operands, struct triangle triangle,
                                struct tiles a)
{
    struct inversion v = {.region = triangle.lower ? REGION_LOWER : REGION_UPPER};
    if (open_inversion(&v, operands, a, triangle.unit)) {
        (triangle.lower ? invert_lower : invert_upper)(&v, triangle.unit);
        passes_end(&v.ws);
    }
    workspace_close(&v.ws);
    return v.info;
}

int64_t dense_invert_cholesky(const struct operands *operands, struct tiles a)
{
    struct inversion v = {.region = REGION_LOWER};
    if (open_inversion(&v, operands, a, false)) {
        /* A^-1 = L^-H L^-1 */
        invert_lower(&v, false);
        form_gram(&v.ws, v.square, NULL);
        passes_end(&v.ws);
    }
    workspace_close(&v.ws);
    return v.info;
}

int64_t dense_invert_lu(const struct operands *operands, struct tiles a, const int64_t *pivots)
{
    struct inversion v = {.region = REGION_ALL};
    if (open_inversion(&v, operands, a, false)) {
        /* A^-1 = U^-1 L^-1 P */
        invert_upper(&v, false);
        solve_with_lower(&v.ws);
        swap_columns(&v, pivots);
        passes_end(&v.ws);
    }
    workspace_close(&v.ws);
    return v.info;
}
