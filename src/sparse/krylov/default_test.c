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
    bool backward_only;              /* the first of the three decides alone */
    bool goes_left;                  /* nothing but M shows the size of the rows, and they differ */

    /* Of the present x. The estimate is NaN until the other two tests pass. */
    struct residual residual;
    double estimate, estimate_tolerance, x_norm;
    double shortfall; /* the largest ratio of a norm to its tolerance */

    /* The iterate with the least scaled residual that a cycle began with, and the least norms. */
    void *best;
    double best_plain, best_scaled, best_estimate;
    bool space_hides; /* a cycle has ended with only the unreachable part of r too large */
};

static double ratio(double norm, double tolerance)
{
    return norm <= tolerance ? (norm > 0 ? norm / tolerance : 0) : norm / tolerance;
}

static double preconditioned_rhs(struct test *t)
{
    if (t->preconditioned_rhs == 0)
        t->preconditioned_rhs = preconditioned_norm(t->k, t->k->b);
    return t->preconditioned_rhs;
}

/* The error is M r magnified by up to the condition number of M A. The rate rho of the solve so far
 * shows that: by CG's bound it is ((1 + rho) / (1 - rho))^2. So c falls from 2 for a solve that
 * gains a factor of four an iteration, to a sixteenth for a slow one. */
static double estimate_allowance(const struct test *t)
{
    const struct krylov *k = t->k;
    if (k->iteration == 0)
        return 1;
    const double rho = pow(fmin(t->residual.scaled / t->first_scaled, 1), 1 / (double)k->iteration);
    return fmin(fmax(5 * pow((1 - rho) / (1 + rho), 2), 1. / 16), 2);
}

/* What the estimate is measured against. A slow solve can afford M b too, which is the stricter
 * where M is weak. Another matrix's preconditioner, or a callback, may have any scale, so only M b
 * will do.
 */
static double solution_size(struct test *t)
{
    const struct krylov *k = t->k;
    if (!k->approximates_inverse)
        return preconditioned_rhs(t);
    const double allowance = estimate_allowance(t);
    if (k->rhs_norm == 0)
        return allowance * t->guess_norm;
    if (allowance >= 1)
        return allowance * t->x_norm;
    return fmin(allowance * t->x_norm, fmax(allowance, 0.25) * preconditioned_rhs(t));
}

static void estimate_error(struct test *t)
{
    struct krylov *k = t->k;
    t->estimate = preconditioned_norm(k, k->r);
    t->estimate_tolerance = fmax(k->options->rtol * solution_size(t),
                                 k->options->atol / (k->unit * k->preconditioner_unit));
    t->shortfall = fmax(t->shortfall, ratio(t->estimate, t->estimate_tolerance));
}

static void judge_norms(struct test *t)
{
    struct krylov *k = t->k;
    k->norm = t->residual.plain;
    t->estimate = NAN;
    t->x_norm = vector_norm(&k->space, k->x);
    t->shortfall = ratio(t->residual.scaled, t->scaled_tolerance);
    if (t->backward_only)
        return;
    t->shortfall = fmax(t->shortfall, ratio(t->residual.plain, t->tolerance));
    const bool can_estimate =
        k->preconditioner.apply && (k->rhs_norm > 0 || k->approximates_inverse);
    if (t->shortfall <= 1 && t->residual.scaled_kept > 0 && can_estimate && !krylov_failed(k))
        estimate_error(t);
}

static void measure(struct test *t)
{
    t->residual = residual_compute(t->k, false);
    judge_norms(t);
}

static hoist_reason success(const struct krylov *k)
{
    return k->norm == 0 || k->norm * k->unit <= k->options->atol ? HOIST_CONVERGED_ATOL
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
    return t->residual.scaled > k->options->dtol * fmax(t->scaled_rhs, t->first_scaled)
               ? HOIST_DIVERGED_DTOL
               : HOIST_ITERATING;
}

static void remember_if_best(struct test *t)
{
    if (t->residual.scaled < t->best_scaled)
        vector_copy(&t->k->space, t->best, t->k->x);
    t->best_plain = fmin(t->best_plain, t->residual.plain);
    t->best_scaled = fmin(t->best_scaled, t->residual.scaled);
    t->best_estimate = fmin(t->best_estimate, t->estimate);
}

static void return_to_best(struct test *t)
{
    vector_copy(&t->k->space, t->k->x, t->best);
    measure(t);
}

/* CG and MINRES take the same steps in any norm. The other methods neglect what their norm hides.
 */
static enum krylov_form choose_form(struct test *t)
{
    const struct krylov *k = t->k;
    if (krylov_is_hermitian_method(k))
        return FORM_PLAIN;
    if (k->row_scales)
        return k->uneven_rows ? FORM_EQUILIBRATED : FORM_PLAIN;
    t->goes_left |= t->estimate > 100 * t->estimate_tolerance;
    return t->goes_left && !isnan(t->estimate) ? FORM_LEFT : FORM_PLAIN;
}

/* The share of the residual that the next cycle may leave. It is less when the recurrence was too
 * hopeful, and when a part in the unreachable space is all that fails: that part may shrink with
 * the rest, and if it does not, the rest must fall far enough to show that b is to blame. */
static double choose_share(struct test *t, bool *hidden)
{
    const struct residual *r = &t->residual;
    double share = fmin(1 / t->shortfall, 1) / (t->k->reached ? 2 : 1);
    *hidden =
        isnan(t->estimate) && r->kept <= t->tolerance && r->scaled_kept <= t->scaled_tolerance;
    if (*hidden && (t->space_hides || t->shortfall > 2))
        share = 1. / 200;
    t->space_hides |= *hidden;
    return fmax(share, scalar_epsilon(t->k->space.type));
}

/* Sets the next cycle's form and targets, and returns whether it should halve the residual. */
static bool aim(struct test *t)
{
    struct krylov *k = t->k;
    const struct residual *r = &t->residual;
    const double epsilon = scalar_epsilon(k->space.type);
    bool hidden;
    const double share = choose_share(t, &hidden);
    k->form = choose_form(t);
    const double start = k->form == FORM_LEFT           ? t->estimate
                         : k->form == FORM_EQUILIBRATED ? r->scaled_kept
                                                        : r->kept;
    k->target = share * start;
    k->scaled_target = 0;
    if (krylov_is_hermitian_method(k) && k->row_scales) {
        /* Both norms are at hand, so at first each need only meet its own tolerance. */
        const bool first = isnan(t->estimate) && !k->reached && !hidden;
        k->target = fmax(first ? t->tolerance : k->target, epsilon * start);
        k->scaled_target =
            fmax(first ? t->scaled_tolerance : share * r->scaled_kept, epsilon * r->scaled_kept);
    }
    k->ceiling = start * k->options->dtol * fmax(t->scaled_rhs, t->first_scaled) / r->scaled;
    k->rate.per_norm = fmin(t->shortfall, r->scaled / (epsilon * t->scaled_rhs)) / start;
    return share <= (hidden ? 0.01 : 0.5);
}

bool default_test_step(struct krylov *k, double norm)
{
    k->reached =
        norm <= k->target && (k->scaled_target == 0 || scaled_norm(k, k->r) <= k->scaled_target);
    if (k->reached || !(norm <= k->ceiling) || krylov_test_count(k))
        return false;
    if (k->form != FORM_PLAIN && k->caller->monitor.call && !k->silent)
        k->norm = iterate_residual_norm(k);
    return true;
}

/* A singular matrix lets x, and with it the floor, grow until any residual would pass. */
static bool is_at_floor(struct test *t, bool stuck)
{
    struct krylov *k = t->k;
    const double highest = pow(scalar_epsilon(k->space.type), k->suspect ? 0.5 : 0.25);
    const double norm = k->attached ? t->residual.scaled_kept : t->residual.scaled;
    /* If b is zero the floor sinks with x. */
    if (k->rhs_norm == 0 && norm <= scalar_epsilon(k->space.type) * t->first_scaled)
        return true;
    return norm <= highest * t->scaled_rhs && norm <= (stuck ? 8 : 1) * rounding_floor(k);
}

/* A matrix that is known to be singular may have more null vectors than are known, along which M
 * magnifies the rounding in r. That part of the estimate is no error, and stays while r falls. */
static bool estimate_is_noise(const struct test *t, bool stuck)
{
    return t->k->unreachable && (t->k->reached || stuck) && t->estimate > t->best_estimate / 2;
}

/* After a cycle that missed the tolerance, and `hoped` to gain at least a half: whether to stop. */
static hoist_reason test_progress(struct test *t, bool hoped, hoist_reason breakdown)
{
    struct krylov *k = t->k;
    const double share =
        fmin(t->residual.plain / t->best_plain, t->residual.scaled / t->best_scaled);
    bool stuck = breakdown || (hoped && k->reached) ? share > 0.9
                                                    : !k->reached && !k->switched && share > 0.9999;
    if (k->form == FORM_LEFT && !isnan(t->estimate))
        stuck = t->estimate > (k->reached ? 0.9 : 0.9999) * t->best_estimate;
    if (estimate_is_noise(t, stuck))
        return success(k);
    /* Without D the floor is that of the largest rows, and says nothing of the others. */
    if ((k->row_scales || isnan(t->estimate) || stuck) && is_at_floor(t, stuck))
        return HOIST_CONVERGED_FLOOR;
    if (breakdown && (stuck || breakdown != HOIST_DIVERGED_BREAKDOWN))
        return breakdown;
    if (krylov_test_count(k))
        return krylov_test_count(k);
    return stuck ? HOIST_DIVERGED_STAGNATION : HOIST_ITERATING;
}

static void run_cycle(struct test *t)
{
    struct krylov *k = t->k;
    const double before = t->residual.scaled;
    const int64_t first = k->iteration;
    remember_if_best(t);
    const bool hoped = aim(t);
    const hoist_reason breakdown =
        t->residual.scaled_kept > 0 ? krylov_run_cycle(k) : HOIST_DIVERGED_STAGNATION;
    const bool impatient = k->reason == HOIST_DIVERGED_STAGNATION;
    measure(t);
    if (krylov_failed(k))
        return;
    k->reason = k->reason ? k->reason : verdict(t);
    k->reason = k->reason ? k->reason : test_progress(t, hoped, breakdown);
    /* A Hermitian method that diverges, or cannot bring the estimate down, has a doubtful M. */
    const bool doubts =
        k->reason == HOIST_DIVERGED_DTOL ||
        (k->reason == HOIST_DIVERGED_STAGNATION && !impatient && !isnan(t->estimate));
    if (doubts && krylov_leave_hermitian_method(k))
        k->reason = HOIST_ITERATING;
    else if (!impatient)
        krylov_reconsider(k, before / t->residual.scaled, k->iteration - first);

    /* A method that has failed can have wrecked x. */
    const bool abandoned = (k->switched && !k->reason) || k->reason == HOIST_DIVERGED_DTOL ||
                           k->reason == HOIST_DIVERGED_STAGNATION ||
                           k->reason == HOIST_DIVERGED_BREAKDOWN;
    if (abandoned && t->best_scaled < t->residual.scaled)
        return_to_best(t);
}

/* t->residual is that of k->x. */
static void iterate(struct test *t)
{
    struct krylov *k = t->k;
    struct scope scope = scope_open(&k->space.owners->gpu);
    t->best = vector_new(&k->space, &scope);
    t->best_plain = t->best_scaled = t->best_estimate = INFINITY;
    k->reached = false;
    t->first_scaled = t->residual.scaled;
    judge_norms(t);
    if (!krylov_failed(k))
        k->reason = verdict(t);
    k->reason = k->reason ? k->reason : krylov_test_count(k);
    while (!k->reason && !krylov_failed(k))
        run_cycle(t);
    scope_close(&scope);
}

/* An x that is far larger than M b and the guess, with a residual near the rounding in x, may solve
 * an ill-conditioned system. Or it may be a null vector, grown until it hid an inconsistent b: then
 * a second solve, to a looser tolerance, finds a far smaller y that does nearly as well. If so, y
 * takes its place and the result is true. */
static bool deflate_solution(struct test *t)
{
    struct krylov *k = t->k;
    const double epsilon = scalar_epsilon(k->space.type), margin = pow(epsilon, -0.2);
    const double scaled = t->residual.scaled;
    const bool near_floor = k->reason == HOIST_CONVERGED_FLOOR ||
                            (k->row_scales && scaled < margin * epsilon * t->x_norm);
    if (!near_floor || scaled < 1e3 * epsilon * t->scaled_rhs || t->x_norm < 100 * t->guess_norm ||
        (k->approximates_inverse && t->x_norm < 100 * preconditioned_rhs(t)))
        return false;
    struct scope scope = scope_open(&k->space.owners->gpu);
    struct krylov again = *k;
    struct test loose = {&again, .scaled_rhs = t->scaled_rhs, .backward_only = true};
    loose.scaled_tolerance = fmax(10 * scaled, margin * rounding_floor(k));
    loose.tolerance = loose.scaled_tolerance * k->rhs_norm / t->scaled_rhs;
    again.x = scope_zeros(&scope, k->space.n, scalar_bytes(k->space.type));
    again.iteration = 0;
    again.silent = true;
    again.may_replace = false;
    again.rate = (struct convergence_rate){.best = INFINITY, .earlier = INFINITY};
    loose.residual = residual_compute(&again, true);
    iterate(&loose);
    k->scaled_unreachable = again.scaled_unreachable;
    const bool inflated = !krylov_failed(k) && again.reason > 0 && t->x_norm > 100 * loose.x_norm;
    if (inflated) {
        vector_copy(&k->space, k->x, again.x);
        measure(t);
    }
    scope_close(&scope);
    return inflated;
}

struct residual solve_to_default_test(struct krylov *k, bool guessed)
{
    const struct options *options = k->options;
    struct test t = {k, .residual = residual_compute(k, !guessed)};
    t.guess_norm = guessed ? vector_norm(&k->space, k->x) : 0;
    /* If b is zero, the first residual stands in for it. */
    t.scaled_rhs = k->rhs_norm > 0 ? scaled_norm(k, k->b) : t.residual.scaled;
    t.tolerance = fmax(options->rtol * (k->rhs_norm > 0 ? k->rhs_norm : t.residual.plain),
                       options->atol / k->unit);
    t.scaled_tolerance =
        k->row_scales ? fmax(options->rtol * t.scaled_rhs, options->atol / k->x_unit) : t.tolerance;
    if (krylov_failed(k))
        return t.residual;
    iterate(&t);
    while (k->reason > 0 && k->reason != HOIST_CONVERGED_MONITOR && !krylov_failed(k) &&
           deflate_solution(&t)) {
        k->reason = HOIST_DIVERGED_STAGNATION;
        if (!krylov_replace_preconditioner(k))
            break;
        t.preconditioned_rhs = 0;
        iterate(&t);
    }
    return t.residual;
}
