/* The singular value decomposition. The rules of dense.h apply, except that A must fit the devices
 * whole. */
#ifndef HOIST_SVD_H
#define HOIST_SVD_H

#include <hoist/factor.h>

/* A = U Sigma V^H for an m by n matrix of any rank, with k = min(m, n).
 *
 * Every rank gets the k singular values, descending, in `values`, a host array of doubles whatever
 * the type. `u` gets the first columns of U, and `vh` the first rows of V^H, as many as they have:
 * k for the thin decomposition, m and n for the full one, or fewer for the largest values alone.
 * Either may be NULL.
 *
 * A is only read, and all of it before anything is written. So `u` or `vh` may be another view or
 * wrapping of A's array.
 *
 * Beside their parts of the arguments, the devices need room for a copy of A and up to about four k
 * by k matrices. Before anything is written, a lack of that gives HOIST_ERROR_MEMORY, and NaN or
 * infinity gives HOIST_ERROR_NOT_FINITE. The progress callback of factor.h is called. */
HOIST_API hoist_status hoist_svd(const hoist_dense *a, double *values, hoist_dense *u,
                                 hoist_dense *vh);

#endif
