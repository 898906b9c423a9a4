/* An approximate inverse of the Schur complement S = C - B' A^-1 B of K = [A B; B' C]. */
#ifndef HOIST_SPARSE_BLOCK_SCHUR_H
#define HOIST_SPARSE_BLOCK_SCHUR_H

#include "sparse/block/block_solver.h"
#include "sparse/block/constraints.h"

/* `stiff_solver` is the untransposed solver of A if that is a stiffness matrix, and NULL if it is a
 * mass matrix. This uses up constraints->weights. The result is NULL after a fault, and also
 * without one if the complement fills in or does not suit multigrid. Collective. */
struct linear_operator *schur_create(const struct block_setup *setup,
                                     const struct constraints *constraints,
                                     const struct linear_operator *stiff_solver);

#endif
