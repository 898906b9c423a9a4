/* Kernels that find the grid of a sparse matrix, and build its levels as stencils. Items are cells,
 * as in struct box_span, unless a kernel says otherwise. */
#ifndef HOIST_GPU_KERNELS_GRID_SETUP_H
#define HOIST_GPU_KERNELS_GRID_SETUP_H

#include "gpu/kernels/grid/cells.h"
#include "gpu/kernels/sparse/csr.h"

/* A cell's ties to its aggregate are judged against this many limits. */
enum { TIE_LIMITS = 3 };

enum { ROWS_IRREGULAR, ROWS_OF_NEGATIVE_SIGN, ROW_VERDICTS };

#define GRID_SETUP_KERNELS(EACH, SUM)                                                              \
    EACH(measure_edge)                                                                             \
    EACH(sample_strides)                                                                           \
    SUM(read_stencil, ROW_VERDICTS)                                                                \
    EACH(list_seam_cells)                                                                          \
    SUM(count_weak_axes, AXES)                                                                     \
    SUM(count_loose_aggregates, TIE_LIMITS)                                                        \
    EACH(coarsen_stencil)                                                                          \
    EACH(copy_coefficients)                                                                        \
    EACH(store_ghost_diagonal)                                                                     \
    EACH(mirror_links)                                                                             \
    EACH(stencil_lengths)                                                                          \
    EACH(stencil_entries)

/* Follows an edge of the box that starts at row `first`. Items are steps along it, and marks[axis]
 * gets the first from which the pattern leads no further; see marked_row. The stride is the product
 * of the extents that the earlier marks give. */
struct measure_edge_args {
    struct csr m;
    int64_t *marks;
    int64_t n, first, rows;
    int axis;
};

/* Items are rows from `first` on. Where a row's columns to the right lie at the distances 1 and y,
 * or 1, y and z, it raises *strides to z << 32 | y. */
struct sample_strides_args {
    struct csr m;
    int64_t *strides;
    int64_t n, first, rows;
};

/* Writes the rows of a matrix, each times the sign of its diagonal, as a stencil. A row is
 * irregular if it has an entry that is no link, or a negative sum.
 *
 * `all` lists the boxes of all owners. If face f of own box k meets box j of those, that raises
 * met[2 (FACES k + f)] to j + 1, and the next word to box_count - j. */
struct read_stencil_args {
    struct csr from;
    struct stencil_view to;
    const struct global_box *all;
    const int64_t *ghost_ids;
    int64_t *met;
    struct number *sums;
    int64_t n, first, owned;
    struct box_span span;
    int box_count, sum_count;
};

/* The cells beyond a seam are the global rows origin + u strides[0] + v strides[1], for u < width.
 */
struct seam {
    int64_t origin, strides[2], width;
};

/* Items are the slots of all seams, and those of seam k begin at starts[k]. */
struct list_seam_cells_args {
    const struct seam *seams;
    const int64_t *starts;
    int64_t *global;
    int64_t n, seam_count;
};

/* A link's conductance is what it has in common with the link back. The rest is a flow.
 *
 * sums[axis] counts the cells in which the row sum and the conductances along the axis are all
 * below `share` of the largest conductance, or below `flow_share` of the diagonal. */
struct count_weak_axes_args {
    struct stencil_view m;
    struct number *sums;
    int64_t n;
    struct box_span span;
    float share, flow_share;
    int sum_count;
    bool symmetric;
};

/* A cell's tie is the least conductance on the best path to its aggregate's strongest cell, or its
 * row sum if that is more. sums[k] counts the aggregates in which some cell's largest conductance
 * is over limits[k] times its tie.
 *
 * Items are aggregates, here of two cells along each halved axis: an odd line's last two overlap.
 */
struct count_loose_aggregates_args {
    struct stencil_view m;
    struct number *sums;
    int64_t n;
    struct box_span span;
    struct halving halving;
    float limits[TIE_LIMITS];
    int sum_count;
    bool symmetric;
};

/* Items are coarse cells. */
struct coarsen_stencil_args {
    struct stencil_view m, coarse;
    int64_t n;
    struct box_span span;
    struct halving halving;
    bool symmetric;
};

/* copy_coefficients: `vector` = the links at `face` or, for FACES, the diagonal. Items are rows.
 * store_ghost_diagonal: `ghosts` are put behind the diagonal. Items are ghosts.
 * mirror_links: with that vector made for the opposite face, links_to gets the transpose's links at
 * `face`. An even face must come before its opposite. */
struct coefficient_args {
    struct stencil_view m;
    void *vector;
    const void *ghosts;
    uint32_t *links_to;
    int64_t n;
    struct box_span span;
    int32_t owned;
    int face;
};
#define copy_coefficients_args coefficient_args
#define store_ghost_diagonal_args coefficient_args
#define mirror_links_args coefficient_args

/* The two passes that write a stencil as a sparse matrix, with unsorted rows. */
struct stencil_export_args {
    struct stencil_view m;
    struct global_csr to;
    const int64_t *ghost_ids;
    int64_t n, first, owned;
    struct box_span span;
};
#define stencil_lengths_args stencil_export_args
#define stencil_entries_args stencil_export_args

#endif
