/* A greedy ordering for the leaves of a dissection. */
#ifndef HOIST_SPARSE_ORDERING_MINIMUM_FILL_H
#define HOIST_SPARSE_ORDERING_MINIMUM_FILL_H

#include "sparse/ordering/elimination.h"

/* Orders and eliminates a part, with regard to the fill that it causes in its halo. */
struct contribution eliminate_leaf(struct worker *worker, const struct part *leaf);

#endif
