/* The public LAPACK-style drivers. Each fills a struct problem and calls `run`, which checks it,
 * solves it and broadcasts the results. */
#include "core/clock.h"
#include "drivers/problem.h"

#include <stdlib.h>

static bool prepare_outcome(const struct session *session, const struct problem *problem,
                            struct outcome *outcome, struct fault *fault)
{
    const struct params *params = &problem->params;
    outcome->pivots = calloc((size_t)pivot_count(params) + 1, sizeof *outcome->pivots);
    outcome->values = calloc((size_t)value_count(params) + 1, sizeof *outcome->values);
    if (!outcome->pivots || !outcome->values)
        fault_set(fault, HOIST_ERROR_MEMORY, "no host memory for %lld pivots or eigenvalues",
                  (long long)params->n);
    if (!session_agree(session, fault) || !outcome->pivots)
        return false;
    if (params->routine != GETRS)
        return true;
    for (int64_t i = 0; session->rank == 0 && problem->pivots && i < params->n; i++)
        outcome->pivots[i] = problem->pivots[i];
    MPI_Bcast(outcome->pivots, (int)params->n, MPI_INT64_T, 0, session->comm);
    return true;
}

/* The eigensolver prints a line of its own. */
static void log_solve(const struct session *session, const struct params *params, int64_t info,
                      double seconds)
{
    hoist_binding binding = {.size = sizeof binding};
    if (session->log && session->rank == 0 && params->routine < HEEV &&
        hoist_context_get_binding(session->context, &binding) == HOIST_OK)
        notify("%s m=%lld n=%lld nrhs=%lld backend=%s owners=%d info=%lld time=%.4fs",
               routine_name(params->routine), (long long)params->m, (long long)params->n,
               (long long)params->b_columns, binding.backend, binding.teams, (long long)info,
               seconds);
}

static hoist_status run(struct problem problem)
{
    struct fault fault = {0};
    struct outcome outcome = {0};
    struct session *session = session_enter(&fault);
    if (!session)
        return fault_report(&fault);
    const double start = clock_seconds();
    if (agree_on_problem(session, &problem, &fault) &&
        prepare_outcome(session, &problem, &outcome, &fault) &&
        solve_problem(session, &problem, &outcome, &fault)) {
        broadcast_results(session, &problem, &outcome);
        log_solve(session, &problem.params, outcome.info, clock_seconds() - start);
    }
    session_leave();
    free(outcome.pivots);
    free(outcome.values);
    return fault_report(&fault);
}

hoist_status hoist_getrf(hoist_type type, int64_t m, int64_t n, void *a, int64_t lda,
                         int32_t *pivots, int64_t *info)
{
    return run(
        (struct problem){{GETRF, type, m, .n = n}, {a, lda}, .pivots = pivots, .info = info});
}

hoist_status hoist_getrs(hoist_type type, hoist_transpose op, int64_t n, int64_t nrhs,
                         const void *a, int64_t lda, const int32_t *pivots, void *b, int64_t ldb)
{
    const struct params params = {GETRS, type, n, n, nrhs, .op = op};
    return run((struct problem){
        params, {drop_const(a), lda}, {b, ldb}, drop_const(pivots), .info = &(int64_t){0}});
}

hoist_status hoist_gesv(hoist_type type, int64_t n, int64_t nrhs, void *a, int64_t lda,
                        int32_t *pivots, void *b, int64_t ldb, int64_t *info)
{
    const struct params params = {GESV, type, n, n, .b_columns = nrhs};
    return run((struct problem){params, {a, lda}, {b, ldb}, pivots, .info = info});
}

hoist_status hoist_potrf(hoist_type type, hoist_triangle triangle, int64_t n, void *a, int64_t lda,
                         int64_t *info)
{
    return run((struct problem){{POTRF, type, n, n, .triangle = triangle}, {a, lda}, .info = info});
}

hoist_status hoist_potrs(hoist_type type, hoist_triangle triangle, int64_t n, int64_t nrhs,
                         const void *a, int64_t lda, void *b, int64_t ldb)
{
    const struct params params = {POTRS, type, n, n, nrhs, .triangle = triangle};
    return run((struct problem){params, {drop_const(a), lda}, {b, ldb}, .info = &(int64_t){0}});
}

hoist_status hoist_posv(hoist_type type, hoist_triangle triangle, int64_t n, int64_t nrhs, void *a,
                        int64_t lda, void *b, int64_t ldb, int64_t *info)
{
    const struct params params = {POSV, type, n, n, nrhs, .triangle = triangle};
    return run((struct problem){params, {a, lda}, {b, ldb}, .info = info});
}

hoist_status hoist_gels(hoist_type type, hoist_transpose op, int64_t m, int64_t n, int64_t nrhs,
                        void *a, int64_t lda, void *b, int64_t ldb, int64_t *info)
{
    const struct params params = {GELS, type, m, n, nrhs, .op = op};
    return run((struct problem){params, {a, lda}, {b, ldb}, .info = info});
}

hoist_status hoist_heev(hoist_type type, hoist_eigen_job job, hoist_triangle triangle, int64_t n,
                        void *a, int64_t lda, void *values)
{
    const struct params params = {HEEV, type, n, n, .triangle = triangle, .job = job};
    return run((struct problem){params, {a, lda}, .values = values, .info = &(int64_t){0}});
}

hoist_status hoist_hegv(hoist_type type, hoist_pencil pencil, hoist_eigen_job job,
                        hoist_triangle triangle, int64_t n, void *a, int64_t lda, void *b,
                        int64_t ldb, void *values, int64_t *info)
{
    const struct params params = {HEGV, type, n, n, n, HOIST_NO_TRANSPOSE, triangle, job, pencil};
    return run((struct problem){params, {a, lda}, {b, ldb}, .values = values, .info = info});
}
