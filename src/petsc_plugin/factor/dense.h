/* A dense factor: LU with partial pivoting, or Cholesky if the matrix is Hermitian and positive
 * definite. Every call is collective, and `model` is distributed like the matrix. */
#ifndef HOIST_PETSC_PLUGIN_FACTOR_DENSE_H
#define HOIST_PETSC_PLUGIN_FACTOR_DENSE_H

#include "factor/request.h"
#include "factor/store.h"
#include "mat/densify.h"

/* Zero is empty. */
struct dense_factor {
    struct factor_store store;
    bool is_lu;
    int64_t *pivots;         /* LU's, all of them on every rank */
    hoist_triangle triangle; /* Cholesky's */
    /* LU does not show the inertia, so an indefinite matrix is kept until that is asked for. */
    struct factor_store indefinite;
    bool knows_inertia;
    struct inertia inertia;
};

PetscErrorCode dense_factor_compute(struct dense_factor *dense, Mat source,
                                    const struct request *request, struct outcome *outcome);

/* Replaces the right-hand sides by the solutions. They must lie on the host if the solve
 * conjugates them. */
PetscErrorCode dense_factor_solve(struct dense_factor *dense, Mat model, hoist_transpose op,
                                  struct row_slab slab, struct outcome *outcome);
bool dense_factor_conjugates(const struct dense_factor *dense, hoist_transpose op);

PetscErrorCode dense_factor_inertia(struct dense_factor *dense, Mat model, struct inertia *inertia);

PetscErrorCode dense_factor_clear(struct dense_factor *dense);

#endif
