/* Finds the coupled components of a velocity that is not numbered node by node. */
#ifndef HOIST_SPARSE_BLOCK_COMPONENTS_H
#define HOIST_SPARSE_BLOCK_COMPONENTS_H

#include "sparse/block/block_solver.h"
#include "sparse/block/fields.h"
#include "sparse/block/splitting.h"

/* If the primal rows of a numbered splitting are two or three coupled components, renumbers them
 * node by node and returns that count; else returns 0. `fields` may be NULL. Collective. */
int components_interleave(struct splitting *splitting, const struct fields *fields);

/* If a block has coupled components in an order that shows no nodes, returns it without their
 * couplings; else NULL. Collective. */
struct sparse_matrix *components_decouple(const struct block_setup *setup,
                                          const struct precond_input *block);

#endif
