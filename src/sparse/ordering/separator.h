/* Finds a light set of vertices that splits a part into two of similar weight. */
#ifndef HOIST_SPARSE_ORDERING_SEPARATOR_H
#define HOIST_SPARSE_ORDERING_SEPARATOR_H

#include "sparse/ordering/aggregation.h"

/* Sets the side of each of the part's vertices, and returns the cut_ratio. The separator is never
 * empty, but a side may be. Each seed gives another one. `aggregation` may be NULL. */
double find_separator(struct worker *worker, const struct part *part,
                      const struct aggregation *aggregation, uint32_t seed, uint8_t *sides);

#endif
