/* p?gesvd is one call of hoist_svd, which only reads A. */
#include "routines.h"

#include <hoist/svd.h>

hoist_status run_svd(struct job *job)
{
    const struct operand *x = job->operands;
    double *values = job->replicated;
    const hoist_status status = hoist_svd(x[A].dense, values, x[RESULT].dense, x[B].dense);
    for (int64_t i = 0; status == HOIST_OK && i < smaller(x[A].length[0], x[A].length[1]); i++)
        set_real(job->call->type, job->call->w, i, values[i]);
    return status;
}
