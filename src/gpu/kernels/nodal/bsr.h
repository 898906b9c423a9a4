/* Kernels that build and multiply matrices in block sparse row (BSR) form: a struct csr whose rows
 * and columns are nodes, and whose entries are dense blocks, each stored by rows. */
#ifndef HOIST_GPU_KERNELS_NODAL_BSR_H
#define HOIST_GPU_KERNELS_NODAL_BSR_H

#include "gpu/kernels/sparse/csr.h"

#define BSR_KERNELS(EACH, ROWS, SUM, CUSTOM)                                                       \
    ROWS(node_graph)                                                                               \
    ROWS(index_entries)                                                                            \
    ROWS(fill_blocks)                                                                              \
    EACH(expanded_lengths)                                                                         \
    ROWS(expand_blocks)                                                                            \
    EACH(expand_ids)                                                                               \
    EACH(gather_blocks)                                                                            \
    CUSTOM(bsr_product)                                                                            \
    EACH(bsr_transpose)                                                                            \
    EACH(drop_lost_rows)                                                                           \
    EACH(invert_blocks)                                                                            \
    ROWS(damp_weights)

/* With a halo's ghost_ids, this maps local column numbers to global ones and back. */
struct numbering {
    int64_t first, owned, ghosts;
};

/* Items are the nodes of `block` rows of m, and `lanes` is a whole warp. Without to.columns it
 * writes to to.starts how many nodes each is linked to; with them it lists those, in any order. */
struct node_graph_args {
    struct csr m;
    struct global_csr to;
    const int64_t *ghost_ids;
    int64_t n;
    struct numbering columns;
    int block, lanes;
};

/* Items are the rows of a graph. Writes each entry's row, and makes its value a float's one. */
struct index_entries_args {
    struct csr graph;
    int32_t *rows;
    int64_t n;
    int lanes;
};

/* Items are the rows of m, whose entries go to their places in the zeroed blocks of `to`. */
struct fill_blocks_args {
    struct csr m, to;
    const int64_t *ghost_ids, *ghost_nodes;
    int64_t n;
    struct numbering columns, nodes;
    int block, lanes;
};

/* The reverse, for items that are the rows of `to`: first their lengths, then their entries. */
struct expand_args {
    struct csr m;
    struct global_csr to;
    const int64_t *ghost_nodes;
    int64_t n;
    struct numbering nodes;
    int block, lanes;
};
#define expanded_lengths_args expand_args
#define expand_blocks_args expand_args

/* Items are the rows of the listed nodes, whose numbers go to `to`. */
struct expand_ids_args {
    const int64_t *nodes;
    int64_t *to;
    int64_t n;
    int block;
};

/* Items are scalars. Block i of `to` becomes block index_i of `from`. */
struct gather_blocks_args {
    void *to;
    const void *from;
    const int32_t *index;
    int64_t n, size;
};

/* A matrix's rows: its own up to a split, and then those fetched for another matrix's ghosts. */
struct bsr_rows {
    struct csr own;
    struct global_csr fetched;
    const int64_t *ghost_ids; /* of the columns of `own` */
};

/* A warp keeps the sums of a product for this many of a block's rows, and this many in all. */
enum { PRODUCT_ROWS = 6, PRODUCT_SUMS = 576 };

/* The blocks of A B on the pattern of c, each summed in the order of A's row. A's blocks are
 * height x inner, and B's inner x width. With `wanted`, the starts of some matrix, the rows that
 * are empty there are left zero.
 *
 * The blocks of c, side by side, have n columns. Each row's are cut into windows of `window`, and a
 * warp takes the windows that begin in one stretch of that length. */
struct bsr_product_args {
    struct csr a, c;
    struct bsr_rows b;
    const int32_t *c_rows;
    const int64_t *c_ghost_ids, *wanted;
    int64_t n, split;
    struct numbering c_columns;
    int height, inner, width, window;
};

/* The shapes that get a kernel of their own: those of solids in two and three dimensions. */
#define PRODUCT_SHAPES(X) X(2, 2, 3) X(3, 2, 3) X(3, 3, 3) X(3, 3, 6) X(6, 3, 6) X(6, 6, 6)

/* Items are the scalars of `to`, whose pattern is the transpose of that of `from`, and whose blocks
 * are height x width. */
struct bsr_transpose_args {
    struct csr to;
    struct bsr_rows from;
    const int32_t *to_rows;
    int64_t n, split, first_row;
    int height, width;
    bool conjugates;
};

/* Items are nodes. Zeroes each row whose diagonal entry is below `tolerance` times its size, and
 * its column of the diagonal block. */
struct drop_lost_rows_args {
    struct csr m;
    const void *sizes;
    int64_t n;
    double tolerance;
    int block;
};

/* Weights are a square block for each of n nodes, interleaved: entry (r, s) of node i is at
 * (r * block + s) * n + i.
 *
 * invert_blocks makes them from the diagonal blocks of m or, without m.starts, from one block a
 * node in m.values. A pivot counts as zero below `tolerance` times its diagonal entry or its row's
 * size, if there are `sizes`. Its row and column are then left out or, with `regular`, the block's
 * diagonal is inverted instead. */
struct invert_blocks_args {
    struct csr m;
    const void *sizes;
    void *weights;
    int64_t n;
    double tolerance;
    int block;
    bool regular;
};

/* The counterpart of l1 weights: divides W_i by the sum over j of the root mean square of the
 * eigenvalues of W_i A_ij, which does not depend on the units of a node's unknowns. */
struct damp_weights_args {
    struct csr m;
    void *weights;
    int64_t n;
    int block, lanes;
};

#endif
