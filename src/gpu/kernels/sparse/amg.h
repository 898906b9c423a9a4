/* Kernels that coarsen a matrix by smoothed aggregation. Items are rows unless stated. */
#ifndef HOIST_GPU_KERNELS_SPARSE_AMG_H
#define HOIST_GPU_KERNELS_SPARSE_AMG_H

#include "gpu/kernels/sparse/csr.h"

#define AMG_KERNELS(EACH, ROWS, SUM, CUSTOM)                                                       \
    SUM(measure_skew, 2)                                                                           \
    SUM(classify_rows, ROW_CLASSES)                                                                \
    SUM(find_dirichlet_rows, 1)                                                                    \
    ROWS(split_dirichlet_rows)                                                                     \
    EACH(solve_dirichlet_rows)                                                                     \
    ROWS(filter_couplings)                                                                         \
    SUM(count_oblique_rows, 1)                                                                     \
    ROWS(lower_energy)                                                                             \
    EACH(conjugate_values)                                                                         \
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

/* Sorts rows by z = (sum_j a_ij) / a_ii, which is zero for a Laplacian, positive with a mass term
 * and negative for waves. Under a magnetic field, sizes take the place of the entries. */
enum row_class {
    ROWS_ELLIPTIC,    /* counts those whose z is small */
    ROWS_WAVE_NUMBER, /* sums -Re z over the rows of waves that are hardly damped */
    ROW_CLASSES
};

struct classify_rows_args {
    struct csr m;
    struct number *sums;
    int64_t n;
    int sum_count;
    bool magnetic;
};

/* A Dirichlet row holds only its diagonal. find_dirichlet_rows writes the inverse of that, or zero
 * for another row, and sums the signs of the other rows' diagonals.
 *
 * With those `inverses` continued over the ghosts, split_dirichlet_rows writes two sets of values
 * on the pattern of m. `decoupled` is m with zeros in the columns of Dirichlet rows, whose
 * diagonals get the given sign. `lifting` is empty in those rows, and elsewhere I - m
 * diag(inverses). */
struct dirichlet_args {
    struct csr m;
    void *inverses, *decoupled, *lifting;
    struct number *sums;
    int64_t n;
    int sum_count, sign, lanes;
};
#define find_dirichlet_rows_args dirichlet_args
#define split_dirichlet_rows_args dirichlet_args

/* In Dirichlet rows y = of_y y + inverses b, where a NULL b is zero. */
struct solve_dirichlet_rows_args {
    void *y;
    const void *b, *inverses;
    int64_t n;
    bool adds; /* of_y is one, and otherwise zero */
};

#define PENALTY_RATIO 0.01

/* With each row turned so that its diagonal is positive, the coupling of an entry is
 * -Re(a_ij + a_ji) / 2. `signs` are the smoother's weights, continued over the ghosts.
 *
 * filter_couplings writes each entry's `strength`: its weighted coupling, or 0 if that is below
 * `threshold` times the row's largest. It also writes the inverse of the diagonal with the dropped
 * entries lumped on it. Each row has its own threshold, so a link may run one way only; that keeps
 * a well-conducting region from being aggregated with the poor conductor around it. A row whose
 * other entries are under PENALTY_RATIO of it, as a penalty row's are, keeps no link: the smoother
 * solves it, and inside an aggregate it would fix all the other nodes at zero.
 *
 * count_oblique_rows, for a real matrix, counts those whose diagonal lumping has raised by a
 * twentieth. A row of up to nine entries, for which a wide prolongator is cheap, also counts if it
 * has positive entries but too few for a stretched cell. */
struct coupling_args {
    struct csr m;
    struct global_csr remote; /* unused if symmetric */
    const void *signs;
    void *inverse_diagonal;
    float *strength;
    struct number *sums;
    int64_t n, first;
    int64_t longest; /* a longer row keeps no coupling, or the coarse matrix would fill in */
    double threshold;
    /* With `magnetic`, an entry counts as -|a_ij| unless |Im a_ij| <= positive_cone Re a_ij. */
    double positive_cone;
    double usual_positive; /* positive entries up to this share of the diagonal cancel nothing */
    int lanes, sum_count;
    bool symmetric, magnetic;
    bool cancels; /* positive entries raise their row's threshold */
};
#define filter_couplings_args coupling_args
#define count_oblique_rows_args coupling_args

/* One step of descent on the energy of the columns of p, within its pattern and keeping its row
 * sums: values = p - gain W E + momentum (p - older), where E is m p on that pattern, less the mean
 * of each row. `remote` holds the rows of p for the ghosts of m, and `older` may be NULL. */
struct lower_energy_args {
    struct csr m, p;
    struct global_csr remote;
    const int64_t *ghost_ids; /* of p's columns, like `first_column` and `owned` */
    const void *weights, *older;
    void *values;
    int64_t n, first_column, owned;
    double gain, momentum;
    int lanes;
};

struct conjugate_values_args {
    void *values;
    int64_t n;
};

/* The values, on the pattern of m, of I - omega W F or, with `by_column`, of S (I - omega F W).
 * W is `weights` and S the sign of `signs`. F is m without the entries of zero `strength`, and W
 * its inverse diagonal. */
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

/* Items are nodes, which are rows, linked by the own columns of nonzero strength. Roots form a
 * maximal set with no two within two links.
 *
 * A node's state is NODE_OUT, NODE_ROOT, or its priority while it is undecided. roots_spread writes
 * the highest state within one link to `nearby`; roots_decide looks one link further, and raises
 * *undecided if it must wait. roots_flag writes ones for roots to `numbers`; once those are
 * scanned, roots_number writes each root's aggregate to `to`, and -1 elsewhere. join_aggregates
 * copies `from` to `to`, with each free node joining its strongest neighbour's aggregate. Given
 * `phases`, a root's is one, and a node that joins j takes the one that minimizes the energy of
 * their link: that of -sign a_ij phase_j. */
#define NODE_OUT 0U
#define NODE_ROOT UINT32_MAX

struct aggregate_args {
    struct csr m;
    const float *strength;
    void *phases;
    uint32_t *state, *nearby;
    int64_t *undecided, *numbers;
    const int32_t *from;
    int32_t *to;
    int64_t n;
    int lanes, sign;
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

/* The tentative prolongator: an aggregated row has its phase, or without them a one, in its
 * aggregate's column, counted from `first_column`. */
struct tentative_args {
    struct global_csr t;
    const int32_t *aggregates;
    const void *phases;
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
 * large its terms were. This writes
 * it, and zeroes the rows whose diagonal is lost in it. With `inverted`, the fine sizes are given
 * as their inverses. */
struct drop_null_rows_args {
    struct csr restriction, coarse;
    const void *fine_sizes, *ghost_sizes;
    void *sizes;
    int64_t n, owned;
    int lanes;
    bool inverted;
};

#endif
