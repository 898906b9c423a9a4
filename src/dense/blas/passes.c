/* Windows for routines of several passes. In core a matrix crosses the host link once each way. */
#include "dense/blas/passes.h"

#include "dense/blas/structure.h"
#include "dense/workspace/windows.h"

#include <math.h>

void passes_begin(struct dense_workspace *ws)
{
    if (!is_out_of_core(ws))
        window_load(ws, 0, 0);
}

void passes_end(struct dense_workspace *ws)
{
    if (!is_out_of_core(ws))
        window_store(ws, 0, 0);
}

struct window window_open(struct dense_workspace *ws, int64_t left, bool lower)
{
    const int64_t top = lower ? left : 0;
    const struct window w = {is_out_of_core(ws) ? window_load(ws, left, top) : ws->work, top, left,
                             window_end(ws, left)};
    order_queues(ws, ws->main, ws->panel_queue);
    return w;
}

void window_close(struct dense_workspace *ws, const struct window *w)
{
    if (is_out_of_core(ws))
        window_store(ws, w->left, w->top);
}

static int64_t place_in(const struct window *w, int64_t column)
{
    return smaller(larger(column, w->left), w->right) - w->left;
}

struct tiles window_part(const struct window *w, int64_t top, int64_t bottom, int64_t left,
                         int64_t right)
{
    return tiles_part(w->columns, top, bottom, place_in(w, left), place_in(w, right));
}

struct tiles column_panel(const struct dense_workspace *ws, const struct window *w, int64_t top,
                          int64_t bottom, int64_t left, int64_t right)
{
    return window_has(w, left) ? window_part(w, top, bottom, left, right)
                               : tiles_part(ws->target, top, bottom, left, right);
}

struct block copy_lower_row(struct dense_workspace *ws, const struct window *w,
                            const struct tiles *l, int64_t k, int64_t end, void *buffer)
{
    const struct tiles row = tiles_part(*l, k, end, w->left, smaller(end, w->right)),
                       like = window_part(w, k, end, w->left, end);
    const struct block y = copy_panel(ws, &row, &like, 1, buffer);
    if (window_has(w, k))
        complete_triangle(ws->panel_queue, ws->type,
                          panel_part(y, &like, 1, k - w->left, end - w->left),
                          (struct triangle){.lower = true});
    return y;
}

/* The larger of an entry's two parts. */
static double size_of(hoist_type type, const void *entries, int64_t index)
{
    const int parts = scalar_is_complex(type) ? 2 : 1;
    double size = 0;
    for (int64_t i = parts * index; i < parts * (index + 1); i++) {
        const double part = fabs(scalar_is_single(type) ? (double)((const float *)entries)[i]
                                                        : ((const double *)entries)[i]);
        size = isnan(size) || size >= part ? size : part;
    }
    return size;
}

/* Positive doubles are in the order of their bits. */
static double reduce_size(struct owners *owners, double size, MPI_Op op)
{
    union {
        double size;
        int64_t bits;
    } x = {size};
    x.bits = owners_reduce(owners, x.bits, op);
    return x.size;
}

struct diagonal_range measure_diagonal(struct dense_workspace *ws, const struct tiles *a)
{
    const int64_t n = tiles_rows(a), bytes = scalar_bytes(ws->type);
    void *entries = scope_host(&ws->scope, ws->block, bytes);
    int64_t first_zero = n;
    double least = INFINITY, largest = 0;
    order_queues(ws, ws->main, ws->panel_queue);
    for (int64_t k = 0; k < n; k += ws->block) {
        const int64_t width = smaller(ws->block, n - k);
        const struct tiles square = tiles_part(*a, k, k + width, k, k + width),
                           rows = tiles_part(ws->work, k, k + width, 0, 0);
        const struct block x = copy_panel(ws, &square, &rows, 0, ws->panels[0].column);
        if (x.rows == 0 || !entries)
            continue;
        block_copy(ws->panel_queue, ws->type, block_in(ws->panels[1].column, 1, width),
                   (struct block){x.data, 1, width, x.leading + 1, HOIST_NO_TRANSPOSE});
        gpu_download(ws->panel_queue, entries, ws->panels[1].column, width * bytes);
        for (int64_t i = 0; i < width; i++) {
            const double size = size_of(ws->type, entries, i);
            least = fmin(least, size);
            largest = fmax(largest, size);
            first_zero = size == 0 ? smaller(first_zero, k + i) : first_zero;
        }
    }
    scope_free(&ws->scope, entries);
    first_zero = owners_reduce(ws->owners, first_zero, MPI_MIN);
    least = reduce_size(ws->owners, least, MPI_MIN);
    largest = reduce_size(ws->owners, largest, MPI_MAX);
    return (struct diagonal_range){least, largest, first_zero < n ? first_zero + 1 : 0};
}
