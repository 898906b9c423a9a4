/* The positions of a matrix's mesh nodes, on the owners. */
#ifndef HOIST_SPARSE_NODAL_COORDINATES_H
#define HOIST_SPARSE_NODAL_COORDINATES_H

#include "sparse/matrix/vector.h"

/* Each row has a copy of its node's point. They do not change once they are filled in. */
struct coordinates {
    struct scope scope;
    int references;
    struct vector_space space; /* the matrix's rows, with the type HOIST_F64 */
    int dimensions;
    int rows_per_point; /* as the caller gave them */
    double *values;     /* on the device: a vector for each dimension, one after another */
};

/* Leaves the values to be filled in. Collective; NULL after a fault. */
struct coordinates *coordinates_create(const struct vector_space *rows, int dimensions,
                                       int rows_per_point);

/* These two take NULL too. */
struct coordinates *coordinates_retain(struct coordinates *coordinates);
void coordinates_release(struct coordinates *coordinates);

#endif
