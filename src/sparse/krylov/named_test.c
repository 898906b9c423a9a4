/* The convergence test for an explicit `norm` option or a deciding monitor. As in
 * KSPConvergedDefault, it is norm <= max(rtol || b ||, atol), on the norm of the method's own
 * recurrence. */
#include "sparse/krylov/driver.h"

#include <math.h>

struct test {
    struct krylov *k;
    double initial, tolerance, ceiling; /* of the norm */
};

static hoist_reason test_norm(const struct test *t)
{
    const struct krylov *k = t->k;
    if (!isfinite(k->norm))
        return HOIST_DIVERGED_NOT_FINITE;
    if (k->norm == 0)
        return HOIST_CONVERGED_ATOL;
    if (k->monitor.decides || k->parameters.norm == NORM_NONE) {
        /* Past this point a recurrence only runs into underflow. */
        const double epsilon = scalar_epsilon(k->space->type);
        return k->norm <= epsilon * epsilon * t->initial ? HOIST_CONVERGED_FLOOR : HOIST_ITERATING;
    }
    if (k->norm <= t->tolerance)
        return k->norm * krylov_norm_unit(k) <= k->parameters.atol && k->parameters.atol > 0
                   ? HOIST_CONVERGED_ATOL
                   : HOIST_CONVERGED_RTOL;
    return k->norm > t->ceiling ? HOIST_DIVERGED_DTOL : HOIST_ITERATING;
}

static bool step(void *test)
{
    const struct test *t = test;
    struct krylov *k = t->k;
    hoist_reason reason = krylov_report(k);
    if (reason == HOIST_ITERATING || !isfinite(k->norm))
        reason = test_norm(t);
    k->reason = reason ? reason : krylov_test_count(k);
    return k->reason == HOIST_ITERATING;
}

/* The named norm of a vector in the space of residuals. */
static double measure(const struct krylov *k, const void *r)
{
    if (krylov_norm_kind(k) == NORM_UNPRECONDITIONED)
        return vector_norm(k->space, r);
    if (krylov_norm_kind(k) == NORM_PRECONDITIONED)
        return preconditioned_norm(k, r);
    struct scope scope = scope_open(&k->space->owners->gpu);
    struct number square, *sum = scope_device(&scope, 1, sizeof *sum);
    void *z = vector_new(k->space, &scope);
    krylov_precondition(k, r, z);
    vector_dots(k->space, sum, z, VECTORS(r));
    owners_fetch(k->space->owners, &square, sum, sizeof square);
    scope_close(&scope);
    return sqrt(fabs(square.re));
}

static void set_limits(struct test *t, double rhs)
{
    struct krylov *k = t->k;
    const double reference = rhs > 0 ? rhs : k->norm;
    t->initial = k->norm;
    t->tolerance = fmax(k->parameters.rtol * reference, k->parameters.atol / krylov_norm_unit(k));
    t->ceiling = k->parameters.dtol * fmax(reference, k->norm);
    k->rate.per_norm = 1 / fmax(t->tolerance, scalar_epsilon(k->space->type) * reference);
}

struct residual solve_to_named_test(struct krylov *k, bool guessed)
{
    struct residual residual = residual_compute(k, !guessed);
    if (krylov_failed(k))
        return residual;
    k->norm = krylov_norm_kind(k) == NORM_UNPRECONDITIONED ? residual.kept : measure(k, k->r);
    struct test t = {.k = k};
    set_limits(&t, guessed ? measure(k, k->b) : k->norm);
    if (krylov_failed(k))
        return residual;
    step(&t);
    while (!k->reason && !krylov_failed(k)) {
        const double before = residual.kept;
        const enum krylov_form form =
            krylov_norm_kind(k) == NORM_PRECONDITIONED && !krylov_is_hermitian_method(k)
                ? FORM_LEFT
                : FORM_PLAIN;
        const hoist_reason breakdown = krylov_run_cycle(k, form, step, &t);
        if (k->reason && !k->system.left_null_space)
            break;
        residual = residual_compute(k, false);
        if (krylov_failed(k) || k->reason)
            break;
        if (residual.kept == 0)
            k->reason = HOIST_CONVERGED_ATOL;
        else if (breakdown != HOIST_DIVERGED_BREAKDOWN || !(residual.kept < 0.9 * before))
            k->reason = breakdown;
    }
    return residual;
}
