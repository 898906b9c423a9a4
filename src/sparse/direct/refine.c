/* Iterative refinement, x += F^-1 (b - A x), until the backward error is near epsilon. Where that
 * gains too little, a correction comes from FGMRES with the factor as its preconditioner, as in
 * GMRES-IR (Carson and Higham). Each step takes one broadcast of the norms. */
#include "gpu/kernels/common/encodings.h"
#include "sparse/direct/state.h"
#include "sparse/krylov/krylov.h"

enum { MOST_STEPS = 10, LEAST_GAIN = 10, GMRES_STEPS = 30, GMRES_ROUNDS = 3 };

static void launch_residual(const struct direct *d, hoist_transpose op, const void *b,
                            const void *x, void *r, struct residual_sizes *sizes)
{
    const struct sparse_matrix *a = d->values.oriented[op];
    GPU_RUN_SPARSE(d->owners->queue, d->space.type, weighted_residual, a->csr, x, b,
                   d->values.weights[op], r, d->values.pins, d->matching.targets, d->values.pivots,
                   sizes, a->op.range.n, sparse_lanes(a, 4), op == HOIST_TRANSPOSE,
                   acceptable_error(d->space.type));
}

void measure_residuals(const struct direct *d, hoist_transpose op, int64_t count, const void *b,
                       const void *x, void *r, struct residual_norms *norms)
{
    _Static_assert(sizeof(struct residual_sizes) == sizeof *norms, "the sizes are these, as bits");
    struct scope scratch = scope_open(&d->owners->gpu);
    struct residual_sizes *sizes = scope_zeros(&scratch, count, sizeof *sizes);
    for (int64_t j = 0, at = 0; j < count; j++, at += vector_bytes(whole_space(d)))
        launch_residual(d, op, advance_const(b, at), advance_const(x, at), advance(r, at),
                        ELEMENT(sizes, j));
    fetch_from_first(d->owners, norms, sizes, count * (int64_t)sizeof *norms);
    scope_close(&scratch);
}

/* The operators of a correction: W A, and its approximate inverse F^-1 W^-1. */
struct correction_operator {
    struct linear_operator op;
    const struct direct *d;
    hoist_transpose orientation;
    struct residual_sizes *unread;
};

static void apply_matrix(const struct linear_operator *self, const void *x, void *y)
{
    const struct correction_operator *c = (const struct correction_operator *)self;
    launch_residual(c->d, c->orientation, NULL, x, y, c->unread);
    vector_weigh(&self->range, y, c->d->values.weights[c->orientation], -1, y);
}

static void apply_factor(const struct linear_operator *self, const void *x, void *y)
{
    const struct correction_operator *c = (const struct correction_operator *)self;
    vector_divide(&self->range, y, x, c->d->values.weights[c->orientation]);
    library_apply(c->d, c->orientation, 1, y, y);
}

/* Adds to x an approximate solution of A z = r, overwrites r, and returns the iterations. */
static int64_t correct_by_gmres(const struct direct *d, hoist_transpose op, void *r, void *x)
{
    const struct vector_space *space = whole_space(d);
    struct scope scratch = scope_open(&d->owners->gpu);
    const struct correction_operator matrix = {{*space, *space, .apply = apply_matrix},
                                               d,
                                               op,
                                               scope_zeros(&scratch, 1, sizeof *matrix.unread)};
    const struct correction_operator factor = {
        {*space, *space, .apply = apply_factor}, d, .orientation = op};
    const struct krylov_solver solver = {
        .system = {&matrix.op, &factor.op, .units = {1, 1, 1}},
        .parameters = {KRYLOV_FGMRES, NORM_UNPRECONDITIONED, GMRES_STEPS, GMRES_STEPS,
                       .rtol = pow(scalar_epsilon(space->type), 0.4), .dtol = INFINITY}};
    void *z = vector_new(space, &scratch);
    vector_weigh(space, r, d->values.weights[op], 1, r);
    const int exponent = vector_exponent(space, r) - EXPONENT_SHIFT;
    vector_rescale(space, r, r, -exponent);
    const int64_t iterations = krylov_solve(&solver, r, z, false).iterations;
    vector_rescale(space, z, z, exponent);
    vector_add(space, x, 1, z);
    scope_close(&scratch);
    return iterations;
}

/* Along a null vector that has no pin, each step would change x by its own size. */
static double target_for(const struct direct *d)
{
    const bool grows = d->singular == SINGULAR_INVERT && d->report.nullity > 0;
    return grows ? acceptable_error(d->space.type) : target_error(d->space.type);
}

/* Refines all columns together, for as long as one gains by it. Leaves their residuals in r. */
static int64_t refine_plainly(const struct direct *d, hoist_transpose op, int64_t count,
                              const void *b, void *x, void *r, struct residual_norms *norms)
{
    const struct vector_space *space = whole_space(d);
    const int64_t bytes = vector_bytes(space);
    double before[MOST_COLUMNS];
    bool gains[MOST_COLUMNS];
    for (int64_t step = 0;; step++) {
        bool any = false;
        measure_residuals(d, op, count, b, x, r, norms);
        for (int64_t j = 0; j < count; j++) {
            const double error = backward_error(&norms[j]);
            gains[j] = error > target_for(d) && error < INFINITY &&
                       (step == 0 || (gains[j] && LEAST_GAIN * error < before[j]));
            before[j] = error;
            any |= gains[j];
        }
        if (!any || step == MOST_STEPS)
            return step;
        library_apply(d, op, count, r, r);
        for (int64_t j = 0; j < count; j++)
            if (gains[j])
                vector_add(space, advance(x, j * bytes), 1, advance(r, j * bytes));
    }
}

/* A library that fixes null pivots does not say which rows they leave unsolved, so what remains
 * there is no error to remove. */
static int64_t refine_by_gmres(const struct direct *d, hoist_transpose op, const void *b, void *x,
                               void *r, struct residual_norms *norms)
{
    int64_t steps = 0;
    double before = INFINITY;
    if (d->library.factorizer->searches && d->outcome.small > 0)
        return 0;
    for (int round = 0; round < GMRES_ROUNDS; round++) {
        const double error = backward_error(norms);
        const bool polishes = round > 0 || d->inexact;
        if (error <= (polishes ? target_for(d) : acceptable_error(d->space.type)) ||
            !(LEAST_GAIN * error < before))
            break;
        before = error;
        steps += correct_by_gmres(d, op, r, x);
        measure_residuals(d, op, 1, b, x, r, norms);
    }
    return steps;
}

int64_t solve_and_refine(const struct direct *d, hoist_transpose op, int64_t count, const void *b,
                         void *x, struct residual_norms *norms)
{
    const int64_t bytes = vector_bytes(whole_space(d));
    struct scope scratch = scope_open(&d->owners->gpu);
    void *r = scope_device(&scratch, count, bytes);
    int64_t most = 0;
    library_apply(d, op, count, b, x);
    const int64_t steps = refine_plainly(d, op, count, b, x, r, norms);
    for (int64_t j = 0; j < count; j++)
        most =
            larger(most, refine_by_gmres(d, op, advance_const(b, j * bytes), advance(x, j * bytes),
                                         advance(r, j * bytes), &norms[j]));
    scope_close(&scratch);
    return steps + most;
}
