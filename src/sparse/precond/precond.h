/* Preconditioners on the owners. The constructors are collective, and after a fault return NULL on
 * all owners. */
#ifndef HOIST_SPARSE_PRECOND_PRECOND_H
#define HOIST_SPARSE_PRECOND_PRECOND_H

#include "gpu/kernels/sparse/precond.h"
#include "gpu/kernels/sparse/structure.h"
#include "sparse/matrix/matrix.h"

/* The start of every method's own struct. */
struct precond {
    struct scope scope;
    void (*apply)(void *self, const void *x, void *y);
    void (*release)(struct precond *self); /* what the scope does not hold; may be NULL */
};

/* Allocates a method's zeroed struct of `size` bytes inside its own scope. */
void *precond_begin(struct owners *owners, size_t size, struct precond operations);
struct precond *precond_finish(struct owners *owners, struct precond *precond);
/* The same after a factorization, but NULL on all owners if one met a zero pivot in `bad_row`. */
struct precond *precond_finish_factors(struct owners *owners, struct precond *precond,
                                       int64_t bad_row);
void precond_destroy(struct precond *precond);

/* Scales each row by a weight. */
struct precond *jacobi_create(const struct sparse_matrix *matrix, enum row_weight kind);

/* A Chebyshev polynomial in `applied`, which is the matrix or its transpose. */
struct precond *chebyshev_create(const struct sparse_matrix *matrix, struct sparse_matrix *applied,
                                 int degree);

/* ILU(0) of each owner's diagonal block, which must have no zero on the diagonal. A zero pivot is
 * no fault: the result is then NULL, and *bad_row is this owner's first such row or -1. */
struct precond *ilu_create(const struct sparse_matrix *matrix, int64_t *bad_row);

/* The same in the rows' own order, on the host. A block with no entry further than NARROW_BAND from
 * the diagonal is factored exactly. */
struct precond *natural_ilu_create(const struct sparse_matrix *matrix, int64_t *bad_row);

enum { INVERSE_LIMIT = 4096 };

/* The dense inverse of a matrix of order at most INVERSE_LIMIT. `sign` is as in struct
 * matrix_properties. For a matrix on one owner whose entries are sums that may have cancelled,
 * `sizes` gives the size of the terms of each diagonal entry; otherwise it is NULL. */
struct precond *inverse_create(const struct sparse_matrix *matrix, int sign, const void *sizes);

#endif
