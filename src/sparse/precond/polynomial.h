/* Polynomials in W A as approximate inverses of A, with W diagonal or block diagonal. */
#ifndef HOIST_SPARSE_PRECOND_POLYNOMIAL_H
#define HOIST_SPARSE_PRECOND_POLYNOMIAL_H

#include "sparse/matrix/row_weights.h"

struct polynomial {
    struct scope scope; /* holds the weights */
    void *weights;
    double radius; /* at least the spectral radius of W A */
    int degree;
    bool chebyshev; /* for real spectra; else damped Jacobi */
};

/* Takes over the polynomial's scope, and retains the matrix, which may be NULL after a fault. The
 * operator has `improve`. Collective. */
struct linear_operator *polynomial_create(struct sparse_matrix *matrix,
                                          struct polynomial polynomial);

/* The same for a matrix from bsr_pack, whose weights are blocks. */
struct linear_operator *block_polynomial_create(struct linear_operator *matrix,
                                                struct polynomial polynomial);

#endif
