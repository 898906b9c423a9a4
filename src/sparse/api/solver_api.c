/* The solver's handle: its options and preconditioner, and the frame of a solve. */
#include "sparse/api/solver_api.h"

#include "core/clock.h"
#include "core/hash.h"
#include "gpu/kernels/common/table.h"
#include "gpu/kernels/sparse/table.h"
#include "sparse/krylov/krylov.h"
#include "sparse/precond/smoother.h"

#include <math.h>
#include <string.h>

/* From this many binary orders between b and x, their squares may leave the range of a type. */
enum { WIDE_GAP = 32 };

/* A solve in progress. */
struct solve {
    struct caller caller;
    struct scope scope;
    /* The rest is the owner's. */
    struct krylov krylov;
    int x_exponent; /* the caller's x is 2^x_exponent times the one that is solved for */
    void *b;
};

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

/* Returns the preconditioner to use, rebuilding the solver's own if it is out of date. */
static hoist_preconditioner *current_preconditioner(hoist_solver *solver, double *seconds)
{
    const uint64_t hash =
        HASH_OF(solver->matrix->version, solver->options.krylov == KRYLOV_MINRES,
                (int64_t)options_hash(&solver->options, HOIST_SCOPE_PRECONDITIONER));
    if (solver->given || hash != solver->own_hash) {
        hoist_preconditioner_destroy(solver->own);
        solver->own = NULL;
    }
    if (solver->given)
        return solver->given;
    if (!solver->own && (solver->own = preconditioner_build(solver->matrix, &solver->options)))
        *seconds = solver->own->info.setup_seconds;
    solver->own_hash = hash;
    return solver->own;
}

static enum krylov_choice choose_method(const hoist_solver *solver, const hoist_preconditioner *p)
{
    const struct matrix_properties *properties = &solver->matrix->values.properties;
    const option_choice kind = p->options.preconditioner;
    const bool positive = kind == PRECONDITIONER_NONE || kind == PRECONDITIONER_L1_JACOBI;
    if (solver->options.krylov != KRYLOV_AUTO)
        return (enum krylov_choice)solver->options.krylov;
    if (solver->options.norm == NORM_NATURAL)
        return KRYLOV_FCG;
    if (p->callback.apply)
        return KRYLOV_FGMRES;
    if (properties->sign != 0 && (positive || p->values.properties.sign != 0))
        return KRYLOV_FCG;
    return properties->hermitian && positive ? KRYLOV_MINRES : KRYLOV_GMRES;
}

/* The null space of the matrix that is solved with, and the space that its range misses. A null
 * space of the transpose gives the latter exactly; otherwise the former stands in for it. With no
 * space attached, a matrix whose rows sum to zero has the constant as a null vector. */
static void find_spaces(const hoist_matrix *matrix, hoist_transpose op, struct krylov *k,
                        struct subspace *spaces[2])
{
    struct subspace *given[2] = {subspace_retain(matrix->spaces[HOIST_NULL_SPACE]),
                                 subspace_retain(matrix->spaces[HOIST_TRANSPOSE_NULL_SPACE])};
    k->attached = given[0] || given[1];
    if (!k->attached && matrix->values.properties.balanced &&
        (given[0] = subspace_create(&k->space, 1))) {
        vector_fill(&k->space, subspace_next(given[0]), 1, 0);
        subspace_accept(given[0]);
    }
    k->null_space = spaces[0] = subspace_retain(given[op]);
    k->unreachable = spaces[1] =
        given[!op] ? subspace_conjugate(given[!op]) : subspace_retain(spaces[0]);
    subspace_release(given[0]);
    subspace_release(given[1]);
}

static void refuse_impossible_rows(const hoist_matrix *matrix, struct solve *solve)
{
    const struct krylov *k = &solve->krylov;
    struct owners *owners = k->space.owners;
    int64_t *mark = scope_zeros(&solve->scope, 1, sizeof *mark);
    GPU_RUN_SPARSE(owners->queue, k->space.type, mark_impossible_rows, .m = k->matrix->csr,
                   .b = k->b, .mark = mark, .n = k->space.n);
    const int64_t row = marked_row(gpu_read_integer(owners->queue, mark));
    if (row >= 0)
        fault_set_placed(
            owners->fault, HOIST_ERROR_ZERO_PIVOT,
            "%s %lld of the matrix is empty, but the right-hand side is not zero there",
            solve->caller.op ? "column" : "row", matrix_row_name(matrix, row));
}

static int exponent_of(const struct vectors *space, const void *x)
{
    const int shifted = vector_exponent(space, x);
    return shifted == 0 || shifted == EXPONENT_NOT_FINITE ? 0 : shifted - EXPONENT_SHIFT;
}

/* The exponent of D^-1 b, which is about the size of x, less that of b. */
static int measure_gap(const hoist_matrix *matrix, struct solve *solve, int exponent)
{
    const struct krylov *k = &solve->krylov;
    if (!k->row_scales || matrix->values.scaling.spread < WIDE_GAP)
        return 0;
    struct scope scope = scope_open(&k->space.owners->gpu);
    void *scaled = vector_new(&k->space, &scope);
    vector_rescale(&k->space, scaled, solve->b, -exponent);
    vector_weigh(&k->space, scaled, k->row_scales, 1, scaled);
    const int gap = exponent_of(&k->space, scaled);
    scope_close(&scope);
    return gap;
}

/* Scales b by a power of two, solves, and scales x back. Returns the exponent of b. */
static int solve_scaled(hoist_solver *solver, struct solve *solve)
{
    struct krylov *k = &solve->krylov;
    const bool guessed = solver->options.guess == GUESS_GIVEN;
    int exponent = exponent_of(&k->space, solve->b);
    const int gap = measure_gap(solver->matrix, solve, exponent);
    /* b and x share the range. x gets the nearer place, since the tests compare with it. */
    exponent += 2 * gap / 3;
    /* b lies in rows so large that their rounding outweighs the others' part of CG's energy. */
    if (gap <= -WIDE_GAP && k->method == KRYLOV_FCG && solver->options.krylov == KRYLOV_AUTO) {
        k->method = KRYLOV_GMRES;
        k->hermitian = false;
    }
    solve->x_exponent = exponent - solver->matrix->values.scaling.exponent;
    k->x_unit = ldexp(1, solve->x_exponent);
    k->unit = ldexp(1, exponent);
    vector_rescale(&k->space, solve->b, solve->b, -exponent);
    if (guessed)
        vector_rescale(&k->space, k->x, k->x, -solve->x_exponent);
    krylov_solve(k, guessed);
    vector_rescale(&k->space, k->x, k->x, solve->x_exponent);
    if (vector_exponent(&k->space, k->x) == EXPONENT_NOT_FINITE)
        k->reason = HOIST_DIVERGED_NOT_FINITE;
    if (k->reason == HOIST_DIVERGED_NOT_FINITE)
        vector_fill(&k->space, k->x, NAN, 0);
    return exponent;
}

static void solve_on_owners(hoist_solver *solver, hoist_preconditioner *p, struct solve *solve,
                            hoist_result *result)
{
    hoist_matrix *matrix = solver->matrix;
    struct krylov *k = &solve->krylov;
    /* A callback may change the matrix, so the solve holds on to what it began with. */
    struct sparse_matrix *oriented = sparse_retain(matrix_oriented(matrix, solve->caller.op));
    struct subspace *spaces[2];
    k->matrix = oriented;
    k->options = &solver->options;
    k->method = choose_method(solver, p);
    k->caller = &solve->caller;
    k->preconditioner = preconditioner_map(p, &solve->caller);
    k->preconditioner_unit = ldexp(1, -p->exponent);
    k->approximates_inverse = oriented && p->values.matrix == matrix->values.matrix;
    k->uneven_rows = matrix->values.scaling.spread >= UNEVEN_SPREAD ||
                     (solve->caller.op && !matrix->values.properties.hermitian);
    if (oriented && krylov_confirms(k->options, k->caller))
        k->row_scales = row_weights(oriented, &solve->scope, WEIGHT_L1_PLAIN);
    k->hermitian = matrix->values.properties.hermitian;
    k->may_replace = oriented && p->chosen &&
                     p->options.preconditioner != PRECONDITIONER_L1_JACOBI &&
                     solver->options.krylov == KRYLOV_AUTO;
    k->b = solve->b;
    find_spaces(matrix, solve->caller.op, k, spaces);
    if (oriented && matrix->values.properties.any_zero && !k->attached &&
        solver->options.norm == NORM_AUTO)
        refuse_impossible_rows(matrix, solve);
    if (owners_agree(k->space.owners)) {
        const int exponent = solve_scaled(solver, solve);
        result->reason = k->reason;
        result->iterations = k->iteration;
        result->residual_norm = k->norm * k->norm_unit;
        result->rhs_norm = ldexp(k->rhs_norm, exponent);
        result->inconsistency = k->inconsistency;
        options_choice_name("krylov", k->method, result->krylov, sizeof result->krylov);
        result->levels = k->replaced_by ? 1 : p->info.levels;
        memcpy(result->preconditioner, p->info.method, sizeof result->preconditioner);
        if (k->replaced_by)
            options_choice_name("preconditioner", k->replaced_by, result->preconditioner,
                                sizeof result->preconditioner);
    }
    subspace_release(spaces[0]);
    subspace_release(spaces[1]);
    sparse_release(oriented);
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
    else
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

static void run_solve(hoist_solver *solver, hoist_transpose op, hoist_memory memory, const void *b,
                      void *x, hoist_result *result)
{
    const struct layout *layout = &solver->matrix->layout;
    hoist_context *context = layout->context;
    const double start = clock_seconds();
    hoist_preconditioner *p = current_preconditioner(solver, &result->setup_seconds);
    if (!p)
        return;
    struct solve solve = {
        {layout, op, solver->matrix->callback, p->callback, solver->monitor, false},
        .scope = context_scope(context)};
    if (context->owners) {
        solve.krylov.space = layout_vectors(layout);
        solve.b = vector_new(&solve.krylov.space, &solve.scope);
        solve.krylov.x = vector_new(&solve.krylov.space, &solve.scope);
    }
    layout_gather(layout, solve.b, b, memory);
    if (solver->options.guess == GUESS_GIVEN)
        layout_gather(layout, solve.krylov.x, x, memory);
    solver->active = &solve;
    if (context->owners)
        solve_on_owners(solver, p, &solve, result);
    caller_attend(&solve.caller);
    solver->active = NULL;
    if (context_agree(context))
        layout_scatter(layout, solve.krylov.x, x, memory);
    scope_close(&solve.scope);

    result->solve_seconds = clock_seconds() - start - result->setup_seconds;
    context_broadcast(context, result, sizeof *result);
}

hoist_status hoist_solve(hoist_solver *solver, hoist_transpose op, hoist_memory memory,
                         const void *b, void *x, hoist_result *result)
{
    if (!solver)
        return report_null(__func__, "solver");
    const struct call call = enter_idle(solver, __func__);
    struct fault *fault = &call.context->fault;
    const option_choice method = solver->options.krylov;
    check_transpose(fault, op);
    layout_check_vector(&solver->matrix->layout, "b", b, memory);
    layout_check_vector(&solver->matrix->layout, "x", x, memory);
    check_struct(fault, "result", result, sizeof *result);
    if (solver->options.norm == NORM_NATURAL &&
        (method == KRYLOV_GMRES || method == KRYLOV_FGMRES || method == KRYLOV_BICGSTAB))
        fault_set_placed(fault, HOIST_ERROR_UNSUPPORTED,
                         "norm=natural needs krylov=cg, fcg or minres");

    hoist_result outcome = {0};
    if (context_agree_on(call.context, (struct consensus){HASH_OF(op), "op"}))
        run_solve(solver, op, memory, b, x, &outcome);
    const hoist_status status = call_leave(call);
    if (status != HOIST_OK)
        return status;
    log_solve(solver, &outcome);
    return report_struct("result", result, &outcome, sizeof outcome);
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
    if (!context_agree(context) || !solve)
        return call_leave(call);

    struct scope scope = context_scope(context);
    struct krylov *k = &solve->krylov;
    void *iterate = context->owners ? vector_new(&k->space, &scope) : NULL;
    if (context->owners) {
        krylov_iterate(k, iterate);
        vector_rescale(&k->space, iterate, iterate, solve->x_exponent);
    }
    caller_attend(&solve->caller);
    if (context_agree(context))
        layout_scatter(&solver->matrix->layout, iterate, x, memory);
    scope_close(&scope);
    return call_leave(call);
}
