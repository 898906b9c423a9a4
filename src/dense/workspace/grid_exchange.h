/* Communication along the rows and columns of the owners' grid. Dimension 0 runs down a grid
 * column, between the holders of different rows; dim 1 runs along a grid row. Blocks are packed,
 * and each call is ordered on the queue that it is given, so the other queue's work overlaps it. */
#ifndef HOIST_DENSE_WORKSPACE_GRID_EXCHANGE_H
#define HOIST_DENSE_WORKSPACE_GRID_EXCHANGE_H

#include "dense/workspace/workspace.h"

/* The owner at `process` along a dimension. */
int rank_along(const struct dense_workspace *ws, int dim, int process);

/* Moves a block between this owner and the one at `process` along a dimension. */
void line_send(struct dense_workspace *ws, struct gpu_queue *queue, int dim, int process,
               struct block b, bool out);

/* By binomial trees. A sum ends up on every owner of the line. It needs room for another block,
 * which column_sum takes from the workspace. */
void line_broadcast(struct dense_workspace *ws, struct gpu_queue *queue, int dim, int root,
                    struct block b);
void line_sum(struct dense_workspace *ws, struct gpu_queue *queue, int dim, struct block b,
              void *room);
void column_sum(struct dense_workspace *ws, struct gpu_queue *queue, struct block b);

/* Gives all owners host data from the one that holds an entry of a resident matrix. */
void share_from(const struct dense_workspace *ws, const struct tiles *t, int64_t row,
                int64_t column, void *data, int64_t bytes);

#endif
