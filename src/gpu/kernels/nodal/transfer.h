/* Kernels that make the transfers of nodal aggregation. Items are rows unless stated. */
#ifndef HOIST_GPU_KERNELS_NODAL_TRANSFER_H
#define HOIST_GPU_KERNELS_NODAL_TRANSFER_H

#include "gpu/kernels/sparse/csr.h"

#define TRANSFER_KERNELS(EACH, ROWS, SUM, CUSTOM)                                                  \
    ROWS(node_couplings)                                                                           \
    ROWS(node_smoothing) EACH(translations) EACH(mode_lengths) EACH(mode_entries) EACH(node_keys)  \
        EACH(orthonormalize_aggregates)

/* Keeps the entries between two nodes whose weighted size reaches `threshold` times the largest
 * such in the row. */
struct node_couplings_args {
    struct csr m;
    const void *signs;
    float *strength;
    int64_t n;
    double threshold;
    int block, lanes;
};

/* The values of I - omega W m or, with `by_column`, of S (I - omega m W). S is the sign of W. */
struct node_smoothing_args {
    struct csr m;
    const void *weights;
    void *values;
    int64_t n;
    double omega;
    int lanes;
    bool by_column;
};

/* Items are the entries of `block` vectors of `rows`: vector j is one on each node's row j. */
struct translations_args {
    void *modes;
    int64_t n, rows;
    int block;
};

/* The tentative prolongator: a row of an aggregated node has `width` entries, in its aggregate's
 * columns, counted from `first_column`. They are ones, or that row of the vectors `modes`, which
 * lie `rows` apart. node_keys, whose items are nodes, writes (aggregate + 1) << 32 | node. With
 * those sorted, and their starts in `aggregate_starts`, orthonormalize_aggregates makes each
 * aggregate's columns orthonormal, and zero where they depend on earlier ones. */
struct mode_columns_args {
    struct global_csr t;
    const int32_t *aggregates;
    const void *modes;
    int64_t *nodes, *aggregate_starts;
    int64_t n, rows, first_column;
    int block, width;
};
#define mode_lengths_args mode_columns_args
#define mode_entries_args mode_columns_args
#define node_keys_args mode_columns_args
#define orthonormalize_aggregates_args mode_columns_args

#endif
