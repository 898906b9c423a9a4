/* A subspace of distributed vectors, such as a null space, with the orthogonal projection off it.
 */
#ifndef HOIST_SPARSE_MATRIX_SUBSPACE_H
#define HOIST_SPARSE_MATRIX_SUBSPACE_H

#include "sparse/matrix/vector.h"

/* Orthonormal vectors, stored one after another. */
struct subspace {
    struct scope scope;
    int references;
    struct vector_space space;
    int count;
    void *storage;
    const void **basis;
    struct number *removed; /* on the device: the coefficients of the latest projection */
};

/* An empty subspace with room for `capacity` vectors. Collective; NULL after a fault. */
struct subspace *subspace_create(const struct vector_space *space, int capacity);
struct subspace *subspace_retain(struct subspace *subspace);
void subspace_release(struct subspace *subspace);

/* Where to put a vector for subspace_accept, which adds it unless it depends on the others. */
void *subspace_next(const struct subspace *subspace);
void subspace_accept(struct subspace *subspace);

/* The span of the constant vector. Collective. */
struct subspace *subspace_of_constant(const struct vector_space *space);

/* Whether the constant vector lies in the subspace. Collective. */
bool subspace_has_constant(const struct subspace *subspace);

/* A new reference to the complex conjugate of a subspace, which may be NULL. */
struct subspace *subspace_conjugate(struct subspace *subspace);

/* Removes from x its part in the subspace, which may be NULL. */
void subspace_project(const struct subspace *subspace, void *x);

#endif
