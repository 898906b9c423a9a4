/* The frame of a Krylov solve: cycles of a method, the count of iterations, the monitor and the
 * policy. */
#include "sparse/krylov/driver.h"

#include <math.h>

enum norm_choice krylov_norm_kind(const struct krylov *k)
{
    const enum norm_choice norm = k->parameters.norm;
    return norm == NORM_AUTO || norm == NORM_NONE ? NORM_UNPRECONDITIONED : norm;
}

double krylov_norm_unit(const struct krylov *k)
{
    const struct units *units = &k->system.units;
    switch (krylov_norm_kind(k)) {
    case NORM_NATURAL:
        return units->rhs * sqrt(units->preconditioner);
    case NORM_PRECONDITIONED:
        return units->rhs * units->preconditioner;
    default:
        return units->rhs;
    }
}

hoist_reason krylov_report(struct krylov *k)
{
    if (!k->monitor.call || k->reported == k->iteration)
        return HOIST_ITERATING;
    k->reported = k->iteration;
    return k->monitor.call(k->monitor.self, k, k->iteration, k->norm * krylov_norm_unit(k));
}

hoist_reason krylov_test_count(const struct krylov *k)
{
    if (k->iteration < k->parameters.max_iterations)
        return HOIST_ITERATING;
    return k->parameters.norm == NORM_NONE ? HOIST_CONVERGED_ITERATIONS : HOIST_DIVERGED_ITERATIONS;
}

bool krylov_revise(struct krylov *k, enum setback setback, double rate)
{
    struct krylov_strategy strategy = {k->parameters.method, k->parameters.restart,
                                       k->system.preconditioner};
    const bool revised =
        k->policy.revise && k->policy.revise(k->policy.self, setback, rate, &strategy);
    k->parameters.method = strategy.method;
    k->parameters.restart = strategy.restart;
    k->system.preconditioner = strategy.preconditioner;
    k->revised |= revised;
    return revised;
}

/* Ten times within `patience` iterations, the rate since the last review is projected forward. The
 * first two tenths are free, since CG often starts on a plateau. */
static bool exceeds_patience(struct krylov *k, double norm)
{
    struct convergence_rate *rate = &k->rate;
    const int64_t patience = k->parameters.patience, window = ceil_div(patience, 10);
    rate->best = fmin(rate->best, norm * rate->per_norm);
    if (patience == 0 || k->iteration % window != 0)
        return false;
    const double gained = log(rate->earlier / rate->best), to_gain = log(rate->best);
    rate->earlier = rate->best;
    return k->iteration >= 2 * window && to_gain > 0 &&
           to_gain * (double)window > gained * (double)(patience - k->iteration);
}

static bool count_iteration(void *driver, double norm)
{
    const struct participant *p = driver;
    struct krylov *k = p->k;
    k->iteration++;
    k->norm = norm;
    if (!p->step(p->test))
        return false;
    if (exceeds_patience(k, norm) ||
        (k->policy.abandons && k->policy.abandons(k->policy.self, k->iteration, log(k->rate.best))))
        k->reason = HOIST_DIVERGED_STAGNATION;
    return k->reason == HOIST_ITERATING;
}

static double measure_true_norm(void *driver, void *work)
{
    const struct krylov *k = ((const struct participant *)driver)->k;
    return true_residual_norm(k, k->x, work);
}

/* A breakdown that the policy has answered is none. */
static hoist_reason note_breakdown(struct krylov *k, hoist_reason breakdown)
{
    k->indefinite |= breakdown == HOIST_DIVERGED_INDEFINITE_MATRIX ||
                     breakdown == HOIST_DIVERGED_INDEFINITE_PRECONDITIONER;
    if (breakdown && krylov_is_hermitian_method(k) && krylov_revise(k, SETBACK_INDEFINITE, 0))
        return HOIST_ITERATING;
    return breakdown;
}

void krylov_run_cycle(struct participant *participants, int count, enum krylov_form form)
{
    static krylov_method *const methods[] = {
        [KRYLOV_CG] = cg_cycle,         [KRYLOV_FCG] = cg_cycle,
        [KRYLOV_GMRES] = gmres_cycle,   [KRYLOV_FGMRES] = gmres_cycle,
        [KRYLOV_MINRES] = minres_cycle, [KRYLOV_BICGSTAB] = bicgstab_cycle};
    if (count == 0)
        return;
    struct krylov *first = participants[0].k;
    const enum krylov_choice method = first->parameters.method;
    const bool recomputes = krylov_uses_default_test(first->parameters.norm, first->monitor);
    struct scope scope = scope_open(&first->space->owners->gpu);
    struct form_operator operators[2];
    struct krylov_cycle cycle = {.norm = krylov_norm_kind(first),
                                 .flexible = method == KRYLOV_FCG || method == KRYLOV_FGMRES,
                                 .restart = first->parameters.restart,
                                 .step = count_iteration,
                                 .true_norm = recomputes ? measure_true_norm : NULL};
    for (int j = 0; j < count; j++) {
        struct krylov *k = participants[j].k;
        multivector_append(&cycle.x, k->x);
        multivector_append(&cycle.r, k->r);
        cycle.columns[j].driver = &participants[j];
        k->revised = false;
        k->cycle = &cycle;
        k->column = j;
    }
    krylov_enter_form(first, form, operators, &cycle, &scope);
    methods[method](&cycle, &scope);
    scope_close(&scope);
    const bool failed = krylov_failed(first);
    for (int j = 0; j < count; j++) {
        participants[j].k->cycle = NULL;
        participants[j].breakdown =
            failed ? HOIST_ITERATING
                   : note_breakdown(participants[j].k, cycle.columns[j].breakdown);
    }
}

/* r, the best iterate and a form's work space come with every method. */
int64_t krylov_work_vectors(const struct krylov_parameters *parameters)
{
    const int64_t basis = smaller(parameters->restart, parameters->max_iterations);
    switch (parameters->method) {
    case KRYLOV_GMRES:
        return 3 + basis + 2;
    case KRYLOV_FGMRES:
        return 3 + 2 * basis;
    case KRYLOV_CG:
    case KRYLOV_FCG:
        return 3 + 3;
    default:
        return 3 + 7;
    }
}

void krylov_copy_iterate(const struct krylov *solve, void *x)
{
    vector_copy(solve->space, x, solve->x);
    if (solve->cycle && solve->cycle->complete)
        solve->cycle->complete(solve->cycle, solve->column, x);
}

static double measure_inconsistency(const struct krylov *k, struct residual residual)
{
    const double noise = 100 * scalar_epsilon(k->space->type) * k->rhs_norm;
    const bool matters = residual_is_inconsistent(residual) && k->rhs_norm > 0 &&
                         residual.removed > fmax(k->parameters.rtol * k->rhs_norm, noise);
    return matters ? residual.removed / k->rhs_norm : 0;
}

static struct krylov begin_solve(const struct krylov_solver *solver, const void *b, void *x,
                                 bool guessed, struct scope *scope)
{
    const struct vector_space *space = &solver->system.matrix->range;
    struct krylov k = {solver->system,
                       solver->parameters,
                       solver->monitor,
                       solver->policy,
                       space,
                       .b = b,
                       .x = x,
                       .r = vector_new(space, scope),
                       .rate = {.best = INFINITY, .earlier = INFINITY}};
    k.iteration = k.parameters.first_iteration;
    k.reported = k.iteration > 0 ? k.iteration : -1;
    if (!guessed)
        vector_zero(space, x);
    k.rhs_norm = vector_norm(space, b);
    return k;
}

static struct krylov_outcome end_solve(const struct krylov *k, struct residual residual)
{
    subspace_release(k->scaled_left_null_space);
    return (struct krylov_outcome){.reason = k->reason,
                                   .method = k->parameters.method,
                                   .iterations = k->iteration,
                                   .residual_norm = k->norm * krylov_norm_unit(k),
                                   .rhs_norm = k->rhs_norm,
                                   .inconsistency = measure_inconsistency(k, residual)};
}

void krylov_solve_many(const struct krylov_solver *solvers, const struct multivector *b,
                       const struct multivector *x, bool guessed, struct krylov_outcome *outcomes)
{
    struct scope scope = scope_open(&solvers->system.matrix->range.owners->gpu);
    struct krylov solves[COLUMNS_AT_ONCE];
    struct residual residuals[COLUMNS_AT_ONCE];
    struct krylov_group group = {.count = b->count};
    for (int j = 0; j < group.count; j++) {
        solves[j] = begin_solve(&solvers[j], b->column[j], x->column[j], guessed, &scope);
        group.solves[j] = &solves[j];
    }
    if (krylov_uses_default_test(solvers->parameters.norm, solvers->monitor))
        solve_to_default_test(&group, guessed, residuals);
    else
        solve_to_named_test(&group, guessed, residuals);
    for (int j = 0; j < group.count; j++)
        outcomes[j] = end_solve(&solves[j], residuals[j]);
    scope_close(&scope);
}

struct krylov_outcome krylov_solve(const struct krylov_solver *solver, const void *b, void *x,
                                   bool guessed)
{
    const struct multivector rhs = multivector_of(b), solution = multivector_of(x);
    struct krylov_outcome outcome;
    krylov_solve_many(solver, &rhs, &solution, guessed, &outcome);
    return outcome;
}
