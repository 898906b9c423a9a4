/* LAPACK-shaped drivers on ordinary host arrays, stored by columns. They need no set-up call, and
 * this header needs no mpi.h. Options come from HOIST_OPTIONS, at the first call.
 *
 * If MPI is not running, the first call starts it, and it is finished at exit. A program that uses
 * MPI itself must start it before that call. After MPI_Finalize the status is
 * HOIST_ERROR_UNSUPPORTED.
 *
 * All calls are collective over MPI_COMM_WORLD. Rank 0's arrays are the input, and are spread over
 * all the GPUs. Every rank gets *info, and the results in each array that it passes. Other ranks
 * may pass NULL for any array. If they do so for all, their sizes and choices are not used;
 * otherwise those and the type must be rank 0's. Leading dimensions may differ.
 *
 * With one rank, threads take turns, provided that MPI allows them to call it. With several ranks,
 * only the thread that started MPI may call. Other threads get HOIST_ERROR_UNSUPPORTED at once.
 *
 * *info is LAPACK's, but is never negative: a bad argument is a status. So are NaN or infinity in a
 * matrix to be factored or a right-hand side, and lack of memory. No array has changed then, except
 * that an A too large for the devices may hold its factors if memory runs out in the solve.
 * A solution that overflows gives HOIST_ERROR_NOT_FINITE after the arrays have been overwritten.
 * Padding, and a triangle that is not named, keep their values. Sizes are at most INT32_MAX. */
#ifndef HOIST_DRIVERS_H
#define HOIST_DRIVERS_H

#include <hoist/batch.h>

/* P A = L U for an m by n matrix. The min(m, n) pivots count from 1. *info is 0, or the position
 * from 1 of the first zero on U's diagonal. */
HOIST_API hoist_status hoist_getrf(hoist_type type, int64_t m, int64_t n, void *a, int64_t lda,
                                   int32_t *pivots, int64_t *info);

/* Replaces the n by nrhs matrix B by the solution of op(A) X = B, given hoist_getrf's result. */
HOIST_API hoist_status hoist_getrs(hoist_type type, hoist_transpose op, int64_t n, int64_t nrhs,
                                   const void *a, int64_t lda, const int32_t *pivots, void *b,
                                   int64_t ldb);

/* Both of those. `pivots` may be NULL. Unless *info is 0, B is unchanged. */
HOIST_API hoist_status hoist_gesv(hoist_type type, int64_t n, int64_t nrhs, void *a, int64_t lda,
                                  int32_t *pivots, void *b, int64_t ldb, int64_t *info);

/* A = L L^H or U^H U. *info is 0, or the order of the first leading minor that is not positive
 * definite. */
HOIST_API hoist_status hoist_potrf(hoist_type type, hoist_triangle triangle, int64_t n, void *a,
                                   int64_t lda, int64_t *info);

/* Replaces B by the solution of A X = B, given hoist_potrf's result. */
HOIST_API hoist_status hoist_potrs(hoist_type type, hoist_triangle triangle, int64_t n,
                                   int64_t nrhs, const void *a, int64_t lda, void *b, int64_t ldb);

/* Both of those. Unless *info is 0, B is unchanged. */
HOIST_API hoist_status hoist_posv(hoist_type type, hoist_triangle triangle, int64_t n, int64_t nrhs,
                                  void *a, int64_t lda, void *b, int64_t ldb, int64_t *info);

/* Minimizes |B - op(A) X| or, if op(A) is wide, finds the solution of least norm. A is m by n, and
 * is replaced by its QR or LQ factors. B has max(m, n) rows, with the right-hand sides and
 * afterwards X at the top. For complex types op cannot be HOIST_TRANSPOSE. *info is 0, or the
 * position from 1 of the first zero on the triangular factor's diagonal, and then B is unchanged.
 * A matrix of zeros gives X = 0. */
HOIST_API hoist_status hoist_gels(hoist_type type, hoist_transpose op, int64_t m, int64_t n,
                                  int64_t nrhs, void *a, int64_t lda, void *b, int64_t ldb,
                                  int64_t *info);

/* Solves A x = lambda x for a real symmetric or complex Hermitian A, which must fit the devices.
 * The n `values` are ascending, and are floats for the single types. The vectors replace all of A;
 * without them A is unchanged. */
HOIST_API hoist_status hoist_heev(hoist_type type, hoist_eigen_job job, hoist_triangle triangle,
                                  int64_t n, void *a, int64_t lda, void *values);

/* The same for a generalized problem. B's triangle is replaced by its Cholesky factor. *info is 0,
 * or n plus the order of B's first leading minor that is not positive definite, and then A and
 * `values` are unchanged. */
HOIST_API hoist_status hoist_hegv(hoist_type type, hoist_pencil pencil, hoist_eigen_job job,
                                  hoist_triangle triangle, int64_t n, void *a, int64_t lda, void *b,
                                  int64_t ldb, void *values, int64_t *info);

#endif
