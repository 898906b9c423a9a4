/* A panel that already lies like the work matrix is broadcast along the grid. Any other is first
 * redistributed to one grid column or row. Either way an owner receives its part once. */
#include "dense/workspace/panels.h"

#include "local/factor.h"

void reserve_row_panels(struct workspace_plan *plan, struct dense_workspace *ws)
{
    for (int i = 0; i < 2; i++)
        ws->panels[i].row = plan_reserve_if(plan, !ws->panels_in_place,
                                            ws->block * ws->most_columns, scalar_bytes(ws->type));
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
    if (is_one_block(panel, ws->owners->size))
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
        /* The root rotates from panel to panel, which spreads the sending. */
        root = (int)(tiles_axis(panel, !dim)->first / ws->block % processes);
        struct tiles on_root = *like;
        on_root.axes[!dim] =
            (struct axis){.length = width, .block = WHOLE_AXIS, .count = processes, .source = root};
        on_root.data = buffer;
        on_root.leading = result.leading;
        redistribute(&ws->redistributor, &on_root, panel);
    }
    line_broadcast(ws, ws->panel_queue, !dim, root, result);
    return result;
}

struct tiles gather_panel(struct dense_workspace *ws, const struct tiles *panel, void *buffer)
{
    struct tiles whole = *panel;
    whole.axes[0] = (struct axis){.length = tiles_rows(panel),
                                  .block = WHOLE_AXIS,
                                  .count = panel->axes[0].count,
                                  .source = axis_holder(&panel->axes[0], 0)};
    whole.data = buffer;
    whole.leading = tiles_rows(panel);
    redistribute(&ws->redistributor, &whole, panel);
    return whole;
}

struct block broadcast_rows(struct dense_workspace *ws, const struct tiles *panel, void *buffer)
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

static int64_t tuned_panel_width(const struct panel_widths *widths, int64_t remaining)
{
    int64_t width = widths->widest;
    while (width > widths->narrowest && remaining < widths->ratio * width)
        width /= 2;
    return remaining <= widths->tail ? remaining : width;
}

int64_t panel_block(const struct panel_widths *widths, int64_t columns)
{
    return larger(tuned_panel_width(widths, columns), widths->tail);
}

int64_t panel_end(const struct dense_workspace *ws, const struct panel_widths *widths, int64_t k,
                  int64_t steps, int64_t remaining)
{
    const int64_t block_end = smaller(k - k % ws->block + ws->block, steps);
    if (ws->one_panel || ws->owners->size > 1 || ws->operands->context->options.block > 0)
        return block_end;
    return smaller(k + tuned_panel_width(widths, remaining), block_end);
}

static int64_t factor_bytes(const struct dense_workspace *ws, enum factorization kind,
                            struct block a)
{
    return ws->one_panel ? vendor_factor_bytes(ws->panel_queue, ws->type, kind, a)
                         : block_factor_bytes(ws->gpu, ws->panel_queue, ws->type, kind, a);
}

void reserve_workspace_factor(struct dense_workspace *ws, enum factorization kind, int64_t rows,
                              int64_t width)
{
    int64_t most = 0;
    /* The vendor's need does not always grow with the size, so ask about smaller panels too. */
    for (int64_t h = larger(rows, width); h > 0 && !faulted(ws->owners->fault);
         h = ws->one_panel ? 0 : h / 2)
        most = larger(
            most, factor_bytes(ws, kind, (struct block){NULL, h, smaller(width, h), .leading = h}));
    ws->factor_bytes = larger(ws->factor_bytes, owners_reduce(ws->owners, most, MPI_MAX));
}

void workspace_factor(struct dense_workspace *ws, enum factorization kind, struct block a,
                      void *list)
{
    const int64_t bytes = factor_bytes(ws, kind, a);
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
    if (ws->one_panel)
        vendor_factor(ws->panel_queue, ws->type, kind, a, space);
    else
        block_factor(ws->gpu, ws->panel_queue, ws->type, kind, a, space);
}
