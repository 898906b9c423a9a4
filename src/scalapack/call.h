/* The arguments of one ScaLAPACK call, in one struct for all routines. */
#ifndef HOIST_SCALAPACK_CALL_H
#define HOIST_SCALAPACK_CALL_H

#include "../preload/symbols.h"

#include <hoist/base.h>

#include <stdbool.h>

/* A symmetric routine stands for its Hermitian twin too. */
enum routine {
    GEMM,
    TRSM,
    GETRF,
    GETRS,
    GESV,
    POTRF,
    POTRS,
    POSV,
    GEQRF,
    GELS,
    SYEV,
    SYEVD,
    SYEVX,
    SYEVR,
    SYGVX,
    ROUTINES
};
enum { TYPES = HOIST_C64 + 1 };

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
    void *tau, *w, *gap, *work, *rwork;
    const int *lwork, *lrwork, *liwork;
    int *found; /* an eigensolver's M */
    int *nz, *ipiv, *iwork, *ifail, *iclustr, *info;
};

/* The routine's symbol, such as "pzheevd_". */
const char *call_symbol(const struct invocation *call);

/* Makes the call on `function`, which is that routine of some ScaLAPACK. */
void call_function(any_function function, const struct invocation *call);

static inline bool is_single(hoist_type type)
{
    return type == HOIST_F32 || type == HOIST_C32;
}

static inline bool is_complex(hoist_type type)
{
    return type == HOIST_C32 || type == HOIST_C64;
}

static inline size_t entry_bytes(hoist_type type)
{
    return (is_single(type) ? sizeof(float) : sizeof(double)) * (is_complex(type) ? 2 : 1);
}

/* For arrays of real numbers in the type's precision. */
static inline double get_real(hoist_type type, const void *array, int64_t index)
{
    return is_single(type) ? ((const float *)array)[index] : ((const double *)array)[index];
}

static inline void set_real(hoist_type type, void *array, int64_t index, double value)
{
    if (is_single(type))
        ((float *)array)[index] = (float)value;
    else
        ((double *)array)[index] = value;
}

/* A character argument in upper case whatever the locale, or 0 if the routine lacks it. */
static inline int letter(const char *argument)
{
    if (!argument)
        return 0;
    return *argument >= 'a' && *argument <= 'z' ? *argument - 'a' + 'A' : *argument;
}

#endif
