#include "dense/factor/factor.h"

#include <math.h>

static const unsigned factor_needs[] = {
    [FACTOR_LU] = NEED_LU | NEED_SWAPS | NEED_ROW_PANELS | NEED_ALIGNED,
    [FACTOR_CHOLESKY] = CHOLESKY_NEEDS,
    [FACTOR_QR] = NEED_QR | NEED_REFLECTORS | NEED_ROW_PANELS | NEED_ALIGNED};

bool open_finite(struct engine *e, const struct operands *operands, struct tiles target,
                 unsigned needs, const char *name, int *exponent)
{
    if (!engine_open(e, operands, target, needs))
        return false;
    const double largest =
        largest_in_target(e, needs & NEED_CHOLESKY ? REGION_LOWER : REGION_ALL, true);
    if (isfinite(largest))
        *exponent = taming_exponent(e, largest);
    else
        fault_set_placed(e->owners->fault, HOIST_ERROR_NOT_FINITE, "%s holds NaN or infinity",
                         name);
    return owners_agree(e->owners);
}

int64_t factor_matrix(const struct operands *operands, enum factorization kind, struct tiles a,
                      void *list, int *left_exponent)
{
    struct engine e;
    int exponent = 0;
    int64_t info = 0;
    if (open_finite(&e, operands, a, factor_needs[kind], "the matrix", &exponent)) {
        if (kind == FACTOR_LU)
            info = factor_lu(&e, exponent, list);
        else
            info = kind == FACTOR_QR ? factor_qr(&e, exponent, !left_exponent, list)
                                     : factor_cholesky(&e, exponent);
        operands_report(operands, 1);
    }
    if (left_exponent)
        *left_exponent = exponent;
    engine_close(&e);
    return info;
}
