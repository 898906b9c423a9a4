/* Sparse direct solves, of all right-hand sides in one call. With a real A, the real and imaginary
 * parts of a complex b are two columns, so the factor stays real. */
#include "solve/sparse_direct.h"

#include "common/report.h"
#include "solve/sparse_system.h"

#include <hoist/direct.h>

/* Thin plates and beams have relative residuals of 1e-5 where x is as good as it can be. */
static const double residual_limit = 1e-2, scaled_residual_limit = 1e-6;

struct job {
    const struct problem *problem;
    struct sparse_system system;
    hoist_direct *direct;
    struct dense_rows x; /* has A's type, and a column for each part of B */
    bool factored, solved;
    double relative_residual; /* the largest */
    double read_seconds, solve_seconds;
};

/* A singular matrix and a solution that overflows are outcomes, and no errors. */
static enum exit_status judge(const struct job *job, hoist_status status, struct failure *failure)
{
    if (status != HOIST_ERROR_ZERO_PIVOT && status != HOIST_ERROR_NOT_FINITE)
        return succeeded(status, job->system.path, failure) ? STATUS_OK : STATUS_ERROR;
    (void)FAIL(failure, "nothing was written: %s", hoist_error_message());
    return STATUS_NOT_SOLVED;
}

static enum exit_status check_definite(const struct job *job, struct failure *failure)
{
    int64_t negative, zero, positive;
    if (!succeeded(hoist_direct_get_inertia(job->direct, &negative, &zero, &positive),
                   job->system.path, failure))
        return STATUS_ERROR;
    if (negative == 0)
        return STATUS_OK;
    (void)FAIL(failure,
               "the matrix is not positive definite (it has %" PRId64
               " negative eigenvalue%s)" NOTHING_WRITTEN "; try --method lu",
               negative, negative == 1 ? "" : "s");
    return STATUS_NOT_SOLVED;
}

/* With a matrix that is singular to working precision, x may grow until its rounding hides b. A
 * residual that only comes from large rows is no sign of that, and the option `singular` allows
 * it. */
static bool check_residual(const struct job *job, int64_t column, struct residual residual,
                           struct failure *failure)
{
    int64_t singular = 0;
    hoist_options_get(job->problem->arguments.options, "singular", &singular);
    return residual.relative <= residual_limit || residual.scaled <= scaled_residual_limit ||
           singular != 0 ||
           FAIL(failure,
                "the solution for right-hand side %" PRId64 " is not accurate (the equations hold "
                "only to %.1e)" NOTHING_WRITTEN "; the matrix is nearly singular",
                column + 1, residual.relative);
}

/* Replaces B by X, and finds the largest residual. */
static enum exit_status take_solution(struct job *job, struct failure *failure)
{
    const struct sparse_system *const system = &job->system;
    const int parts = sparse_system_parts(system);
    for (int64_t column = 0; column < system->b.columns; column++) {
        struct residual_sums sums = {0};
        for (int part = 0; part < parts; part++)
            if (!sparse_system_put(system, column, part,
                                   dense_rows_column(&job->x, column * parts + part), &sums,
                                   failure))
                return STATUS_ERROR;
        const struct residual residual = sparse_system_residual(system, sums);
        if (!(residual.relative <= job->relative_residual))
            job->relative_residual = residual.relative;
        if (!check_residual(job, column, residual, failure))
            return STATUS_NOT_SOLVED;
    }
    return STATUS_OK;
}

static enum exit_status substitute(struct job *job, struct failure *failure)
{
    const struct sparse_system *const system = &job->system;
    const int parts = sparse_system_parts(system);
    const int64_t count = system->b.columns * parts, rows = system->b.split.count;
    if (!matrix_input_allocated(&job->problem->files.a,
                                dense_rows_create(&job->x, system->b.split, count, system->a_parts),
                                failure))
        return STATUS_ERROR;
    for (int64_t k = 0; k < count; k++)
        sparse_system_get(system, k / parts, (int)(k % parts), dense_rows_column(&job->x, k));
    const int64_t leading = rows > 0 ? rows : 1;
    double mark = MPI_Wtime();
    const hoist_status status =
        hoist_direct_solve(job->direct, HOIST_NO_TRANSPOSE, HOIST_HOST, count, job->x.values,
                           leading, job->x.values, leading);
    job->solve_seconds = lap_seconds(&mark);
    job->solved = status == HOIST_OK;
    return job->solved ? take_solution(job, failure) : judge(job, status, failure);
}

static enum exit_status factor_and_solve(struct job *job, struct failure *failure)
{
    if (!succeeded(
            hoist_direct_create(job->system.a, job->problem->arguments.options, &job->direct), NULL,
            failure))
        return STATUS_ERROR;
    enum exit_status status = judge(job, hoist_direct_factor(job->direct), failure);
    job->factored = status == STATUS_OK;
    if (status == STATUS_OK && job->problem->method == METHOD_CHOLESKY)
        status = check_definite(job, failure);
    return status == STATUS_OK ? substitute(job, failure) : status;
}

static void print_factor(const struct job *job, const hoist_direct_info *info)
{
    fprintf(stderr, "method:            %s, sparse %s by %s\n", method_names[job->problem->method],
            info->hermitian ? "LDL" : "LU", info->solver);
    fprintf(stderr, "factor:            %" PRId64 " entries, ", info->entries);
    if (info->in_host_memory)
        fprintf(stderr, "in host memory\n");
    else
        fprintf(stderr, "on %d device%s\n", info->owners, info->owners == 1 ? "" : "s");
}

static void print_report(const struct job *job)
{
    hoist_direct_info info = {.size = sizeof info};
    const bool measured = job->solved && job->system.b.columns > 0;
    if (hoist_direct_get_info(job->direct, &info) != HOIST_OK)
        return;
    print_report_head(job->problem, measured);
    if (job->factored)
        print_factor(job, &info);
    if (info.singularity[0])
        fprintf(stderr, "singular:          %s\n", info.singularity);
    if (measured) {
        fprintf(stderr, "refinements:       %" PRId64 "\n", info.refinements);
        fprintf(stderr, "backward error:    %.3e\n", info.backward_error);
        fprintf(stderr, "relative residual: %.3e\n", job->relative_residual);
    }
    fprintf(
        stderr,
        "time:              %.3f s reading, %.3f s analysing, %.3f s factoring, %.3f s solving\n",
        job->read_seconds, info.analysis_seconds, info.factor_seconds, job->solve_seconds);
}

enum exit_status solve_sparse_directly(struct problem *problem, struct failure *failure)
{
    struct job job = {.problem = problem};
    double mark = MPI_Wtime();
    const bool read = sparse_system_read(&job.system, problem, failure);
    job.read_seconds = lap_seconds(&mark);
    enum exit_status status = read ? factor_and_solve(&job, failure) : STATUS_ERROR;
    const bool reports = status != STATUS_ERROR && problem->files.a.rank == 0;
    if (status == STATUS_OK)
        status = write_solution(problem, &job.system.b, failure);
    if (reports)
        print_report(&job);
    dense_rows_free(&job.x);
    hoist_direct_destroy(job.direct);
    sparse_system_free(&job.system);
    return status;
}
