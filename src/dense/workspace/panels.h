/* The steps that bring a panel to the owners that need it, and that factor one on a single owner. A
 * panel is at most a block across. */
#ifndef HOIST_DENSE_WORKSPACE_PANELS_H
#define HOIST_DENSE_WORKSPACE_PANELS_H

#include "dense/workspace/grid_exchange.h"

/* Every workspace has buffers for column panels. A routine that has row panels reserves theirs. */
void reserve_row_panels(struct workspace_plan *plan, struct dense_workspace *ws);

/* Gives each owner the rows of `panel` that match its rows of the resident matrix `like` or, for
 * dim 1, the columns that match its columns. The panel may lie anywhere. This runs on the panel
 * queue, and uses `buffer` unless the entries can be read where they are. */
struct block fetch_panel(struct dense_workspace *ws, const struct tiles *panel,
                         const struct tiles *like, int dim, void *buffer);

/* Broadcasts a row panel of the work matrix that lies in one block of rows down the grid's columns,
 * on the main queue. */
struct block broadcast_rows(struct dense_workspace *ws, const struct tiles *panel, void *buffer);

/* Copies a column panel of the work matrix to `buffer` on the owner of its top block, on the panel
 * queue. Collective on all the owners. */
struct tiles gather_panel(struct dense_workspace *ws, const struct tiles *panel, void *buffer);

/* The block size that holds one owner's widest panel of a factorization with so many columns. */
int64_t panel_block(const struct panel_widths *widths, int64_t columns);

/* Where the panel from a window's column k on ends, of the `steps` that the window has and the
 * `remaining` of the whole matrix. It stays in one block, and is all of that on several owners or
 * if the option `block` is given. */
int64_t panel_end(const struct dense_workspace *ws, const struct panel_widths *widths, int64_t k,
                  int64_t steps, int64_t remaining);

/* For a routine's `reserve`: makes room for workspace_factor with blocks up to this shape. */
void reserve_workspace_factor(struct dense_workspace *ws, enum factorization kind, int64_t rows,
                              int64_t width);

/* Factors a block on this owner's panel queue. Its pivots or tau go to `list`, and LAPACK's info to
 * ws->factor.info. */
void workspace_factor(struct dense_workspace *ws, enum factorization kind, struct block a,
                      void *list);

#endif
