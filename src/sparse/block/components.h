/* Brings together the components of a velocity that is numbered one component after another. */
#ifndef HOIST_SPARSE_BLOCK_COMPONENTS_H
#define HOIST_SPARSE_BLOCK_COMPONENTS_H

#include "sparse/block/fields.h"
#include "sparse/block/splitting.h"

/* If the primal rows of a numbered splitting are two or three coupled components, renumbers them
 * node by node and returns that count; else returns 0. `fields` may be NULL. Collective. */
int components_interleave(struct splitting *splitting, const struct fields *fields);

#endif
