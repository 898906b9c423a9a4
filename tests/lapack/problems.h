/* Problems in double precision for a program that knows only LAPACK, and checks of their results.
 */
#ifndef HOIST_TESTS_LAPACK_PROBLEMS_H
#define HOIST_TESTS_LAPACK_PROBLEMS_H

#include "harness.h"

typedef void dgesv_routine(const int *n, const int *nrhs, double *a, const int *lda, int *ipiv,
                           double *b, const int *ldb, int *info);
typedef void dposv_routine(const char *uplo, const int *n, const int *nrhs, double *a,
                           const int *lda, double *b, const int *ldb, int *info, size_t);
typedef void dsygvd_routine(const int *itype, const char *jobz, const char *uplo, const int *n,
                            double *a, const int *lda, double *b, const int *ldb, double *w,
                            double *work, const int *lwork, int *iwork, const int *liwork,
                            int *info, size_t, size_t);
dgesv_routine dgesv_;
dposv_routine dposv_;
dsygvd_routine dsygvd_;

/* A function of the LAPACK library itself, which the drop-in does not see. */
void find_real(const char *symbol, void *function);

/* All arrays of one call, in a single block of the heap. A and B have a spare row. */
struct problem {
    int n, leading, info, lwork, liwork;
    size_t bytes;
    double *a, *b, *x, *w, *work; /* x holds right-hand sides */
    int *integers;
};

enum { RIGHT_HAND_SIDES = 3 };

/* A and B are symmetric and positive definite. It draws no random numbers, so threads may call it.
 */
struct problem new_problem(int n);
struct problem copy_of(const struct problem *p);
void free_problem(struct problem *p);

void call_gesv(dgesv_routine *routine, struct problem *p);
void call_posv(dposv_routine *routine, const char *uplo, struct problem *p);
void call_sygvd(dsygvd_routine *routine, const char *uplo, struct problem *p);

/* The backward errors of what a call has made of `given`, in units of n eps. */
double solve_ratio(const struct problem *given, const struct problem *result);
double eigen_ratio(const struct problem *given, const struct problem *result);

/* Solves a system of that order with dgesv, and checks the result. */
void solve_and_check(int n);

#endif
