/* The boxes of cells that a matrix's rows form, if they come from a structured grid. */
#ifndef HOIST_SPARSE_GRID_BOXES_H
#define HOIST_SPARSE_GRID_BOXES_H

#include "gpu/kernels/grid/cells.h"
#include "sparse/matrix/matrix.h"

/* In host memory. */
struct boxes {
    struct owners *owners;
    int count;              /* on all owners */
    struct global_box *all; /* in the order of their rows */
    int *starts;            /* owner r has the boxes from starts[r] up to starts[r + 1] */
    int (*beyond)[FACES];   /* the box at each face of this owner's, or -1; see stencil_read */
};

static inline int own_box_count(const struct boxes *boxes)
{
    return boxes->starts[boxes->owners->rank + 1] - boxes->starts[boxes->owners->rank];
}

static inline int64_t box_cells(const int32_t extent[AXES])
{
    return (int64_t)extent[0] * extent[1] * extent[2];
}

/* Guesses the boxes from a few rows of the pattern, and returns whether every owner has a guess.
 * The arrays go to `scope`. Collective. */
bool boxes_find(const struct sparse_matrix *a, struct scope *scope, struct boxes *boxes);

#endif
