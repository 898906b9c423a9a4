/* Communication within a line of the process grid, which is a grid column for dim 0 and a grid row
 * for dim 1. Blocks must be contiguous. Each call is ordered on the queue that it is given, so the
 * other queue's work overlaps it. */
#ifndef HOIST_DENSE_WORKSPACE_GRID_EXCHANGE_H
#define HOIST_DENSE_WORKSPACE_GRID_EXCHANGE_H

#include "dense/workspace/workspace.h"

/* The rank of the owner at index `process` of this owner's line. */
int rank_along(const struct dense_workspace *ws, int dim, int process);

/* Sends a block to that owner if `out`, and else receives it from there. */
void line_send(struct dense_workspace *ws, struct gpu_queue *queue, int dim, int process,
               struct block b, bool out);

/* Broadcast and all-reduce, collective on the line. A sum needs scratch space for another block. */
void line_broadcast(struct dense_workspace *ws, struct gpu_queue *queue, int dim, int root,
                    struct block b);
void line_sum(struct dense_workspace *ws, struct gpu_queue *queue, int dim, struct block b,
              void *scratch);

/* Broadcasts host data to all owners from the one that holds an entry of a resident matrix. */
void share_from(const struct dense_workspace *ws, const struct tiles *t, int64_t row,
                int64_t column, void *data, int64_t bytes);

#endif
