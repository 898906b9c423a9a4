/* Eigenvalues and eigenvectors of real symmetric and complex Hermitian matrices. The rules of
 * dense.h apply, except that A must fit the devices whole. */
#ifndef HOIST_EIGEN_H
#define HOIST_EIGEN_H

#include <hoist/factor.h>

typedef enum hoist_subset {
    HOIST_ALL_PAIRS,
    HOIST_BY_INDEX, /* `count` pairs from `first` on; the lowest eigenvalue is number 0 */
    HOIST_BY_VALUE, /* those with low <= lambda <= high; either end may be infinite */
    HOIST_BY_CHOICE /* those that `choose` marks */
} hoist_subset;

/* Gets all n eigenvalues, ascending, and sets wanted[i], which is 0, to 1 for each pair to keep. It
 * runs once on every rank, and all must mark alike. It may use MPI, but must not call Hoist. */
typedef void (*hoist_choose_function)(void *user, int64_t n, const double *values,
                                      unsigned char *wanted);

/* Zero in all fields but `size` asks for all pairs, from the lower triangles. */
typedef struct hoist_eigen_request {
    size_t size;
    hoist_triangle triangle; /* of A and of B; the other is not read */
    hoist_pencil pencil;
    int b_is_factor; /* B holds what hoist_cholesky, or an earlier call, left in it */
    hoist_subset subset;
    int64_t first, count;
    double low, high;
    hoist_choose_function choose;
    void *user;
} hoist_eigen_request;

typedef struct hoist_eigen_result {
    size_t size;
    int64_t count; /* of the pairs that were found */
    int64_t first; /* how many eigenvalues come before the first of them */
    /* 0, or the order of B's first leading minor that is not positive definite. Then `count` is 0
     * and A is unchanged. */
    int64_t info;
    int two_stage; /* 1 for Hoist's own solver, 0 for cuSOLVER's or LAPACK's */
    /* Seconds on the first owner. The vendor's routine counts as the tridiagonal stage. */
    double pencil_seconds; /* factoring B, reducing to a standard problem, and the way back */
    double band_seconds, chase_seconds, tridiagonal_seconds;
    double chase_back_seconds, band_back_seconds;
} hoist_eigen_result;

/* Solves A x = lambda x or, if `b` is not NULL, a generalized problem. A NULL request asks for all
 * pairs from the lower triangles.
 *
 * Every rank gets the wanted eigenvalues, ascending, at the start of `values`, a host array with
 * room for n doubles whatever the type. Unless `z` is NULL, their vectors go to its first columns,
 * and its other columns are left as they are. All of A is workspace, and is undefined afterwards,
 * unless it is wrapped from host memory: then it is only read. B's triangle is replaced by its
 * Cholesky factor.
 *
 * Before anything is written, NaN or infinity gives HOIST_ERROR_NOT_FINITE, and a problem that does
 * not fit gives HOIST_ERROR_MEMORY with the number of GPUs that it would take. If an interval or a
 * choice turns out to hold more pairs than Z has columns, the status is HOIST_ERROR_ARGUMENT, and
 * `values` and `result` are filled all the same. The progress callback of factor.h is called. */
HOIST_API hoist_status hoist_eigh(hoist_dense *a, hoist_dense *b,
                                  const hoist_eigen_request *request, double *values,
                                  hoist_dense *z, hoist_eigen_result *result);

/* What hoist_eigh_accurate takes and gives beside hoist_eigh's arguments. */
typedef struct hoist_eigen_accuracy {
    size_t size;
    /* NULL, or a matrix of independent columns. The problem is restricted to the vectors that are
     * orthogonal to them. */
    const hoist_dense *constraints;
    /* A host array with room for n doubles. Beside each value it gets 0 if that is accurate, and
     * otherwise an estimate of its error. */
    double *doubts;
    /* Takes a singular or indefinite B too, if some A - sigma B is definite or B's only fault is
     * rows of zeros. Infinite eigenvalues are left out, and |x^H B x| = 1. */
    int any_b;
    int shifts; /* set to the number of times that some A - sigma B was inverted */
} hoist_eigen_accuracy;

/* As hoist_eigh for A x = lambda x or A x = lambda B x, but each eigenvalue is accurate to its own
 * size as far as shift-and-invert would make it, however the rows are scaled. A well-scaled problem
 * takes one solve. Others take more, and room on the devices for three more matrices like A.
 *
 * Both triangles of A and B are read, and both matrices are undefined afterwards. The request's
 * `triangle`, `pencil` and `b_is_factor` must be 0. If a wanted pair depends on small rows in which
 * the matrices are not Hermitian, the status is HOIST_ERROR_ARGUMENT.
 *
 * An interval also gives the doubtful pairs that may lie in it. `choose` may run several times, and
 * its last marks count. While it runs, `doubts` describes the values that it is given, and it must
 * also mark those that it might want within their doubts. */
HOIST_API hoist_status hoist_eigh_accurate(hoist_dense *a, hoist_dense *b,
                                           const hoist_eigen_request *request, double *values,
                                           hoist_dense *z, hoist_eigen_result *result,
                                           hoist_eigen_accuracy *accuracy);

typedef struct hoist_eigen_shape {
    size_t size;
    hoist_type type;
    int64_t order;
    int64_t vectors; /* Z's columns, or 0 for values alone */
    int generalized;
    /* HOIST_DEVICE for matrices from hoist_dense_create with its default block and grid, which
     * then count towards the bytes; HOIST_HOST for wrapped host arrays. */
    hoist_memory memory;
} hoist_eigen_shape;

/* The device memory on each owner with which hoist_eigh solves such a problem. Collective. */
HOIST_API hoist_status hoist_eigh_memory(hoist_context *context, const hoist_eigen_shape *shape,
                                         int64_t *bytes);

/* Gives the refusal that hoist_eigh would give such a problem with the memory that is free now,
 * before its matrices are made. Collective. */
HOIST_API hoist_status hoist_eigh_check(hoist_context *context, const hoist_eigen_shape *shape);

#endif
