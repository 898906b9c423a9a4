/* A sparse solve as a task, which works on copies of the caller's vectors in the same memory, and
 * new values of a matrix as another. */
#include "core/checks.h"
#include "dist/context/worker.h"
#include "sparse/api/solver_api.h"

#include <stdlib.h>
#include <string.h>

struct solve_job {
    hoist_solver *solver;
    hoist_transpose op;
    hoist_memory memory;
    int64_t bytes;
    struct gpu_queue queue; /* the calling thread's, for arrays on a device */
    void *b, *x;            /* one allocation, and one array unless there is a guess */
    hoist_result result;
    void *callers_x;
    hoist_result *callers_result;
};

static void copy_vector(struct solve_job *job, void *to, const void *from)
{
    if (job->memory == HOIST_HOST) {
        memcpy(to, from, (size_t)job->bytes);
        return;
    }
    gpu_copy(&job->queue, to, from, job->bytes, GPU_WITHIN);
    gpu_synchronize(&job->queue);
}

static struct gpu_selection select_device(struct solve_job *job, struct fault *fault)
{
    job->queue.fault = fault;
    return job->memory == HOIST_DEVICE ? gpu_select(&job->queue) : (struct gpu_selection){0};
}

static void take_vectors(struct solve_job *job, const void *b, bool guessed, struct fault *fault)
{
    const struct gpu_runtime *runtime = job->queue.backend->runtime;
    const int64_t bytes = (1 + guessed) * job->bytes;
    if (job->memory == HOIST_DEVICE)
        job->queue.device = runtime->locate(job->queue.checking, b);
    const struct gpu_selection selection = select_device(job, fault);
    if (job->memory == HOIST_DEVICE)
        gpu_open(&job->queue);
    if (!faulted(fault))
        job->b = job->memory == HOIST_DEVICE ? runtime->allocate(&job->queue, bytes)
                                             : malloc((size_t)bytes);
    job->x = advance(job->b, bytes - job->bytes);
    if (!job->b)
        fault_set(fault, HOIST_ERROR_MEMORY, "no memory for %lld bytes of copies of b and x",
                  (long long)bytes);
    else
        copy_vector(job, job->b, b);
    if (job->b && guessed)
        copy_vector(job, job->x, job->callers_x);
    gpu_restore(selection);
}

static hoist_status run(void *self)
{
    struct solve_job *job = self;
    return hoist_solve(job->solver, job->op, job->memory, job->b, job->x, &job->result);
}

static void finish(void *self, struct fault *fault)
{
    struct solve_job *job = self;
    if (!faulted(fault))
        report_struct("result", job->callers_result, &job->result, sizeof job->result);
    if (!job->b && !job->queue.state)
        return;
    const struct gpu_selection selection = select_device(job, fault);
    if (job->b && !faulted(fault))
        copy_vector(job, job->callers_x, job->x);
    if (job->memory == HOIST_HOST)
        free(job->b);
    else if (job->b)
        job->queue.backend->runtime->release(&job->queue, job->b);
    gpu_close(&job->queue);
    gpu_restore(selection);
}

hoist_status hoist_solve_begin(hoist_solver *solver, hoist_transpose op, hoist_memory memory,
                               const void *b, void *x, hoist_result *result, hoist_task **task)
{
    static const struct task_kind kind = {__func__, sizeof(struct solve_job), run, finish};
    if (!solver)
        return task_refuse(__func__, "solver", task);
    const struct layout *layout = &solver->matrix->layout;
    struct fault fault = {0};
    struct solve_job job = {solver,
                            op,
                            memory,
                            layout->rows * scalar_bytes(layout->type),
                            {.backend = layout->context->team.array_queue.backend,
                             .checking = layout->context->options.check,
                             .fault = &fault},
                            .result = {.size = sizeof job.result},
                            .callers_x = x,
                            .callers_result = result};
    gpu_check_array(&job.queue, "b", b, job.bytes, memory);
    gpu_check_array(&job.queue, "x", x, job.bytes, memory);
    if (check_struct(&fault, "result", result, sizeof *result) && !faulted(&fault) && job.bytes > 0)
        take_vectors(&job, b, solver->options.guess == GUESS_GIVEN, &fault);
    const bool calls_back = solver->monitor.call || solver->matrix->callback.apply ||
                            (solver->given && solver->given->callback.apply);
    return task_begin(layout->context, &kind, &job, (struct task_terms){.calls_back = calls_back},
                      &fault, task);
}

struct values_job {
    hoist_matrix *matrix;
    hoist_csr csr, plus;
};

static hoist_status run_values(void *self)
{
    struct values_job *job = self;
    if (job->csr.plus)
        job->csr.plus = &job->plus;
    return hoist_matrix_set_values(job->matrix, &job->csr);
}

hoist_status hoist_matrix_set_values_begin(hoist_matrix *matrix, const hoist_csr *csr,
                                           hoist_task **task)
{
    static const struct task_kind kind = {__func__, sizeof(struct values_job), run_values, NULL};
    if (!matrix)
        return task_refuse(__func__, "matrix", task);
    struct fault fault = {0};
    struct values_job job = {.matrix = matrix};
    if (check_struct(&fault, "csr", csr, sizeof *csr))
        job.csr = *csr;
    if (job.csr.plus && check_struct(&fault, "csr->plus", job.csr.plus, sizeof *csr))
        job.plus = *job.csr.plus;
    job.csr.size = job.plus.size = sizeof *csr;
    return task_begin(matrix->layout.context, &kind, &job, (struct task_terms){0}, &fault, task);
}
