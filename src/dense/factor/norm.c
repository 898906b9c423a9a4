/* Norms. One pass finds the largest entry. A second sums the lines, scaled by that so that nothing
 * overflows, and one reduction adds the owners' sums. */
#include "dense/factor/algorithms.h"

#include "gpu/kernels/dense/table.h"

#include <math.h>
#include <string.h>

/* `shift` is how far right of the diagonal the matrix's corner lies. */
static void search(struct engine *e, const struct tiles *t, enum region region, int64_t shift,
                   bool by_parts)
{
    const struct block local = tiles_local(t);
    struct placing columns = tiles_placing(t, 1);
    columns.shift += shift;
    GPU_RUN_DENSE(e->main, e->type, largest_entry, .a = local.data, .largest = e->word,
                  .n = smaller(local.rows * local.columns, e->main->backend->parallel_items),
                  .rows = local.rows, .columns = local.columns, .leading = local.leading,
                  .places = {tiles_placing(t, 0), columns}, .region = region, .by_parts = by_parts);
}

double largest_in_target(struct engine *e, enum region region, bool by_parts)
{
    gpu_fill(e->main, e->word, 0, sizeof *e->word);
    for (int64_t left = (larger(tiles_columns(&e->target), 1) - 1) / e->slab * e->slab; left >= 0;
         left -= e->slab) {
        const struct tiles slab = engine_load(e, left, region == REGION_LOWER ? left : 0);
        search(e, &slab, region, left, by_parts);
    }
    const int64_t bits = owners_reduce(e->owners, gpu_read_integer(e->main, e->word), MPI_MAX);
    double largest;
    memcpy(&largest, &bits, sizeof largest);
    return largest;
}

/* Adds a slab's sums along its rows (side 0) or columns to totals, by their place in the slab. */
static void add_line_sums(struct engine *e, const struct tiles *slab, int side,
                          struct line_sums_args args, double *totals, double *partial)
{
    const struct block local = tiles_local(slab);
    const struct axis *axis = &slab->axes[side];
    args.length = side ? local.rows : local.columns;
    args.along = side ? 1 : local.leading;
    args.across = side ? local.leading : 1;
    args.parts = LINE_PARTS;
    for (int64_t first = 0, count; first < axis->length; first += count) {
        count = axis_run(axis, first);
        if (!owns(slab, side, first) || args.length == 0)
            continue;
        args.a = advance(local.data,
                         own_before(slab, side, first) * args.across * scalar_bytes(e->type));
        args.n = count * LINE_PARTS;
        gpu_launch(e->main, e->main->backend->dense[e->type]->line_sums, &args);
        gpu_download(e->main, partial, args.sums, args.n * (int64_t)sizeof *partial);
        for (int64_t k = 0; k < args.n; k++)
            totals[first + k / LINE_PARTS] += partial[k];
    }
}

double target_norm(struct engine *e, hoist_norm norm)
{
    const double largest = largest_in_target(e, REGION_ALL, false);
    if (norm == HOIST_NORM_MAX || largest == 0 || !isfinite(largest))
        return largest;
    const int side = norm != HOIST_NORM_INFINITY, exponent = ilogb(largest);
    const int64_t lines = tiles_axis(&e->target, side)->length;
    double *totals = scope_host(&e->scope, lines, sizeof *totals);
    double *partial = scope_host(&e->scope, e->block * LINE_PARTS, sizeof *partial);
    const struct line_sums_args args = {
        .sums = e->line_sums, .exponent = -exponent, .squared = norm == HOIST_NORM_FROBENIUS};
    if (!owners_agree(e->owners))
        return 0;
    for (int64_t left = 0; left < tiles_columns(&e->target); left += e->slab) {
        const struct tiles slab = engine_load(e, left, 0);
        add_line_sums(e, &slab, side, args, totals + (side ? left : 0), partial);
    }
    for (int64_t at = 0; at < lines; at += 1 << 24)
        MPI_Allreduce(MPI_IN_PLACE, totals + at, (int)smaller(1 << 24, lines - at), MPI_DOUBLE,
                      MPI_SUM, e->owners->comm);
    double result = 0;
    for (int64_t i = 0; i < lines; i++)
        result = args.squared ? result + totals[i] : fmax(result, totals[i]);
    return ldexp(args.squared ? sqrt(result) : result, exponent);
}
