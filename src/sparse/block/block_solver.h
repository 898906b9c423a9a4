/* The solvers of a saddle point's diagonal blocks. All calls are collective. */
#ifndef HOIST_SPARSE_BLOCK_BLOCK_SOLVER_H
#define HOIST_SPARSE_BLOCK_BLOCK_SOLVER_H

#include "sparse/block/splitting.h"
#include "sparse/precond/precond.h"

/* What the solvers of all blocks share. */
struct block_setup {
    const struct precond_input *outer;
    const struct options *options;
    struct precond_report *report; /* the outer one, which gets the levels of each hierarchy */
    bool transposed;
};

/* Takes over a block, which may be NULL after a fault, packs it and finds its properties. The
 * caller ends with block_input_close. */
struct precond_input block_input_open(const struct block_setup *setup,
                                      struct sparse_matrix *matrix);
void block_input_close(struct precond_input *input);

/* Gives the primal block its share of the whole matrix's nodes, coordinates and near-null space.
 * `components` is its block size if that is known, or 0. */
void block_input_inherit(struct precond_input *input, const struct block_setup *setup,
                         const struct splitting *splitting, int components);

/* A degree of 0 leaves the choice to the options. NULL after a fault, and also without one if the
 * block does not suit the type. */
struct linear_operator *block_solver_create(const struct block_setup *setup,
                                            const struct precond_input *input,
                                            const struct precond_type *type, int degree);

/* Chebyshev's polynomial for a block, never transposed. NULL after a fault. */
struct linear_operator *block_smoother_create(const struct block_setup *setup,
                                              const struct precond_input *input, int degree);

/* The share of the constant vector that is left after some steps of smoothing. It is about 1 for a
 * stiffness matrix, small for a mass matrix, and large for one that is indefinite. */
double block_smooth_share(const struct block_setup *setup, const struct precond_input *input);

#endif
