#include "dense/workspace/panels.h"

#include "gpu/kernels/dense/table.h"

void block_multiply(struct gpu_queue *queue, hoist_type type, struct number alpha, struct block a,
                    struct block b, struct number beta, struct block c)
{
    if (c.rows == 0 || c.columns == 0 || faulted(queue->fault))
        return;
    if (a.columns == 0)
        block_update(queue, type, c, (struct region_args){.factor = beta});
    else
        queue->backend->blas->multiply(queue, type, alpha, a, b, beta, c);
}

void block_update(struct gpu_queue *queue, hoist_type type, struct block b, struct region_args args)
{
    args.a = b.data;
    args.n = b.rows * b.columns;
    args.rows = b.rows;
    args.leading = b.leading;
    const bool changes = args.factor.re != 1 || args.factor.im != 0 || args.added ||
                         args.exponent != 0 || args.constant != 0 ||
                         (args.real_diagonal && scalar_is_complex(type));
    if (changes)
        gpu_launch(queue, queue->backend->dense[type]->update_entries, &args);
}

void tiles_update(struct dense_workspace *ws, const struct tiles *t, struct region_args args)
{
    args.places[0] = tiles_index_map(t, 0);
    const int64_t shift = args.places[1].shift;
    args.places[1] = tiles_index_map(t, 1);
    args.places[1].shift += shift;
    block_update(ws->main, ws->type, tiles_local(t), args);
}

/* The process across from `dim` on which a panel already lies as `like` would have it, or -1. */
static int aligned_process(const struct tiles *panel, const struct tiles *like, int dim)
{
    const struct axis *own = &panel->axes[dim], *wanted = &like->axes[dim],
                      *across = &panel->axes[!dim];
    if (!panel->resident || panel->transposed || panel->conjugated ||
        panel->holders != like->holders || own->block != wanted->block ||
        own->first % own->block != wanted->first % wanted->block ||
        axis_holder(own, 0) != axis_holder(wanted, 0) || axis_run(across, 0) < across->length)
        return -1;
    return axis_holder(across, 0);
}

struct block fetch_panel(struct dense_workspace *ws, const struct tiles *panel,
                         const struct tiles *like, int dim, void *buffer)
{
    if (ws->owners->size == 1 && panel->resident && (panel->transposed || !panel->conjugated))
        return tiles_local(panel);
    const int64_t width = tiles_axis(panel, !dim)->length,
                  length = own_before(like, dim, like->axes[dim].length);
    const struct block result =
        dim ? block_in(buffer, width, length) : block_in(buffer, length, width);
    const int processes = like->axes[!dim].count;
    int root = aligned_process(panel, like, dim);
    if (root >= 0 && processes == 1)
        return tiles_local(panel);
    if (root == like->own[!dim])
        block_copy(ws->panel_queue, ws->type, result, tiles_local(panel));
    if (root < 0) {
        /* Panels take turns at the processes, which spreads the sending. */
        root = (int)(tiles_axis(panel, !dim)->first / ws->block % processes);
        struct tiles landing = *like;
        landing.axes[!dim] =
            (struct axis){.length = width, .block = WHOLE_AXIS, .count = processes, .source = root};
        landing.data = buffer;
        landing.leading = result.leading;
        redistribute(&ws->redistributor, &landing, panel);
    }
    line_broadcast(ws, ws->panel_queue, !dim, root, result);
    return result;
}

struct tiles gather_panel(struct dense_workspace *ws, const struct tiles *panel)
{
    struct tiles whole = *panel;
    whole.axes[0] = (struct axis){.length = tiles_rows(panel),
                                  .block = WHOLE_AXIS,
                                  .count = panel->axes[0].count,
                                  .source = axis_holder(&panel->axes[0], 0)};
    whole.data = ws->gathered;
    whole.leading = tiles_rows(panel);
    redistribute(&ws->redistributor, &whole, panel);
    return whole;
}

struct block spread_rows(struct dense_workspace *ws, const struct tiles *panel, void *buffer)
{
    const struct block local = tiles_local(panel),
                       result = block_in(buffer, tiles_rows(panel), local.columns);
    if (panel->axes[0].count == 1)
        return local;
    if (owns(panel, 0, 0))
        block_copy(ws->main, ws->type, result, local);
    line_broadcast(ws, ws->main, 0, axis_holder(&panel->axes[0], 0), result);
    return result;
}
