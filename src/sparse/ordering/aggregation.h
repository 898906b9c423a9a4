/* One coarsening of the whole graph, which all its parts share. */
#ifndef HOIST_SPARSE_ORDERING_AGGREGATION_H
#define HOIST_SPARSE_ORDERING_AGGREGATION_H

#include "sparse/ordering/part.h"
#include "sparse/ordering/workers.h"

/* A graph whose edges have weights too. */
struct coarse_graph {
    int32_t n;
    int64_t *starts;
    int32_t *neighbours, *edge_weights, *weights;
};

struct aggregation {
    struct coarse_graph graph;
    int32_t *aggregates; /* of each vertex */
};

/* Aggregates a part that begins at 0. The workers hold the result. Returns false after a fault. */
bool aggregate(struct workers *workers, const struct part *part, struct aggregation *result);

/* The graph of the aggregates that meet `part`, in scratch memory, and for each of the part's
 * vertices the one that holds it. It has an edge wherever the part has one, and may have more. */
struct coarse_graph coarse_subgraph(struct worker *worker, const struct aggregation *aggregation,
                                    const struct part *part, int32_t *holders);

/* The same with an aggregate for each vertex. */
struct coarse_graph fine_subgraph(struct worker *worker, const struct part *part, int32_t *holders);

#endif
