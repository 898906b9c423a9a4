/* The frame of a solve: cycles of a method, the count of iterations, and the monitor. */
#include "sparse/krylov/driver.h"

#include <math.h>

hoist_reason krylov_report(struct krylov *k)
{
    if (k->reported == k->iteration || k->silent)
        return HOIST_ITERATING;
    k->reported = k->iteration;
    return caller_monitor(k->caller, k->iteration, k->norm * k->norm_unit);
}

hoist_reason krylov_test_count(const struct krylov *k)
{
    if (k->iteration < k->options->max_iterations)
        return HOIST_ITERATING;
    return k->options->norm == NORM_NONE ? HOIST_CONVERGED_ITERATIONS : HOIST_DIVERGED_ITERATIONS;
}

/* Ten times within `patience` iterations, the rate since the last review is projected forward. The
 * first two tenths are free, since CG often starts on a plateau. */
static bool is_getting_nowhere(struct krylov *k, double norm)
{
    struct convergence_rate *rate = &k->rate;
    const int64_t patience = k->options->patience, window = ceil_div(patience, 10);
    rate->best = fmin(rate->best, norm * rate->per_norm);
    if (patience == 0 || k->iteration % window != 0)
        return false;
    const double gained = log(rate->earlier / rate->best), to_gain = log(rate->best);
    rate->earlier = rate->best;
    return k->iteration >= 2 * window && to_gain > 0 &&
           to_gain * (double)window > gained * (double)(patience - k->iteration);
}

bool krylov_step(struct krylov *k, double norm)
{
    k->iteration++;
    k->norm = norm;
    if (k->confirms && !default_test_step(k, norm))
        return false;
    k->reason = k->confirms ? krylov_report(k) : named_test_step(k);
    if (!k->reason && is_getting_nowhere(k, norm))
        k->reason = HOIST_DIVERGED_STAGNATION;
    return k->reason == HOIST_ITERATING;
}

hoist_reason krylov_run_cycle(struct krylov *k)
{
    static hoist_reason (*const cycles[])(struct krylov *, struct scope *) = {
        [KRYLOV_CG] = cg_cycle,         [KRYLOV_FCG] = cg_cycle,
        [KRYLOV_GMRES] = gmres_cycle,   [KRYLOV_FGMRES] = gmres_cycle,
        [KRYLOV_MINRES] = minres_cycle, [KRYLOV_BICGSTAB] = bicgstab_cycle};
    struct scope scope = scope_open(&k->space.owners->gpu);
    krylov_enter_form(k, &scope);
    k->reached = k->switched = false;
    const hoist_reason breakdown = cycles[k->method](k, &scope);
    scope_close(&scope);
    k->suspect |= breakdown == HOIST_DIVERGED_INDEFINITE_MATRIX ||
                  breakdown == HOIST_DIVERGED_INDEFINITE_PRECONDITIONER;
    return breakdown && krylov_leave_hermitian_method(k) ? HOIST_ITERATING : breakdown;
}

void krylov_iterate(struct krylov *k, void *x)
{
    vector_copy(&k->space, x, k->x);
    if (k->complete)
        k->complete(k, k->state, x);
}

static void choose_norm(struct krylov *k)
{
    const option_choice norm = k->options->norm;
    k->confirms = krylov_confirms(k->options, k->caller);
    k->norm_kind =
        norm == NORM_AUTO || norm == NORM_NONE ? NORM_UNPRECONDITIONED : (enum norm_choice)norm;
    k->norm_unit = k->unit;
    if (k->norm_kind != NORM_UNPRECONDITIONED)
        k->norm_unit *=
            norm == NORM_NATURAL ? sqrt(k->preconditioner_unit) : k->preconditioner_unit;
}

void krylov_solve(struct krylov *k, bool guessed)
{
    struct scope scope = scope_open(&k->space.owners->gpu);
    k->r = vector_new(&k->space, &scope);
    k->reported = -1;
    k->restart = k->options->restart;
    k->rate = (struct convergence_rate){.best = INFINITY, .earlier = INFINITY};
    choose_norm(k);
    if (!guessed)
        vector_zero(&k->space, k->x);
    k->rhs_norm = vector_norm(&k->space, k->b);

    const struct residual residual =
        k->confirms ? solve_to_default_test(k, guessed) : solve_to_named_test(k, guessed);
    const double noise = 100 * scalar_epsilon(k->space.type) * k->rhs_norm;
    if (residual_is_inconsistent(residual) &&
        residual.removed > fmax(k->options->rtol * k->rhs_norm, noise) && k->rhs_norm > 0)
        k->inconsistency = residual.removed / k->rhs_norm;
    subspace_release(k->scaled_unreachable);
    precond_destroy(k->fallback.replacement);
    scope_close(&scope);
}
