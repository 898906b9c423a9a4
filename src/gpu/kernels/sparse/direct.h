/* Kernels of the sparse direct solver. They work on a whole square matrix A on one owner, and items
 * are rows unless stated. What is factored is F = R P A C + a diagonal, where R and C scale by
 * powers of two, and P moves row i to targets[i]. NULL targets leave the rows in place.
 *
 * A pin adds the sign of its estimate to a diagonal entry of F. An array of pins has for each
 * position 0 or, if it is pinned, 1 more than its row of A; NULL means none. */
#ifndef HOIST_GPU_KERNELS_SPARSE_DIRECT_H
#define HOIST_GPU_KERNELS_SPARSE_DIRECT_H

#include "gpu/kernels/sparse/csr.h"

#include <string.h>

#define DIRECT_KERNELS(EACH, ROWS, SUM, CUSTOM)                                                    \
    ROWS(pattern_keys)                                                                             \
    EACH(pattern_starts)                                                                           \
    EACH(pattern_columns)                                                                          \
    EACH(hash_rows)                                                                                \
    EACH(find_leaders)                                                                             \
    EACH(list_leaders)                                                                             \
    EACH(entry_logarithms)                                                                         \
    ROWS(read_diagonal)                                                                            \
    ROWS(find_weak_rows)                                                                           \
    EACH(estimate_pivots)                                                                          \
    ROWS(fill_factor_input)                                                                        \
    EACH(scale_for_factor)                                                                         \
    ROWS(weighted_residual)                                                                        \
    EACH(compensated_residual)                                                                     \
    EACH(choose_pin)

/* The key of position (i, j) is i n + j. pattern_keys writes those of the diagonal, and then for
 * each entry of P A either its own and its mirror image's or, with `upper`, the upper of the two.
 * Given `count` sorted keys and their `places` among the distinct ones, pattern_starts fills the
 * order + 1 starts of `m`, and pattern_columns, whose items are keys, its columns. */
struct pattern_args {
    struct csr m;
    const int32_t *targets;
    int64_t *keys;
    const int64_t *places;
    int64_t n, order, count;
    int lanes;
    bool upper;
};
#define pattern_keys_args pattern_args
#define pattern_starts_args pattern_args
#define pattern_columns_args pattern_args

/* Graph compression, on a symmetric pattern with a full diagonal. Rows with the same columns have
 * the same hash, and the first of them is their leader. For each leader, list_leaders takes the
 * other leaders in its row: it writes their count to to.starts or, given to.columns, lists them. */
struct compression_args {
    struct csr m, to;
    uint64_t *hashes;
    int32_t *leaders;
    int64_t n;
};
#define hash_rows_args compression_args
#define find_leaders_args compression_args
#define list_leaders_args compression_args

/* Items are entries: logarithms_k = log2 |values_k|. */
struct entry_logarithms_args {
    const void *values;
    float *logarithms;
    int64_t n;
};

/* What is expected of a diagonal position of P A. It is weak if it is negligible in its row. */
struct pivot {
    struct number diagonal; /* with its row scaled by 2^row_exponent, as is the estimate */
    struct number estimate; /* of the pivot: the diagonal or, if weak, the Schur complement's */
    int32_t row_exponent;   /* R's is the sum of both exponents */
    int32_t column_exponent;
    bool shifted; /* the diagonal is negligible beside the estimate too */
};

/* All start as zero. */
struct pivot_counts {
    int64_t isolated;    /* unknowns whose row and column are both empty */
    int64_t unsupported; /* weak, with no neighbour whose elimination would fill it in */
    int64_t empty_row_mark, empty_column_mark;
};

/* Three passes, in this order, fill `pivots` and `weak`. Given `used` and `pins`, which start as
 * zero, they also find empty columns, and pin isolated unknowns. A diagonal entry is negligible at
 * `negligible` times the other. */
struct pivots_args {
    struct csr m;
    const int32_t *targets;
    struct pivot *pivots;
    bool *weak, *used;
    int32_t *pins;
    struct pivot_counts *counts;
    int64_t n;
    double negligible;
    int lanes;
    bool scales_rows;
};
#define read_diagonal_args pivots_args
#define find_weak_rows_args pivots_args
#define estimate_pivots_args pivots_args

/* Writes F into the zeroed values of `to`, only its upper triangle if that is all `to` has. A
 * shifted pivot gains `shift` times its estimate. */
struct fill_factor_input_args {
    struct csr m, to;
    const int32_t *targets;
    const struct pivot *pivots;
    const int32_t *pins;
    int64_t n;
    double shift;
    int lanes;
    bool upper;
};

/* Items are the entries of vectors of length `order`. With `rows`, y = R P x or, with `back`,
 * y = P^T R x; otherwise y = C x. It may conjugate as well. */
struct scale_for_factor_args {
    void *y;
    const void *x;
    const int32_t *targets;
    const struct pivot *pivots;
    int64_t n, order;
    bool rows, back, conjugate;
};

/* Maxima of doubles, kept as their bits, which order as they do. All start as zero, and a NaN
 * counts as infinity. W has the weights, and E the pins in the units of A. */
struct residual_sizes {
    int64_t residual; /* of |W r| */
    int64_t pinned;   /* of |W E x|, which is what r lacks of the residual of A alone */
    int64_t floor;    /* of W (|A| |x| + |b|) */
    int64_t rhs;      /* of |W b| */
    int64_t solution; /* of |C^-1 x| */
    int64_t unsolved; /* of |R (b - A x)|, in the rows where that is more than rounding */
    int64_t load;     /* of |R b| */
};

/* r = b - (A + E) x, summed in double precision. b may be NULL. Up to `rounding` times the sum of a
 * row's terms is rounding. For the transpose R and C change places. */
struct weighted_residual_args {
    struct csr m;
    const void *x, *b, *weights;
    void *r;
    const int32_t *pins;
    const int32_t *targets;
    const struct pivot *pivots;
    struct residual_sizes *sizes;
    int64_t n;
    int lanes;
    bool transposed; /* `m` is the transpose of A */
    double rounding;
};

/* r = b - A x, as if in twice double precision and then rounded. b may be NULL. */
struct compensated_residual_args {
    struct csr m;
    const void *x, *b;
    void *r;
    int64_t n;
};

/* Given null vectors `right` of A and `left` of its transpose, finds the diagonal position of F at
 * which their scaled product is largest. *best starts as zero, and gets its row of A in its low
 * 31 bits. */
struct choose_pin_args {
    const void *right, *left;
    const int32_t *targets;
    const struct pivot *pivots;
    int64_t *best;
    int64_t n;
};

#endif
