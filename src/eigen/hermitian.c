#include "eigen/hermitian.h"

#include "gpu/kernels/eigen/table.h"

#include <math.h>

/* Halving leaves squares that one owner holds, and rectangles that cross the grid. */
static void mirror_range(struct engine *e, const struct tiles *a, int64_t begin, int64_t end,
                         struct mirror_entries_args args)
{
    const int64_t blocks = ceil_div(end - begin, e->block), middle = begin + blocks / 2 * e->block;
    if (blocks > 1 && e->owners->size > 1) {
        const struct tiles halves[2] = {tiles_part(*a, middle, end, begin, middle),
                                        tiles_part(*a, begin, middle, middle, end)};
        const struct tiles adjoint = tiles_op(halves[args.from_upper], HOIST_CONJUGATE_TRANSPOSE);
        redistribute(&e->redistributor, &halves[!args.from_upper], &adjoint);
        mirror_range(e, a, begin, middle, args);
        mirror_range(e, a, middle, end, args);
        return;
    }
    const struct tiles square = tiles_part(*a, begin, end, begin, end);
    const struct block local = tiles_local(&square);
    args.a = local.data;
    args.n = patch_items(local.rows, local.columns);
    args.order = local.rows;
    args.leading = local.leading;
    gpu_launch(e->panel_queue, e->panel_queue->backend->eigen[e->type]->mirror_entries, &args);
}

void mirror(struct engine *e, const struct tiles *a, bool from_upper, bool real_diagonal)
{
    engine_order(e, e->main, e->panel_queue);
    mirror_range(
        e, a, 0, tiles_rows(a),
        (struct mirror_entries_args){.from_upper = from_upper, .real_diagonal = real_diagonal});
    engine_ready(e);
}

int normalize(struct engine *e, double largest)
{
    const int exponent = largest > 0 && isfinite(largest) ? ilogb(largest) : 0;
    rescale(e, &e->work, REGION_ALL, -exponent);
    return exponent;
}
