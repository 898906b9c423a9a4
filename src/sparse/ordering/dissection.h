/* Fill-reducing orderings for sparse factorizations, by nested dissection on the host. */
#ifndef HOIST_SPARSE_ORDERING_DISSECTION_H
#define HOIST_SPARSE_ORDERING_DISSECTION_H

#include "dist/team/cores.h"
#include "gpu/gpu.h"

/* An undirected graph in host memory. Each edge is listed from both ends, once, and there are no
 * loops. A vertex stands for weights[v] >= 1 unknowns with the same neighbours. */
struct graph {
    int32_t n;
    const int64_t *starts;
    const int32_t *neighbours;
    const int32_t *weights;
};

/* A complete binary tree of `levels` levels, whose nodes are sets of vertices. An edge joins two
 * vertices of one node, or a node and one of its ancestors. Nodes are listed by level from the
 * leaves to the root, each level from left to right. A node may be empty only if all below it
 * are. */
struct dissection {
    int levels;
    int32_t *sizes; /* the weight of each of the 2^levels - 1 nodes */
    int32_t *order; /* the vertices as they are eliminated: node after node, as those are listed */
    /* Of the Cholesky factor in that order, with c_j entries in column j: the sum of the c_j, and
     * of their squares, which is the count of its flops. */
    int64_t entries;
    double flops;
};

/* `levels` is from 2 to 20; the dissection goes on inside the leaves. The result depends on the
 * graph and `levels` alone, and its arrays belong to `scope`. It runs on threads of its own, on
 * `cores`, and calls no MPI. A lack of memory sets the scope's fault. */
struct dissection dissect(const struct graph *graph, int levels, const struct team_cores *cores,
                          struct scope *scope);

#endif
