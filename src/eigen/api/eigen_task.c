/* An eigenproblem as a task. */
#include "core/checks.h"
#include "dense/api/handle.h"
#include "dist/context/worker.h"

struct eigen_job {
    hoist_dense *a, *b, *z;
    double *values;
    hoist_eigen_result *result;
    hoist_eigen_request request;
};

static hoist_status run(void *self)
{
    const struct eigen_job *job = self;
    return hoist_eigh(job->a, job->b, &job->request, job->values, job->z, job->result);
}

hoist_status hoist_eigh_begin(hoist_dense *a, hoist_dense *b, const hoist_eigen_request *request,
                              double *values, hoist_dense *z, hoist_eigen_result *result,
                              hoist_task **task)
{
    static const struct task_kind kind = {__func__, sizeof(struct eigen_job), run, NULL};
    const hoist_dense *any = a ? a : (b ? b : z);
    if (!any)
        return task_refuse(__func__, "a", task);
    struct fault fault = {0};
    struct eigen_job job = {a, b, z, values, result, {.size = sizeof job.request}};
    if (request && check_struct(&fault, "request", request, sizeof *request))
        job.request = *request;
    const struct task_terms terms = {.calls_back = job.request.subset == HOIST_BY_CHOICE};
    return task_begin(any->context, &kind, &job, terms, &fault, task);
}
