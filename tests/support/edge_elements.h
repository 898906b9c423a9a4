/* Assembles lowest-order edge elements on the unit square or cube. All arrays are scratch memory,
 * and every rank holds the whole. */
#ifndef HOIST_TESTS_EDGE_ELEMENTS_H
#define HOIST_TESTS_EDGE_ELEMENTS_H

#include "harness.h"

enum cell_shape { TETRAHEDRA, HEXAHEDRA, TRIANGLES, QUADRILATERALS };

/* The core is the middle half of the domain in each direction. */
enum region { SHELL, CORE, REGIONS };

enum { MOST_COUPLINGS = 36 };

struct edge {
    int ends[2];
    bool on_boundary;
    int count; /* of its couplings */
    struct coupling {
        int edge;
        double curl[REGIONS], mass[REGIONS]; /* the two integrals over each region */
    } couplings[MOST_COUPLINGS];
};

struct edge_mesh {
    int dimensions, vertex_count, edge_count;
    double *coordinates; /* `dimensions` for each vertex */
    bool *on_boundary;   /* for each vertex */
    struct edge *edges;
};

/* `side` boxes in each direction. Simplices divide them, and have their inner vertices jittered. */
struct edge_mesh edge_mesh_create(enum cell_shape shape, int side);

/* Component k of the vector from an edge's start to its end. */
static inline double edge_extent(const struct edge_mesh *mesh, int edge, int k)
{
    const int *ends = mesh->edges[edge].ends;
    return mesh->coordinates[ends[1] * mesh->dimensions + k] -
           mesh->coordinates[ends[0] * mesh->dimensions + k];
}

#endif
