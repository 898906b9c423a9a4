/* Dense solves as tasks. */
#include "core/checks.h"
#include "dense/api/handle.h"
#include "dist/context/worker.h"

struct factor_job {
    hoist_dense *a, *b;
    int64_t *info, *pivots;
    hoist_triangle triangle;
    hoist_transpose op;
};

static hoist_status run_lu(void *self)
{
    const struct factor_job *job = self;
    const hoist_status status = hoist_lu(job->a, job->pivots, job->info);
    return status != HOIST_OK || *job->info != 0 || !job->b
               ? status
               : hoist_lu_solve(HOIST_NO_TRANSPOSE, job->a, job->pivots, job->b);
}

static hoist_status run_cholesky(void *self)
{
    const struct factor_job *job = self;
    const hoist_status status = hoist_cholesky(job->triangle, job->a, job->info);
    return status != HOIST_OK || *job->info != 0 || !job->b
               ? status
               : hoist_cholesky_solve(job->triangle, job->a, job->b);
}

static hoist_status run_least_squares(void *self)
{
    const struct factor_job *job = self;
    return hoist_least_squares(job->op, job->a, job->b, job->info);
}

static hoist_status begin(const struct task_kind *kind, struct factor_job job, hoist_task **task)
{
    struct fault fault = {0};
    const hoist_dense *any = job.a ? job.a : job.b;
    if (!any)
        return task_refuse(kind->name, "a", task);
    if (job.a && job.b && job.a->context != job.b->context)
        fault_set(&fault, HOIST_ERROR_ARGUMENT, "a and b differ in their context");
    return task_begin(any->context, kind, &job, (struct task_terms){.detail = job.b != NULL},
                      &fault, task);
}

hoist_status hoist_lu_begin(hoist_dense *a, int64_t *pivots, hoist_dense *b, int64_t *info,
                            hoist_task **task)
{
    static const struct task_kind kind = {__func__, sizeof(struct factor_job), run_lu, NULL};
    return begin(&kind, (struct factor_job){a, b, info, .pivots = pivots}, task);
}

hoist_status hoist_cholesky_begin(hoist_triangle triangle, hoist_dense *a, hoist_dense *b,
                                  int64_t *info, hoist_task **task)
{
    static const struct task_kind kind = {__func__, sizeof(struct factor_job), run_cholesky, NULL};
    return begin(&kind, (struct factor_job){a, b, info, .triangle = triangle}, task);
}

hoist_status hoist_least_squares_begin(hoist_transpose op, hoist_dense *a, hoist_dense *b,
                                       int64_t *info, hoist_task **task)
{
    static const struct task_kind kind = {__func__, sizeof(struct factor_job), run_least_squares,
                                          NULL};
    return begin(&kind, (struct factor_job){a, b, info, .op = op}, task);
}
