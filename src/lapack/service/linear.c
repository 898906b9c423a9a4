/* LU and Cholesky, with or without a solve. A matrix that does not fit the device streams through
 * it. */
#include "job.h"

static void factor(struct job *job, hoist_dense *a)
{
    const struct invocation *const call = job->call;
    const int64_t *const pivots = job->list;
    if (job->status != HOIST_OK)
        return;
    job->status = call->ipiv ? hoist_lu(a, job->list, &job->info)
                             : hoist_cholesky(triangle_of(call), a, &job->info);
    for (int64_t i = 0; call->ipiv && job->status == HOIST_OK && i < order_of(call); i++)
        call->ipiv[i] = (int)pivots[i];
}

static void substitute(struct job *job, const hoist_dense *a, hoist_dense *b)
{
    if (job->status == HOIST_OK)
        job->status = job->call->ipiv ? hoist_lu_solve(HOIST_NO_TRANSPOSE, a, job->list, b)
                                      : hoist_cholesky_solve(triangle_of(job->call), a, b);
}

/* The factors have replaced A, so only the solve can still be left to LAPACK. */
static void substitute_streamed(struct job *job, const hoist_dense *a, struct array b)
{
    job_mark_intact(job);
    substitute(job, a, job_wrap(job, b));
    job->only_factored = job->status != HOIST_OK && job_is_intact(job);
    if (job->only_factored)
        job->status = HOIST_OK;
}

void run_factorization(struct job *job)
{
    const struct invocation *const call = job->call;
    hoist_dense *const a = job_in_place(job, array_a(call));
    factor(job, a);
    /* Programs use the part of the factor that LAPACK leaves. */
    if (job->status == HOIST_OK && job->info != 0 && call->uplo && job->staged) {
        job->refusal = "A is not positive definite";
        return;
    }
    if (job->status == HOIST_OK && job->info == 0 && call->nrhs) {
        const struct array array = {call->b, *call->ldb, *call->n, *call->nrhs, WHOLE};
        if (job->staged) {
            hoist_dense *const b = job_upload(job, array);
            substitute(job, a, b);
            job_download(job, b, array);
        } else {
            substitute_streamed(job, a, array);
        }
    }
    job_deliver(job, a, array_a(call));
}
