/* Diagonal scalings of a square matrix's rows, and the spectral radius that they leave. */
#ifndef HOIST_SPARSE_MATRIX_ROW_WEIGHTS_H
#define HOIST_SPARSE_MATRIX_ROW_WEIGHTS_H

#include "gpu/kernels/sparse/precond.h"
#include "sparse/matrix/matrix.h"

/* The diagonal of W, with room for the ghosts behind it. */
void *row_weights(const struct sparse_matrix *matrix, struct scope *scope, enum row_weight kind);

/* The spectral radius of W A, for an operator with `multiply`, by the power method, which errs low.
 * It is NaN or infinity if the iteration leaves the range of the type. Collective. */
double estimate_operator_radius(const struct linear_operator *matrix, const void *weights);

static inline double estimate_radius(const struct sparse_matrix *matrix, const void *weights)
{
    return estimate_operator_radius(&matrix->op, weights);
}

/* The factor by which the last of some steps v = (I - gain W A) v changes the norm of a random
 * vector. Collective. */
double estimate_jacobi_factor(const struct sparse_matrix *matrix, const void *weights, double gain,
                              int steps);

#endif
