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

/* The driver's side of a running cycle. */
struct supervision {
    struct krylov *k;
    iteration_test *step;
    void *test;
};

static bool count_iteration(void *driver, double norm)
{
    const struct supervision *s = driver;
    struct krylov *k = s->k;
    k->iteration++;
    k->norm = norm;
    if (!s->step(s->test))
        return false;
    if (exceeds_patience(k, norm) ||
        (k->policy.abandons && k->policy.abandons(k->policy.self, k->iteration, log(k->rate.best))))
        k->reason = HOIST_DIVERGED_STAGNATION;
    return k->reason == HOIST_ITERATING;
}

static double measure_true_norm(void *driver, void *work)
{
    const struct krylov *k = ((const struct supervision *)driver)->k;
    return true_residual_norm(k, k->x, work);
}

hoist_reason krylov_run_cycle(struct krylov *k, enum krylov_form form, iteration_test *step,
                              void *test)
{
    static krylov_method *const methods[] = {
        [KRYLOV_CG] = cg_cycle,         [KRYLOV_FCG] = cg_cycle,
        [KRYLOV_GMRES] = gmres_cycle,   [KRYLOV_FGMRES] = gmres_cycle,
        [KRYLOV_MINRES] = minres_cycle, [KRYLOV_BICGSTAB] = bicgstab_cycle};
    const enum krylov_choice method = k->parameters.method;
    const bool recomputes = krylov_uses_default_test(k->parameters.norm, k->monitor);
    struct scope scope = scope_open(&k->space->owners->gpu);
    struct supervision supervision = {k, step, test};
    struct form_operator operators[2];
    struct krylov_cycle cycle = {.x = k->x,
                                 .r = k->r,
                                 .norm = krylov_norm_kind(k),
                                 .flexible = method == KRYLOV_FCG || method == KRYLOV_FGMRES,
                                 .restart = k->parameters.restart,
                                 .driver = &supervision,
                                 .step = count_iteration,
                                 .true_norm = recomputes ? measure_true_norm : NULL};
    krylov_enter_form(k, form, operators, &cycle, &scope);
    k->revised = false;
    k->cycle = &cycle;
    const hoist_reason breakdown = methods[method](&cycle, &scope);
    k->cycle = NULL;
    scope_close(&scope);

    k->indefinite |= breakdown == HOIST_DIVERGED_INDEFINITE_MATRIX ||
                     breakdown == HOIST_DIVERGED_INDEFINITE_PRECONDITIONER;
    if (breakdown && krylov_is_hermitian_method(k) && krylov_revise(k, SETBACK_INDEFINITE, 0))
        return HOIST_ITERATING;
    return breakdown;
}

void krylov_copy_iterate(const struct krylov *solve, void *x)
{
    vector_copy(solve->space, x, solve->x);
    if (solve->cycle && solve->cycle->complete)
        solve->cycle->complete(solve->cycle, x);
}

static double measure_inconsistency(const struct krylov *k, struct residual residual)
{
    const double noise = 100 * scalar_epsilon(k->space->type) * k->rhs_norm;
    const bool matters = residual_is_inconsistent(residual) && k->rhs_norm > 0 &&
                         residual.removed > fmax(k->parameters.rtol * k->rhs_norm, noise);
    return matters ? residual.removed / k->rhs_norm : 0;
}

struct krylov_outcome krylov_solve(const struct krylov_solver *solver, const void *b, void *x,
                                   bool guessed)
{
    const struct vector_space *space = &solver->system.matrix->range;
    struct scope scope = scope_open(&space->owners->gpu);
    struct krylov k = {solver->system,
                       solver->parameters,
                       solver->monitor,
                       solver->policy,
                       space,
                       .b = b,
                       .x = x,
                       .r = vector_new(space, &scope),
                       .rate = {.best = INFINITY, .earlier = INFINITY}};
    k.iteration = k.parameters.first_iteration;
    k.reported = k.iteration > 0 ? k.iteration : -1;
    if (!guessed)
        vector_zero(space, x);
    k.rhs_norm = vector_norm(space, b);
    const struct residual residual = krylov_uses_default_test(k.parameters.norm, k.monitor)
                                         ? solve_to_default_test(&k, guessed)
                                         : solve_to_named_test(&k, guessed);
    subspace_release(k.scaled_left_null_space);
    scope_close(&scope);
    return (struct krylov_outcome){.reason = k.reason,
                                   .method = k.parameters.method,
                                   .iterations = k.iteration,
                                   .residual_norm = k.norm * krylov_norm_unit(&k),
                                   .rhs_norm = k.rhs_norm,
                                   .inconsistency = measure_inconsistency(&k, residual)};
}
