/* Blocked Householder QR of a block-cyclic matrix: right-looking inside a window, with one panel of
 * look-ahead, and left-looking from window to window. A panel that spans several grid rows is
 * factored by tall-skinny QR.
 *
 * Each step sends V along the rows of the P by Q grid, and sums V^H C down its columns, so an owner
 * sends and receives about n (m / P + n / Q) entries. */
#include "dense/factor/qr.h"

#include "dense/blas/scaling.h"
#include "dense/factor/tsqr.h"
#include "dense/workspace/panels.h"
#include "dense/workspace/windows.h"
#include "gpu/kernels/dense/table.h"

/* On a grid of this many rows, a narrow panel is gathered and factored whole by one owner.
 * Tall-skinny QR would give each owner more work than that, and its arrays have room for the panel.
 */
enum { GATHERED_GRID_ROWS = 2 };

struct qr_buffers reserve_qr(struct workspace_plan *plan, struct dense_workspace *ws, int64_t width)
{
    const int grid_rows = ws->work.axes[0].count;
    struct qr_buffers buffers = {.reflectors = reserve_reflectors(plan, ws)};
    buffers.stacks =
        plan_reserve_if(plan, grid_rows > 1, tsqr_entries(ws, width), scalar_bytes(ws->type));
    reserve_workspace_factor(ws, FACTOR_QR, tsqr_rows(ws, width), width);
    if (grid_rows == GATHERED_GRID_ROWS)
        reserve_workspace_factor(ws, FACTOR_QR, tiles_rows(&ws->work),
                                 smaller(width, ws->gpu->tuning.dense.gathered_qr_width));
    return buffers;
}

void factor_qr_panel(struct dense_workspace *ws, const struct qr_buffers *buffers,
                     const struct tiles *panel, int64_t first, void *tau)
{
    const struct block local = tiles_local(panel);
    const int64_t width = tiles_columns(panel), bytes = width * scalar_bytes(ws->type);
    const bool root = owns(panel, 0, 0) && owns(panel, 1, 0);
    if (panel->axes[0].count == GATHERED_GRID_ROWS &&
        width <= ws->gpu->tuning.dense.gathered_qr_width) {
        const struct tiles whole = gather_panel(ws, panel, buffers->stacks);
        if (root)
            workspace_factor(ws, FACTOR_QR, tiles_local(&whole), ws->factor.list);
        redistribute(&ws->redistributor, panel, &whole);
    } else if (owns(panel, 1, 0) && panel->axes[0].count > 1) {
        tall_skinny_qr(ws, panel, buffers->stacks, buffers->reflectors.inverse[ws->turn]);
    } else if (root) {
        workspace_factor(ws, FACTOR_QR, local, ws->factor.list);
    }
    if (root) {
        GPU_RUN_DENSE(ws->panel_queue, ws->type, mark_zero_diagonal, .a = local.data,
                      .mark = ws->word, .n = width, .leading = local.leading, .first = first);
        gpu_download(ws->panel_queue, tau, ws->factor.list, bytes);
    }
    share_from(ws, panel, 0, 0, tau, bytes);
}

/* `a` starts on the diagonal, at column `left` of the whole matrix. A scaled window is not finished
 * until it is scaled back. */
static void factor_window(struct dense_workspace *ws, const struct qr_buffers *buffers,
                          const struct tiles *a, int64_t left, bool scaled, void *tau)
{
    const int64_t m = tiles_rows(a), n = tiles_columns(a), steps = smaller(m, n),
                  remaining = diagonal_length(&ws->target) - left;
    const struct panel_widths *widths = &ws->gpu->tuning.dense.qr_panels;
    order_queues(ws, ws->main, ws->panel_queue);
    for (int64_t k = 0, end; k < steps; k = end) {
        end = panel_end(ws, widths, k, steps, remaining - k);
        const int64_t next = panel_end(ws, widths, end, steps, remaining - end);
        const struct tiles panel = tiles_part(*a, k, m, k, end);
        const struct tiles parts[] = {tiles_part(*a, k, m, end, next),
                                      tiles_part(*a, k, m, next, n)};
        void *own_tau = advance(tau, (left + k) * scalar_bytes(ws->type));
        next_panel_buffers(ws);
        /* A1 = H [R11; 0], with H = I - V T V^H */
        factor_qr_panel(ws, buffers, &panel, left + k, own_tau);
        const struct reflectors h =
            end < n ? fetch_reflectors(ws, &buffers->reflectors, &panel, own_tau, &panel)
                    : (struct reflectors){0};
        wait_for_panel(ws);
        /* A2 = H^H A2, with the next panel's columns first, so that it can be factored beside the
         * rest */
        for (int part = 0; part < 2 && end < n; part++) {
            apply_reflectors(ws, &buffers->reflectors, h, true, &parts[part]);
            if (part == 0)
                order_queues(ws, ws->main, ws->panel_queue);
        }
        window_retire(ws, left, 0, 0, scaled ? 0 : k);
        report_columns(ws, left + end);
    }
}

/* Works on the target over 2^exponent, and leaves R so unless told to `restore` it. */
static int64_t factor_windows(struct dense_workspace *ws, const struct qr_buffers *buffers,
                              int exponent, bool restore, void *tau)
{
    const int64_t m = tiles_rows(&ws->target), n = tiles_columns(&ws->target);
    gpu_fill(ws->main, ws->word, 0, sizeof *ws->word);
    for (int64_t left = 0; left < n; left += ws->window) {
        const struct tiles window = window_load(ws, left, 0),
                           earlier = tiles_part(ws->target, 0, m, 0, left);
        const struct tiles active =
            tiles_part(window, smaller(left, m), m, 0, tiles_columns(&window));
        rescale(ws, &window, REGION_ALL, -exponent);
        /* A = Q^H A, for the reflectors in earlier windows */
        apply_q(ws, &buffers->reflectors, &earlier, tau, true, &window);
        factor_window(ws, buffers, &active, left, exponent != 0, tau);
        rescale_upper(ws, &window, left, restore ? exponent : 0);
        window_store(ws, left, 0);
    }
    return 1 + marked_row(owners_reduce(ws->owners, gpu_read_integer(ws->main, ws->word), MPI_MAX));
}

static void reserve(struct workspace_plan *plan, struct dense_workspace *ws, void *buffers)
{
    struct qr_buffers *own = buffers;
    reserve_row_panels(plan, ws);
    *own = reserve_qr(plan, ws, ws->block);
}

int64_t dense_qr(const struct operands *operands, struct tiles a, void *tau, int *left_exponent)
{
    struct dense_workspace ws;
    struct qr_buffers buffers;
    const struct dense_tuning *tuning = dense_tuning(operands);
    const struct dense_routine routine = {
        reserve, &buffers, .block = panel_block(&tuning->qr_panels, diagonal_length(&a)),
        .widest_panel = larger(1, diagonal_length(&a)), .aligned = true};
    int exponent = 0;
    int64_t info = 0;
    if (workspace_open(&ws, operands, a, routine) &&
        find_scaling(&ws, REGION_ALL, true, "the matrix", &exponent)) {
        info = factor_windows(&ws, &buffers, exponent, !left_exponent, tau);
        operands_report(operands, 1);
    }
    if (left_exponent)
        *left_exponent = exponent;
    workspace_close(&ws);
    return info;
}
