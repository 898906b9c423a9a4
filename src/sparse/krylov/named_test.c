/* The convergence test for an explicit `norm` option or a deciding monitor. As in
 * KSPConvergedDefault, it is norm <= max(rtol || b ||, atol), on the norm of the method's own
 * recurrence. */
#include "sparse/krylov/driver.h"

#include <math.h>

struct test {
    struct krylov *k;
    double initial, tolerance, ceiling; /* of the norm */
    struct residual *residual;          /* the last that was computed */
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

/* The named norms of vectors in the space of residuals. */
static void measure(const struct krylov *k, const struct multivector *r, double *norms)
{
    if (krylov_norm_kind(k) == NORM_UNPRECONDITIONED) {
        for (int j = 0; j < r->count; j++)
            norms[j] = vector_norm(k->space, r->column[j]);
        return;
    }
    if (krylov_norm_kind(k) == NORM_PRECONDITIONED) {
        preconditioned_norms(k, r, norms);
        return;
    }
    struct scope scope = scope_open(&k->space->owners->gpu);
    struct number square, *sum = scope_device(&scope, 1, sizeof *sum);
    const struct multivector z = multivector_new(k->space, r->count, &scope);
    krylov_precondition(k, r, &z);
    for (int j = 0; j < r->count; j++) {
        vector_dots(k->space, sum, z.column[j], VECTORS(r->column[j]));
        owners_fetch(k->space->owners, &square, sum, sizeof square);
        norms[j] = sqrt(fabs(square.re));
    }
    scope_close(&scope);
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

/* Sets the limits, and tests the guesses. */
static void start(struct test *tests, int count, bool guessed)
{
    const struct krylov *first = tests[0].k;
    const bool plain = krylov_norm_kind(first) == NORM_UNPRECONDITIONED;
    struct multivector r = {0}, b = {0};
    double r_norms[COLUMNS_AT_ONCE] = {0}, b_norms[COLUMNS_AT_ONCE] = {0};
    for (int j = 0; j < count; j++) {
        multivector_append(&r, tests[j].k->r);
        multivector_append(&b, tests[j].k->b);
    }
    if (!plain)
        measure(first, &r, r_norms);
    if (guessed)
        measure(first, &b, b_norms);
    if (krylov_failed(first))
        return;
    for (int j = 0; j < count; j++) {
        struct test *t = &tests[j];
        t->k->norm = plain ? t->residual->kept : r_norms[j];
        set_limits(t, guessed ? b_norms[j] : t->k->norm);
        step(t);
    }
}

static bool needs_residual(const struct krylov *k)
{
    return !k->reason || k->system.left_null_space;
}

/* k->r is the true residual after a cycle. */
static void judge_cycle(const struct test *t, hoist_reason breakdown)
{
    struct krylov *k = t->k;
    const double before = t->residual->kept;
    *t->residual = residual_measure(k);
    if (krylov_failed(k) || k->reason)
        return;
    if (t->residual->kept == 0)
        k->reason = HOIST_CONVERGED_ATOL;
    else if (breakdown != HOIST_DIVERGED_BREAKDOWN || !(t->residual->kept < 0.9 * before))
        k->reason = breakdown;
}

/* Returns whether any solve was still to be run. */
static bool run_cycle(struct test *tests, int count)
{
    struct participant running[COLUMNS_AT_ONCE];
    struct krylov_group measured = {0};
    int running_count = 0;
    for (int j = 0; j < count; j++)
        if (!tests[j].k->reason)
            running[running_count++] = (struct participant){tests[j].k, step, .test = &tests[j]};
    const struct krylov *first = tests[0].k;
    const bool left =
        krylov_norm_kind(first) == NORM_PRECONDITIONED && !krylov_is_hermitian_method(first);
    krylov_run_cycle(running, running_count, left ? FORM_LEFT : FORM_PLAIN);
    for (int j = 0; j < running_count; j++)
        if (needs_residual(running[j].k))
            measured.solves[measured.count++] = running[j].k;
    residual_form(&measured, false);
    for (int j = 0; j < running_count; j++)
        if (needs_residual(running[j].k))
            judge_cycle(running[j].test, running[j].breakdown);
    return running_count > 0;
}

void solve_to_named_test(const struct krylov_group *group, bool guessed, struct residual *last)
{
    struct test tests[COLUMNS_AT_ONCE] = {0};
    residual_form(group, !guessed);
    for (int j = 0; j < group->count; j++) {
        last[j] = residual_measure(group->solves[j]);
        tests[j] = (struct test){group->solves[j], .residual = &last[j]};
    }
    if (group->count <= 0 || krylov_failed(group->solves[0]))
        return;
    start(tests, group->count, guessed);
    while (!krylov_failed(group->solves[0]) && run_cycle(tests, group->count))
        continue;
}
