/* The solver's handle: its options, its monitor and its preconditioner. */
#include "sparse/api/solver_api.h"

#include "core/clock.h"
#include "core/hash.h"
#include "sparse/api/solve.h"
#include "sparse/solver/policy.h"

#include <string.h>

static hoist_context *context_of(const hoist_solver *solver)
{
    return solver->matrix->layout.context;
}

/* Begins a call that must not come from inside one of the solver's own callbacks. */
static struct call enter_idle(hoist_solver *solver, const char *name)
{
    const struct call call = call_enter(context_of(solver), name);
    if (solver->active)
        fault_set(&call.context->fault, HOIST_ERROR_ARGUMENT,
                  "%s was called while its solver is solving", name);
    return call;
}

static bool agree_on_options(hoist_context *context, const struct options *options)
{
    const uint64_t hash = HASH_OF((int64_t)options_hash(options, HOIST_SCOPE_SOLVER),
                                  (int64_t)options_hash(options, HOIST_SCOPE_PRECONDITIONER));
    return context_agree_on(context, (struct consensus){hash, "the solver's options"});
}

hoist_status hoist_solver_destroy(hoist_solver *solver)
{
    if (!solver)
        return HOIST_OK;
    context_await_tasks(context_of(solver));
    if (solver->active)
        return call_leave(enter_idle(solver, __func__));
    hoist_matrix *matrix = solver->matrix;
    hoist_preconditioner_destroy(solver->given);
    hoist_preconditioner_destroy(solver->own);
    context_free_object(context_of(solver), solver);
    return hoist_matrix_destroy(matrix);
}

hoist_status hoist_solver_create(hoist_matrix *matrix, const char *options, hoist_solver **solver)
{
    if (!matrix)
        return report_null(__func__, "matrix");
    hoist_context *context = matrix->layout.context;
    const struct call call = call_enter(context, __func__);
    struct options parsed;
    options_read(&parsed, options, &context->fault);
    matrix_check_square(matrix, "a solver");
    if (!solver)
        fault_set(&context->fault, HOIST_ERROR_ARGUMENT, "solver is NULL");
    hoist_solver *made = context_new_object(context, sizeof *made);
    if (made)
        *made = (hoist_solver){.matrix = matrix_retain(matrix), .options = parsed};
    agree_on_options(context, &parsed);
    const hoist_status status = call_leave(call);
    if (status != HOIST_OK)
        hoist_solver_destroy(made);
    if (solver)
        *solver = status == HOIST_OK ? made : NULL;
    return status;
}

hoist_status hoist_solver_set_options(hoist_solver *solver, const char *options)
{
    if (!solver)
        return report_null(__func__, "solver");
    const struct call call = enter_idle(solver, __func__);
    struct options parsed = solver->options;
    options_parse(&parsed, options, &call.context->fault);
    if (agree_on_options(call.context, &parsed))
        solver->options = parsed;
    return call_leave(call);
}

hoist_status hoist_solver_set_preconditioner(hoist_solver *solver,
                                             hoist_preconditioner *preconditioner)
{
    if (!solver)
        return report_null(__func__, "solver");
    const struct call call = enter_idle(solver, __func__);
    const struct layout *layout = preconditioner ? &preconditioner->matrix->layout : NULL;
    if (layout && (layout->context != call.context || layout->hash != solver->matrix->layout.hash))
        fault_set(&call.context->fault, HOIST_ERROR_ARGUMENT,
                  "the preconditioner differs from the matrix in its context, type or rows");
    const struct consensus consensus = {HASH_OF(layout != NULL),
                                        "whether there is a preconditioner"};
    if (context_agree_on(call.context, consensus)) {
        preconditioner_retain(preconditioner);
        hoist_preconditioner_destroy(solver->given);
        solver->given = preconditioner;
    }
    return call_leave(call);
}

hoist_status hoist_solver_get_preconditioner(hoist_solver *solver,
                                             hoist_preconditioner **preconditioner)
{
    if (!solver)
        return report_null(__func__, "solver");
    const struct call call = enter_idle(solver, __func__);
    if (!preconditioner)
        fault_set(&call.context->fault, HOIST_ERROR_ARGUMENT, "preconditioner is NULL");
    const hoist_status status = call_leave(call);
    if (preconditioner)
        *preconditioner = status == HOIST_OK ? preconditioner_retain(solver->own) : NULL;
    return status;
}

hoist_status hoist_solver_set_monitor(hoist_solver *solver, hoist_monitor_function monitor,
                                      void *user, int decides)
{
    if (!solver)
        return report_null(__func__, "solver");
    const struct call call = enter_idle(solver, __func__);
    const struct monitor wanted = {monitor, user, monitor && decides};
    const struct consensus consensus = {HASH_OF(monitor != NULL, wanted.decides),
                                        "whether there is a monitor, or whether it decides"};
    if (context_agree_on(call.context, consensus))
        solver->monitor = wanted;
    return call_leave(call);
}

/* Returns the preconditioner to use. The solver's own is brought up to date, in place unless the
 * caller has a handle to it. */
static hoist_preconditioner *current_preconditioner(hoist_solver *solver, double *seconds)
{
    const struct options *options = &solver->options;
    const uint64_t hash = HASH_OF(options->krylov == KRYLOV_MINRES, options->fallback,
                                  (int64_t)options_hash(options, HOIST_SCOPE_PRECONDITIONER));
    const bool stale = solver->own && solver->own_version != solver->matrix->version;
    if (solver->given || hash != solver->own_hash ||
        (stale && (solver->own->references > 1 || solver->own->solves > 0))) {
        hoist_preconditioner_destroy(solver->own);
        solver->own = NULL;
    }
    if (solver->given)
        return solver->given;
    if (solver->own && !stale)
        return solver->own;
    if (solver->own) {
        solver->own->options = *options;
        if (!preconditioner_rebuild(solver->own)) {
            hoist_preconditioner_destroy(solver->own);
            solver->own = NULL;
        }
    } else {
        solver->own = preconditioner_build(solver->matrix, options);
    }
    if (!solver->own)
        return NULL;
    *seconds = solver->own->info.setup_seconds;
    solver->own_hash = hash;
    solver->own_version = solver->matrix->version;
    return solver->own;
}

/* A preconditioner that the caller built shows its set-up in the first solve that uses it. */
static void log_solve(const hoist_solver *solver, const hoist_result *result)
{
    const hoist_context *context = context_of(solver);
    hoist_preconditioner *given = solver->given;
    const double setup =
        given && !given->logged ? given->info.setup_seconds : result->setup_seconds;
    if (given)
        given->logged = true;
    else if (solver->own)
        solver->own->logged = true;
    if (context->options.log && context->rank == 0)
        notify("solve n=%lld backend=%s owners=%d krylov=%s preconditioner=%s levels=%d "
               "iterations=%lld residual=%.2e setup=%.4fs solve=%.4fs: %s",
               (long long)solver->matrix->layout.order, context->binding.backend,
               context->binding.teams, result->krylov, result->preconditioner, result->levels,
               (long long)result->iterations,
               result->residual_norm / (result->rhs_norm > 0 ? result->rhs_norm : 1), setup,
               result->solve_seconds, hoist_reason_string(result->reason));
}

/* Solves the first few of the columns, and returns how many that were, or 0 after a fault. They
 * share the time evenly. */
static int64_t run_turn(hoist_solver *solver, struct solve *solve, struct caller_columns columns,
                        hoist_result *results)
{
    hoist_context *context = context_of(solver);
    const double start = clock_seconds();
    hoist_result outcomes[COLUMNS_AT_ONCE] = {0};
    hoist_preconditioner *p = current_preconditioner(solver, &outcomes[0].setup_seconds);
    if (!p)
        return 0;
    solve->preconditioner = p;
    solve->caller.callbacks[CALLBACK_PRECONDITIONER] = p->callback;
    columns = caller_some_columns(columns, 0, solve_columns_at_once(solve));
    solver->active = solve;
    p->solves++;
    const bool well = solve_run(solve, columns, outcomes);
    p->solves--;
    solver->active = NULL;
    const double seconds = clock_seconds() - start - outcomes[0].setup_seconds;
    for (int j = 0; j < columns.count; j++)
        outcomes[j].solve_seconds = seconds / (double)columns.count;
    context_broadcast(context, outcomes, (size_t)columns.count * sizeof *outcomes);
    bool factored = false;
    for (int j = 0; j < columns.count; j++)
        factored |= strcmp(outcomes[j].preconditioner, "direct") == 0;
    if (factored)
        context_broadcast(context, &p->info, sizeof p->info);
    for (int j = 0; well && j < columns.count; j++) {
        log_solve(solver, &outcomes[j]);
        results[j] = outcomes[j];
        results[j].size = sizeof *results;
    }
    return well ? columns.count : 0;
}

static hoist_status solve_columns(const char *name, hoist_solver *solver, hoist_transpose op,
                                  hoist_memory memory, int64_t count, const void *b, int64_t ldb,
                                  void *x, int64_t ldx, hoist_result *results)
{
    if (!solver)
        return report_null(name, "solver");
    const struct call call = enter_idle(solver, name);
    const struct layout *layout = &solver->matrix->layout;
    struct fault *fault = &call.context->fault;
    check_transpose(fault, op);
    const struct caller_columns columns =
        caller_check_columns(layout, memory, count, "b", b, ldb, "x", x, ldx);
    if (count > 0)
        check_struct(fault, "result", results, sizeof *results);
    policy_check_options(&solver->options, fault);
    preconditioner_check(solver->given);
    if (!context_agree_on(call.context, (struct consensus){HASH_OF(op, count), "op or count"}))
        return call_leave(call);

    struct solve solve = {solver->matrix, .options = &solver->options, .count = count,
                          .caller = {layout, op, {solver->matrix->callback}, solver->monitor}};
    for (int64_t done = 0, more = 1; done < count && more > 0; done += more)
        more = run_turn(solver, &solve, caller_some_columns(columns, done, count), &results[done]);
    return call_leave(call);
}

hoist_status hoist_solve(hoist_solver *solver, hoist_transpose op, hoist_memory memory,
                         const void *b, void *x, hoist_result *result)
{
    return solve_columns(__func__, solver, op, memory, 1, b, 0, x, 0, result);
}

hoist_status hoist_solve_many(hoist_solver *solver, hoist_transpose op, hoist_memory memory,
                              int64_t count, const void *b, int64_t ldb, void *x, int64_t ldx,
                              hoist_result *results)
{
    return solve_columns(__func__, solver, op, memory, count, b, ldb, x, ldx, results);
}

hoist_status hoist_solver_get_iterate(hoist_solver *solver, hoist_memory memory, void *x)
{
    if (!solver)
        return report_null(__func__, "solver");
    hoist_context *context = context_of(solver);
    const struct call call = call_enter(context, __func__);
    struct solve *solve = solver->active;
    if (!solve || !solve->caller.monitoring)
        fault_set(&context->fault, HOIST_ERROR_ARGUMENT,
                  "%s works only inside the solver's monitor", __func__);
    layout_check_vector(&solver->matrix->layout, "x", x, memory);
    if (context_agree(context) && solve)
        solve_get_iterate(solve, memory, x);
    return call_leave(call);
}
