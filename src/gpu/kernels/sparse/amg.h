/* Kernels that coarsen a real matrix by smoothed aggregation. Items are rows unless stated. */
#ifndef HOIST_GPU_KERNELS_SPARSE_AMG_H
#define HOIST_GPU_KERNELS_SPARSE_AMG_H

#include "gpu/kernels/sparse/csr.h"

#define AMG_KERNELS(EACH, ROWS, SUM, CUSTOM)                                                       \
    SUM(measure_skew, 2)                                                                           \
    ROWS(filter_couplings)                                                                         \
    ROWS(smoothing_entries)                                                                        \
    ROWS(roots_start)                                                                              \
    ROWS(roots_spread)                                                                             \
    ROWS(roots_decide)                                                                             \
    EACH(roots_flag)                                                                               \
    EACH(roots_number)                                                                             \
    ROWS(join_aggregates)                                                                          \
    EACH(take_signs)                                                                               \
    EACH(tentative_lengths)                                                                        \
    EACH(tentative_entries)                                                                        \
    SUM(count_product_terms, 1)                                                                    \
    ROWS(drop_null_rows)

/* Over the pairs a_ij, a_ji of which neither is zero, sums_0 adds up the binary orders between
 * their sizes, at most 24 for a pair. sums_1 does the same with each row times its weight. The
 * weights continue over the ghosts. */
struct measure_skew_args {
    struct csr m;
    struct global_csr remote;
    const void *weights;
    struct number *sums;
    int64_t n, first;
    int sum_count;
};

#define PENALTY_RATIO 0.01

/* With each row multiplied by the sign of its diagonal, the coupling of an entry is
 * -(a_ij + a_ji) / 2. `signs` are the smoother's weights, continued over the ghosts.
 *
 * filter_couplings writes each entry's `strength`: its weighted coupling, or 0 if that is below
 * `threshold` times the row's largest. It also writes the inverse of the diagonal with the dropped
 * entries lumped on it. Each row has its own threshold, so a link may run one way only; that keeps
 * a well-conducting region from being aggregated with the poor conductor around it. A row whose
 * other entries are under PENALTY_RATIO of it, as a penalty row's are, keeps no link: the smoother
 * solves it, and inside an aggregate it would fix all the other nodes at zero. */
struct coupling_args {
    struct csr m;
    struct global_csr remote; /* unused if symmetric */
    const void *signs;
    void *inverse_diagonal;
    float *strength;
    int64_t n, first;
    int64_t longest; /* a longer row keeps no coupling, or the coarse matrix would fill in */
    double threshold;
    int lanes;
    bool symmetric;
};

#define filter_couplings_args coupling_args

/* The values, on the pattern of m, of I - omega W F or, with `by_column`, of S (I - omega F W).
 * W is `weights` and S the sign of `signs`. With `strength`, F is m filtered and W its inverse
 * diagonal; without, F is m. */
struct smoothing_entries_args {
    struct csr m;
    const float *strength;
    const void *weights, *signs;
    void *values;
    int64_t n;
    double omega;
    int lanes;
    bool by_column;
};

/* Items are nodes of `block` rows, linked by the own columns of nonzero strength. Roots form a
 * maximal set with no two within two links.
 *
 * A node's state is NODE_OUT, NODE_ROOT, or its priority while it is undecided. roots_spread writes
 * the highest state within one link to `nearby`; roots_decide looks one link further, and raises
 * *undecided if it must wait. roots_flag writes ones for roots to `numbers`; once those are
 * scanned, roots_number writes each root's aggregate to `to`, and -1 elsewhere. join_aggregates
 * copies `from` to `to`, with each free node joining its strongest neighbour's aggregate. */
#define NODE_OUT 0U
#define NODE_ROOT UINT32_MAX

struct aggregate_args {
    struct csr m;
    const float *strength;
    uint32_t *state, *nearby;
    int64_t *undecided, *numbers;
    const int32_t *from;
    int32_t *to;
    int64_t n;
    int block, lanes;
};
#define roots_start_args aggregate_args
#define roots_spread_args aggregate_args
#define roots_decide_args aggregate_args
#define roots_flag_args aggregate_args
#define roots_number_args aggregate_args
#define join_aggregates_args aggregate_args

struct take_signs_args {
    void *signs;
    const void *x;
    int64_t n;
};

/* The tentative prolongator: an aggregated row has a one in its aggregate's column, counted from
 * `first_column`. */
struct tentative_args {
    struct global_csr t;
    const int32_t *aggregates;
    int64_t n, first_column;
};
#define tentative_lengths_args tentative_args
#define tentative_entries_args tentative_args

/* sums = the sum over the rows of the product of their lengths in `left` and `right`: the number
 * of terms in left^T right. */
struct count_product_terms_args {
    const int64_t *left, *right; /* the rows' starts */
    struct number *sums;
    int64_t n;
    int sum_count;
};

/* A region with no boundary can shrink to one coarse row that holds only rounding noise, which must
 * not be inverted. A coarse row's size, the sum of |r_ij| times the fine rows' sizes, says how
 * large its terms were; with `orthonormal` transfers, r_ij^2 takes the place of |r_ij|. This writes
 * it, and zeroes the rows whose diagonal is lost in it. With `inverted`, the fine sizes are given
 * as their inverses. */
struct drop_null_rows_args {
    struct csr restriction, coarse;
    const void *fine_sizes, *ghost_sizes;
    void *sizes;
    int64_t n, owned;
    int lanes;
    bool inverted, orthonormal;
};

#endif
