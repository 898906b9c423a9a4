/* The sparse way of an EPSSolve, by hoist_modes_find. Every call is collective. */
#ifndef HOIST_PETSC_PLUGIN_EPS_SPARSE_H
#define HOIST_PETSC_PLUGIN_EPS_SPARSE_H

#include "eps/choice.h"
#include "eps/deflation.h"

#include <hoist/modes.h>

/* Zero is empty. */
struct sparse_pencil {
    hoist_matrix *a, *b;
    hoist_modes *modes;
    hoist_modes_info info;
};

/* Solves the EPS's problem and makes the choice, unless the dense way is better or the only one.
 * The outcome is then complete or undetermined; any other is an error. */
PetscErrorCode sparse_solve(EPS eps, struct sparse_pencil *pencil, struct deflation *deflation,
                            struct choice *choice, bool *solved);

/* Copies the chosen vectors, best first, to the columns of a dense matrix. */
PetscErrorCode sparse_get_vectors(const struct sparse_pencil *pencil, const struct choice *choice,
                                  Mat target);

PetscErrorCode sparse_clear(struct sparse_pencil *pencil);

#endif
