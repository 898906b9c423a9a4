/* Kernels for products of a block sparse matrix with vectors. Items are nodes unless stated. */
#ifndef HOIST_GPU_KERNELS_NODAL_BSR_SPMV_H
#define HOIST_GPU_KERNELS_NODAL_BSR_SPMV_H

#include "gpu/kernels/common/vector.h"
#include "gpu/kernels/sparse/csr.h"

#define BSR_SPMV_KERNELS(EACH, ROWS, SUM, CUSTOM)                                                  \
    EACH(measure_chunks)                                                                           \
    ROWS(fill_chunks)                                                                              \
    CUSTOM(bsr_spmv)                                                                               \
    EACH(weigh_nodes)

/* The packed form. A node's blocks come in chunks of 2^lane_bits, one for each of its lanes, and
 * the last is padded with column -1. The blocks of a chunk are interleaved, so that eight lanes
 * read whole sectors. No row is padded to another's length, which suits elements of high order. */
struct chunks {
    int64_t *starts;
    int32_t *columns;
    void *values; /* with `single`, floats that stand for doubles */
    /* NULL without ghost columns; else the number of nodes before each that have one, and a list of
     * those nodes. */
    int64_t *boundary_before;
    int32_t *boundary;
};

/* measure_chunks writes the padded lengths to to.starts, and a flag to to.boundary_before. Once
 * those are scanned, fill_chunks does the rest. A block has `size` scalars. */
struct chunk_args {
    struct csr from;
    struct chunks to;
    int64_t n, owned;
    int size, lane_bits, lanes;
    bool single;
};
#define measure_chunks_args chunk_args
#define fill_chunks_args chunk_args

/* The rows of a block whose sums a lane keeps at once. Taller blocks cannot be given weights. */
enum { TALLEST_BLOCK = 8 };

/* The shapes that get a kernel of their own: solids in two and three dimensions, and their coarse
 * levels and transfers. */
#define BSR_SHAPES(X) X(2, 2) X(2, 3) X(3, 2) X(3, 3) X(3, 6) X(6, 3) X(6, 6)

/* As struct spmm_args, for blocks of height x width, with `weights` as in bsr.h for `nodes` nodes.
 * A node's lanes take all columns, a few at a time, so its blocks leave device memory once.
 *
 * weigh_nodes, whose items are rows, does the same without the product. There y may not be b. */
struct bsr_spmv_args {
    struct chunks m;
    void *y[COLUMNS_AT_ONCE];
    const void *x[COLUMNS_AT_ONCE], *b[COLUMNS_AT_ONCE], *other[COLUMNS_AT_ONCE];
    const void *ghosts, *weights;
    int64_t n, nodes, owned;
    double of_product, of_x, of_other;
    int count, height, width, lane_bits;
    bool on_boundary, single, transposes_weights;
};
#define weigh_nodes_args bsr_spmv_args

#endif
