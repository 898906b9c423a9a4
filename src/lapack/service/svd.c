/* Both drivers of the SVD are one call of hoist_svd, which only reads A. */
#include "job.h"

#include <hoist/svd.h>

/* U or V^H, in its own array or in A's. */
static struct array vectors_of(const struct invocation *c, enum side side)
{
    const int64_t count = singular_vectors(c, side);
    struct array array = side == LEFT ? (struct array){c->u, *c->ldu, *c->m, count, WHOLE}
                                      : (struct array){c->vt, *c->ldvt, count, *c->n, WHOLE};
    if (singular_job(c, side) == 'O') {
        array.data = c->a;
        array.leading = *c->lda;
    }
    return array;
}

void run_svd(struct job *job)
{
    const struct invocation *const c = job->call;
    const hoist_dense *const a = job_wrap(job, array_a(c));
    hoist_dense *vectors[2] = {NULL, NULL};
    bool replaces_a = false;
    for (enum side side = LEFT; side <= RIGHT; side++) {
        if (singular_job(c, side) == 'O') {
            vectors[side] = job_output(job, vectors_of(c, side));
            replaces_a = true;
        } else if (singular_job(c, side) != 'N') {
            vectors[side] = job_wrap(job, vectors_of(c, side));
        }
    }
    if (job->status == HOIST_OK)
        job->status = hoist_svd(a, job->list, vectors[LEFT], vectors[RIGHT]);
    if (job->staged || !replaces_a)
        job_mark_intact(job);
    for (enum side side = LEFT; side <= RIGHT; side++)
        if (singular_job(c, side) == 'O')
            job_deliver(job, vectors[side], vectors_of(c, side));
    if (job->status == HOIST_OK)
        job_store_values(job, order_of(c));
}
