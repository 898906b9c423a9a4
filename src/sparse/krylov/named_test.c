/* A solve under a norm or a monitor that the caller has named. That test decides alone, on the
 * norms of the method's own recurrences. */
#include "sparse/krylov/driver.h"

#include <math.h>

static hoist_reason test_norm(const struct krylov *k)
{
    if (!isfinite(k->norm))
        return HOIST_DIVERGED_NOT_FINITE;
    if (k->norm == 0)
        return HOIST_CONVERGED_ATOL;
    if (k->caller->monitor.decides || k->options->norm == NORM_NONE) {
        /* Past this point a recurrence only runs into underflow. */
        const double epsilon = scalar_epsilon(k->space.type);
        return k->norm <= epsilon * epsilon * k->initial ? HOIST_CONVERGED_FLOOR : HOIST_ITERATING;
    }
    if (k->norm <= k->tolerance)
        return k->norm * k->norm_unit <= k->options->atol && k->options->atol > 0
                   ? HOIST_CONVERGED_ATOL
                   : HOIST_CONVERGED_RTOL;
    return k->norm > k->ceiling ? HOIST_DIVERGED_DTOL : HOIST_ITERATING;
}

hoist_reason named_test_step(struct krylov *k)
{
    hoist_reason reason = krylov_report(k);
    if (reason == HOIST_ITERATING || !isfinite(k->norm))
        reason = test_norm(k);
    return reason ? reason : krylov_test_count(k);
}

/* The named norm of a vector in the space of residuals. */
static double measure(struct krylov *k, const void *r)
{
    if (k->norm_kind == NORM_UNPRECONDITIONED)
        return vector_norm(&k->space, r);
    if (k->norm_kind == NORM_PRECONDITIONED)
        return preconditioned_norm(k, r);
    struct scope scope = scope_open(&k->space.owners->gpu);
    struct number square, *sum = scope_device(&scope, 1, sizeof *sum);
    void *z = vector_new(&k->space, &scope);
    krylov_invert(k, r, z);
    vector_dots(&k->space, sum, z, VECTORS(r));
    owners_fetch(k->space.owners, &square, sum, sizeof square);
    scope_close(&scope);
    return sqrt(fabs(square.re));
}

static void set_limits(struct krylov *k, double rhs)
{
    const double reference = rhs > 0 ? rhs : k->norm;
    k->initial = k->norm;
    k->tolerance = fmax(k->options->rtol * reference, k->options->atol / k->norm_unit);
    k->ceiling = k->options->dtol * fmax(reference, k->norm);
    k->rate.per_norm = 1 / fmax(k->tolerance, scalar_epsilon(k->space.type) * reference);
}

struct residual solve_to_named_test(struct krylov *k, bool guessed)
{
    struct residual residual = residual_compute(k, !guessed);
    if (krylov_failed(k))
        return residual;
    k->norm = k->norm_kind == NORM_UNPRECONDITIONED ? residual.kept : measure(k, k->r);
    set_limits(k, guessed ? measure(k, k->b) : k->norm);
    if (krylov_failed(k))
        return residual;
    k->reason = named_test_step(k);
    while (!k->reason && !krylov_failed(k)) {
        const double before = residual.kept;
        k->form = k->norm_kind == NORM_PRECONDITIONED && !krylov_is_hermitian_method(k)
                      ? FORM_LEFT
                      : FORM_PLAIN;
        const hoist_reason breakdown = krylov_run_cycle(k);
        if (k->reason && !k->unreachable)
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
