#include "dense/factor/factor.h"

#include <math.h>

static const unsigned factor_needs[] = {
    [FACTOR_LU] = NEED_LU | NEED_SWAPS | NEED_ROW_PANELS | NEED_ALIGNED,
    [FACTOR_CHOLESKY] = CHOLESKY_NEEDS,
    [FACTOR_QR] = NEED_QR | NEED_REFLECTORS | NEED_ROW_PANELS | NEED_ALIGNED};

bool open_finite(struct dense_workspace *ws, const struct operands *operands, struct tiles target,
                 unsigned needs, const char *name, int *exponent)
{
    if (!workspace_open(ws, operands, target, needs))
        return false;
    const double largest =
        largest_in_target(ws, needs & NEED_CHOLESKY ? REGION_LOWER : REGION_ALL, true);
    if (isfinite(largest))
        *exponent = scaling_exponent(ws, largest);
    else
        fault_set_placed(ws->owners->fault, HOIST_ERROR_NOT_FINITE, "%s holds NaN or infinity",
                         name);
    return owners_agree(ws->owners);
}

int64_t factor_matrix(const struct operands *operands, enum factorization kind, struct tiles a,
                      void *list, int *left_exponent)
{
    struct dense_workspace ws;
    int exponent = 0;
    int64_t info = 0;
    if (open_finite(&ws, operands, a, factor_needs[kind], "the matrix", &exponent)) {
        if (kind == FACTOR_LU)
            info = factor_lu(&ws, exponent, list);
        else
            info = kind == FACTOR_QR ? factor_qr(&ws, exponent, !left_exponent, list)
                                     : factor_cholesky(&ws, exponent);
        operands_report(operands, 1);
    }
    if (left_exponent)
        *left_exponent = exponent;
    workspace_close(&ws);
    return info;
}
