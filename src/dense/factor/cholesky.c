/* Cholesky of the lower triangle: right-looking inside a slab, with one panel of look-ahead, and
 * left-looking from slab to slab. Each panel goes along the grid's rows and, transposed, down its
 * columns, so an owner sends and receives about n^2 (1 / P + 1 / Q) / 2 entries. */
#include "dense/factor/algorithms.h"

/* Factors the first `width` columns of a trapezoid on the urgent queue, and returns their info. */
static int64_t factor_panel(struct engine *e, const struct tiles *a, int64_t width, void *square)
{
    const struct tiles corner = tiles_part(*a, 0, width, 0, width),
                       below = tiles_part(*a, width, tiles_rows(a), 0, width);
    const bool root = owns(a, 0, 0) && owns(a, 1, 0);
    struct block diagonal = tiles_local(&corner);
    int32_t info = 0;
    if (root) {
        block_factor(e, FACTOR_CHOLESKY, diagonal, NULL);
        gpu_download(e->panel_queue, &info, e->factor.info, sizeof info);
    }
    share_from(e, a, 0, 0, &info, sizeof info);
    if (info != 0 || !owns(a, 1, 0))
        return info;
    if (a->axes[0].count > 1) {
        const struct block copy = block_in(square, width, width);
        if (root)
            block_copy(e->panel_queue, e->type, copy, diagonal);
        line_broadcast(e, e->panel_queue, 0, axis_holder(&a->axes[0], 0), copy);
        diagonal = copy;
    }
    block_solve(e->panel_queue, e->type, true, (struct triangle){0}, block_adjoint(diagonal),
                tiles_local(&below));
    return 0;
}

static int64_t panel_width(const struct engine *e, int64_t remaining)
{
    return remaining <= e->last_panel ? remaining : smaller(e->block, remaining);
}

/* `a` starts on the diagonal, at column `left` of the whole matrix. A scaled slab is not finished
 * until it is scaled back. */
static int64_t factor_trapezoid(struct engine *e, const struct tiles *a, int64_t left, bool scaled)
{
    const int64_t m = tiles_rows(a), n = tiles_columns(a);
    engine_order(e, e->main, e->panel_queue);
    for (int64_t k = 0, end; k < n; k = end) {
        end = k + panel_width(e, n - k);
        const int64_t next = panel_width(e, n - end);
        const struct tiles remaining = tiles_part(*a, k, m, k, n),
                           rest = tiles_part(*a, end, m, end, n);
        const struct panel_buffers *buffers = engine_turn(e);
        const int64_t info = factor_panel(e, &remaining, end - k, buffers->square);
        if (info != 0 || next == 0) {
            engine_ready(e);
            return info ? left + k + info : 0;
        }
        const struct tiles l = tiles_part(*a, end, m, k, end);
        const struct tiles adjoint =
            tiles_op(tiles_part(*a, end, n, k, end), HOIST_CONJUGATE_TRANSPOSE);
        const struct block x = fetch_panel(e, &l, &rest, 0, buffers->column),
                           y = fetch_panel(e, &adjoint, &rest, 1, buffers->row);
        engine_ready(e);
        update_lower(e, NUMBER(-1), x, y, &rest, 0, next);
        engine_order(e, e->main, e->panel_queue);
        update_lower(e, NUMBER(-1), x, y, &rest, next, n - end);
        engine_retire(e, left, left, left + n, scaled ? 0 : k);
        report_columns(e, left + end);
    }
    return 0;
}

int64_t factor_cholesky(struct engine *e, int exponent)
{
    const int64_t n = tiles_rows(&e->target);
    int64_t info = 0;
    for (int64_t left = 0; left < n && info == 0; left += e->slab) {
        const int64_t right = slab_end(e, left);
        const struct tiles a = tiles_part(engine_load(e, left, left), left, n, 0, right - left);
        const struct tiles l = tiles_part(e->target, left, n, 0, left);
        const struct tiles adjoint =
            tiles_op(tiles_part(e->target, left, right, 0, left), HOIST_CONJUGATE_TRANSPOSE);
        add_matrix_product(e, NUMBER(-1), &l, &adjoint, &a, true);
        rescale(e, &a, REGION_LOWER, -exponent);
        info = factor_trapezoid(e, &a, left, exponent != 0);
        rescale(e, &a, REGION_LOWER, exponent / 2);
        engine_store(e, left, left);
    }
    return info;
}
