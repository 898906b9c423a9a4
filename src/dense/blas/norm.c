/* Norms in two passes over the block-cyclic work matrix. The first finds the largest entry. The
 * second sums the rows or columns, scaled by that so that nothing overflows. One reduction of m or
 * n numbers adds the owners' sums. */
#include "dense/blas/norm.h"

#include "dense/workspace/windows.h"
#include "gpu/kernels/dense/table.h"

#include <math.h>
#include <string.h>

/* `shift` is how far right of the diagonal the matrix's corner lies. */
static void search(struct dense_workspace *ws, const struct tiles *t, enum region region,
                   int64_t shift, bool by_parts)
{
    const struct block local = tiles_local(t);
    struct index_map columns = tiles_index_map(t, 1);
    columns.shift += shift;
    GPU_RUN_DENSE(ws->main, ws->type, largest_entry, .a = local.data, .largest = ws->word,
                  .n = smaller(local.rows * local.columns, ws->owners->gpu.tuning.parallel_items),
                  .rows = local.rows, .columns = local.columns, .leading = local.leading,
                  .places = {tiles_index_map(t, 0), columns}, .region = region,
                  .by_parts = by_parts);
}

double largest_in_target(struct dense_workspace *ws, enum region region, bool by_parts)
{
    gpu_fill(ws->main, ws->word, 0, sizeof *ws->word);
    for (int64_t left = (larger(tiles_columns(&ws->target), 1) - 1) / ws->window * ws->window;
         left >= 0; left -= ws->window) {
        const struct tiles window = window_load(ws, left, region == REGION_LOWER ? left : 0);
        search(ws, &window, region, left, by_parts);
    }
    const int64_t bits = owners_reduce(ws->owners, gpu_read_integer(ws->main, ws->word), MPI_MAX);
    double largest;
    memcpy(&largest, &bits, sizeof largest);
    return largest;
}

/* Adds a window's sums along its rows (dim 0) or columns to totals, by their place in the window.
 */
static void add_line_sums(struct dense_workspace *ws, const struct tiles *window, int dim,
                          struct line_sums_args args, double *totals, double *partial)
{
    const struct block local = tiles_local(window);
    const struct axis *axis = &window->axes[dim];
    args.length = dim ? local.rows : local.columns;
    args.along = dim ? 1 : local.leading;
    args.across = dim ? local.leading : 1;
    args.parts = LINE_PARTS;
    for (int64_t first = 0, count; first < axis->length; first += count) {
        count = axis_run(axis, first);
        if (!owns(window, dim, first) || args.length == 0)
            continue;
        args.a = advance(local.data,
                         own_before(window, dim, first) * args.across * scalar_bytes(ws->type));
        args.n = count * LINE_PARTS;
        gpu_launch(ws->main, ws->main->backend->dense[ws->type]->line_sums, &args);
        gpu_download(ws->main, partial, args.sums, args.n * (int64_t)sizeof *partial);
        for (int64_t k = 0; k < args.n; k++)
            totals[first + k / LINE_PARTS] += partial[k];
    }
}

static double target_norm(struct dense_workspace *ws, hoist_norm norm, double *line_sums)
{
    const double largest = largest_in_target(ws, REGION_ALL, false);
    if (norm == HOIST_NORM_MAX || largest == 0 || !isfinite(largest))
        return largest;
    const int dim = norm != HOIST_NORM_INFINITY, exponent = ilogb(largest);
    const int64_t lines = tiles_axis(&ws->target, dim)->length;
    double *totals = scope_host(&ws->scope, lines, sizeof *totals);
    double *partial = scope_host(&ws->scope, ws->block * LINE_PARTS, sizeof *partial);
    const struct line_sums_args args = {
        .sums = line_sums, .exponent = -exponent, .squared = norm == HOIST_NORM_FROBENIUS};
    if (!owners_agree(ws->owners))
        return 0;
    for (int64_t left = 0; left < tiles_columns(&ws->target); left += ws->window) {
        const struct tiles window = window_load(ws, left, 0);
        add_line_sums(ws, &window, dim, args, totals + (dim ? left : 0), partial);
    }
    for (int64_t at = 0; at < lines; at += 1 << 24)
        comm_allreduce(ws->owners->comm, totals + at, (int)smaller(1 << 24, lines - at), MPI_DOUBLE,
                       MPI_SUM);
    double result = 0;
    for (int64_t i = 0; i < lines; i++)
        result = args.squared ? result + totals[i] : fmax(result, totals[i]);
    return ldexp(args.squared ? sqrt(result) : result, exponent);
}

static void reserve(struct workspace_plan *plan, struct dense_workspace *ws, void *buffers)
{
    double **line_sums = buffers;
    *line_sums = plan_reserve(plan, ws->block * LINE_PARTS, sizeof **line_sums);
}

double dense_norm(const struct operands *operands, struct tiles a, hoist_norm norm)
{
    struct dense_workspace ws;
    double *line_sums = NULL, result = 0;
    if (workspace_open(&ws, operands, a, (struct dense_routine){reserve, .buffers = &line_sums}))
        result = target_norm(&ws, norm, line_sums);
    workspace_close(&ws);
    return result;
}
