/* Null spaces and the like. */
#ifndef HOIST_SPARSE_MATRIX_SUBSPACE_H
#define HOIST_SPARSE_MATRIX_SUBSPACE_H

#include "sparse/matrix/vectors.h"

/* Orthonormal vectors, stored one after another. */
struct subspace {
    struct scope scope;
    int references;
    struct vectors space;
    int count;
    void *storage;
    const void **basis;
    struct number *removed; /* on the device: the coefficients of the latest projection */
};

/* An empty subspace with room for `capacity` vectors. Collective; NULL after a fault. */
struct subspace *subspace_create(const struct vectors *space, int capacity);
struct subspace *subspace_retain(struct subspace *subspace);
void subspace_release(struct subspace *subspace);

/* Where to put a vector for subspace_accept, which adds it unless it depends on the others. */
void *subspace_next(const struct subspace *subspace);
void subspace_accept(struct subspace *subspace);

/* Whether the constant vector lies in the subspace. Collective. */
bool subspace_has_constant(const struct subspace *subspace);

/* A new reference to the complex conjugate of a subspace, which may be NULL. */
struct subspace *subspace_conjugate(struct subspace *subspace);

/* Removes from x its part in the subspace, which may be NULL. */
void subspace_project(const struct subspace *subspace, void *x);

#endif
