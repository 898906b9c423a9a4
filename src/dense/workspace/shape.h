/* Chooses a workspace's layout, block size and window width, for the memory that it may take. */
#ifndef HOIST_DENSE_WORKSPACE_SHAPE_H
#define HOIST_DENSE_WORKSPACE_SHAPE_H

#include "dense/workspace/workspace.h"

/* Counts or allocates all device buffers for the present shape: the common ones and the routine's.
 */
int64_t reserve_buffers(struct dense_workspace *ws, struct scope *scope);

/* Both are collective on the owners, and return the bytes that the shape takes. The first finds
 * the fastest shape that fits, and returns more than `available` if none does. `holders` has room
 * for all owners. The second is the shape of workspace_bytes. */
int64_t shape_for_memory(struct dense_workspace *ws, struct holder *holders, int64_t available);
int64_t shape_for_blocks(struct dense_workspace *ws, int64_t blocks);

#endif
