/* A Hermitian work matrix, and the reduction of a generalized problem to one. These run on an
 * workspace that holds all of it, and are collective on the owners. */
#ifndef HOIST_EIGEN_HERMITIAN_H
#define HOIST_EIGEN_HERMITIAN_H

#include "dense/factor/algorithms.h"

#include <hoist/eigen.h>

/* Replaces one triangle of a square part of the work matrix by the adjoint of the other. The
 * diagonal is made real, or else conjugated. */
void mirror(struct dense_workspace *ws, const struct tiles *a, bool from_upper, bool real_diagonal);

/* Divides the work matrix by the power of two that brings this, its largest entry, near 1, and
 * returns the exponent. */
int normalize(struct dense_workspace *ws, double largest);

/* Factors B, unless it is a factor already, and returns LAPACK's info. `b` is its lower form. */
int64_t factor_pencil(const struct operands *operands, struct tiles b, bool is_factor);
int64_t factor_pencil_bytes(const struct operands *operands, struct tiles b);

/* With B = L L^H, replaces a normalized A by L^-1 A L^-H or L^H A L, divided by 2 to the returned
 * exponent. The owners must then agree. */
int reduce_pencil(struct dense_workspace *ws, hoist_pencil pencil, const struct tiles *l);

/* Turns the standard problem's vectors, a part of the work matrix, into the pencil's. */
void restore_pencil(struct dense_workspace *ws, hoist_pencil pencil, const struct tiles *l,
                    const struct tiles *x);

#endif
