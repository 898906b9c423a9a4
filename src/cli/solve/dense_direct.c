/* Dense direct solves. A stays in the ranks' memory, by rows, for the residual. A copy is factored
 * on the devices or, if they cannot hold it and the workspace, in host memory, from where the
 * library streams it. */
#include "solve/dense_direct.h"

#include "common/progress_bar.h"
#include "common/report.h"
#include "solve/accuracy.h"

#include <hoist/factor.h>

struct outcome {
    int64_t info;          /* the factorization's */
    struct accuracy worst; /* if info is 0 */
    double read_seconds, solve_seconds, check_seconds;
};

/* Turns B, at the top of the work array, into X. A lack of memory leaves B there. */
static hoist_status factor_and_solve(enum method method, const struct dense_system *system,
                                     int64_t *info)
{
    hoist_dense *const a = system->factors.matrix, *const b = system->work.matrix;
    hoist_status status = hoist_dense_copy(HOIST_NO_TRANSPOSE, system->a.matrix, a);
    if (status != HOIST_OK)
        return status;
    if (method == METHOD_QR)
        return hoist_least_squares(HOIST_NO_TRANSPOSE, a, b, info);
    status = method == METHOD_LU ? hoist_lu(a, system->pivots, info)
                                 : hoist_cholesky(HOIST_LOWER, a, info);
    if (status != HOIST_OK || *info != 0)
        return status;
    return method == METHOD_LU ? hoist_lu_solve(HOIST_NO_TRANSPOSE, a, system->pivots, b)
                               : hoist_cholesky_solve(HOIST_LOWER, a, b);
}

static hoist_status solve_with_bar(const struct problem *problem, const struct dense_system *system,
                                   int64_t *info)
{
    struct progress_bar bar = {0};
    if (problem->files.a.rank == 0)
        progress_bar_start(&bar, problem->context, method_names[problem->method]);
    const hoist_status status = factor_and_solve(problem->method, system, info);
    progress_bar_stop(&bar);
    return status;
}

static hoist_range whole(const struct slab_matrix *slab)
{
    return (hoist_range){.rows = slab->rows.split.total, .columns = slab->rows.columns};
}

static bool find_solution(const struct problem *problem, struct dense_system *system, int64_t *info,
                          struct failure *failure)
{
    if (!slab_matrix_copy(HOIST_NO_TRANSPOSE, &system->b, whole(&system->b), &system->work,
                          failure))
        return false;
    hoist_status status = dense_system_factors_on_devices(system, problem);
    if (status == HOIST_OK)
        status = solve_with_bar(problem, system, info);
    if (status == HOIST_ERROR_MEMORY) {
        if (!dense_system_factors_on_host(system, problem, failure))
            return false;
        status = solve_with_bar(problem, system, info);
    }
    /* The products that check X need the device memory. */
    hoist_dense_destroy(system->factors.matrix);
    system->factors.matrix = NULL;
    return succeeded(status, problem->files.a.path, failure) &&
           slab_matrix_copy(HOIST_NO_TRANSPOSE, &system->work, whole(&system->x), &system->x,
                            failure);
}

static bool run(struct problem *problem, struct dense_system *system, struct outcome *outcome,
                struct failure *failure)
{
    double mark = MPI_Wtime();
    if (!dense_system_read(system, problem, failure) ||
        (problem->method == METHOD_CHOLESKY &&
         !check_hermitian(&problem->files.a, &system->a, &for_cholesky, failure)))
        return false;
    outcome->read_seconds = lap_seconds(&mark);
    if (!find_solution(problem, system, &outcome->info, failure))
        return false;
    outcome->solve_seconds = lap_seconds(&mark);
    if (outcome->info == 0 && !measure_accuracy(problem, system, &outcome->worst, failure))
        return false;
    outcome->check_seconds = lap_seconds(&mark);
    return true;
}

static bool check_factors(enum method method, int64_t info, struct failure *failure)
{
    if (info == 0)
        return true;
    if (method == METHOD_CHOLESKY)
        return FAIL(failure,
                    "the matrix is not positive definite (its leading minor of order %" PRId64
                    " is not)" NOTHING_WRITTEN "; try --method lu",
                    info);
    return FAIL(failure, "the matrix %s (pivot %" PRId64 " is zero)" NOTHING_WRITTEN,
                method == METHOD_LU ? "is singular" : "does not have full rank", info);
}

static bool check_accuracy(enum method method, const struct accuracy *worst,
                           struct failure *failure)
{
    return worst->error <= ERROR_LIMIT ||
           FAIL(failure,
                "the solution for right-hand side %" PRId64 " is not accurate (the equations hold "
                "only to %.1e, not %.0e)" NOTHING_WRITTEN "; the matrix is nearly singular%s",
                worst->column + 1, worst->error, ERROR_LIMIT,
                method == METHOD_LU ? ", or needs --method qr" : "");
}

static void print_report(const struct problem *problem, const struct dense_system *system,
                         const struct outcome *outcome)
{
    const int64_t m = problem->files.a.header.rows, n = problem->files.a.header.columns;
    const bool measured = outcome->info == 0 && problem->files.columns > 0;
    const char *const aim = m > n ? " (least squares)" : m < n ? " (minimum norm)" : "";
    print_report_head(problem, measured);
    fprintf(stderr, "method:            %s%s, factors %s\n", method_names[problem->method], aim,
            factors_are_on_host(system) ? "streamed from host memory" : "on the devices");
    if (measured)
        fprintf(stderr, "relative residual: %.3e\n", outcome->worst.residual);
    if (measured && m > n)
        fprintf(stderr, "optimality:        %.3e\n", outcome->worst.optimality);
    fprintf(stderr, "time:              %.3f s reading, %.3f s solving, %.3f s checking\n",
            outcome->read_seconds, outcome->solve_seconds, outcome->check_seconds);
}

enum exit_status solve_dense_directly(struct problem *problem, struct failure *failure)
{
    struct dense_system system;
    struct outcome outcome = {0};
    enum exit_status status = STATUS_ERROR;
    if (run(problem, &system, &outcome, failure)) {
        const bool solved = check_factors(problem->method, outcome.info, failure) &&
                            check_accuracy(problem->method, &outcome.worst, failure);
        status = solved ? write_solution(problem, &system.x.rows, failure) : STATUS_NOT_SOLVED;
        if (problem->files.a.rank == 0)
            print_report(problem, &system, &outcome);
    }
    dense_system_free(&system);
    return status;
}
