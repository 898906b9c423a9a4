/* The buffers of A's workspace, and the copy of one triangle of a block-cyclic matrix to the other.
 * That is a transposition, in which an owner sends and receives about n^2 / 2 P Q entries. */
#include "eigen/reduction/hermitian.h"

#include "dense/blas/products.h"
#include "dense/blas/scaling.h"
#include "dense/workspace/panels.h"
#include "gpu/kernels/eigen/table.h"

#include <math.h>

static void reserve(struct workspace_plan *plan, struct dense_workspace *ws, void *buffers)
{
    struct hermitian_workspace *h = buffers;
    reserve_row_panels(plan, ws);
    h->qr = reserve_qr(plan, ws, smaller(ws->block, WIDEST_BAND_PANEL));
    h->square = reserve_square(plan, ws);
    h->diagonal = reserve_square(plan, ws);
}

struct dense_routine hermitian_routine(const struct operands *operands, const struct tiles *a,
                                       struct hermitian_workspace *h)
{
    return (struct dense_routine){reserve,
                                  h,
                                  .block = dense_tuning(operands)->reflector_block,
                                  .widest_panel = larger(1, diagonal_length(a)),
                                  .aligned = true,
                                  .one_window = true,
                                  .small_chunks = true};
}

/* Splits the square recursively, into rectangles that cross the grid and squares on one owner. */
static void mirror_range(struct dense_workspace *ws, const struct tiles *a, int64_t begin,
                         int64_t end, struct mirror_entries_args args)
{
    const int64_t blocks = ceil_div(end - begin, ws->block),
                  middle = begin + blocks / 2 * ws->block;
    if (blocks > 1 && ws->owners->size > 1) {
        const struct tiles halves[2] = {tiles_part(*a, middle, end, begin, middle),
                                        tiles_part(*a, begin, middle, middle, end)};
        /* A12 = A21^H, or A21 = A12^H */
        const struct tiles adjoint = tiles_op(halves[args.from_upper], HOIST_CONJUGATE_TRANSPOSE);
        redistribute(&ws->redistributor, &halves[!args.from_upper], &adjoint);
        mirror_range(ws, a, begin, middle, args);
        mirror_range(ws, a, middle, end, args);
        return;
    }
    const struct tiles square = tiles_part(*a, begin, end, begin, end);
    const struct block local = tiles_local(&square);
    args.a = local.data;
    args.n = patch_items(local.rows, ceil_div(local.columns, MIRRORED_RUN));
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
