/* The product of two triangular matrices that is Hermitian, as ScaLAPACK's p?lauum. */
#ifndef HOIST_DENSE_BLAS_GRAM_H
#define HOIST_DENSE_BLAS_GRAM_H

#include "dense/workspace/workspace.h"

/* A pass (see passes.h) that replaces the lower triangle X by that of X^H X or, given a lower
 * triangular `l`, of X^H L + L^H X. It needs row panels, and a `square` from reserve_square. */
void form_gram(struct dense_workspace *ws, void *square, const struct tiles *l);

#endif
