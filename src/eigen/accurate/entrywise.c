/* Each operation is one pass over the block-cyclic work matrix, a window at a time. Only the
 * measures of columns are communicated, by two reductions of n numbers. */
#include "eigen/accurate/entrywise.h"

#include "dense/blas/norm.h"
#include "dense/workspace/windows.h"
#include "gpu/kernels/eigen/table.h"

#include <math.h>

/* The most columns that one launch measures. */
enum { MEASURED_COLUMNS = 512 };

static struct wide_factor *upload_factors(struct scope *scope, int64_t count, long double common,
                                          const long double *own)
{
    struct wide_factor *factors = scope_host(scope, count, sizeof *factors);
    for (int64_t i = 0; factors && i < count; i++) {
        const long double x = own ? common * own[i] : common;
        const int exponent = x != 0 ? ilogbl(x) : 0;
        factors[i] = (struct wide_factor){(double)ldexpl(x, -exponent), exponent};
    }
    return factors ? scope_upload(scope, factors, count, sizeof *factors) : NULL;
}

static void scale_windows(const struct operands *operands, struct scaling scaling)
{
    const struct tiles *a = &operands->tiles[0];
    struct scope scope = scope_open(&operands->context->owners->gpu);
    const struct wide_factor *rows =
        upload_factors(&scope, tiles_rows(a), scaling.factor, scaling.rows);
    const struct wide_factor *columns =
        upload_factors(&scope, tiles_columns(a), 1, scaling.columns);
    gpu_synchronize(operands->context->owners->queue);
    struct dense_workspace ws;
    const bool open =
        workspace_open(&ws, operands, *a, (struct dense_routine){.small_chunks = true});
    for (int64_t left = 0; open && left < tiles_columns(a); left += ws.window) {
        const struct tiles window = window_load(&ws, left, 0);
        const struct block local = tiles_local(&window);
        struct index_map across = tiles_index_map(&window, 1);
        across.shift += left;
        GPU_RUN_EIGEN(ws.main, ws.type, scale_both_sides, local.data, rows, columns,
                      .n = local.rows * local.columns, .rows = local.rows, .leading = local.leading,
                      .places = {tiles_index_map(&window, 0), across}, .vacant = scaling.vacant,
                      .lower = scaling.lower);
        window_store(&ws, left, 0);
    }
    workspace_close(&ws);
    scope_close(&scope);
}

hoist_status scale_matrix(hoist_dense *a, struct scaling scaling)
{
    struct dense_call d;
    if (!dense_enter(&d, __func__, "a", (const hoist_dense *const[]){a}))
        return HOIST_ERROR_ARGUMENT;
    if (dense_start(&d))
        scale_windows(&d.operands, scaling);
    return dense_leave(&d);
}

hoist_status add_matrix(double factor, hoist_dense *a, const hoist_dense *b)
{
    struct dense_call d;
    if (!dense_enter(&d, __func__, "ba", (const hoist_dense *const[]){b, a}))
        return HOIST_ERROR_ARGUMENT;
    if (dense_start(&d)) {
        const struct block added = tiles_local(&b->tiles);
        block_update(a->context->owners->queue, a->tiles.type, tiles_local(&a->tiles),
                     (struct region_args){.added = added.data,
                                          .added_leading = added.leading,
                                          .factor = NUMBER(factor)});
    }
    return dense_leave(&d);
}

hoist_status multiply_matrices(double alpha, hoist_transpose op, const hoist_dense *a,
                               const hoist_dense *b, hoist_dense *c)
{
    const double doubles[2] = {alpha, 0}, zero[2] = {0, 0};
    const float singles[2] = {(float)alpha, 0};
    const void *factor = scalar_is_single(a->tiles.type) ? (const void *)singles : doubles;
    return hoist_dense_multiply(op, HOIST_NO_TRANSPOSE, factor, a, b, zero, c);
}

/* Adds this owner's part of a window to the measures of the window's columns, a block at a time. */
static void measure_window(struct dense_workspace *ws, const struct tiles *window,
                           struct measure_columns_args args, struct column_measure *parts,
                           double *largest, double *sums)
{
    const struct block local = tiles_local(window);
    args.rows = local.rows;
    args.leading = local.leading;
    args.row_places = tiles_index_map(window, 0);
    for (int64_t first = 0, count; first < tiles_columns(window); first += count) {
        count = smaller(axis_run(&window->axes[1], first), MEASURED_COLUMNS);
        if (!owns(window, 1, first) || local.rows == 0)
            continue;
        args.a = advance(local.data,
                         own_before(window, 1, first) * local.leading * scalar_bytes(ws->type));
        args.n = count * LINE_PARTS;
        gpu_launch(ws->main, ws->main->backend->eigen[ws->type]->measure_columns, &args);
        gpu_download(ws->main, parts, args.measures, args.n * (int64_t)sizeof *parts);
        for (int64_t k = 0; k < args.n; k++) {
            const int64_t j = first + k / LINE_PARTS;
            largest[j] = isnan(parts[k].largest) ? INFINITY : fmax(largest[j], parts[k].largest);
            sums[j] += parts[k].sum;
        }
    }
}

static void measure_windows(const struct operands *operands, const double *weights, double *largest,
                            double *sums)
{
    const struct tiles *a = &operands->tiles[0];
    const int64_t n = tiles_columns(a), items = smaller(n, MEASURED_COLUMNS) * LINE_PARTS;
    struct owners *owners = operands->context->owners;
    struct scope scope = scope_open(&owners->gpu);
    struct column_measure *parts = scope_host(&scope, items, sizeof *parts);
    const struct measure_columns_args args = {
        .weights = scope_upload(&scope, weights, tiles_rows(a), sizeof *weights),
        .measures = scope_device(&scope, items, sizeof *parts),
        .parts = LINE_PARTS};
    gpu_synchronize(owners->queue);
    for (int64_t j = 0; j < n; j++)
        largest[j] = sums[j] = 0;
    struct dense_workspace ws;
    const bool open =
        workspace_open(&ws, operands, *a, (struct dense_routine){.small_chunks = true});
    for (int64_t left = 0; open && left < n; left += ws.window) {
        const struct tiles window = window_load(&ws, left, 0);
        measure_window(&ws, &window, args, parts, largest + left, sums + left);
    }
    workspace_close(&ws);
    scope_close(&scope);
    if (owners->size > 1) {
        MPI_Allreduce(MPI_IN_PLACE, largest, (int)n, MPI_DOUBLE, MPI_MAX, owners->comm);
        MPI_Allreduce(MPI_IN_PLACE, sums, (int)n, MPI_DOUBLE, MPI_SUM, owners->comm);
    }
}

hoist_status measure_matrix(const hoist_dense *a, const double *weights, double *largest,
                            double *sums)
{
    struct dense_call d;
    if (!dense_enter(&d, __func__, "a", &a))
        return HOIST_ERROR_ARGUMENT;
    const size_t bytes = (size_t)tiles_columns(&a->tiles) * sizeof *sums;
    if (dense_start(&d))
        measure_windows(&d.operands, weights, largest, sums);
    if (dense_finish(&d)) {
        context_broadcast(a->context, largest, bytes);
        context_broadcast(a->context, sums, bytes);
    }
    return call_leave(d.call);
}
