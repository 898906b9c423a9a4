/* A matrix that is singular to working precision may still be regular, as a conductor with a tiny
 * leak is, and then a pin gives the wrong one of its near-solutions. The Woodbury formula takes the
 * pins E out again. With W = (A + E)^-1 on the pinned rows, and P picking the pinned unknowns,
 *
 *     x += W c, where (P (A + E)^-1 A W) c = P (A + E)^-1 (b - A x).
 *
 * Both sides are of the size of rounding errors, so A W and b - A x are summed in twice the
 * precision. It costs two solves for each pin, once, and one more for each right-hand side. */
#include "gpu/blas.h"
#include "sparse/direct/state.h"

/* The rounding errors in a singular matrix and
 * its right-hand side give corrections of any size, and a large one would cost x its digits. So it
 * may be only so many times x, unless the pinned rows hold more than rounding errors. */
#define MOST_GROWTH 2.0
#define MOST_LOADED_GROWTH 1000.0

static int64_t pinned_unknown(const struct direct *d, hoist_transpose op, int pin)
{
    return op == HOIST_TRANSPOSE ? d->pins.rows[pin] : d->pins.positions[pin];
}

static double complex entry_of(const struct direct *d, const void *x, int64_t i)
{
    const hoist_type type = d->space.type;
    union scalar_value value = {0};
    if (d->owners->rank == 0)
        gpu_download(d->owners->queue, &value, advance_const(x, i * scalar_bytes(type)),
                     scalar_bytes(type));
    owners_broadcast(d->owners, 0, &value, sizeof value);
    return scalar_is_single(type) ? CMPLX(value.single[0], value.single[1])
                                  : CMPLX(value.wide[0], value.wide[1]);
}

/* loads = P (A + E)^-1 (b - A x), where b may be NULL. */
static void find_loads(const struct direct *d, hoist_transpose op, const void *b, const void *x,
                       double complex *loads)
{
    const struct vector_space *space = whole_space(d);
    struct scope scratch = scope_open(&d->owners->gpu);
    void *r = vector_new(space, &scratch), *u = vector_new(space, &scratch);
    struct residual_norms norms;
    GPU_RUN_SPARSE(d->owners->queue, space->type, compensated_residual, d->values.oriented[op]->csr,
                   x, b, r, space->n);
    solve_and_refine(d, op, 1, r, u, &norms);
    for (int i = 0; i < d->pins.count; i++)
        loads[i] = entry_of(d, u, pinned_unknown(d, op, i));
    scope_close(&scratch);
}

/* Finds W, and the LU factors of the small matrix by columns. A pivot that counts as zero is set to
 * zero, and its pin stays. */
static void factor_capacitance(struct direct *d, hoist_transpose op)
{
    const struct vector_space *space = whole_space(d);
    struct capacitance *c = &d->pins.capacitance[op];
    struct scope scratch = scope_open(&d->owners->gpu);
    const struct vector_space one = {d->owners, space->type, .n = d->owners->rank == 0};
    void *unit = vector_new(space, &scratch);
    for (int j = 0; j < d->pins.count; j++) {
        const int64_t row = op == HOIST_TRANSPOSE ? d->pins.positions[j] : d->pins.rows[j];
        double complex *column = c->factors[j];
        struct residual_norms norms;
        c->basis[j] = vector_new(space, &d->pins.capacitance_scope);
        vector_zero(space, unit);
        vector_fill(&one, advance(unit, one.n * row * scalar_bytes(space->type)), 1, 0);
        solve_and_refine(d, op, 1, unit, c->basis[j], &norms);
        find_loads(d, op, NULL, c->basis[j], column);
        for (int k = 0; k < j; k++)
            for (int i = k + 1; i < d->pins.count; i++)
                column[i] -= c->factors[k][i] * column[k];
        const double size = cabs(entry_of(d, c->basis[j], pinned_unknown(d, op, j)));
        const bool regular = cabs(column[j]) > pow(scalar_epsilon(space->type), 1.75) * size;
        column[j] = regular ? column[j] : 0;
        for (int i = j + 1; i < d->pins.count; i++)
            column[i] = regular ? column[i] / column[j] : 0;
        c->norms[j] = vector_norm(space, c->basis[j]);
        c->rank += regular;
    }
    c->ready = true;
    scope_close(&scratch);
}

void woodbury_forget(struct direct *d)
{
    scope_close(&d->pins.capacitance_scope);
    memset(d->pins.capacitance, 0, sizeof d->pins.capacitance);
}

void woodbury_correct(struct direct *d, hoist_transpose op, const void *b, void *x,
                      const struct residual_norms *norms)
{
    const struct vector_space *space = whole_space(d);
    const struct capacitance *c = &d->pins.capacitance[op];
    const int count = d->pins.count;
    if (!c->ready)
        factor_capacitance(d, op);
    if (c->rank == 0)
        return;
    double complex loads[MOST_PINS];
    struct number coefficients[MOST_PINS];
    const double most =
        (norms->unsolved > 0 ? MOST_LOADED_GROWTH : MOST_GROWTH) * vector_norm(space, x);
    find_loads(d, op, b, x, loads);
    for (int k = 0; k < count; k++)
        for (int i = k + 1; i < count; i++)
            loads[i] -= c->factors[k][i] * loads[k];
    /* The factors are those of minus the matrix, since their columns are residuals. */
    for (int k = count - 1; k >= 0; k--) {
        double complex y = c->factors[k][k] != 0 ? loads[k] / c->factors[k][k] : 0;
        y = cabs(y) * c->norms[k] <= most ? y : 0;
        for (int i = 0; i < k; i++)
            loads[i] -= c->factors[k][i] * y;
        coefficients[k] = (struct number){creal(y), cimag(y)};
    }
    struct scope scratch = scope_open(&d->owners->gpu);
    vector_combine(space,
                   (struct combination){
                       x, x, scope_upload(&scratch, coefficients, count, sizeof *coefficients),
                       .subtract = true},
                   (const void *const *)c->basis, count);
    scope_close(&scratch);
}
