/* Kernels that find the constraint rows of a saddle-point matrix and split it into blocks. Items
 * are the rows of the whole matrix unless stated. */
#ifndef HOIST_GPU_KERNELS_SPARSE_SADDLE_H
#define HOIST_GPU_KERNELS_SPARSE_SADDLE_H

#include "gpu/kernels/common/vector.h"
#include "gpu/kernels/sparse/csr.h"

#define SADDLE_KERNELS(EACH, ROWS, SUM, CUSTOM)                                                    \
    ROWS(mark_constraints)                                                                         \
    ROWS(survey_constraints)                                                                       \
    SUM(count_constraints, CONSTRAINT_COUNTS)                                                      \
    EACH(flag_block_rows)                                                                          \
    EACH(number_block_rows)                                                                        \
    EACH(component_keys)                                                                           \
    SUM(compare_components, COMPONENT_COUNTS)                                                      \
    EACH(interleave_components)                                                                    \
    SUM(drop_unrelated_links, UNRELATED_COUNTS)                                                    \
    ROWS(count_block_entries)                                                                      \
    ROWS(copy_block_entries)                                                                       \
    EACH(split_vector)                                                                             \
    EACH(merge_vector)                                                                             \
    EACH(indicate_rows)                                                                            \
    EACH(invert_entries)                                                                           \
    EACH(amplify_weights)

/* The blocks of rows: the unknowns proper, such as velocities; the constraints that form a field,
 * such as pressures; and the few other constraints.
 *
 * A row's label is LABEL_BASE times its global number within its block, plus the block. Labels are
 * doubles, which halos can carry. */
enum saddle_block {
    BLOCK_PRIMAL,
    BLOCK_DUAL,
    BLOCK_BORDER,
    BLOCKS,
    BLOCK_ALL = BLOCKS,
    LABEL_BASE = 4
};

/* Every rule takes the rows with a zero diagonal or a negative field for constraints, and these: */
enum constraint_rule {
    RULE_ZERO,   /* no others */
    RULE_BORDER, /* no others, and all go to the border */
    RULE_SIGN,   /* the diagonal has the sign opposite to `sign`, or is negligible */
    RULE_SKEW,   /* a_ij = -conj(a_ji) for some j with a larger diagonal */
    RULE_FIELD,  /* the row is in `field` */
};

/* What a row may be found to be. Below, c = a_ii, and q = -sum over primal j of a_ij a_ji / a_jj.
 */
enum constraint_trait {
    TRAIT_DUAL,
    TRAIT_BORDER,        /* it has over `dense_length` entries, or is a constraint on constraints */
    TRAIT_UNCOUPLED,     /* dual, with q = 0 */
    TRAIT_UNSTABLE,      /* dual, with a c that cancels q or dwarfs it */
    TRAIT_MASS,          /* dual, and its entries in dual columns add up to clearly more than c */
    TRAIT_SKEW,          /* under RULE_SKEW, it has a skew coupling within its own block */
    CONSTRAINT_STRENGTH, /* no trait: the sum of |q / c| over the dual rows, each capped */
    CONSTRAINT_COUNTS
};

/* mark_constraints labels each row BLOCK_PRIMAL or BLOCK_DUAL. Once the ghosts have their labels,
 * survey_constraints gives each row its traits, a bit for each, and the estimate d = c + q of the
 * Schur complement's diagonal; c is left out where the field is negative. count_constraints counts
 * the traits, and relabels the border's rows. */
struct constraint_args {
    struct csr m;
    struct global_csr remote;
    const void *weights;  /* 1 / a_ii or 0, with the ghosts */
    const double *fields; /* may be NULL */
    double *labels;       /* with the ghosts */
    int32_t *traits;
    double *strengths;
    void *schur_weights; /* 1 / d, or 0 */
    void *left, *right;  /* left_i c right_i = d, and both have the same size */
    struct number *sums;
    int64_t n, first, dense_length;
    enum constraint_rule rule;
    int sign, field, lanes, sum_count;
    bool seeks_negligible;
};
#define mark_constraints_args constraint_args
#define survey_constraints_args constraint_args
#define count_constraints_args constraint_args

/* flag_block_rows writes to `places` whether a row is in the block. After a scan of that,
 * number_block_rows completes those rows' labels and lists them in `rows`. */
struct number_block_rows_args {
    double *labels;
    int64_t *places;
    int32_t *rows;
    int64_t n, first;
    enum saddle_block block;
};
#define flag_block_rows_args number_block_rows_args

/* The numbers of pairs of rows. */
enum { COMPONENTS_COMPARED, COMPONENTS_SHARE_DUAL, COMPONENTS_SHARE_PRIMAL, COMPONENT_COUNTS };

/* Items are the primal `rows`. component_keys writes field << 32 | row for each. Key c nodes + k is
 * then taken for component c of node k. compare_components, whose items are a sample of the nodes,
 * counts the rows that have a column in common with their node's first. interleave_components
 * rewrites `rows` and their labels node by node. */
struct component_args {
    struct csr m;
    const double *fields; /* may be NULL */
    double *labels;
    int32_t *rows;
    int64_t *keys;
    struct number *sums;
    int64_t n, nodes, first;
    int components, sum_count;
};
#define component_keys_args component_args
#define compare_components_args component_args
#define interleave_components_args component_args

/* The sum over the rows of the share of their 1-norms that was dropped, and the number of rows that
 * have lost a good share, and nothing of their sum. */
enum { UNRELATED_SHARE, UNRELATED_BALANCED, UNRELATED_COUNTS };

/* Items are rows. Copies the entries of m to `values`, if that is not NULL, with zeros for those
 * whose row and column do not move together in the `count` vectors. These continue over the
 * ghosts. */
struct drop_unrelated_links_args {
    struct csr m;
    const void *vectors[COLUMNS_AT_ONCE];
    void *values;
    struct number *sums;
    int64_t n;
    int count, sum_count;
};

/* Items are the listed rows, or all. Takes their entries in one block of columns, or in all, times
 * factor left_i right_j; either vector may be NULL. With `lifts`, a dual row becomes a row of the
 * identity instead, unless its field is negative: then it is empty, as is a row of the border.
 * count_block_entries writes the lengths to to.starts, and copy_block_entries the rest. */
struct block_entries_args {
    struct csr from;
    struct global_csr to;
    const int32_t *rows;
    const double *labels, *fields;
    const int64_t *ghost_ids;
    const void *left, *right;
    int64_t n, first, owned;
    double factor;
    enum saddle_block columns;
    int lanes;
    bool lifts;
};
#define count_block_entries_args block_entries_args
#define copy_block_entries_args block_entries_args

/* split_vector copies x to its primal and dual parts. merge_vector makes y of those times their
 * factors, with zeros on the border. */
struct split_vector_args {
    const double *labels;
    const void *x;
    void *y, *primal, *dual;
    int64_t n, first_primal, first_dual;
    double of_primal, of_dual;
};
#define merge_vector_args split_vector_args

/* y_i is 1 in the row with that label or, if it is negative, off the border; and otherwise 0. */
struct indicate_rows_args {
    const double *labels;
    void *y;
    int64_t n;
    double label;
};

/* Items are entries: y_i = 1 / y_i, unless that is zero. */
struct invert_entries_args {
    void *y;
    int64_t n;
};

/* Items are the listed rows: weights[rows_i] *= |gains_i|, where that is finite and above 1. */
struct amplify_weights_args {
    void *weights;
    const void *gains;
    const int32_t *rows;
    int64_t n;
};

#endif
