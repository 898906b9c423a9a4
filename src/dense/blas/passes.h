/* Routines that overwrite a square matrix in several passes, each of which visits every window.
 *
 * A matrix that fits stays in the work matrix from the first pass to the last. Otherwise each pass
 * loads and stores each window, and finds the other columns in the target. The workspace must be
 * `aligned`, and its widest panel the order. All of these are collective on the owners. */
#ifndef HOIST_DENSE_BLAS_PASSES_H
#define HOIST_DENSE_BLAS_PASSES_H

#include "dense/workspace/workspace.h"

/* The columns from `left` up to `right`, of which the rows from `top` on are loaded. */
struct window {
    struct tiles columns;
    int64_t top, left, right;
};

static inline bool is_out_of_core(const struct dense_workspace *ws)
{
    return ws->window < tiles_columns(&ws->target);
}

/* The whole matrix as it is now. Out of core, that lacks the changes to the open window. */
static inline struct tiles present_matrix(const struct dense_workspace *ws)
{
    return is_out_of_core(ws) ? ws->target : ws->work;
}

/* These come before the first pass and after the last. */
void passes_begin(struct dense_workspace *ws);
void passes_end(struct dense_workspace *ws);

/* With `lower`, the pass needs nothing above the window's block on the diagonal. */
struct window window_open(struct dense_workspace *ws, int64_t left, bool lower);
void window_close(struct dense_workspace *ws, const struct window *w);

static inline bool window_has(const struct window *w, int64_t column)
{
    return column >= w->left && column < w->right;
}

/* What the window has of a rectangle of the whole matrix, which may be no columns. */
struct tiles window_part(const struct window *w, int64_t top, int64_t bottom, int64_t left,
                         int64_t right);

/* A column panel of the whole matrix, from the window if that has it. */
struct tiles column_panel(const struct dense_workspace *ws, const struct window *w, int64_t top,
                          int64_t bottom, int64_t left, int64_t right);

/* copy_panel for what lies in the window's columns of the rows of a lower triangular `l` from k up
 * to `end`, which are one block. It stops at the diagonal block, whose upper triangle is zero. */
struct block copy_lower_row(struct dense_workspace *ws, const struct window *w,
                            const struct tiles *l, int64_t k, int64_t end, void *buffer);

/* Of the magnitudes on the diagonal of a matrix of the target's order, which may lie anywhere. */
struct diagonal_range {
    double least, largest;
    int64_t first_zero; /* counted from 1, or 0 */
};

/* The owners must then agree. */
struct diagonal_range measure_diagonal(struct dense_workspace *ws, const struct tiles *a);

#endif
