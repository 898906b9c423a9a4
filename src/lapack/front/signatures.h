/* Every routine's arguments in order, once. These lists make the exported functions and the calls
 * of the real ones. X is applied to the name of each argument's field in `struct invocation`, and C
 * to those that only the complex types have. */
#ifndef HOIST_LAPACK_SIGNATURES_H
#define HOIST_LAPACK_SIGNATURES_H

#include "call.h"

#define TYPE_OF(field) __typeof__(((struct invocation *)0)->field)

// clang-format off
#define REAL(X, field)
#define COMPLEX(X, field) X(field),

#define MATRIX(X, name) X(name), X(ld##name)
#define WORK(X, C) X(work), X(lwork), C(X, rwork)
#define SIZED_WORK(X, C) WORK(X, C) C(X, lrwork) X(iwork), X(liwork),
#define SUBSET(X) X(vl), X(vu), X(il), X(iu), X(abstol), X(found), X(w), MATRIX(X, z)
#define PENCIL(X) X(uplo), X(n), MATRIX(X, a), MATRIX(X, b)
#define SVD(X) X(m), X(n), MATRIX(X, a), X(w), MATRIX(X, u), MATRIX(X, vt)

#define GETRF_ARGUMENTS(X, C) X(m), X(n), MATRIX(X, a), X(ipiv), X(info)
#define GESV_ARGUMENTS(X, C) X(n), X(nrhs), MATRIX(X, a), X(ipiv), MATRIX(X, b), X(info)
#define POTRF_ARGUMENTS(X, C) X(uplo), X(n), MATRIX(X, a), X(info)
#define POSV_ARGUMENTS(X, C) X(uplo), X(n), X(nrhs), MATRIX(X, a), MATRIX(X, b), X(info)
#define SYEV_ARGUMENTS(X, C) X(jobz), X(uplo), X(n), MATRIX(X, a), X(w), WORK(X, C) X(info)
#define SYEVD_ARGUMENTS(X, C) X(jobz), X(uplo), X(n), MATRIX(X, a), X(w), SIZED_WORK(X, C) X(info)
#define SYEVX_ARGUMENTS(X, C) X(jobz), X(range), X(uplo), X(n), MATRIX(X, a), SUBSET(X), \
    WORK(X, C) X(iwork), X(ifail), X(info)
#define SYEVR_ARGUMENTS(X, C) X(jobz), X(range), X(uplo), X(n), MATRIX(X, a), SUBSET(X), \
    X(isuppz), SIZED_WORK(X, C) X(info)
#define SYGV_ARGUMENTS(X, C) X(itype), X(jobz), PENCIL(X), X(w), WORK(X, C) X(info)
#define SYGVD_ARGUMENTS(X, C) X(itype), X(jobz), PENCIL(X), X(w), SIZED_WORK(X, C) X(info)
#define SYGVX_ARGUMENTS(X, C) X(itype), X(jobz), X(range), PENCIL(X), SUBSET(X), \
    WORK(X, C) X(iwork), X(ifail), X(info)
#define GESVD_ARGUMENTS(X, C) X(jobu), X(jobvt), SVD(X), WORK(X, C) X(info)
#define GESDD_ARGUMENTS(X, C) X(jobz), SVD(X), WORK(X, C) X(iwork), X(info)

/* R(routine, its name in the real types, its name in the complex types) */
#define EVERY_ROUTINE(R) \
    R(GETRF, getrf, getrf) R(GESV, gesv, gesv)    R(POTRF, potrf, potrf) R(POSV, posv, posv) \
    R(SYEV, syev, heev)    R(SYEVD, syevd, heevd) R(SYEVX, syevx, heevx) R(SYEVR, syevr, heevr) \
    R(SYGV, sygv, hegv)    R(SYGVD, sygvd, hegvd) R(SYGVX, sygvx, hegvx) \
    R(GESVD, gesvd, gesvd) R(GESDD, gesdd, gesdd)
// clang-format on

#endif
