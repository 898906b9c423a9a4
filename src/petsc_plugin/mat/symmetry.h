/* How a Cholesky factorization is to read a matrix, found without making a dense copy of it. Both
 * calls are collective. */
#ifndef HOIST_PETSC_PLUGIN_MAT_SYMMETRY_H
#define HOIST_PETSC_PLUGIN_MAT_SYMMETRY_H

#include "common/plugin.h"

/* The triangle that counts is the lower one of a dense matrix and the upper one of any other. */
struct symmetry {
    bool conjugate; /* the other triangle is its conjugate transpose; always so if real */
    bool whole;     /* the other is stored too, and agrees with it to rounding */
    bool meant;     /* the other nearly agrees or is empty, or the program has declared symmetry */
};

/* A matrix with NaN or infinity passes for whole and Hermitian. */
PetscErrorCode symmetry_find(Mat matrix, struct symmetry *symmetry);

/* Whether every rank has declared the matrix Hermitian or, without `conjugate`, symmetric. */
PetscErrorCode symmetry_is_declared(Mat matrix, bool conjugate, bool *declared);

#endif
