/* The dense inverse of a small sparse matrix, for the methods that end in one. */
#ifndef HOIST_SPARSE_PRECOND_INVERSE_H
#define HOIST_SPARSE_PRECOND_INVERSE_H

#include "sparse/matrix/matrix.h"

/* `sign` is as in struct matrix_properties. For a matrix on one owner whose entries are sums that
 * may have cancelled, `sizes` gives the size of the terms of each diagonal entry; otherwise it is
 * NULL. Collective. */
struct linear_operator *inverse_create(const struct sparse_matrix *matrix, int sign,
                                       const void *sizes);

#endif
