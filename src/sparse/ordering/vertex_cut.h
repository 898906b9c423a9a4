/* The lightest sets of vertices that part a network's sources from its sinks. */
#ifndef HOIST_SPARSE_ORDERING_VERTEX_CUT_H
#define HOIST_SPARSE_ORDERING_VERTEX_CUT_H

#include "sparse/ordering/part.h"
#include "sparse/ordering/workers.h"

/* A source ends on the left or in the cut, and a sink on the right or in the cut. */
enum terminal { SOURCE = LEFT, SINK = RIGHT, INNER };

/* Fills the sides of two minimum cuts: cuts[LEFT] lies furthest to the left, and cuts[RIGHT]
 * furthest to the right. */
void minimum_vertex_cuts(struct worker *worker, const struct graph *network,
                         const uint8_t *terminals, uint8_t *const cuts[2]);

#endif
