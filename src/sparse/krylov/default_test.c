/* The default test, and the loop of cycles that it ends.
 *
 * With r = b - A x recomputed, D the 1-norms of the rows and M the preconditioner, x is a solution
 * when all three of these hold:
 *
 *     || D^-1 r || <= max(rtol || D^-1 b ||, atol)    the backward error, however rows are scaled
 *     || M r ||    <= max(c rtol || x ||, atol)       the error itself; see solution_size
 *     || r ||      <= max(rtol || b ||, atol)         what a caller can check
 *
 * A method's own norm only ends a cycle. The next one starts from the true residual, and aims at
 * the factor by which the worst of the three was missed. The solve also ends when D^-1 r is at the
 * rounding floor, or when a cycle gains nothing. */
#include "sparse/krylov/driver.h"

#include <math.h>

struct test {
    struct krylov *k;
    double tolerance, scaled_tolerance;
    double scaled_rhs;               /* || D^-1 b || */
    double preconditioned_rhs;       /* || M b ||, or 0 until it is needed */
    double guess_norm, first_scaled; /* the norms of x and D^-1 r at the start */

    /* Of the present x. The estimate is NaN until the other two tests pass. */
    struct residual residual;
    double estimate, estimate_tolerance, x_norm;
    double shortfall; /* the largest ratio of a norm to its tolerance */

    /* The iterate with the least scaled residual that a cycle began with, and the least norms. */
    void *best;
    double best_plain, best_scaled, best_estimate;

    bool backward_only;  /* the first of the three decides alone */
    bool uses_left_form; /* nothing but M shows the size of the rows, and they differ */
    bool space_hides;    /* a cycle has ended with only r's part in the left null space too large */

    /* The cycle ends at `target` in the norm of its form. One that keeps r up to date in the plain
     * form also waits until the norm of D^-1 r is at `scaled_target`, unless that is zero. */
    bool reached; /* the latest cycle met them */
    enum krylov_form form;
    double target, scaled_target, ceiling;
    struct cycle_start {
        int64_t iteration;
        double scaled;
        bool expects_half; /* the cycle should halve the residual */
    } start;
};

/* Tests whose solves share their passes over A and M. */
struct tests {
    int count;
    struct test *at[COLUMNS_AT_ONCE];
};

static struct tests only(struct test *t)
{
    return (struct tests){1, {t}};
}

static double ratio(double norm, double tolerance)
{
    return norm <= tolerance ? (norm > 0 ? norm / tolerance : 0) : norm / tolerance;
}

static void measure_preconditioned_rhs(struct tests tests)
{
    struct multivector b = {0};
    double norms[COLUMNS_AT_ONCE];
    for (int j = 0; j < tests.count; j++)
        multivector_append(&b, tests.at[j]->k->b);
    if (tests.count > 0)
        preconditioned_norms(tests.at[0]->k, &b, norms);
    for (int j = 0; j < tests.count; j++)
        tests.at[j]->preconditioned_rhs = norms[j];
}

static double preconditioned_rhs(struct test *t)
{
    if (t->preconditioned_rhs == 0)
        measure_preconditioned_rhs(only(t));
    return t->preconditioned_rhs;
}

/* The error is M r magnified by up to the condition number of M A. The rate rho of the solve so far
 * shows that: by CG's bound it is ((1 + rho) / (1 - rho))^2. So c falls from 2 for a solve that
 * gains a factor of four an iteration, to a sixteenth for a slow one. */
static double estimate_allowance(const struct test *t)
{
    const struct krylov *k = t->k;
    const int64_t iterations = k->iteration - k->parameters.first_iteration;
    if (iterations <= 0)
        return 1;
    const double rho = pow(fmin(t->residual.scaled / t->first_scaled, 1), 1 / (double)iterations);
    return fmin(fmax(5 * pow((1 - rho) / (1 + rho), 2), 1. / 16), 2);
}

/* What the estimate is measured against. A slow solve can afford M b too, which is the stricter
 * where M is weak. Another matrix's preconditioner, or a callback, may have any scale, so only M b
 * will do.
 */
static double solution_size(struct test *t)
{
    const struct krylov *k = t->k;
    if (!k->system.approximates_inverse)
        return preconditioned_rhs(t);
    const double allowance = estimate_allowance(t);
    if (k->rhs_norm == 0)
        return allowance * t->guess_norm;
    if (allowance >= 1)
        return allowance * t->x_norm;
    return fmin(allowance * t->x_norm, fmax(allowance, 0.25) * preconditioned_rhs(t));
}

static bool size_needs_rhs(const struct test *t)
{
    return !t->k->system.approximates_inverse || (t->k->rhs_norm > 0 && estimate_allowance(t) < 1);
}

static void estimate_errors(struct tests tests)
{
    struct multivector r = {0};
    struct tests lacking = {0};
    double estimates[COLUMNS_AT_ONCE];
    for (int j = 0; j < tests.count; j++) {
        multivector_append(&r, tests.at[j]->k->r);
        if (tests.at[j]->preconditioned_rhs == 0 && size_needs_rhs(tests.at[j]))
            lacking.at[lacking.count++] = tests.at[j];
    }
    preconditioned_norms(tests.at[0]->k, &r, estimates);
    measure_preconditioned_rhs(lacking);
    for (int j = 0; j < tests.count; j++) {
        struct test *t = tests.at[j];
        const struct krylov *k = t->k;
        t->estimate = estimates[j];
        t->estimate_tolerance =
            fmax(k->parameters.rtol * solution_size(t),
                 k->parameters.atol / (k->system.units.rhs * k->system.units.preconditioner));
        t->shortfall = fmax(t->shortfall, ratio(t->estimate, t->estimate_tolerance));
    }
}

/* Returns whether only the estimate is left to decide. */
static bool judge_residual(struct test *t)
{
    struct krylov *k = t->k;
    k->norm = t->residual.plain;
    t->estimate = NAN;
    t->x_norm = vector_norm(k->space, k->x);
    t->shortfall = ratio(t->residual.scaled, t->scaled_tolerance);
    if (t->backward_only)
        return false;
    t->shortfall = fmax(t->shortfall, ratio(t->residual.plain, t->tolerance));
    const bool can_estimate =
        k->system.preconditioner && (k->rhs_norm > 0 || k->system.approximates_inverse);
    return t->shortfall <= 1 && t->residual.scaled_kept > 0 && can_estimate;
}

static void judge_norms(struct tests tests)
{
    struct tests passed = {0};
    for (int j = 0; j < tests.count; j++)
        if (judge_residual(tests.at[j]))
            passed.at[passed.count++] = tests.at[j];
    if (passed.count > 0 && !krylov_failed(passed.at[0]->k))
        estimate_errors(passed);
}

static void compute_residuals(struct tests tests, bool x_is_zero)
{
    struct krylov_group group = {.count = tests.count};
    for (int j = 0; j < tests.count; j++)
        group.solves[j] = tests.at[j]->k;
    residual_form(&group, x_is_zero);
    for (int j = 0; j < tests.count; j++)
        tests.at[j]->residual = residual_measure(tests.at[j]->k);
}

static void measure(struct tests tests)
{
    compute_residuals(tests, false);
    judge_norms(tests);
}

static hoist_reason success(const struct krylov *k)
{
    return k->norm == 0 || k->norm * k->system.units.rhs <= k->parameters.atol
               ? HOIST_CONVERGED_ATOL
               : HOIST_CONVERGED_RTOL;
}

/* What the present iterate alone says. */
static hoist_reason verdict(const struct test *t)
{
    struct krylov *k = t->k;
    const hoist_reason told = krylov_report(k);
    if (!isfinite(t->residual.scaled))
        return HOIST_DIVERGED_NOT_FINITE;
    if (told)
        return told;
    if (t->shortfall <= 1)
        return success(k);
    return t->residual.scaled > k->parameters.dtol * fmax(t->scaled_rhs, t->first_scaled)
               ? HOIST_DIVERGED_DTOL
               : HOIST_ITERATING;
}

static void remember_if_best(struct test *t)
{
    if (t->residual.scaled < t->best_scaled)
        vector_copy(t->k->space, t->best, t->k->x);
    t->best_plain = fmin(t->best_plain, t->residual.plain);
    t->best_scaled = fmin(t->best_scaled, t->residual.scaled);
    t->best_estimate = fmin(t->best_estimate, t->estimate);
}

static void return_to_best(struct test *t)
{
    vector_copy(t->k->space, t->k->x, t->best);
    measure(only(t));
}

/* CG and MINRES take the same steps in any norm. The other methods neglect what their norm
 * hides. */
static enum krylov_form choose_form(struct test *t)
{
    const struct krylov *k = t->k;
    if (krylov_is_hermitian_method(k))
        return FORM_PLAIN;
    if (k->system.row_scales)
        return k->system.uneven_rows ? FORM_EQUILIBRATED : FORM_PLAIN;
    t->uses_left_form |= t->estimate > 100 * t->estimate_tolerance;
    return t->uses_left_form && !isnan(t->estimate) ? FORM_LEFT : FORM_PLAIN;
}

/* How far above the rounding floor the preconditioner leaves a residual. */
static double floor_factor(const struct krylov *k)
{
    return k->system.preconditioner && k->system.preconditioner->singular ? 128 : 1;
}

/* The least fraction of the residual that a cycle may aim at. CG diverges if it is sent after a
 * part that the preconditioner cannot reach. */
static double least_reduction(const struct test *t)
{
    const double epsilon = scalar_epsilon(t->k->space->type), factor = floor_factor(t->k);
    if (factor == 1)
        return epsilon;
    return fmin(fmax(factor * rounding_floor(t->k) / (2 * t->residual.scaled), epsilon), 0.5);
}

/* The fraction of the residual that the next cycle may leave. It is less when the recurrence was
 * too hopeful, and when a part in the left null space is all that fails: that part may shrink with
 * the rest, and if it does not, the rest must fall far enough to show that b is to blame. */
static double choose_reduction(struct test *t, bool *hidden)
{
    const struct residual *r = &t->residual;
    double reduction = fmin(1 / t->shortfall, 1) / (t->reached ? 2 : 1);
    *hidden =
        isnan(t->estimate) && r->kept <= t->tolerance && r->scaled_kept <= t->scaled_tolerance;
    if (*hidden && (t->space_hides || t->shortfall > 2))
        reduction = 1. / 200;
    t->space_hides |= *hidden;
    return reduction;
}

/* Sets the next cycle's form and targets, and returns whether it should halve the residual. */
static bool set_targets(struct test *t)
{
    struct krylov *k = t->k;
    const struct residual *r = &t->residual;
    const double epsilon = scalar_epsilon(k->space->type);
    bool hidden;
    const double least = least_reduction(t), reduction = fmax(choose_reduction(t, &hidden), least);
    t->form = choose_form(t);
    const double start = t->form == FORM_LEFT           ? t->estimate
                         : t->form == FORM_EQUILIBRATED ? r->scaled_kept
                                                        : r->kept;
    t->target = reduction * start;
    t->scaled_target = 0;
    if (krylov_is_hermitian_method(k) && k->system.row_scales) {
        /* Both norms are at hand, so at first each need only meet its own tolerance. */
        const bool first = isnan(t->estimate) && !t->reached && !hidden;
        t->target = fmax(first ? t->tolerance : t->target, least * start);
        t->scaled_target =
            fmax(first ? t->scaled_tolerance : reduction * r->scaled_kept, least * r->scaled_kept);
    }
    t->ceiling = start * k->parameters.dtol * fmax(t->scaled_rhs, t->first_scaled) / r->scaled;
    k->rate.per_norm = fmin(t->shortfall, r->scaled / (epsilon * t->scaled_rhs)) / start;
    return reduction <= (hidden ? 0.01 : 0.5);
}

static double iterate_residual_norm(const struct krylov *k)
{
    struct scope scope = scope_open(&k->space->owners->gpu);
    void *x = vector_new(k->space, &scope), *r = vector_new(k->space, &scope);
    krylov_copy_iterate(k, x);
    const double norm = true_residual_norm(k, x, r);
    scope_close(&scope);
    return norm;
}

static bool step(void *test)
{
    struct test *t = test;
    struct krylov *k = t->k;
    const double norm = k->norm;
    t->reached =
        norm <= t->target && (t->scaled_target == 0 || scaled_norm(k, k->r) <= t->scaled_target);
    if (t->reached || !(norm <= t->ceiling) || krylov_test_count(k))
        return false;
    if (t->form != FORM_PLAIN && k->monitor.call)
        k->norm = iterate_residual_norm(k);
    k->reason = krylov_report(k);
    return k->reason == HOIST_ITERATING;
}

/* A singular matrix lets x, and with it the floor, grow until any residual would pass. */
static bool is_at_floor(struct test *t, bool stuck)
{
    struct krylov *k = t->k;
    const double highest = pow(scalar_epsilon(k->space->type), k->indefinite ? 0.5 : 0.25);
    const double norm = k->system.spaces_attached ? t->residual.scaled_kept : t->residual.scaled;
    /* If b is zero the floor sinks with x. */
    if (k->rhs_norm == 0 && norm <= scalar_epsilon(k->space->type) * t->first_scaled)
        return true;
    return norm <= highest * t->scaled_rhs &&
           norm <= (stuck ? 8 : 1) * floor_factor(k) * rounding_floor(k);
}

/* A matrix that is known to be singular may have more null vectors than are known, along which M
 * magnifies the rounding in r. That part of the estimate is no error, and stays while r falls. */
static bool estimate_is_noise(const struct test *t, bool stuck)
{
    return t->k->system.left_null_space && (t->reached || stuck) &&
           t->estimate > t->best_estimate / 2;
}

/* After a cycle that missed the tolerance, and with `expects_half` aimed to halve the residual:
 * whether to stop. */
static hoist_reason test_progress(struct test *t, bool expects_half, hoist_reason breakdown)
{
    struct krylov *k = t->k;
    const double reduction =
        fmin(t->residual.plain / t->best_plain, t->residual.scaled / t->best_scaled);
    bool stuck = breakdown || (expects_half && t->reached)
                     ? reduction > 0.9
                     : !t->reached && !k->revised && reduction > 0.9999;
    if (t->form == FORM_LEFT && !isnan(t->estimate))
        stuck = t->estimate > (t->reached ? 0.9 : 0.9999) * t->best_estimate;
    if (estimate_is_noise(t, stuck))
        return success(k);
    /* Without D the floor is that of the largest rows, and says nothing of the others. */
    if ((k->system.row_scales || isnan(t->estimate) || stuck) && is_at_floor(t, stuck))
        return HOIST_CONVERGED_FLOOR;
    if (breakdown && (stuck || breakdown != HOIST_DIVERGED_BREAKDOWN))
        return breakdown;
    if (krylov_test_count(k))
        return krylov_test_count(k);
    return stuck ? HOIST_DIVERGED_STAGNATION : HOIST_ITERATING;
}

static bool is_recoverable(hoist_reason reason)
{
    return reason == HOIST_DIVERGED_STAGNATION || reason == HOIST_DIVERGED_BREAKDOWN ||
           reason == HOIST_DIVERGED_DTOL;
}

/* After a cycle that divided the residual by `gain`: returns whether the policy has changed the
 * strategy. */
static bool report_setback(const struct test *t, double gain, int64_t iterations)
{
    struct krylov *k = t->k;
    /* A Hermitian method that diverges, or cannot bring the estimate down, has a doubtful M. */
    const bool doubtful = k->reason == HOIST_DIVERGED_DTOL ||
                          (k->reason == HOIST_DIVERGED_STAGNATION && !isnan(t->estimate));
    if (doubtful && krylov_is_hermitian_method(k) && krylov_revise(k, SETBACK_INDEFINITE, 0))
        return true;
    const bool slow = !k->reason && !k->revised && !t->reached && gain < 2;
    return !t->backward_only && iterations > 0 && (slow || is_recoverable(k->reason)) &&
           krylov_revise(k, SETBACK_SLOW, log(gain) / (double)iterations);
}

/* After a cycle, once x has been measured. */
static void judge_cycle(struct test *t, hoist_reason breakdown)
{
    struct krylov *k = t->k;
    const bool out_of_patience = k->reason == HOIST_DIVERGED_STAGNATION;
    k->reason = k->reason ? k->reason : verdict(t);
    k->reason = k->reason ? k->reason : test_progress(t, t->start.expects_half, breakdown);
    if (!out_of_patience &&
        report_setback(t, t->start.scaled / t->residual.scaled, k->iteration - t->start.iteration))
        k->reason = HOIST_ITERATING;

    /* A method that has failed can have wrecked x. */
    const bool abandoned = (k->revised && !k->reason) || is_recoverable(k->reason);
    if (abandoned && t->best_scaled < t->residual.scaled)
        return_to_best(t);
}

static void run_cycle(struct tests tests)
{
    struct participant participants[COLUMNS_AT_ONCE];
    int count = 0;
    for (int j = 0; j < tests.count; j++) {
        struct test *t = tests.at[j];
        remember_if_best(t);
        t->start = (struct cycle_start){t->k->iteration, t->residual.scaled, set_targets(t)};
        if (t->residual.scaled_kept > 0) {
            t->reached = false;
            participants[count++] = (struct participant){t->k, step, .test = t};
        }
    }
    krylov_run_cycle(participants, count, tests.at[0]->form);
    measure(tests);
    for (int j = 0, i = 0; j < tests.count && !krylov_failed(tests.at[j]->k); j++) {
        const bool ran = i < count && participants[i].test == tests.at[j];
        judge_cycle(tests.at[j], ran ? participants[i++].breakdown : HOIST_DIVERGED_STAGNATION);
    }
}

static struct tests unfinished(struct tests tests)
{
    struct tests left = {0};
    for (int j = 0; j < tests.count; j++)
        if (!tests.at[j]->k->reason)
            left.at[left.count++] = tests.at[j];
    return left;
}

/* Each test's residual is that of its x. */
static void iterate(struct tests tests)
{
    const struct krylov *first = tests.at[0]->k;
    struct scope scope = scope_open(&first->space->owners->gpu);
    for (int j = 0; j < tests.count; j++) {
        struct test *t = tests.at[j];
        t->best = vector_new(first->space, &scope);
        t->best_plain = t->best_scaled = t->best_estimate = INFINITY;
        t->reached = false;
        t->first_scaled = t->residual.scaled;
    }
    judge_norms(tests);
    for (int j = 0; j < tests.count && !krylov_failed(first); j++) {
        struct krylov *k = tests.at[j]->k;
        k->reason = verdict(tests.at[j]);
        k->reason = k->reason ? k->reason : krylov_test_count(k);
    }
    for (tests = unfinished(tests); tests.count > 0 && !krylov_failed(first);
         tests = unfinished(tests))
        run_cycle(tests);
    scope_close(&scope);
}

/* An x that is far larger than M b and the guess, with a residual near the rounding in x, may solve
 * an ill-conditioned system. Or it may be a null vector, grown until it hid an inconsistent b: then
 * a second solve, to a looser tolerance, finds a far smaller y that does nearly as well. If so, y
 * takes its place and the result is true. */
static bool replace_inflated_solution(struct test *t)
{
    struct krylov *k = t->k;
    const double epsilon = scalar_epsilon(k->space->type), margin = pow(epsilon, -0.2);
    const double scaled = t->residual.scaled;
    const bool near_floor = k->reason == HOIST_CONVERGED_FLOOR ||
                            (k->system.row_scales && scaled < margin * epsilon * t->x_norm);
    if (!near_floor || scaled < 1e3 * epsilon * t->scaled_rhs || t->x_norm < 100 * t->guess_norm ||
        (k->system.approximates_inverse && t->x_norm < 100 * preconditioned_rhs(t)))
        return false;
    struct scope scope = scope_open(&k->space->owners->gpu);
    struct krylov again = *k;
    struct test loose = {&again, .scaled_rhs = t->scaled_rhs, .backward_only = true};
    loose.scaled_tolerance = fmax(10 * scaled, margin * rounding_floor(k));
    loose.tolerance = loose.scaled_tolerance * k->rhs_norm / t->scaled_rhs;
    again.x = scope_zeros(&scope, k->space->n, scalar_bytes(k->space->type));
    again.iteration = again.parameters.first_iteration = 0;
    again.policy.abandons = NULL;
    again.monitor = (struct krylov_monitor){0};
    again.rate = (struct convergence_rate){.best = INFINITY, .earlier = INFINITY};
    compute_residuals(only(&loose), true);
    iterate(only(&loose));
    k->scaled_left_null_space = again.scaled_left_null_space;
    const bool inflated = !krylov_failed(k) && again.reason > 0 && t->x_norm > 100 * loose.x_norm;
    if (inflated) {
        vector_copy(k->space, k->x, again.x);
        measure(only(t));
    }
    scope_close(&scope);
    return inflated;
}

static void rule_out_inflation(struct test *t)
{
    struct krylov *k = t->k;
    while (k->reason > 0 && k->reason != HOIST_CONVERGED_MONITOR && !krylov_failed(k) &&
           replace_inflated_solution(t)) {
        k->reason = HOIST_DIVERGED_STAGNATION;
        if (!krylov_revise(k, SETBACK_INFLATED, -INFINITY))
            break;
        t->preconditioned_rhs = 0;
        iterate(only(t));
    }
}

static void set_tolerances(struct test *t, bool guessed)
{
    const struct krylov *k = t->k;
    const struct krylov_parameters *parameters = &k->parameters;
    t->guess_norm = guessed ? vector_norm(k->space, k->x) : 0;
    /* If b is zero, the first residual stands in for it. */
    t->scaled_rhs = k->rhs_norm > 0 ? scaled_norm(k, k->b) : t->residual.scaled;
    t->tolerance = fmax(parameters->rtol * (k->rhs_norm > 0 ? k->rhs_norm : t->residual.plain),
                        parameters->atol / k->system.units.rhs);
    t->scaled_tolerance = k->system.row_scales ? fmax(parameters->rtol * t->scaled_rhs,
                                                      parameters->atol / k->system.units.solution)
                                               : t->tolerance;
}

void solve_to_default_test(const struct krylov_group *group, bool guessed, struct residual *last)
{
    struct test each[COLUMNS_AT_ONCE];
    struct tests tests = {.count = group->count};
    for (int j = 0; j < tests.count; j++) {
        each[j] = (struct test){.k = group->solves[j]};
        tests.at[j] = &each[j];
    }
    compute_residuals(tests, !guessed);
    for (int j = 0; j < tests.count; j++)
        set_tolerances(&each[j], guessed);
    if (tests.count > 0 && !krylov_failed(group->solves[0]))
        iterate(tests);
    for (int j = 0; j < tests.count; j++) {
        rule_out_inflation(&each[j]);
        last[j] = each[j].residual;
    }
}
