/* Halves a graph along a light cut of its edges. */
#ifndef HOIST_SPARSE_ORDERING_BISECTION_H
#define HOIST_SPARSE_ORDERING_BISECTION_H

#include "sparse/ordering/aggregation.h"

/* Sets each vertex's side to LEFT or RIGHT. Each seed gives another cut. */
void bisect(struct worker *worker, const struct coarse_graph *graph, uint32_t seed, uint8_t *sides);

#endif
