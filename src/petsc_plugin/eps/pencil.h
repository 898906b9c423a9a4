/* The matrices of one call to Hoist's dense eigensolver, on the devices. Every call is collective,
 * and one with a `status` returns Hoist's status there instead of raising it. */
#ifndef HOIST_PETSC_PLUGIN_EPS_PENCIL_H
#define HOIST_PETSC_PLUGIN_EPS_PENCIL_H

#include "eps/choice.h"
#include "eps/deflation.h"

#include <hoist/eigen.h>

/* Zero is empty. */
struct pencil {
    hoist_dense *a, *b, *z;
    PetscInt order;
    /* Of the latest solve: */
    hoist_eigen_result result;
    int shifts;
};

/* Adds the solver's row to -log_view. */
PetscErrorCode pencil_register_event(void);
extern PetscLogEvent eigensolve_event;

/* Replaces the matrices by copies of `a` and `b`, which may be NULL. It first refuses
 * a problem that would not fit with this many vectors. */
PetscErrorCode pencil_load(struct pencil *pencil, Mat a, Mat b, PetscInt vectors);

/* Solves the problem under the deflation's constraints, frees A and B, and keeps the chosen
 * vectors. It allocates `columns` of them; with 0 it only makes the choice. */
PetscErrorCode pencil_solve(struct pencil *pencil, const struct deflation *deflation,
                            struct choice *choice, PetscInt columns, hoist_status *status);

/* Copies the first `count` vectors to a dense matrix with that many columns. */
PetscErrorCode pencil_get_vectors(struct pencil *pencil, PetscInt count, Mat target);

PetscErrorCode pencil_clear(struct pencil *pencil);

#endif
