/* Kernels for diagonal scaling, ILU(0) and the dense inverse. Items are rows unless stated. */
#ifndef HOIST_GPU_KERNELS_SPARSE_PRECOND_H
#define HOIST_GPU_KERNELS_SPARSE_PRECOND_H

#include "gpu/kernels/sparse/csr.h"

#define PRECOND_KERNELS(EACH, ROWS, SUM, CUSTOM)                                                   \
    ROWS(row_weights)                                                                              \
    EACH(colour_rows)                                                                              \
    EACH(colour_keys)                                                                              \
    EACH(colour_order)                                                                             \
    EACH(permuted_lengths)                                                                         \
    EACH(permuted_rows)                                                                            \
    EACH(ilu_factor)                                                                               \
    EACH(ilu_forward)                                                                              \
    EACH(ilu_backward)                                                                             \
    EACH(dense_row_scales)                                                                         \
    EACH(dense_scatter)                                                                            \
    CUSTOM(dense_eliminate)                                                                        \
    EACH(dense_to_rows)

/* A sum below this many roundings of its terms may be nothing but rounding. */
enum { CANCELLATION = 2 };

enum row_weight {
    WEIGHT_DIAGONAL, /* 1 / a_ii, or 0 if that is zero */
    WEIGHT_L1,       /* 1 / (the row's 1-norm), with the phase of 1 / a_ii; 0 if a_ii is zero */
    WEIGHT_L1_PLAIN  /* 1 / (the row's 1-norm), or 1 for an empty row */
};

struct row_weights_args {
    struct csr m;
    void *weights;
    int64_t n;
    enum row_weight kind;
    int lanes;
};

/* One round of greedy colouring in hashed order, on the own columns of m and its transpose.
 * Colours start as -1. progress[0] is raised to 1 if a row had to wait, and progress[1] to the
 * number of colours. The colouring does not depend on the order in which rows run. */
struct colour_rows_args {
    struct csr m, transpose;
    int32_t *colours;
    int64_t *progress;
    int64_t n;
};

/* colour_keys writes colour << 32 | row. Once they are sorted, colour_order writes the row at each
 * new position to `order`, and each row's new position to `position`. */
struct colour_args {
    const int32_t *colours;
    int64_t *keys;
    int32_t *order, *position;
    int64_t n;
};
#define colour_keys_args colour_args
#define colour_order_args colour_args

/* Renumbers rows and own columns, and drops ghost columns. Lengths go to to.starts. */
struct permute_args {
    struct csr from, to;
    const int32_t *order, *position;
    int64_t n;
};
#define permuted_lengths_args permute_args
#define permuted_rows_args permute_args

/* Items are the rows of one colour, from `first` on. `m` turns into L and U, with U's diagonal
 * inverted and its position in `diagonals`; zero pivots are marked by their old row numbers.
 * The two sweeps take x in the old order, through `work` in the new one, to y in the old. */
struct ilu_args {
    struct csr m;
    int64_t *diagonals, *mark;
    const int32_t *order;
    const void *x;
    void *work, *y;
    int64_t n, first;
};
#define ilu_factor_args ilu_args
#define ilu_forward_args ilu_args
#define ilu_backward_args ilu_args

/* Gauss-Jordan elimination with row pivoting on [R A C | R], stored by rows, where the diagonal
 * scalings R and C, held in `scales`, bring A's entries near one.
 *
 * dense_row_scales and dense_scatter fill the zeroed array `to`. dense_eliminate, whose items are
 * the entries, does step `step` from `from` to `to`. pivots[k] holds the best candidate for step k.
 * dense_to_rows, whose items are the entries of the inverse, writes them to `inverse`.
 *
 * A pivot below `tiny`, or lost in its row's rounding, shows a null vector, which is pinned. In a
 * definite matrix a unit takes its place. In another, the row at hand may be independent, so the
 * column is `skipped` and the row stays a candidate. `noise` holds that rounding for even steps and
 * then for odd ones. It starts from `sizes`, as in drop_null_rows, or else from the row's 1-norm,
 * and is eliminated like one more column. */
struct gauss_jordan_args {
    struct csr m;
    struct global_csr inverse;
    const void *sizes, *from;
    void *to;
    double *scales, *noise;
    int64_t *pivots;
    bool *skipped;
    int64_t n, order, step;
    double tiny;
    int sign; /* of a matrix that looks definite, which is scaled by its diagonal; else 0 */
};
#define dense_row_scales_args gauss_jordan_args
#define dense_scatter_args gauss_jordan_args
#define dense_eliminate_args gauss_jordan_args
#define dense_to_rows_args gauss_jordan_args

#endif
