/* Factorizations of dense matrices, and solves with them. The rules of dense.h apply.
 *
 * Factors replace the matrix, in LAPACK's form. `pivots`, `tau` and `info` are in host memory, and
 * every rank gets, or gives, all of them. NaN or infinity in a matrix to be factored, or in a
 * right-hand side, gives HOIST_ERROR_NOT_FINITE before anything is written. */
#ifndef HOIST_FACTOR_H
#define HOIST_FACTOR_H

#include <hoist/dense.h>

/* Called on every rank while a factorization runs, with a share that rises to 1. It must not call
 * Hoist or wait for other ranks. */
typedef void (*hoist_progress_function)(void *user, double done);

/* Sets or, with NULL, removes this rank's callback. Not collective. */
HOIST_API hoist_status hoist_context_set_progress(hoist_context *context,
                                                  hoist_progress_function progress, void *user);

/* P A = L U for an m by n matrix, with partial pivoting. Row i was swapped with row pivots[i] - 1,
 * for i below min(m, n) in turn. *info is 0, or the position from 1 of the first zero on U's
 * diagonal; the factorization is complete either way. */
HOIST_API hoist_status hoist_lu(hoist_dense *a, int64_t *pivots, int64_t *info);

/* Replaces B by the solution of op(A) X = B, given hoist_lu's result for a square A and info 0. */
HOIST_API hoist_status hoist_lu_solve(hoist_transpose op, const hoist_dense *a,
                                      const int64_t *pivots, hoist_dense *b);

/* Replaces hoist_lu's result for a square A by A^-1. *info is 0, or the position from 1 of the
 * first zero on U's diagonal, and then the factors are unchanged. */
HOIST_API hoist_status hoist_lu_invert(hoist_dense *a, const int64_t *pivots, int64_t *info);

/* A = L L^H or U^H U, in the named triangle; the other is not used, and is left as it is. *info is
 * 0, or the order of the first leading minor that is not positive definite. */
HOIST_API hoist_status hoist_cholesky(hoist_triangle triangle, hoist_dense *a, int64_t *info);

/* Replaces B by the solution of A X = B, given hoist_cholesky's result. */
HOIST_API hoist_status hoist_cholesky_solve(hoist_triangle triangle, const hoist_dense *a,
                                            hoist_dense *b);

/* Replaces hoist_cholesky's result by the same triangle of A^-1. *info is as in hoist_lu_invert. */
HOIST_API hoist_status hoist_cholesky_invert(hoist_triangle triangle, hoist_dense *a,
                                             int64_t *info);

/* Reduces a generalized eigenproblem to a standard one, given hoist_cholesky's result for B. With
 * L = U^H for the upper triangle, that triangle of the Hermitian A is replaced by that of
 * L^-1 A L^-H for HOIST_AX_BX, and of L^H A L for the other pencils. */
HOIST_API hoist_status hoist_cholesky_reduce(hoist_pencil pencil, hoist_triangle triangle,
                                             const hoist_dense *b, hoist_dense *a);

/* A = Q R for an m by n matrix. R replaces the upper triangle. Q is the product of the reflectors
 * I - tau[i] v v^H for i below min(m, n), each v lying under the diagonal, its leading 1 left out.
 * tau has the matrix's type. */
HOIST_API hoist_status hoist_qr(hoist_dense *a, void *tau);

/* Replaces C by op(Q) C or, from the right, by C op(Q), given hoist_qr's result. For complex types
 * op cannot be HOIST_TRANSPOSE. */
HOIST_API hoist_status hoist_qr_apply(hoist_side side, hoist_transpose op, const hoist_dense *a,
                                      const void *tau, hoist_dense *c);

/* Minimizes |B - op(A) X| where op(A) is m by n and of full rank or, if m < n, finds the solution
 * of least norm. B has max(m, n) rows: the right-hand sides in the first m, and afterwards X in the
 * first n. A is replaced by its QR or, if it is wide, its LQ factors. *info is 0, or the position
 * from 1 of the first zero on the triangular factor's diagonal, and then B is unchanged. For
 * complex types op cannot be HOIST_TRANSPOSE. */
HOIST_API hoist_status hoist_least_squares(hoist_transpose op, hoist_dense *a, hoist_dense *b,
                                           int64_t *info);

#endif
