/* Kernels for products of a sparse matrix with one vector or several. */
#ifndef HOIST_GPU_KERNELS_SPARSE_SPMV_H
#define HOIST_GPU_KERNELS_SPARSE_SPMV_H

#include "gpu/kernels/common/vector.h"
#include "gpu/kernels/sparse/csr.h"

#include <stdalign.h>

#define SPMV_KERNELS(EACH, ROWS, SUM, CUSTOM)                                                      \
    EACH(order_rows)                                                                               \
    ROWS(measure_slices)                                                                           \
    ROWS(fill_slices)                                                                              \
    EACH(round_values)                                                                             \
    CUSTOM(spmv)                                                                                   \
    CUSTOM(spmm)                                                                                   \
    SUM(rounding_scale, 1)

/* Sliced ELL. A slice has SLICE lanes, and each of its rows takes 2^lane_bits neighbouring lanes,
 * which take the row's entries cyclically. The lanes' entries are interleaved, so that a warp reads
 * consecutive words. Short lanes are padded with column -1.
 *
 * If the entries of a slice lie on few diagonals, as a stencil's do, the lanes take those
 * cyclically, and the slice has a struct diagonal for each in place of its columns. It is known by
 * having fewer words of `columns` than values.
 *
 * Where neighbouring rows differ much in length, as those of high-order elements do, each
 * SORTING_WINDOW rows are sorted by length to save padding: SELL-C-sigma (Kreutzer et al.). */
enum { SLICE = 32, MOST_DIAGONAL_LANE_BITS = 2, SORTING_WINDOW = 256 };

struct diagonal {
    alignas(8) int32_t offset; /* from the row to the column */
    uint32_t lanes;            /* a bit for each whose row has an entry on it */
};

struct slices {
    int64_t *starts, *column_starts;
    int32_t *columns;
    void *values;   /* with `single`, floats that stand for doubles */
    int32_t *order; /* the row at each position, or NULL if they are not sorted */
    /* NULL without ghost columns; else the number of slices before each that have one, and a list
     * of those slices. */
    int64_t *boundary_before;
    int32_t *boundary;
};

/* Items are slices, and `lanes` is SLICE. measure_slices writes their sizes to to.starts and
 * to.column_starts, and a flag to to.boundary_before. Once those are scanned, fill_slices does the
 * rest: the layout if `lays_out`, and the values if there is an array for them.
 *
 * order_rows, whose items are rows, fills to.order. */
struct pack_args {
    struct csr from;
    struct slices to;
    int64_t n, rows, owned;
    int lanes, lane_bits;
    bool seeks_diagonals, lays_out, single;
};
#define order_rows_args pack_args
#define measure_slices_args pack_args
#define fill_slices_args pack_args

struct round_values_args {
    const void *from;
    float *to;
    int64_t n;
};

/* With t = A x, y = of_product * weights * (t - b) + of_x * x + of_other * other. NULL arrays are
 * left out, as is x when of_x is 0. y may be `other` or b, but not x. With `sums`, sums = x^H y.
 *
 * Items are slices: those without ghost columns or, with `on_boundary`, the listed ones, for which
 * x continues in `ghosts` and the sum is added to what `sums` holds. */
struct spmv_args {
    struct slices m;
    void *y;
    const void *x, *ghosts, *b, *weights, *other;
    struct number *sums;
    int64_t n, rows, owned;
    double of_product, of_x, of_other;
    int lane_bits;
    bool on_boundary, single; /* with `single` there are no sums */
};

/* `spmv` without sums, on `count` columns that share the weights and the factors. Each gets the sum
 * that it would get alone. Ghost i of column j is ghosts[count * i + j]. */
struct spmm_args {
    struct slices m;
    void *y[COLUMNS_AT_ONCE];
    const void *x[COLUMNS_AT_ONCE], *b[COLUMNS_AT_ONCE], *other[COLUMNS_AT_ONCE];
    const void *ghosts, *weights;
    int64_t n, rows, owned;
    double of_product, of_x, of_other;
    int count, lane_bits;
    bool on_boundary, single;
};

/* sums = the squared 2-norm of weights * (|A| |x| + |b|). Items are rows. */
struct rounding_scale_args {
    struct csr m;
    const void *x, *ghosts, *b, *weights;
    struct number *sums;
    int64_t n;
    int sum_count;
};

#endif
