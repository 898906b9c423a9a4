/* Operations on the entries of dense matrices. Each is a collective call like the public ones, and
 * its arrays are on the host and the same on every rank. */
#ifndef HOIST_EIGEN_ACCURATE_ENTRYWISE_H
#define HOIST_EIGEN_ACCURATE_ENTRYWISE_H

#include "dense/api/call.h"

/* a(i, j) *= factor rows[i] columns[j], where a NULL array stands for ones. A diagonal entry that
 * is multiplied by 0 becomes `vacant`. With `lower`, the entries above the diagonal become 0. */
struct scaling {
    long double factor;
    const long double *rows, *columns;
    double vacant;
    bool lower;
};

hoist_status scale_matrix(hoist_dense *a, struct scaling scaling);

/* a = factor a + b, for matrices on the devices that are laid out alike. */
hoist_status add_matrix(double factor, hoist_dense *a, const hoist_dense *b);

/* c = alpha op(a) b */
hoist_status multiply_matrices(double alpha, hoist_transpose op, const hoist_dense *a,
                               const hoist_dense *b, hoist_dense *c);

/* The largest and the sum of weights[i] |a(i, j)| in each column. NaN counts as infinity. */
hoist_status measure_matrix(const hoist_dense *a, const double *weights, double *largest,
                            double *sums);

#endif
