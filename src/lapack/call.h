/* The arguments of one LAPACK call, in one struct for all routines. */
#ifndef HOIST_LAPACK_CALL_H
#define HOIST_LAPACK_CALL_H

#include "../preload/fortran.h"

/* A symmetric routine stands for its Hermitian twin too. */
enum routine {
    GETRF,
    GESV,
    POTRF,
    POSV,
    SYEV,
    SYEVD,
    SYEVX,
    SYEVR,
    SYGV,
    SYGVD,
    SYGVX,
    GESVD,
    GESDD,
    ROUTINES
};

/* The arguments have LAPACK's names. Those that a routine lacks are NULL. */
struct invocation {
    enum routine routine;
    hoist_type type;
    const char *name; /* such as "zheevd" */
    const char *uplo, *jobz, *range, *jobu, *jobvt;
    const int *itype, *m, *n, *nrhs, *il, *iu;
    const void *vl, *vu, *abstol;
    void *a, *b, *z, *u, *vt;
    const int *lda, *ldb, *ldz, *ldu, *ldvt;
    void *w; /* eigenvalues or singular values */
    void *work, *rwork;
    const int *lwork, *lrwork, *liwork;
    int *found; /* an eigensolver's M */
    int *ipiv, *iwork, *ifail, *isuppz, *info;
};

static inline int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t rows_of(const struct invocation *call)
{
    return call->m ? *call->m : *call->n;
}

/* The least dimension of A. */
static inline int64_t order_of(const struct invocation *call)
{
    return smaller(rows_of(call), *call->n);
}

static inline bool is_eigensolver(const struct invocation *call)
{
    return call->routine >= SYEV && call->routine <= SYGVX;
}

static inline bool is_svd(const struct invocation *call)
{
    return call->routine >= GESVD;
}

/* How many eigenvectors the call may give. */
static inline int64_t most_eigenvectors(const struct invocation *call)
{
    if (letter(call->jobz) != 'V')
        return 0;
    return letter(call->range) == 'I' ? (int64_t)*call->iu - *call->il + 1 : *call->n;
}

enum side { LEFT, RIGHT };

/* The JOBU or JOBVT with which ?gesvd would do the same as this SVD. */
static inline int singular_job(const struct invocation *call, enum side side)
{
    if (call->routine == GESVD)
        return letter(side == LEFT ? call->jobu : call->jobvt);
    const enum side in_place = *call->m >= *call->n ? LEFT : RIGHT;
    return letter(call->jobz) == 'O' && side != in_place ? 'A' : letter(call->jobz);
}

/* How many columns of U, or rows of V^H, the call gives. */
static inline int64_t singular_vectors(const struct invocation *call, enum side side)
{
    const int job = singular_job(call, side);
    if (job == 'A')
        return side == LEFT ? *call->m : *call->n;
    return job == 'N' ? 0 : order_of(call);
}

static inline bool gives_vectors(const struct invocation *call)
{
    return is_svd(call) ? singular_vectors(call, LEFT) + singular_vectors(call, RIGHT) > 0
                        : most_eigenvectors(call) > 0;
}

#endif
