/* Q is applied a panel of reflectors at a time, in compact WY form: C -= V T (V^H C), with C
 * block-cyclic. Each step sends V along the grid's rows, and sums V^H C down its columns. For k
 * reflectors and an m by n C on a P by Q grid, an owner receives about k (m / P + n / Q) entries.
 */
#include "dense/factor/apply_q.h"

#include "dense/workspace/panels.h"
#include "dense/workspace/windows.h"

struct reflector_buffers reserve_reflectors(struct workspace_plan *plan,
                                            const struct dense_workspace *ws)
{
    const int64_t size = scalar_bytes(ws->type), nb = ws->block;
    const bool sums = ws->work.axes[0].count > 1;
    struct reflector_buffers buffers;
    for (int i = 0; i < 2; i++) {
        buffers.inverse[i] = plan_reserve(plan, nb * nb, size);
        buffers.tau[i] = plan_reserve(plan, nb, size);
    }
    buffers.received_w = plan_reserve_if(plan, sums, nb * ws->most_columns, size);
    buffers.received_square = plan_reserve_if(plan, sums, nb * nb, size);
    return buffers;
}

static void reserve(struct workspace_plan *plan, struct dense_workspace *ws, void *buffers)
{
    struct reflector_buffers *own = buffers;
    reserve_row_panels(plan, ws);
    *own = reserve_reflectors(plan, ws);
}

struct dense_routine apply_q_routine(const struct operands *operands,
                                     struct reflector_buffers *buffers)
{
    return (struct dense_routine){reserve, buffers,
                                  .block = dense_tuning(operands)->reflector_block};
}

struct reflectors fetch_reflectors(struct dense_workspace *ws,
                                   const struct reflector_buffers *buffers,
                                   const struct tiles *panel, const void *tau,
                                   const struct tiles *like)
{
    struct gpu_queue *queue = ws->panel_queue;
    void *v = ws->panels[ws->turn].column, *device_tau = buffers->tau[ws->turn];
    const struct block stored = fetch_panel(ws, panel, like, 0, v);
    gpu_copy(queue, device_tau, tau, stored.columns * scalar_bytes(ws->type), GPU_UPLOAD);
    /* T^-1 = V^H V, summed over the grid column, with 1 / tau on the diagonal */
    const struct reflectors h = reflectors_form_begin(queue, ws->type, stored, device_tau, v,
                                                      buffers->inverse[ws->turn], owns(like, 0, 0));
    line_sum(ws, queue, 0, h.inverse, buffers->received_square);
    reflectors_form_end(queue, ws->type, h, device_tau);
    return h;
}

void apply_reflectors(struct dense_workspace *ws, const struct reflector_buffers *buffers,
                      struct reflectors h, bool adjoint, const struct tiles *c)
{
    const struct block local = tiles_local(c);
    /* W = V^H C, summed over the grid column */
    const struct block w =
        reflectors_apply_begin(ws->main, ws->type, h, local, ws->panels[ws->turn].row);
    line_sum(ws, ws->main, 0, w, buffers->received_w);
    /* C -= V T W, or V T^H W */
    reflectors_apply_end(ws->gpu, ws->main, ws->type, h, adjoint, w, local);
}

void apply_q(struct dense_workspace *ws, const struct reflector_buffers *buffers,
             const struct tiles *v, const void *tau, bool adjoint, const struct tiles *c)
{
    const int64_t m = tiles_rows(c), count = smaller(m, tiles_columns(v));
    /* Panels follow c's blocks of rows, so that each one's triangle lies on one owner. */
    for (int64_t at = adjoint ? 0 : count; adjoint ? at < count : at > 0;) {
        const int64_t begin = adjoint ? at : axis_run_start(&c->axes[0], at - 1);
        const int64_t end = adjoint ? smaller(at + axis_run(&c->axes[0], at), count) : at;
        const struct tiles panel = tiles_part(*v, begin, m, begin, end),
                           rest = tiles_part(*c, begin, m, 0, tiles_columns(c));
        next_panel_buffers(ws);
        const struct reflectors h = fetch_reflectors(
            ws, buffers, &panel, advance_const(tau, begin * scalar_bytes(ws->type)), &rest);
        wait_for_panel(ws);
        apply_reflectors(ws, buffers, h, adjoint, &rest);
        at = adjoint ? end : begin;
    }
}

void dense_apply_q(const struct operands *operands, const struct tiles *v, const void *tau,
                   bool adjoint, struct tiles c)
{
    struct dense_workspace ws;
    struct reflector_buffers buffers;
    const bool open = workspace_open(&ws, operands, c, apply_q_routine(operands, &buffers));
    for (int64_t left = 0; open && left < tiles_columns(&c); left += ws.window) {
        const struct tiles window = window_load(&ws, left, 0);
        apply_q(&ws, &buffers, v, tau, adjoint, &window);
        window_store(&ws, left, 0);
    }
    workspace_close(&ws);
}
