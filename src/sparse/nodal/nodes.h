/* What a matrix's rows say about its mesh nodes, and the near-null vectors that go with them. All
 * functions are collective. */
#ifndef HOIST_SPARSE_NODAL_NODES_H
#define HOIST_SPARSE_NODAL_NODES_H

#include "sparse/matrix/subspace.h"
#include "sparse/nodal/bsr.h"
#include "sparse/nodal/coordinates.h"

/* The rows of a node if the matrix is that of a vector field with coupled components, such as a
 * solid's; otherwise 1. Nodes may straddle owners. */
int find_block_size(const struct sparse_matrix *a);

/* Whether any entry links two different components of the nodes. */
bool couples_components(const struct sparse_matrix *a, int block);

/* A translation for each row of a node, and the rotations of the first two or three. NULL if there
 * are no rotations, or after a fault. The coordinates may be NULL. */
struct subspace *rigid_body_modes(const struct vector_space *rows, int64_t order,
                                  const struct coordinates *coordinates, int block);

/* The vectors, or without them the translations, stored by rows and zero on the rows that a
 * boundary condition fixes. */
void *interleave_modes(const struct sparse_matrix *a, const struct subspace *vectors, int block,
                       struct scope *scope);

#endif
