/* Kernels that find the nodes of a matrix in CSR form, and its near-null vectors. Items are rows
 * unless stated. */
#ifndef HOIST_GPU_KERNELS_NODAL_NODES_H
#define HOIST_GPU_KERNELS_NODAL_NODES_H

#include "gpu/kernels/nodal/bsr.h"

enum { LARGEST_FOUND_BLOCK = 6, BLOCK_CANDIDATES = LARGEST_FOUND_BLOCK - 1 };

#define NODES_KERNELS(EACH, ROWS, SUM, CUSTOM)                                                     \
    SUM(try_block_sizes, BLOCK_CANDIDATES)                                                         \
    ROWS(find_coupled_components)                                                                  \
    EACH(rigid_mode)                                                                               \
    ROWS(interleave_modes)

/* Items are `samples` runs of rows for each block size from 2 on. A run passes as a node if its
 * rows link to other components, their links to each such component add up to zero, and each has
 * its mirror image in the same block. Each sum counts the runs that pass with its size. */
struct try_block_sizes_args {
    struct csr m;
    const int64_t *ghost_ids;
    struct number *sums;
    int64_t n, samples;
    struct numbering columns;
    double tolerance;
    int sum_count;
};

/* Raises *found if some entry links two different components of nodes of `block` rows. */
struct find_coupled_components_args {
    struct csr m;
    const int64_t *ghost_ids;
    int64_t *found;
    int64_t n;
    struct numbering columns;
    int block, lanes;
};

/* The modes below `block` translate one component. The next ones turn the planes (x, y), (y, z) and
 * (z, x) about the mean point, which is `totals` over `order`. */
struct rigid_mode_args {
    void *vector;
    const double *coordinates;
    const struct number *totals;
    int64_t n, first, order;
    int block, dimensions, mode;
};

/* Row i of `to` gets the `count` vectors' entries, or without them the translations'. It is zero
 * where a boundary condition fixes the unknown: the row's other entries are lost beside its
 * diagonal, so the smoother solves it. */
struct interleave_modes_args {
    struct csr m;
    const void *vectors;
    void *to;
    int64_t n;
    int count, lanes;
};

#endif
