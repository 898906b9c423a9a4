/* Cholesky of the lower triangle: right-looking inside a window, with one panel of look-ahead, and
 * left-looking from window to window. Each panel goes along the grid's rows and, transposed, down
 * its columns, so an owner sends and receives about n^2 (1 / P + 1 / Q) / 2 entries. */
#include "dense/factor/algorithms.h"

/* Factors the first `width` columns of a trapezoid on the panel queue, and returns their info. */
static int64_t factor_panel(struct dense_workspace *ws, const struct tiles *a, int64_t width,
                            void *square)
{
    const struct tiles corner = tiles_part(*a, 0, width, 0, width),
                       below = tiles_part(*a, width, tiles_rows(a), 0, width);
    const bool root = owns(a, 0, 0) && owns(a, 1, 0);
    struct block diagonal = tiles_local(&corner);
    int32_t info = 0;
    if (root) {
        block_factor(ws, FACTOR_CHOLESKY, diagonal, NULL);
        gpu_download(ws->panel_queue, &info, ws->factor.info, sizeof info);
    }
    share_from(ws, a, 0, 0, &info, sizeof info);
    if (info != 0 || !owns(a, 1, 0))
        return info;
    if (a->axes[0].count > 1) {
        const struct block copy = block_in(square, width, width);
        if (root)
            block_copy(ws->panel_queue, ws->type, copy, diagonal);
        line_broadcast(ws, ws->panel_queue, 0, axis_holder(&a->axes[0], 0), copy);
        diagonal = copy;
    }
    block_solve(ws->panel_queue, ws->type, true, (struct triangle){0}, block_adjoint(diagonal),
                tiles_local(&below));
    return 0;
}

static int64_t panel_width(const struct dense_workspace *ws, int64_t remaining)
{
    return remaining <= ws->last_panel ? remaining : smaller(ws->block, remaining);
}

/* `a` starts on the diagonal, at column `left` of the whole matrix. A scaled window is not finished
 * until it is scaled back. */
static int64_t factor_trapezoid(struct dense_workspace *ws, const struct tiles *a, int64_t left,
                                bool scaled)
{
    const int64_t m = tiles_rows(a), n = tiles_columns(a);
    order_queues(ws, ws->main, ws->panel_queue);
    for (int64_t k = 0, end; k < n; k = end) {
        end = k + panel_width(ws, n - k);
        const int64_t next = panel_width(ws, n - end);
        const struct tiles remaining = tiles_part(*a, k, m, k, n),
                           rest = tiles_part(*a, end, m, end, n);
        const struct panel_buffers *buffers = next_panel_buffers(ws);
        const int64_t info = factor_panel(ws, &remaining, end - k, buffers->square);
        if (info != 0 || next == 0) {
            wait_for_panel(ws);
            return info ? left + k + info : 0;
        }
        const struct tiles l = tiles_part(*a, end, m, k, end);
        const struct tiles adjoint =
            tiles_op(tiles_part(*a, end, n, k, end), HOIST_CONJUGATE_TRANSPOSE);
        const struct block x = fetch_panel(ws, &l, &rest, 0, buffers->column),
                           y = fetch_panel(ws, &adjoint, &rest, 1, buffers->row);
        wait_for_panel(ws);
        update_lower(ws, NUMBER(-1), x, y, &rest, 0, next);
        order_queues(ws, ws->main, ws->panel_queue);
        update_lower(ws, NUMBER(-1), x, y, &rest, next, n - end);
        window_retire(ws, left, left, left + n, scaled ? 0 : k);
        report_columns(ws, left + end);
    }
    return 0;
}

int64_t factor_cholesky(struct dense_workspace *ws, int exponent)
{
    const int64_t n = tiles_rows(&ws->target);
    int64_t info = 0;
    for (int64_t left = 0; left < n && info == 0; left += ws->window) {
        const int64_t right = window_end(ws, left);
        const struct tiles a = tiles_part(window_load(ws, left, left), left, n, 0, right - left);
        const struct tiles l = tiles_part(ws->target, left, n, 0, left);
        const struct tiles adjoint =
            tiles_op(tiles_part(ws->target, left, right, 0, left), HOIST_CONJUGATE_TRANSPOSE);
        add_matrix_product(ws, NUMBER(-1), &l, &adjoint, &a, true);
        rescale(ws, &a, REGION_LOWER, -exponent);
        info = factor_trapezoid(ws, &a, left, exponent != 0);
        rescale(ws, &a, REGION_LOWER, exponent / 2);
        window_store(ws, left, left);
    }
    return info;
}
