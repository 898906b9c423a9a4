/* Local operations on blocks, and the steps that bring a panel to the owners that need it. */
#ifndef HOIST_DENSE_WORKSPACE_PANELS_H
#define HOIST_DENSE_WORKSPACE_PANELS_H

#include "dense/workspace/grid_exchange.h"

#define NUMBER(x) ((struct number){(x), 0})

/* As in struct gpu_blas, but blocks may be empty, and nothing happens after a fault. */
void block_multiply(struct gpu_queue *queue, hoist_type type, struct number alpha, struct block a,
                    struct block b, struct number beta, struct block c);

/* Runs update_entries on a block, or on this owner's part of a resident matrix on the main
 * queue. There places[1].shift says how far right of the diagonal the matrix's corner lies. */
void block_update(struct gpu_queue *queue, hoist_type type, struct block b,
                  struct region_args args);
void tiles_update(struct dense_workspace *ws, const struct tiles *t, struct region_args args);

/* Gives each owner the rows of `panel` that match its rows of the resident matrix `like` or, for
 * dim 1, the columns that match its columns. The panel is at most a block across and may lie
 * anywhere. This runs on the panel queue, and uses `buffer` unless the entries can be read where
 * they are. */
struct block fetch_panel(struct dense_workspace *ws, const struct tiles *panel,
                         const struct tiles *like, int dim, void *buffer);

/* The same for a row panel of the work matrix that lies in one block, on the main queue. */
struct block spread_rows(struct dense_workspace *ws, const struct tiles *panel, void *buffer);

/* Copies a column panel of the work matrix to the owner of its top block, on the panel queue.
 * Collective on all the owners. */
struct tiles gather_panel(struct dense_workspace *ws, const struct tiles *panel);

#endif
