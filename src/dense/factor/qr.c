/* Householder QR: right-looking inside a window, with one panel of look-ahead, and left-looking
 * from window to window.
 *
 * A block of reflectors is applied through the inverse of its T, which is the upper triangle of V^H
 * V with 1 / tau on the diagonal. That takes one product to form, where T itself takes a
 * recurrence. Each step sends V along the grid's rows, and sums V^H C down its columns. */
#include "dense/factor/algorithms.h"

#include "gpu/kernels/dense/table.h"

struct reflectors form_reflectors(struct dense_workspace *ws, struct block stored, const void *tau,
                                  void *v, void *square, bool top, bool across)
{
    const int64_t width = stored.columns;
    const struct reflectors h = {block_in(v, stored.rows, width), block_in(square, width, width)};
    if (stored.op) {
        block_copy(ws->panel_queue, ws->type, h.v, stored);
        stored = h.v;
    }
    GPU_RUN_DENSE(ws->panel_queue, ws->type, explicit_reflectors, .a = stored.data, .tau = tau,
                  .v = v, .n = stored.rows * width, .rows = stored.rows, .leading = stored.leading,
                  .v_leading = h.v.leading, .top = top);
    block_multiply(ws->panel_queue, ws->type, NUMBER(1), block_adjoint(h.v), h.v, NUMBER(0),
                   h.inverse);
    if (across)
        column_sum(ws, ws->panel_queue, h.inverse);
    GPU_RUN_DENSE(ws->panel_queue, ws->type, reflector_diagonal, .tau = tau, .v = square,
                  .n = width, .v_leading = width);
    return h;
}

void apply_reflectors(struct dense_workspace *ws, struct gpu_queue *queue, struct reflectors h,
                      bool adjoint, struct block c, void *scratch, bool across)
{
    const struct block w = block_in(scratch, h.v.columns, c.columns);
    block_multiply(queue, ws->type, NUMBER(1), block_adjoint(h.v), c, NUMBER(0), w);
    if (across)
        column_sum(ws, queue, w);
    block_solve(queue, ws->type, false, (struct triangle){.lower = adjoint},
                adjoint ? block_adjoint(h.inverse) : h.inverse, w);
    block_multiply(queue, ws->type, NUMBER(-1), h.v, w, NUMBER(1), c);
}

struct reflectors fetch_reflectors(struct dense_workspace *ws, const struct tiles *panel,
                                   const void *tau, const struct tiles *like)
{
    const struct panel_buffers *buffers = &ws->buffers[ws->turn];
    const struct block stored = fetch_panel(ws, panel, like, 0, buffers->column);
    gpu_copy(ws->panel_queue, buffers->tau, tau, stored.columns * scalar_bytes(ws->type),
             GPU_UPLOAD);
    return form_reflectors(ws, stored, buffers->tau, buffers->column, buffers->square,
                           owns(like, 0, 0), true);
}

void apply_q(struct dense_workspace *ws, const struct tiles *v, const void *tau, bool adjoint,
             const struct tiles *c)
{
    const int64_t m = tiles_rows(c), count = smaller(m, tiles_columns(v));
    /* Panels follow c's blocks of rows, so that each one's triangle lies on one owner. */
    for (int64_t at = adjoint ? 0 : count; adjoint ? at < count : at > 0;) {
        const int64_t begin = adjoint ? at : axis_run_start(&c->axes[0], at - 1);
        const int64_t end = adjoint ? smaller(at + axis_run(&c->axes[0], at), count) : at;
        const struct tiles panel = tiles_part(*v, begin, m, begin, end),
                           rest = tiles_part(*c, begin, m, 0, tiles_columns(c));
        const struct panel_buffers *buffers = next_panel_buffers(ws);
        const struct reflectors h =
            fetch_reflectors(ws, &panel, advance_const(tau, begin * scalar_bytes(ws->type)), &rest);
        wait_for_panel(ws);
        apply_reflectors(ws, ws->main, h, adjoint, tiles_local(&rest), buffers->row, true);
        at = adjoint ? end : begin;
    }
}

void factor_qr_panel(struct dense_workspace *ws, const struct tiles *panel, int64_t first,
                     void *tau)
{
    const struct block local = tiles_local(panel);
    const int64_t width = tiles_columns(panel), bytes = width * scalar_bytes(ws->type);
    const bool root = owns(panel, 0, 0) && owns(panel, 1, 0);
    if (panel->axes[0].count == GATHERED_GRID_ROWS && width <= NARROW_PANEL) {
        const struct tiles whole = gather_panel(ws, panel);
        if (root)
            block_factor(ws, FACTOR_QR, tiles_local(&whole), ws->factor.list);
        redistribute(&ws->redistributor, panel, &whole);
    } else if (owns(panel, 1, 0) && panel->axes[0].count > 1) {
        tall_skinny_qr(ws, panel);
    } else if (root) {
        block_factor(ws, FACTOR_QR, local, ws->factor.list);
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
static void factor_window(struct dense_workspace *ws, const struct tiles *a, int64_t left,
                          bool scaled, void *tau)
{
    const int64_t m = tiles_rows(a), n = tiles_columns(a), steps = smaller(m, n);
    order_queues(ws, ws->main, ws->panel_queue);
    for (int64_t k = 0; k < steps; k += ws->block) {
        const int64_t end = smaller(k + ws->block, steps), next = smaller(end + ws->block, steps);
        const struct tiles panel = tiles_part(*a, k, m, k, end);
        const struct tiles parts[] = {tiles_part(*a, k, m, end, next),
                                      tiles_part(*a, k, m, next, n)};
        void *own_tau = advance(tau, (left + k) * scalar_bytes(ws->type));
        const struct panel_buffers *buffers = next_panel_buffers(ws);
        factor_qr_panel(ws, &panel, left + k, own_tau);
        const struct reflectors h =
            end < n ? fetch_reflectors(ws, &panel, own_tau, &panel) : (struct reflectors){0};
        wait_for_panel(ws);
        /* The next panel's columns go first, so that it can be factored beside the rest. */
        for (int part = 0; part < 2 && end < n; part++) {
            apply_reflectors(ws, ws->main, h, true, tiles_local(&parts[part]), buffers->row, true);
            if (part == 0)
                order_queues(ws, ws->main, ws->panel_queue);
        }
        window_retire(ws, left, 0, 0, scaled ? 0 : k);
        report_columns(ws, left + end);
    }
}

int64_t factor_qr(struct dense_workspace *ws, int exponent, bool restore, void *tau)
{
    const int64_t m = tiles_rows(&ws->target), n = tiles_columns(&ws->target);
    gpu_fill(ws->main, ws->word, 0, sizeof *ws->word);
    for (int64_t left = 0; left < n; left += ws->window) {
        const struct tiles window = window_load(ws, left, 0),
                           earlier = tiles_part(ws->target, 0, m, 0, left);
        const struct tiles active =
            tiles_part(window, smaller(left, m), m, 0, tiles_columns(&window));
        rescale(ws, &window, REGION_ALL, -exponent);
        apply_q(ws, &earlier, tau, true, &window);
        factor_window(ws, &active, left, exponent != 0, tau);
        rescale_upper(ws, &window, left, restore ? exponent : 0);
        window_store(ws, left, 0);
    }
    return 1 + marked_row(owners_reduce(ws->owners, gpu_read_integer(ws->main, ws->word), MPI_MAX));
}
