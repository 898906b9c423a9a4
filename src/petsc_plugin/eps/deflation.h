/* A deflation space C, as the constraint that vectors be orthogonal to B C. Every call is
 * collective. */
#ifndef HOIST_PETSC_PLUGIN_EPS_DEFLATION_H
#define HOIST_PETSC_PLUGIN_EPS_DEFLATION_H

#include "common/plugin.h"

#include <slepceps.h>

/* Zero is empty, and restricts nothing. */
struct deflation {
    Vec *given;
    PetscInt count;
    /* From deflation_prepare on: */
    PetscInt rank;
    BV basis;                 /* of B C, orthonormal */
    hoist_dense *constraints; /* the same on the devices, or NULL */
};

/* Takes over the vectors that the EPS has been given since its last set-up, if there are any. */
PetscErrorCode deflation_take(struct deflation *deflation, EPS eps);

/* Forms the basis. `b` is NULL in a standard problem. Vectors that depend on earlier ones are left
 * out. */
PetscErrorCode deflation_prepare(struct deflation *deflation, Mat b);

/* Makes `constraints`, for the dense way. */
PetscErrorCode deflation_send(struct deflation *deflation);

/* Removes the part of a residual that the restricted problem does not see. */
PetscErrorCode deflation_project(const struct deflation *deflation, Vec residual);

PetscErrorCode deflation_clear(struct deflation *deflation);

#endif
