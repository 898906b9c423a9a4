/* The arguments of one ScaLAPACK call, in one struct for all routines. */
#ifndef HOIST_SCALAPACK_CALL_H
#define HOIST_SCALAPACK_CALL_H

#include "../preload/fortran.h"
#include "../preload/symbols.h"

/* A symmetric routine stands for its Hermitian twin too, and the complex symmetric ones are listed
 * apart. The PBLAS come first, up to TRSM. */
enum routine {
    GEMM,
    SYMM,
    SYRK,
    SYR2K,
    COMPLEX_SYMM,
    COMPLEX_SYRK,
    COMPLEX_SYR2K,
    TRMM,
    TRSM,
    GETRF,
    GETRS,
    GESV,
    POTRF,
    POTRS,
    POSV,
    TRTRI,
    POTRI,
    SYGST,
    SYNGST,
    GETRI,
    GEQRF,
    GELS,
    GESVD,
    SYEV,
    SYEVD,
    SYEVX,
    SYEVR,
    SYGVX,
    ROUTINES
};

/* The words of an array descriptor. */
enum { DTYPE, CTXT, ROWS, COLUMNS, MB, NB, RSRC, CSRC, LLD, DESCRIPTOR_WORDS };

/* The arguments have ScaLAPACK's names. Those that a routine lacks are NULL. */
struct invocation {
    enum routine routine;
    hoist_type type;
    const char *side, *uplo, *trans, *transb, *diag, *jobz, *range;
    const int *ibtype, *m, *n, *k, *nrhs, *il, *iu;
    const void *alpha, *beta, *vl, *vu, *abstol, *orfac;
    void *a, *b, *c, *z;
    const int *ia, *ja, *desca, *ib, *jb, *descb, *ic, *jc, *descc, *iz, *jz, *descz;
    const char *jobu, *jobvt;
    void *u, *vt; /* p?gesvd shares `iu` with the eigensolvers, and its S is `w` */
    const int *ju, *descu, *ivt, *jvt, *descvt;
    void *tau, *w, *gap, *scale, *work, *rwork;
    const int *lwork, *lrwork, *liwork;
    int *found; /* an eigensolver's M */
    int *nz, *ipiv, *iwork, *ifail, *iclustr, *info;
};

/* The routine's symbol, such as "pzheevd_". */
const char *call_symbol(const struct invocation *call);

/* Makes the call on `function`, which is that routine of some ScaLAPACK. */
void call_function(any_function function, const struct invocation *call);

static inline bool is_complex_symmetric(enum routine routine)
{
    return routine >= COMPLEX_SYMM && routine <= COMPLEX_SYR2K;
}

#endif
