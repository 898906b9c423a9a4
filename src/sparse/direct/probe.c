/* Tests a factor F of A by the power method on G = I - F^-1 A, from a random vector.
 *
 * G propagates the error of refinement, so a good factor makes the vector vanish, usually in one
 * step. A includes its pins. A null vector of A is a fixed point of G, so if there is one the
 * vector turns into it. */
#include "sparse/direct/state.h"

enum { MOST_STEPS = 8 };

/* Of size one in the units of the scaled system. */
static void fill_randomly(const struct direct *d, hoist_transpose op, void *v)
{
    const struct vector_space *space = whole_space(d);
    struct scope scratch = scope_open(&d->owners->gpu);
    void *scaled = vector_new(space, &scratch);
    vector_fill(space, scaled, 0, 1);
    GPU_RUN_SPARSE(d->owners->queue, space->type, scale_for_factor, v, scaled, d->matching.targets,
                   d->values.pivots, space->n, space->n, .rows = op == HOIST_TRANSPOSE,
                   .back = op == HOIST_TRANSPOSE);
    scope_close(&scratch);
}

static bool is_at_floor(const struct residual_norms *norms, double margin)
{
    return norms->residual <= margin * norms->floor && norms->floor < INFINITY;
}

/* Whether refinement with a Krylov method solves a system that has a solution. */
static bool krylov_converges(const struct direct *d, hoist_transpose op, void *b, void *x)
{
    struct residual_norms norms;
    fill_randomly(d, op, x);
    measure_residuals(d, op, 1, NULL, x, b, &norms);
    solve_and_refine(d, op, 1, b, x, &norms);
    return backward_error(&norms) <= acceptable_error(d->space.type);
}

enum verdict probe_factor(const struct direct *d, hoist_transpose op, void *v)
{
    const struct vector_space *space = whole_space(d);
    /* A random vector has about 1 / sqrt(n) along a given one, and a 10,000th of that just as
     * rarely.
     */
    const double vanished = 1e-4 / sqrt((double)sparse_global_rows(d->analysis->pattern));
    struct scope scratch = scope_open(&d->owners->gpu);
    void *r = vector_new(space, &scratch);
    enum verdict verdict = FACTOR_BAD;
    struct residual_norms norms;
    fill_randomly(d, op, v);
    measure_residuals(d, op, 1, NULL, v, r, &norms);
    /* Along an empty column |A| |v| is zero too, so there the first floor is the measure. */
    const struct pivot_counts *counts = &d->values.counts;
    const double least_floor =
        (op ? counts->empty_row_mark : counts->empty_column_mark) ? norms.floor : 0;
    for (int step = 0; step < MOST_STEPS && verdict == FACTOR_BAD && norms.floor < INFINITY;
         step++) {
        /* v -= F^-1 A v */
        const double before = norms.solution;
        library_apply(d, op, 1, r, r);
        vector_add(space, v, 1, r);
        measure_residuals(d, op, 1, NULL, v, r, &norms);
        norms.floor = fmax(norms.floor, least_floor * norms.solution);
        /* A huge inverse, as of a growing recurrence, may magnify the first rounding only. */
        const bool leaps = step == 0 && norms.solution > 1000 * before;
        if (norms.solution <= vanished)
            verdict = FACTOR_GOOD;
        else if (!leaps && norms.solution > before / 10 &&
                 is_at_floor(&norms, target_error(space->type)))
            verdict = FACTOR_SINGULAR;
    }
    if (verdict == FACTOR_BAD && norms.floor < INFINITY && krylov_converges(d, op, r, v))
        verdict = FACTOR_INEXACT;
    scope_close(&scratch);
    return owners_agree(d->owners) ? verdict : FACTOR_BAD;
}

bool is_null_vector(const struct direct *d, const void *v)
{
    struct scope scratch = scope_open(&d->owners->gpu);
    struct residual_norms norms;
    measure_residuals(d, HOIST_NO_TRANSPOSE, 1, NULL, v, vector_new(whole_space(d), &scratch),
                      &norms);
    scope_close(&scratch);
    return norms.floor > 0 && is_at_floor(&norms, 2 * target_error(d->space.type));
}

/* A + e e^T loses the null vector if it and the left one are both nonzero at e. */
int64_t choose_pin(struct direct *d, const void *v)
{
    struct scope scratch = scope_open(&d->owners->gpu);
    const void *left = v;
    int64_t best = 0;
    bool found = true;
    if (d->library.form == SPARSE_LU) {
        void *w = vector_new(whole_space(d), &scratch);
        found = input_orient(d, HOIST_TRANSPOSE) &&
                probe_factor(d, HOIST_TRANSPOSE, w) == FACTOR_SINGULAR;
        left = w;
    }
    int64_t *word = scope_zeros(&scratch, 1, sizeof *word);
    if (found) {
        GPU_RUN_SPARSE(d->owners->queue, d->space.type, choose_pin, v, left, d->matching.targets,
                       d->values.pivots, word, whole_space(d)->n);
        fetch_from_first(d->owners, &best, word, sizeof best);
    }
    scope_close(&scratch);
    return best > INT32_MAX ? best & INT32_MAX : -1;
}
