/* Sparse iterative solves. With a real A, the real and imaginary parts of a complex b are solved
 * for one after the other. That keeps A real, which halves its memory and lets the library use
 * multigrid. */
#include "solve/iterative.h"

#include "solve/sparse_system.h"

#include <hoist/solver.h>

struct outcome {
    int64_t columns;          /* the right-hand sides tried; only the last can have failed */
    hoist_result worst;       /* of the one that failed, or else that has the largest residual */
    double relative_residual; /* its |b - A x| / |b|, recomputed */
    double read_seconds;
    double setup_seconds; /* in all */
    double solve_seconds; /* in all */
};

/* HOIST_CONVERGED_ITERATIONS comes from norm=none, where no residual was tested. */
static bool is_solved(const hoist_result *result)
{
    return result->reason > 0 && result->reason != HOIST_CONVERGED_ITERATIONS;
}

static bool outcome_solved(const struct outcome *outcome)
{
    return outcome->columns == 0 || is_solved(&outcome->worst);
}

/* Solves for a part of a column of B, in place, and adds to the sums. */
static bool solve_part(const struct sparse_system *system, hoist_solver *solver, int64_t column,
                       int part, hoist_result *result, struct residual_sums *sums,
                       struct failure *failure)
{
    double *const b = dense_rows_column(&system->work, 0);
    double *const x = dense_rows_column(&system->work, 1);
    sparse_system_get(system, column, part, b);
    for (int64_t i = 0; i < system->work.split.count * system->a_parts; i++)
        x[i] = 0;
    return succeeded(hoist_solve(solver, HOIST_NO_TRANSPOSE, HOIST_HOST, b, x, result),
                     system->path, failure) &&
           sparse_system_put(system, column, part, x, sums, failure);
}

static bool solve_next_column(const struct sparse_system *system, hoist_solver *solver,
                              struct outcome *outcome, struct failure *failure)
{
    struct residual_sums sums = {0};
    hoist_result worst = {0};
    for (int part = 0; part < sparse_system_parts(system) && (part == 0 || is_solved(&worst));
         part++) {
        hoist_result result = {.size = sizeof result};
        if (!solve_part(system, solver, outcome->columns, part, &result, &sums, failure))
            return false;
        outcome->setup_seconds += result.setup_seconds;
        outcome->solve_seconds += result.solve_seconds;
        if (part == 0 || !is_solved(&result) || result.residual_norm > worst.residual_norm)
            worst = result;
    }
    const double relative = sparse_system_residual(system, sums).relative;
    if (outcome->columns == 0 || !is_solved(&worst) || !(relative <= outcome->relative_residual)) {
        outcome->worst = worst;
        outcome->relative_residual = relative;
    }
    outcome->columns++;
    return true;
}

/* Replaces B by X, and stops after a column that is not solved, which is an outcome and no
 * failure. */
static bool solve_columns(const struct sparse_system *system, const char *options,
                          struct outcome *outcome, struct failure *failure)
{
    hoist_solver *solver = NULL;
    bool ok = succeeded(hoist_solver_create(system->a, options, &solver), NULL, failure);
    while (ok && outcome->columns < system->b.columns && outcome_solved(outcome))
        ok = solve_next_column(system, solver, outcome, failure);
    hoist_solver_destroy(solver);
    return ok;
}

static void print_report(const struct problem *problem, const struct outcome *outcome)
{
    const hoist_result *const worst = &outcome->worst;
    print_report_head(problem, outcome->columns > 0);
    if (outcome->columns > 0) {
        fprintf(stderr, "method:            %s, preconditioner %s", worst->krylov,
                worst->preconditioner);
        if (worst->levels > 1)
            fprintf(stderr, ", %d levels", worst->levels);
        fprintf(stderr, "\niterations:        %" PRId64 "\n", worst->iterations);
        fprintf(stderr, "reason:            %s\n", hoist_reason_string(worst->reason));
        fprintf(stderr, "relative residual: %.3e\n", outcome->relative_residual);
    }
    fprintf(stderr, "time:              %.3f s reading, %.3f s set-up, %.3f s solving\n",
            outcome->read_seconds, outcome->setup_seconds, outcome->solve_seconds);
}

static enum exit_status write_and_report(const struct problem *problem,
                                         const struct sparse_system *system,
                                         const struct outcome *outcome, struct failure *failure)
{
    enum exit_status status = STATUS_NOT_SOLVED;
    if (outcome_solved(outcome))
        status = write_solution(problem, &system->b, failure);
    else if (system->b.columns == 1)
        (void)FAIL(failure, "the system is not solved" NOTHING_WRITTEN);
    else
        (void)FAIL(failure, "right-hand side %" PRId64 " is not solved" NOTHING_WRITTEN,
                   outcome->columns);
    if (problem->files.a.rank == 0)
        print_report(problem, outcome);
    return status;
}

enum exit_status solve_iteratively(struct problem *problem, struct failure *failure)
{
    struct sparse_system system;
    const double start = MPI_Wtime();
    const bool read = sparse_system_read(&system, problem, failure);
    struct outcome outcome = {.read_seconds = MPI_Wtime() - start};
    const enum exit_status status =
        read && solve_columns(&system, problem->arguments.options, &outcome, failure)
            ? write_and_report(problem, &system, &outcome, failure)
            : STATUS_ERROR;
    sparse_system_free(&system);
    return status;
}
