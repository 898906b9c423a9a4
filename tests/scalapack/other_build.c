/* Preloaded after the drop-in, it imitates other builds of ScaLAPACK. Its workspace queries answer
 * as MKL's do: pdsyevd's with more than is documented, and pdsyevx's with garbage for IWORK. Its
 * pdpotrf has 64-bit integers, and finds every matrix indefinite in the last column. */
#include "signatures.h"

#define PARAMETER(field) TYPE_OF(field) field
#define INITIALIZER(field) .field = (field)

#define WRAP(symbol, ROUTINE, spoil_answer)                                                        \
    HOIST_API void symbol(ROUTINE##_ARGUMENTS(PARAMETER, REAL_WORK));                              \
    void symbol(ROUTINE##_ARGUMENTS(PARAMETER, REAL_WORK))                                         \
    {                                                                                              \
        const struct invocation call = {ROUTINE, HOIST_F64,                                        \
                                        ROUTINE##_ARGUMENTS(INITIALIZER, REAL_WORK)};              \
        call_function(as_function(dlsym(RTLD_NEXT, #symbol)), &call);                              \
        if (*lwork == -1)                                                                          \
            (spoil_answer);                                                                        \
    }

WRAP(pdsyevd_, SYEVD, *(double *)work += 2 * *n)
WRAP(pdsyevx_, SYEVX, *iwork = 32767)

HOIST_API void pdpotrf_(POTRF_ARGUMENTS(PARAMETER, REAL_WORK));
void pdpotrf_(POTRF_ARGUMENTS(PARAMETER, REAL_WORK))
{
    (void)uplo, (void)a, (void)ia, (void)ja, (void)desca;
    memcpy(info, n, sizeof(int64_t));
}
