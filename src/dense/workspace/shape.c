/* The search for a shape. It starts from the fastest, and gives up in this order: the whole matrix
 * as one window, the caller's own blocks, the block size, and the size of redistribution chunks.
 * Sizes are bounds over all owners, so all count the same bytes and choose the same shape. */
#include "dense/workspace/shape.h"

#include "dense/layout/grid.h"
#include "local/factor.h"

/* Whole columns are distributed this many at a time, which shares even a few of them evenly. A
 * routine with one window cuts its own panels from the blocks, which must be multiples of this. */
enum { NARROW_BLOCK = 32 };

static int64_t widest_panel(const struct dense_workspace *ws)
{
    int64_t longest = 1;
    for (int i = 0; i < ws->operands->count; i++)
        longest = larger(longest, larger(tiles_rows(&ws->operands->tiles[i]),
                                         tiles_columns(&ws->operands->tiles[i])));
    return ws->routine.widest_panel > 0 ? ws->routine.widest_panel : longest;
}

static int64_t preferred_block(const struct dense_workspace *ws)
{
    const hoist_context *context = ws->operands->context;
    if (context->options.block > 0 || ws->owners->size > 1)
        return default_block(context);
    return ws->routine.block > 0 ? ws->routine.block : ws->gpu->tuning.dense.block;
}

/* Whether the routine can run on the target where it lies. Blocks that are too small would starve
 * the card, and those that are too large make no panels. */
static bool is_good_layout(const struct dense_workspace *ws)
{
    const struct dense_tuning *tuning = &ws->gpu->tuning.dense;
    const struct tiles *t = &ws->target;
    const struct axis *rows = &t->axes[0], *columns = &t->axes[1];
    if (!t->resident || t->transposed || t->conjugated ||
        rows->count * columns->count != ws->owners->size)
        return false;
    if (ws->owners->size == 1)
        return true;
    if (ws->routine.whole_columns && rows->count > 1)
        return false;
    if (ws->routine.one_window && rows->block % NARROW_BLOCK != 0 && rows->block != ws->block)
        return false;
    const bool aligned = rows->first % rows->block == 0 && columns->first % columns->block == 0;
    return !rows->starts && !columns->starts && rows->block == columns->block &&
           smaller(rows->block, widest_panel(ws)) <= tuning->most_block_in_place &&
           rows->block >= smaller(tuning->least_block_in_place, ws->block) &&
           (aligned || !ws->routine.aligned);
}

static void start_from_fastest(struct dense_workspace *ws, int64_t available)
{
    ws->one_panel = false;
    ws->block = smaller(preferred_block(ws), widest_panel(ws));
    ws->in_place = is_good_layout(ws);
    ws->chunk = redistributor_capacity(ws->operands, available);
    if (ws->routine.small_chunks)
        ws->chunk = larger(smaller(ws->chunk, widest_panel(ws) * ws->block / 4),
                           redistributor_capacity(ws->operands, 0));
}

/* Describes the work matrix for the present block size. */
static void shape_work(struct dense_workspace *ws, struct holder *holders)
{
    const int rank = ws->owners->rank;
    int grid[2];
    if (ws->in_place && ws->owners->size > 1) {
        ws->work = ws->target;
        ws->block = smaller(ws->work.axes[0].block, widest_panel(ws));
        return;
    }
    const bool whole_columns = ws->routine.whole_columns;
    choose_grid(ws->owners->size, whole_columns ? 0 : tiles_rows(&ws->target),
                tiles_columns(&ws->target), grid);
    for (int i = 0; holders && i < ws->owners->size; i++)
        holders[i] = (struct holder){i, 0};
    ws->work = (struct tiles){.type = ws->type,
                              .holders = holders,
                              .most_per_team = 1,
                              .resident = true,
                              .own = {rank % grid[0], rank / grid[0]},
                              .memory = HOIST_DEVICE};
    for (int dim = 0; dim < 2; dim++)
        ws->work.axes[dim] = (struct axis){
            .length = tiles_axis(&ws->target, dim)->length, .block = ws->block, .count = grid[dim]};
    if (whole_columns)
        ws->work.axes[1].block = smaller(ws->block, NARROW_BLOCK);
    ws->work.data = ws->in_place ? ws->target.data : NULL;
    ws->work.leading = ws->in_place
                           ? ws->target.leading
                           : aligned_leading(axis_most(&ws->work.axes[0], tiles_rows(&ws->work)));
}

int64_t reserve_buffers(struct dense_workspace *ws, struct scope *scope)
{
    const int64_t size = scalar_bytes(ws->type), nb = ws->block;
    struct workspace_plan plan = {scope, redistributor_bytes(ws->operands, ws->chunk)};
    ws->most_rows = axis_most(&ws->work.axes[0], tiles_rows(&ws->work));
    ws->most_columns = axis_most(&ws->work.axes[1], ws->window);
    ws->panels_in_place =
        ws->routine.own_panels && ws->owners->size == 1 && ws->window >= tiles_columns(&ws->work);
    ws->message_entries = nb * larger(nb, larger(ws->most_rows, ws->most_columns));
    ws->factor_bytes = 0;
    if (!ws->in_place)
        ws->work.data = plan_reserve(&plan, ws->work.leading * ws->most_columns, size);
    for (int i = 0; i < 2; i++)
        ws->panels[i] = (struct panel_buffers){
            .column = plan_reserve_if(&plan, !ws->panels_in_place, ws->most_rows * nb, size)};
    if (ws->routine.reserve)
        ws->routine.reserve(&plan, ws, ws->routine.buffers);
    ws->word = plan_reserve(&plan, 1, sizeof *ws->word);
    ws->factor = reserve_factor_space(&plan, ws->type, nb, ws->factor_bytes);
    return plan.bytes;
}

static bool fits_as_one_panel(struct dense_workspace *ws, struct holder *holders, int64_t available,
                              int64_t *bytes)
{
    const int64_t rows = tiles_rows(&ws->target), columns = tiles_columns(&ws->target);
    if (ws->operands->context->options.block > 0 || ws->owners->size > 1 || columns > rows ||
        columns == 0 || !ws->routine.vendor_columns ||
        !below_vendor_threshold(ws->main, columns, ws->routine.vendor_columns))
        return false;
    struct dense_workspace whole = *ws;
    whole.one_panel = true;
    whole.block = whole.window = columns;
    shape_work(&whole, holders);
    *bytes = reserve_buffers(&whole, NULL);
    if (*bytes > available)
        return false;
    *ws = whole;
    return true;
}

/* Finds the widest window that fits with the present blocks, by bisection, or else the narrowest.
 */
static int64_t fit_window(struct dense_workspace *ws, int64_t columns, int64_t available)
{
    ws->window = columns;
    const int64_t bytes = reserve_buffers(ws, NULL);
    if (bytes <= available || ws->in_place || ws->routine.one_window)
        return bytes;
    const int64_t unit = ws->block * ws->work.axes[1].count;
    int64_t low = 1, high = ceil_div(columns, unit);
    while (low < high) {
        ws->window = unit * ceil_div(low + high, 2);
        if (reserve_buffers(ws, NULL) <= available)
            low = ws->window / unit;
        else
            high = ws->window / unit - 1;
    }
    /* Windows of equal width, so that the last is not much narrower. */
    ws->window =
        smaller(columns, unit * ceil_div(ceil_div(columns, unit), ceil_div(columns, unit * low)));
    return reserve_buffers(ws, NULL);
}

int64_t shape_for_memory(struct dense_workspace *ws, struct holder *holders, int64_t available)
{
    const struct dense_tuning *tuning = &ws->gpu->tuning.dense;
    int64_t bytes;
    start_from_fastest(ws, available);
    if (fits_as_one_panel(ws, holders, available, &bytes))
        return bytes;
    const int64_t columns = larger(tiles_columns(&ws->target), 1);
    const int64_t preferred = ws->block, smallest_chunk = redistributor_capacity(ws->operands, 0);
    for (;;) {
        shape_work(ws, holders);
        bytes = fit_window(ws, columns, available);
        /* Wide panels are not worth narrow windows, each of which reads all earlier factors again.
         */
        const bool too_wide =
            ws->block > tuning->narrowed_block &&
            ws->window < smaller(columns, tuning->least_window_blocks * ws->block);
        if (bytes <= available && !too_wide)
            return bytes;
        if (ws->in_place && ws->owners->size > 1) {
            /* The caller's blocks are too wide for the memory; a copy can have narrower ones. */
            ws->in_place = false;
            ws->block = preferred;
        } else if (ws->block > 1) {
            ws->block = ceil_div(ws->block, 2);
        } else if (ws->chunk > smallest_chunk) {
            ws->chunk = larger(ws->chunk / 2, smallest_chunk);
        } else {
            return bytes;
        }
    }
}

int64_t shape_for_blocks(struct dense_workspace *ws, int64_t blocks)
{
    const int64_t columns = larger(tiles_columns(&ws->target), 1);
    start_from_fastest(ws, INT64_MAX);
    shape_work(ws, NULL);
    ws->window =
        ws->in_place ? columns : smaller(columns, blocks * ws->block * ws->work.axes[1].count);
    return reserve_buffers(ws, NULL);
}
