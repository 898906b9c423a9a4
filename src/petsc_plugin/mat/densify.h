/* PETSc's matrices and arrays as Hoist's dense matrices. A call with a `status` is collective,
 * and returns Hoist's status there instead of raising it. */
#ifndef HOIST_PETSC_PLUGIN_MAT_DENSIFY_H
#define HOIST_PETSC_PLUGIN_MAT_DENSIFY_H

#include "common/plugin.h"

/* One rank's whole rows of a dense matrix, stored by columns, as in HOIST_ROW_SLABS. */
struct row_slab {
    PetscScalar *values;
    PetscInt columns, leading;
    hoist_memory memory;
};

/* Wraps slabs that are distributed like the rows of `model`. */
PetscErrorCode wrap_slab(Mat model, struct row_slab slab, hoist_dense **wrapped,
                         hoist_status *status);

/* Overwrites `target` with `source`. A sparse source passes through a few columns at a time, and so
 * does one that stores no entries, which is multiplied by each unit vector. */
PetscErrorCode densify(Mat source, hoist_dense *target, hoist_status *status) SHARED(densify);

/* The same as an event of -log_view, and with a failure raised. */
PetscErrorCode fill_dense(Mat source, hoist_dense *target) SHARED(fill_dense);

/* target = op(source), for a MATDENSE. Collective. */
PetscErrorCode fetch_dense(hoist_transpose op, const hoist_dense *source, Mat target)
    SHARED(fetch_dense);

/* The most that hoist_dense_asymmetry may find in a matrix that is taken for Hermitian. A row of
 * random differences this large adds up to the square root of the precision. */
static inline double asymmetry_limit(PetscInt order)
{
    return fmax(sqrt(PETSC_MACHINE_EPSILON / (double)order), 1e3 * PETSC_MACHINE_EPSILON);
}

#endif
