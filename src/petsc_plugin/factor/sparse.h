/* A sparse factor: a hoist_direct with a copy of the matrix that is its own. Every call that takes
 * a Mat is collective. */
#ifndef HOIST_PETSC_PLUGIN_FACTOR_SPARSE_H
#define HOIST_PETSC_PLUGIN_FACTOR_SPARSE_H

#include "factor/request.h"
#include "mat/device_matrix.h"
#include "mat/reflection.h"

/* Zero is empty. */
struct sparse_factor {
    struct device_matrix copy;
    uint64_t pattern; /* a hash of this rank's part of the copy's */
    hoist_direct *direct;
    struct request request; /* that `direct` was made for */
    /* How Cholesky read the last values: as they were, or through the reflection. */
    bool was_hermitian;
    struct reflection reflection;
};

/* HOIST_ERROR_UNSUPPORTED says that no library for it is installed. */
PetscErrorCode sparse_factor_compute(struct sparse_factor *sparse, Mat source,
                                     const struct request *request, struct outcome *outcome);

/* Factors the same values again, with another value of the option `singular`. `model` is
 * distributed like them. */
PetscErrorCode sparse_factor_redo(struct sparse_factor *sparse, Mat model, const char *singular,
                                  struct outcome *outcome);

/* All zeros, with no singular row, if there is no factor yet. */
hoist_direct_info sparse_factor_info(const struct sparse_factor *sparse);

/* Collective. */
PetscErrorCode sparse_factor_clear(struct sparse_factor *sparse);

#endif
