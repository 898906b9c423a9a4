/* Every routine's arguments in order, once. These lists make the exported functions and the calls
 * of the real ones. X is applied to the name of each argument's field in `struct invocation`. */
#ifndef HOIST_SCALAPACK_SIGNATURES_H
#define HOIST_SCALAPACK_SIGNATURES_H

#include "call.h"

#define TYPE_OF(field) __typeof__(((struct invocation *)0)->field)

// clang-format off
#define MATRIX(X, name) X(name), X(i##name), X(j##name), X(desc##name)
#define REAL_WORK(X) X(work), X(lwork)
#define COMPLEX_WORK(X) X(work), X(lwork), X(rwork), X(lrwork)
#define REAL_WORK_WITHOUT_LRWORK(X) REAL_WORK(X)
#define COMPLEX_WORK_WITHOUT_LRWORK(X) REAL_WORK(X), X(rwork)
#define SUBSET(X) X(vl), X(vu), X(il), X(iu)
#define EXPERT_TAIL(X, WORK) SUBSET(X), X(abstol), X(found), X(nz), X(w), X(orfac), MATRIX(X, z), \
    WORK(X), X(iwork), X(liwork), X(ifail), X(iclustr), X(gap), X(info)

#define GEMM_ARGUMENTS(X, WORK) X(trans), X(transb), X(m), X(n), X(k), X(alpha), MATRIX(X, a), \
    MATRIX(X, b), X(beta), MATRIX(X, c)
#define TRSM_ARGUMENTS(X, WORK) X(side), X(uplo), X(trans), X(diag), X(m), X(n), X(alpha), \
    MATRIX(X, a), MATRIX(X, b)
#define TRMM_ARGUMENTS(X, WORK) TRSM_ARGUMENTS(X, WORK)
#define SYMM_ARGUMENTS(X, WORK) X(side), X(uplo), X(m), X(n), X(alpha), MATRIX(X, a), \
    MATRIX(X, b), X(beta), MATRIX(X, c)
#define SYRK_ARGUMENTS(X, WORK) X(uplo), X(trans), X(n), X(k), X(alpha), MATRIX(X, a), X(beta), \
    MATRIX(X, c)
#define SYR2K_ARGUMENTS(X, WORK) X(uplo), X(trans), X(n), X(k), X(alpha), MATRIX(X, a), \
    MATRIX(X, b), X(beta), MATRIX(X, c)
#define COMPLEX_SYMM_ARGUMENTS(X, WORK) SYMM_ARGUMENTS(X, WORK)
#define COMPLEX_SYRK_ARGUMENTS(X, WORK) SYRK_ARGUMENTS(X, WORK)
#define COMPLEX_SYR2K_ARGUMENTS(X, WORK) SYR2K_ARGUMENTS(X, WORK)
#define GETRF_ARGUMENTS(X, WORK) X(m), X(n), MATRIX(X, a), X(ipiv), X(info)
#define GETRS_ARGUMENTS(X, WORK) X(trans), GESV_ARGUMENTS(X, WORK)
#define GESV_ARGUMENTS(X, WORK) X(n), X(nrhs), MATRIX(X, a), X(ipiv), MATRIX(X, b), X(info)
#define POTRF_ARGUMENTS(X, WORK) X(uplo), X(n), MATRIX(X, a), X(info)
#define POTRS_ARGUMENTS(X, WORK) X(uplo), X(n), X(nrhs), MATRIX(X, a), MATRIX(X, b), X(info)
#define POSV_ARGUMENTS(X, WORK) POTRS_ARGUMENTS(X, WORK)
#define TRTRI_ARGUMENTS(X, WORK) X(uplo), X(diag), X(n), MATRIX(X, a), X(info)
#define POTRI_ARGUMENTS(X, WORK) POTRF_ARGUMENTS(X, WORK)
#define GETRI_ARGUMENTS(X, WORK) X(n), MATRIX(X, a), X(ipiv), REAL_WORK(X), X(iwork), X(liwork), \
    X(info)
#define PENCIL(X) X(ibtype), X(uplo), X(n), MATRIX(X, a), MATRIX(X, b), X(scale)
#define SYGST_ARGUMENTS(X, WORK) PENCIL(X), X(info)
#define SYNGST_ARGUMENTS(X, WORK) PENCIL(X), REAL_WORK(X), X(info)
#define GEQRF_ARGUMENTS(X, WORK) X(m), X(n), MATRIX(X, a), X(tau), REAL_WORK(X), X(info)
#define GELS_ARGUMENTS(X, WORK) X(trans), X(m), X(n), X(nrhs), MATRIX(X, a), MATRIX(X, b), \
    REAL_WORK(X), X(info)
#define GESVD_ARGUMENTS(X, WORK) X(jobu), X(jobvt), X(m), X(n), MATRIX(X, a), X(w), MATRIX(X, u), \
    MATRIX(X, vt), WORK##_WITHOUT_LRWORK(X), X(info)
#define SYEV_ARGUMENTS(X, WORK) X(jobz), X(uplo), X(n), MATRIX(X, a), X(w), MATRIX(X, z), WORK(X), \
    X(info)
#define SYEVD_ARGUMENTS(X, WORK) X(jobz), X(uplo), X(n), MATRIX(X, a), X(w), MATRIX(X, z), \
    WORK(X), X(iwork), X(liwork), X(info)
#define SYEVX_ARGUMENTS(X, WORK) X(jobz), X(range), X(uplo), X(n), MATRIX(X, a), \
    EXPERT_TAIL(X, WORK)
#define SYEVR_ARGUMENTS(X, WORK) X(jobz), X(range), X(uplo), X(n), MATRIX(X, a), SUBSET(X), \
    X(found), X(nz), X(w), MATRIX(X, z), WORK(X), X(iwork), X(liwork), X(info)
#define SYGVX_ARGUMENTS(X, WORK) X(ibtype), X(jobz), X(range), X(uplo), X(n), MATRIX(X, a), \
    MATRIX(X, b), EXPERT_TAIL(X, WORK)

/* R(routine, its name in the real types, its name in the complex types) */
#define EVERY_ROUTINE(R) \
    R(GEMM, gemm, gemm)    R(TRSM, trsm, trsm)    R(TRMM, trmm, trmm) \
    R(SYMM, symm, hemm)    R(SYRK, syrk, herk)    R(SYR2K, syr2k, her2k) \
    R(GETRF, getrf, getrf) R(GETRS, getrs, getrs) R(GESV, gesv, gesv) \
    R(POTRF, potrf, potrf) R(POTRS, potrs, potrs) R(POSV, posv, posv) \
    R(TRTRI, trtri, trtri) R(POTRI, potri, potri) R(GETRI, getri, getri) \
    R(SYGST, sygst, hegst) R(SYNGST, syngst, hengst) \
    R(GEQRF, geqrf, geqrf) R(GELS, gels, gels)    R(GESVD, gesvd, gesvd) \
    R(SYEV, syev, heev)    R(SYEVD, syevd, heevd) R(SYEVX, syevx, heevx) \
    R(SYEVR, syevr, heevr) R(SYGVX, sygvx, hegvx)

/* Their real forms are those above, and are not exported again. */
#define COMPLEX_SYMMETRIC_ROUTINES(R) \
    R(COMPLEX_SYMM, symm, symm) R(COMPLEX_SYRK, syrk, syrk) R(COMPLEX_SYR2K, syr2k, syr2k)
// clang-format on

#endif
