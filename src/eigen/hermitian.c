#include "eigen/hermitian.h"

#include "gpu/kernels/eigen/table.h"

#include <math.h>

/* Halving leaves squares that one owner holds, and rectangles that cross the grid. */
static void mirror_range(struct dense_workspace *ws, const struct tiles *a, int64_t begin,
                         int64_t end, struct mirror_entries_args args)
{
    const int64_t blocks = ceil_div(end - begin, ws->block),
                  middle = begin + blocks / 2 * ws->block;
    if (blocks > 1 && ws->owners->size > 1) {
        const struct tiles halves[2] = {tiles_part(*a, middle, end, begin, middle),
                                        tiles_part(*a, begin, middle, middle, end)};
        const struct tiles adjoint = tiles_op(halves[args.from_upper], HOIST_CONJUGATE_TRANSPOSE);
        redistribute(&ws->redistributor, &halves[!args.from_upper], &adjoint);
        mirror_range(ws, a, begin, middle, args);
        mirror_range(ws, a, middle, end, args);
        return;
    }
    const struct tiles square = tiles_part(*a, begin, end, begin, end);
    const struct block local = tiles_local(&square);
    args.a = local.data;
    args.n = patch_items(local.rows, local.columns);
    args.order = local.rows;
    args.leading = local.leading;
    gpu_launch(ws->panel_queue, ws->panel_queue->backend->eigen[ws->type]->mirror_entries, &args);
}

void mirror(struct dense_workspace *ws, const struct tiles *a, bool from_upper, bool real_diagonal)
{
    order_queues(ws, ws->main, ws->panel_queue);
    mirror_range(
        ws, a, 0, tiles_rows(a),
        (struct mirror_entries_args){.from_upper = from_upper, .real_diagonal = real_diagonal});
    wait_for_panel(ws);
}

int normalize(struct dense_workspace *ws, double largest)
{
    const int exponent = largest > 0 && isfinite(largest) ? ilogb(largest) : 0;
    rescale(ws, &ws->work, REGION_ALL, -exponent);
    return exponent;
}
