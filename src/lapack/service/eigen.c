/* All seven eigensolvers are one call of hoist_eigh. It works to full accuracy whatever ABSTOL is.
 */
#include "job.h"

#include <hoist/eigen.h>

/* The interval is (VL, VU], for the values as the caller will see them. */
static void choose_interval(void *user, int64_t n, const double *values, unsigned char *wanted)
{
    const struct invocation *const c = ((const struct job *)user)->call;
    const double low = get_real(c->type, c->vl, 0), high = get_real(c->type, c->vu, 0);
    for (int64_t i = 0; i < n; i++) {
        const double value = is_single(c->type) ? (float)values[i] : values[i];
        wanted[i] = value > low && value <= high;
    }
}

static hoist_eigen_request make_request(struct job *job)
{
    const struct invocation *const c = job->call;
    hoist_eigen_request request = {.size = sizeof request, .triangle = triangle_of(c)};
    if (c->itype)
        request.pencil = (hoist_pencil)(*c->itype - 1);
    if (letter(c->range) == 'I') {
        request.subset = HOIST_BY_INDEX;
        request.first = *c->il - 1;
        request.count = *c->iu - *c->il + 1;
    } else if (letter(c->range) == 'V') {
        request.subset = HOIST_BY_CHOICE;
        request.choose = choose_interval;
        request.user = job;
    }
    return request;
}

/* No vector has failed, and any may fill its column. ISUPPZ need exist only if all are asked for.
 */
static void describe_vectors(const struct invocation *c, int64_t count)
{
    const bool has_supports = c->isuppz && letter(c->range) != 'V' && count == *c->n;
    for (int64_t i = 0; c->ifail && i < count; i++)
        c->ifail[i] = 0;
    for (int64_t i = 0; has_supports && i < count; i++) {
        c->isuppz[2 * i] = 1;
        c->isuppz[2 * i + 1] = *c->n;
    }
}

/* The routines with a RANGE have an array Z. The others put the vectors in A's place. */
void run_eigensolver(struct job *job)
{
    const struct invocation *const c = job->call;
    const hoist_eigen_request request = make_request(job);
    const struct array a = array_a(c);
    const struct array b = {c->b, c->ldb ? *c->ldb : 0, a.rows, a.rows, a.part};
    const struct array z = {c->range ? c->z : c->a, c->range ? *c->ldz : a.leading, a.rows,
                            most_eigenvectors(c), WHOLE};
    hoist_eigen_result result = {.size = sizeof result};
    hoist_dense *const matrix = job_upload(job, a);
    hoist_dense *const factor = c->itype ? job_upload(job, b) : NULL;
    hoist_dense *const vectors = z.columns == 0 ? NULL
                                 : c->range     ? job_wrap(job, z)
                                                : job_output(job, z);
    if (job->status == HOIST_OK)
        job->status = hoist_eigh(matrix, factor, &request, job->list, vectors, &result);
    if (c->range)
        job_mark_intact(job);
    if (job->status == HOIST_OK && result.info != 0)
        job->refusal = "B is not positive definite";
    if (job->status != HOIST_OK || job->refusal)
        return;
    if (vectors && !c->range)
        job_deliver(job, vectors, z);
    if (factor)
        job_download(job, factor, b);
    job_store_values(job, result.count);
    if (c->range)
        *c->found = (int)result.count;
    if (vectors)
        describe_vectors(c, result.count);
}
