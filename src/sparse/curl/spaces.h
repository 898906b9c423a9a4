/* The auxiliary spaces of a matrix of edge elements, as their transfers to the edges. They depend
 * on the mesh alone, so they outlast the matrix's values. All calls but the counting are
 * collective. */
#ifndef HOIST_SPARSE_CURL_SPACES_H
#define HOIST_SPARSE_CURL_SPACES_H

#include "sparse/matrix/matrix.h"

enum { MOST_COMPONENTS = 3 };

/* P and R = P^H, both packed and with their CSR form; or two NULLs. */
struct auxiliary_space {
    struct sparse_matrix *prolongation, *restriction;
};

struct edge_spaces {
    struct scope scope;
    int references;
    struct auxiliary_space gradients;
    struct auxiliary_space components[MOST_COMPONENTS]; /* of vector fields on the vertices */
};

/* Takes over the prolongation, which may be NULL. */
struct auxiliary_space auxiliary_space_of(struct sparse_matrix *prolongation);
void auxiliary_space_release(struct auxiliary_space space);

/* With the space of gradients, unless `gradient` is NULL, and no other yet. NULL after a fault. */
struct edge_spaces *edge_spaces_create(struct owners *owners, struct sparse_matrix *gradient);

/* These take NULL too. */
struct edge_spaces *edge_spaces_retain(struct edge_spaces *spaces);
void edge_spaces_release(struct edge_spaces *spaces);

/* The interpolation of one component, from the gradient and that component of each edge's
 * vector. */
struct sparse_matrix *interpolation_from_extents(const struct sparse_matrix *gradient,
                                                 const void *extents);

/* The same from the interpolation of whole fields, whose columns hold the `dimensions` components
 * of each vertex in turn. */
struct sparse_matrix *interpolation_of_component(const struct sparse_matrix *whole, int dimensions,
                                                 int component);

#endif
