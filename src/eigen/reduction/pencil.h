/* The reduction of a generalized problem to a standard one, as LAPACK's hegst, and the
 * back-transformation of its vectors. All are collective on the owners. */
#ifndef HOIST_EIGEN_REDUCTION_PENCIL_H
#define HOIST_EIGEN_REDUCTION_PENCIL_H

#include "eigen/reduction/hermitian.h"

#include <hoist/eigen.h>

/* Factors B, unless it is a factor already, and returns LAPACK's info. `b` is its lower form. */
int64_t factor_pencil(const struct operands *operands, struct tiles b, bool is_factor);
int64_t factor_pencil_bytes(const struct operands *operands, struct tiles b);

/* With B = L L^H, replaces a normalized A by L^-1 A L^-H or L^H A L, divided by 2 to the returned
 * exponent. The owners must then agree. */
int reduce_pencil(struct hermitian_workspace *h, hoist_pencil pencil, const struct tiles *l);

/* Turns the standard problem's vectors, a part of the work matrix, into the pencil's. It needs row
 * panels, and a `square` from reserve_square. */
void back_transform_pencil(struct dense_workspace *ws, void *square, hoist_pencil pencil,
                           const struct tiles *l, const struct tiles *x);

#endif
