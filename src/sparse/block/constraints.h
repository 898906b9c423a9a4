/* Decides whether a matrix is a saddle point, and which of its rows are the constraints. */
#ifndef HOIST_SPARSE_BLOCK_CONSTRAINTS_H
#define HOIST_SPARSE_BLOCK_CONSTRAINTS_H

#include "sparse/block/splitting.h"
#include "sparse/precond/precond.h"

enum { WIDEST_BORDER = 32 };

/* The vectors have all the matrix's rows, and belong to the splitting's scope. They are as in
 * struct constraint_args. */
struct constraints {
    struct splitting splitting;
    void *weights, *schur_weights, *left, *right;
    bool has_mass;     /* the dual rows' own block is a mass matrix */
    bool stands_alone; /* that block stands in for the Schur complement, and B or B' is left out */
};

/* Whether it is worth looking. This costs nothing. */
bool constraints_are_possible(const struct precond_input *input);

/* Returns whether the matrix is a saddle point, whose splitting is then numbered. The caller closes
 * that in either case. Collective. */
bool constraints_find(const struct precond_input *input, struct constraints *constraints);

#endif
