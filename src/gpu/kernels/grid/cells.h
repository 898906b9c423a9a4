/* Views of a seven-point stencil on boxes of cells, in device memory.
 *
 * An owner's rows are a series of boxes, each numbered with x fastest. A two-dimensional box has
 * one cell along y. Face 2 a of a cell or a box looks down axis a, and face 2 a + 1 looks up it.
 * A box's face is a wall, or else a seam with a box of any owner. */
#ifndef HOIST_GPU_KERNELS_GRID_CELLS_H
#define HOIST_GPU_KERNELS_GRID_CELLS_H

#include "core/scalar.h"

enum { AXES = 3, FACES = 2 * AXES };

/* A box as all owners know it, from global row `first` on. */
struct global_box {
    int64_t first;
    int32_t extent[AXES];
};

struct local_box {
    int32_t first, extent[AXES];
    int32_t slots[FACES]; /* where each seam's cells start in `across`; -1 for a wall */
};

/* Row i is diagonal_i x_i - sum_f link_if x_(the neighbour at face f), with no negative link.
 *
 * Links are rounded to bfloat16, and an axis's two share a word. The diagonal is formed from the
 * rounded links, so the row sums stay, and the energy of any vector changes by under 0.4%. A cell
 * without links is isolated, and takes no part in coarser levels. */
struct stencil_view {
    const struct local_box *boxes;
    const int32_t *across; /* the local numbers of the cells beyond the seams */
    uint32_t *links[AXES];
    float *diagonal; /* goes on with the ghosts' */
    float *excess;   /* the row sums, which only the set-up needs */
};

/* Kernels have the same number of items for each box, which cover the largest: one for each of
 * these positions, with x fastest. */
struct box_span {
    uint32_t along[AXES];
};

/* Along each axis that is `halved`, 0 or 1, coarse cell k has the fine cells 2 k and 2 k + 1. The
 * last has all that are left, from one to three. */
struct halving {
    int halved[AXES];
};

#endif
