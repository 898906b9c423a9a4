/* A level of multigrid on a structured grid: a seven-point stencil on boxes of cells, as
 * gpu/kernels/grid/cells.h lays it out. All functions here are collective. Those that make a
 * stencil return whether they did, and otherwise leave nothing to close. */
#ifndef HOIST_SPARSE_GRID_STENCIL_H
#define HOIST_SPARSE_GRID_STENCIL_H

#include "gpu/kernels/grid/table.h"
#include "sparse/grid/boxes.h"

struct stencil {
    struct scope scope;
    struct vector_space space;
    struct halo *halo; /* of the cells beyond the seams */
    struct stencil_view view;
    int box_count;          /* this owner's, */
    int32_t longest[AXES];  /* and their largest extents */
    int32_t shortest[AXES]; /* the least extents on all owners */
    int halvings[AXES];     /* since the finest level */
    int64_t global_rows;
    int64_t entries; /* this owner's, zeros included */
    int sign;        /* the stencil stands for its matrix times this */
    bool symmetric;
};

/* The span and the number of items for a kernel whose items are `cells` long on each axis. */
struct stencil_items {
    struct box_span span;
    int64_t n;
};
struct stencil_items stencil_items(const struct stencil *s, const int cells[AXES]);

static inline struct stencil_items stencil_cells(const struct stencil *s)
{
    return stencil_items(s, (const int[]){1, 1, 1});
}

/* Fails unless the matrix is a diagonally dominant M-matrix, or the negative of one, with a stencil
 * on those boxes. It fills in their `beyond`. */
bool stencil_read(const struct sparse_matrix *a, bool symmetric, struct boxes *boxes,
                  struct stencil *s);

/* The halved axes need at least six cells in every box, so that a cell's neighbours stay distinct.
 * The fine level loses its row sums. */
bool stencil_coarsen(struct stencil *fine, const struct boxes *boxes, struct halving halving,
                     struct stencil *coarse);

/* In place, once the coarser levels are made. */
void stencil_transpose(struct stencil *s);

struct sparse_matrix *stencil_to_matrix(const struct stencil *s);

/* Not collective. */
void stencil_close(struct stencil *s);

#endif
