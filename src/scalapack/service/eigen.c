/* All five eigensolvers are one call of hoist_eigh. It only reads a host matrix A, works to full
 * accuracy whatever ABSTOL is, and gives orthogonal vectors whatever ORFAC and the workspace are.
 */
#include "routines.h"

enum { B_NOT_POSITIVE_DEFINITE = 16 };

/* The interval is (VL, VU], for the values as the caller will see them. */
static void choose_interval(void *user, int64_t n, const double *values, unsigned char *wanted)
{
    const struct invocation *c = ((const struct job *)user)->call;
    const double low = get_real(c->type, c->vl, 0), high = get_real(c->type, c->vu, 0);
    for (int64_t i = 0; i < n; i++) {
        const double value = is_single(c->type) ? (float)values[i] : values[i];
        wanted[i] = value > low && value <= high;
    }
}

static hoist_eigen_request make_request(struct job *job)
{
    const struct invocation *c = job->call;
    hoist_eigen_request request = {.size = sizeof request, .triangle = job_triangle(job)};
    if (c->ibtype)
        request.pencil = (hoist_pencil)(*c->ibtype - 1);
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

/* No vector has failed, and no cluster is left; ScaLAPACK marks an unused gap with -1. */
static void clear_failure_lists(const struct job *job, int64_t count)
{
    const struct invocation *c = job->call;
    const int64_t ranks = (int64_t)job->grid.shape[0] * job->grid.shape[1];
    for (int64_t i = 0; i < count; i++)
        c->ifail[i] = 0;
    for (int64_t i = 0; i < ranks; i++) {
        c->iclustr[2 * i] = c->iclustr[2 * i + 1] = 0;
        set_real(c->type, c->gap, i, -1);
    }
}

/* B is factored in a copy that is written back last, so the input is unchanged if memory runs out.
 */
static hoist_status solve(struct job *job, hoist_eigen_result *result)
{
    const struct operand *x = job->operands;
    const hoist_eigen_request request = make_request(job);
    hoist_dense *b = NULL;
    hoist_status status = x[B].dense ? job_copy_in(job, &x[B], &b) : HOIST_OK;
    if (status == HOIST_OK)
        status = hoist_eigh(x[A].dense, b, &request, job->replicated, x[RESULT].dense, result);
    if (status == HOIST_OK && b)
        status = hoist_dense_copy(HOIST_NO_TRANSPOSE, b, x[B].dense);
    hoist_dense_destroy(b);
    return status;
}

hoist_status run_eigensolver(struct job *job)
{
    const struct invocation *c = job->call;
    const struct operand *x = job->operands;
    hoist_eigen_result result = {.size = sizeof result};
    const double *values = job->replicated;
    const hoist_status status = solve(job, &result);
    if (status != HOIST_OK)
        return status;
    if (result.info != 0) {
        c->ifail[0] = (int)result.info;
        job->info = B_NOT_POSITIVE_DEFINITE;
        return HOIST_OK;
    }
    job->remark = result.two_stage ? " method=two-stage" : " method=vendor";
    for (int64_t i = 0; i < result.count; i++)
        set_real(c->type, c->w, i, values[i]);
    if (c->found)
        *c->found = (int)result.count;
    if (c->nz && x[RESULT].dense)
        *c->nz = (int)result.count;
    if (c->ifail && x[RESULT].dense)
        clear_failure_lists(job, result.count);
    return HOIST_OK;
}
