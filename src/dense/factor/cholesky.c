/* Blocked Cholesky of the lower triangle of a block-cyclic matrix: right-looking inside a window,
 * with one panel of look-ahead, and left-looking from window to window.
 *
 * Each panel goes along the rows of the P by Q grid and, transposed, down its columns, so an owner
 * sends and receives about n^2 (1 / P + 1 / Q) / 2 entries. */
#include "dense/factor/cholesky.h"

#include "dense/blas/products.h"
#include "dense/blas/scaling.h"
#include "dense/workspace/panels.h"
#include "dense/workspace/windows.h"
#include "local/triangular.h"

static void reserve(struct workspace_plan *plan, struct dense_workspace *ws, void *buffers)
{
    const struct dense_tuning *tuning = &ws->gpu->tuning.dense;
    struct cholesky_buffers *own = buffers;
    reserve_row_panels(plan, ws);
    for (int i = 0; i < 2; i++)
        own->diagonal[i] = plan_reserve_if(plan, ws->work.axes[0].count > 1, ws->block * ws->block,
                                           scalar_bytes(ws->type));
    own->square = ws->one_panel ? NULL : reserve_square(plan, ws);
    const bool has_tail =
        ws->panels_in_place && ws->in_place && ws->block >= tuning->cholesky_tail_block;
    own->tail = has_tail ? smaller(tuning->cholesky_tail[ws->type], tiles_rows(&ws->work)) : 0;
    const int64_t widest = larger(ws->block, own->tail);
    reserve_workspace_factor(ws, FACTOR_CHOLESKY, widest, widest);
}

struct dense_routine cholesky_routine(const struct operands *operands, const struct tiles *a,
                                      struct cholesky_buffers *buffers)
{
    const struct dense_tuning *tuning = dense_tuning(operands);
    return (struct dense_routine){reserve,
                                  buffers,
                                  .block = tiles_columns(a) > tuning->wide_factor_columns
                                               ? tuning->wide_factor_block
                                               : tuning->factor_block,
                                  .vendor_columns = tuning->vendor_cholesky_order[a->type],
                                  .aligned = true,
                                  .own_panels = true,
                                  .triangle = REGION_LOWER};
}

/* Factors the first `width` columns of a trapezoid on the panel queue, and returns their info. */
static int64_t factor_panel(struct dense_workspace *ws, const struct tiles *a, int64_t width,
                            void *room)
{
    const struct tiles corner = tiles_part(*a, 0, width, 0, width),
                       below = tiles_part(*a, width, tiles_rows(a), 0, width);
    const bool root = owns(a, 0, 0) && owns(a, 1, 0);
    struct block diagonal = tiles_local(&corner);
    int32_t info = 0;
    /* L11 = chol(A11) */
    if (root) {
        workspace_factor(ws, FACTOR_CHOLESKY, diagonal, NULL);
        gpu_download(ws->panel_queue, &info, ws->factor.info, sizeof info);
    }
    share_from(ws, a, 0, 0, &info, sizeof info);
    if (info != 0 || !owns(a, 1, 0))
        return info;
    if (a->axes[0].count > 1) {
        const struct block copy = block_in(room, width, width);
        if (root)
            block_copy(ws->panel_queue, ws->type, copy, diagonal);
        line_broadcast(ws, ws->panel_queue, 0, axis_holder(&a->axes[0], 0), copy);
        diagonal = copy;
    }
    /* L21 = A21 L11^-H */
    block_solve(ws->gpu, ws->panel_queue, ws->type, true, (struct triangle){0},
                block_adjoint(diagonal), tiles_local(&below));
    return 0;
}

static int64_t panel_width(const struct dense_workspace *ws, const struct cholesky_buffers *buffers,
                           int64_t remaining)
{
    return remaining <= buffers->tail ? remaining : smaller(ws->block, remaining);
}

/* `a` starts on the diagonal, at column `left` of the whole matrix. A scaled window is not finished
 * until it is scaled back. */
static int64_t factor_trapezoid(struct dense_workspace *ws, const struct cholesky_buffers *buffers,
                                const struct tiles *a, int64_t left, bool scaled)
{
    const int64_t m = tiles_rows(a), n = tiles_columns(a);
    order_queues(ws, ws->main, ws->panel_queue);
    for (int64_t k = 0, end; k < n; k = end) {
        end = k + panel_width(ws, buffers, n - k);
        const int64_t next = panel_width(ws, buffers, n - end);
        const struct tiles remaining = tiles_part(*a, k, m, k, n),
                           rest = tiles_part(*a, end, m, end, n);
        const struct panel_buffers *panels = next_panel_buffers(ws);
        const int64_t info = factor_panel(ws, &remaining, end - k, buffers->diagonal[ws->turn]);
        if (info != 0 || next == 0) {
            wait_for_panel(ws);
            return info ? left + k + info : 0;
        }
        const struct tiles l = tiles_part(*a, end, m, k, end);
        const struct tiles adjoint =
            tiles_op(tiles_part(*a, end, n, k, end), HOIST_CONJUGATE_TRANSPOSE);
        const struct block x = fetch_panel(ws, &l, &rest, 0, panels->column),
                           y = fetch_panel(ws, &adjoint, &rest, 1, panels->row);
        wait_for_panel(ws);
        /* A22 -= L21 L21^H, with the next panel's columns first, so that it can be factored beside
         * the rest */
        update_lower(ws, buffers->square, NUMBER(-1), x, y, &rest, 0, next);
        order_queues(ws, ws->main, ws->panel_queue);
        update_lower(ws, buffers->square, NUMBER(-1), x, y, &rest, next, n - end);
        window_retire(ws, left, left, left + n, scaled ? 0 : k);
        report_columns(ws, left + end);
    }
    return 0;
}

int64_t factor_cholesky(struct dense_workspace *ws, const struct cholesky_buffers *buffers,
                        int exponent)
{
    const int64_t n = tiles_rows(&ws->target);
    int64_t info = 0;
    for (int64_t left = 0; left < n && info == 0; left += ws->window) {
        const int64_t right = window_end(ws, left);
        const struct tiles a = tiles_part(window_load(ws, left, left), left, n, 0, right - left);
        const struct tiles l = tiles_part(ws->target, left, n, 0, left);
        const struct tiles adjoint =
            tiles_op(tiles_part(ws->target, left, right, 0, left), HOIST_CONJUGATE_TRANSPOSE);
        /* A -= L L^H, for the columns of L in earlier windows */
        add_lower_product(ws, buffers->square, NUMBER(-1), &l, &adjoint, &a);
        rescale(ws, &a, REGION_LOWER, -exponent);
        info = factor_trapezoid(ws, buffers, &a, left, exponent != 0);
        rescale(ws, &a, REGION_LOWER, exponent / 2);
        window_store(ws, left, left);
    }
    return info;
}

int64_t dense_cholesky(const struct operands *operands, struct tiles a)
{
    struct dense_workspace ws;
    struct cholesky_buffers buffers;
    int exponent = 0;
    int64_t info = 0;
    if (workspace_open(&ws, operands, a, cholesky_routine(operands, &a, &buffers)) &&
        find_scaling(&ws, REGION_LOWER, false, "the matrix", &exponent)) {
        info = factor_cholesky(&ws, &buffers, exponent);
        operands_report(operands, 1);
    }
    workspace_close(&ws);
    return info;
}
