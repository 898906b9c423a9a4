/* Graphs to order, in scratch memory. */
#ifndef HOIST_TESTS_ORDERING_GRAPHS_H
#define HOIST_TESTS_ORDERING_GRAPHS_H

#include "sparse/ordering/dissection.h"

/* A list of edges, which may hold loops and repeats. */
struct edges {
    int32_t n;
    int64_t count, room;
    int32_t (*ends)[2];
};

void add_edge(struct edges *edges, int32_t u, int32_t v);

/* These add new vertices, and return the first. A grid's points are joined to their nearest along
 * the axes, or to all in the box around them. */
int32_t add_vertices(struct edges *edges, int32_t count);
int32_t add_grid(struct edges *edges, int32_t nx, int32_t ny, int32_t nz, bool box);
int32_t add_clique(struct edges *edges, int32_t count);
/* Each vertex picks `picks` earlier ones. A larger `skew` than 1 favours the first. */
int32_t add_random(struct edges *edges, int32_t count, int picks, double skew);

void shuffle_vertices(struct edges *edges);

/* Weights are drawn from 1 to `heaviest`. */
struct graph graph_of(const struct edges *edges, int32_t heaviest);

int32_t *random_permutation(int32_t n);

#endif
