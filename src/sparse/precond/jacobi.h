/* Diagonal scaling, for the methods that are built on it. */
#ifndef HOIST_SPARSE_PRECOND_JACOBI_H
#define HOIST_SPARSE_PRECOND_JACOBI_H

#include "sparse/matrix/row_weights.h"

/* y = W x, with the matrix's row weights of one kind. Collective. */
struct linear_operator *jacobi_create(const struct sparse_matrix *matrix, enum row_weight kind);

#endif
