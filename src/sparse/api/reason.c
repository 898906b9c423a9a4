/* The words for each outcome of a solve. */
#include <hoist/reason.h>

const char *hoist_reason_string(hoist_reason reason)
{
    switch (reason) {
    case HOIST_ITERATING:
        return "still iterating";
    case HOIST_CONVERGED_RTOL:
        return "converged to the relative tolerance";
    case HOIST_CONVERGED_ATOL:
        return "converged to the absolute tolerance";
    case HOIST_CONVERGED_FLOOR:
        return "converged to the rounding floor";
    case HOIST_CONVERGED_ITERATIONS:
        return "did the iterations asked for";
    case HOIST_CONVERGED_MONITOR:
        return "converged by the caller's test";
    case HOIST_DIVERGED_ITERATIONS:
        return "ran out of iterations";
    case HOIST_DIVERGED_DTOL:
        return "diverged";
    case HOIST_DIVERGED_STAGNATION:
        return "stagnated";
    case HOIST_DIVERGED_BREAKDOWN:
        return "broke down";
    case HOIST_DIVERGED_INDEFINITE_MATRIX:
        return "broke down on an indefinite matrix";
    case HOIST_DIVERGED_INDEFINITE_PRECONDITIONER:
        return "broke down on an indefinite preconditioner";
    case HOIST_DIVERGED_NOT_FINITE:
        return "met NaN or infinity";
    case HOIST_DIVERGED_MONITOR:
        return "stopped by the caller's test";
    }
    return "unknown reason";
}
