/* The factor package: PETSc's LU and Cholesky factorizations, done densely by Hoist. */
#ifndef HOIST_PETSC_PLUGIN_FACTOR_FACTOR_H
#define HOIST_PETSC_PLUGIN_FACTOR_FACTOR_H

#include "factor/store.h"

/* The `data` of a factor matrix. */
struct factor {
    struct factor_store store;
    int64_t *pivots;         /* LU's, all of them on every rank */
    hoist_triangle triangle; /* Cholesky's */
    bool usable;             /* whether the latest factorization succeeded */
    double source_entries;   /* over all ranks */
    char failure[256];       /* why it failed, if for the matrix's values */
};

PetscErrorCode register_factor_package(void);

/* Gives a factor matrix its solves. */
void factor_set_solves(Mat matrix);

#endif
