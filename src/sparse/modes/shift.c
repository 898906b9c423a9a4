/* By Sylvester's law, K = A - shift B has a negative eigenvalue for each of the pencil's below the
 * shift. If B is indefinite, it has one for each that lies between the shift and the metric's.
 *
 * Under constraints the operator solves [K C; C^H 0] [y; t] = [B x; 0], by block elimination with
 * S = C^H K^-1 C. By Haynsworth's formula the negative eigenvalues of S then do not count. */
#include "sparse/modes/shift.h"

#include <math.h>

struct shift_invert shift_invert_create(struct pencil *pencil, struct columns constraints,
                                        int64_t block, struct scope *scope)
{
    const int64_t c = constraints.count;
    struct shift_invert op = {.pencil = pencil, .constraints = constraints};
    op.common_nullity = pencil->mass == MASS_DEFINITE || pencil->mass == MASS_INDEFINITE ? 0 : -1;
    if (c == 0)
        return op;
    op.solved = columns_new(&pencil->space, c, scope);
    op.work = columns_new(&pencil->space, block, scope);
    op.inverse = scope_host(scope, c * c, sizeof *op.inverse);
    for (int i = 0; i < 2; i++)
        op.small[i] = scope_host(scope, c * larger(c, block), sizeof *op.small[i]);
    op.balance = scope_host(scope, c, sizeof *op.balance);
    op.band = band_create(c, c, scope);
    return op;
}

static bool solve(const struct shift_invert *op, struct columns x, struct columns b)
{
    const enum direct_outcome outcome =
        direct_solve(op->pencil->direct, HOIST_NO_TRANSPOSE, b.count, b.data, x.data);
    return outcome == DIRECT_SOLVED || outcome == DIRECT_INCONSISTENT;
}

/* Inverts S, and returns the number of its negative eigenvalues, or -1 if it is singular. */
static int64_t eliminate_constraints(struct shift_invert *op)
{
    const int64_t c = op->constraints.count;
    coefficient *s = op->small[0], *z = op->small[1];
    if (!solve(op, op->solved, op->constraints) ||
        !columns_inner(&op->pencil->space, s, op->constraints, op->solved))
        return -1;
    /* D S D = Z diag(values) Z^H */
    for (int64_t j = 0; j < c; j++) {
        double largest = 0;
        for (int64_t i = 0; i < c; i++)
            largest = fmax(largest, fabs(creal(s[i + j * c])) + fabs(cimag(s[i + j * c])));
        op->balance[j] = 1 / sqrt(largest);
    }
    for (int64_t i = 0; i < c * c; i++)
        s[i] = s[i] * op->balance[i % c] * op->balance[i / c];
    if (!band_solve(&op->band, c, s, c))
        return -1;
    band_vectors(&op->band, NULL, c, z);
    int64_t negative = 0;
    for (int64_t k = 0; k < c; k++) {
        if (fabs(op->band.values[k]) < 16 * op->pencil->epsilon)
            return -1;
        negative += op->band.values[k] < 0;
    }
    for (int64_t i = 0; i < c * c; i++) {
        coefficient sum = 0;
        for (int64_t k = 0; k < c; k++)
            sum += z[i % c + k * c] * conj(z[i / c + k * c]) / op->band.values[k];
        op->inverse[i] = sum * op->balance[i % c] * op->balance[i / c];
    }
    return negative;
}

/* A vector that both A and B annihilate, such as the constant pressure of an enclosed flow, is a
 * null vector at every shift. No right-hand side has a part along it. */
static bool find_common_nullity(struct shift_invert *op)
{
    const double unremarkable = -0.6180339887 * op->pencil->scale;
    struct inertia inertia;
    if (!pencil_factor(op->pencil, unremarkable, &inertia))
        return false;
    op->common_nullity = inertia.zero;
    return true;
}

static bool try_shift(struct shift_invert *op, double shift)
{
    struct pencil *pencil = op->pencil;
    struct inertia inertia;
    if (!pencil_factor(pencil, shift, &inertia))
        return false;
    if (inertia.zero > 0 && op->common_nullity < 0 &&
        !(find_common_nullity(op) && pencil_factor(pencil, shift, &inertia)))
        return false;
    if (inertia.zero > larger(op->common_nullity, 0))
        return false;
    const int64_t c = op->constraints.count, excluded = c > 0 ? eliminate_constraints(op) : 0;
    op->shift = shift;
    op->unit = fmax(fabs(shift), pencil->scale);
    op->count = inertia.negative - excluded;
    if (pencil->mass == MASS_INDEFINITE) {
        const int64_t between = pencil->metric_sign > 0 ? op->count : pencil->order - c - op->count;
        op->count = shift > pencil->metric_shift ? between : -between;
    }
    return excluded >= 0;
}

bool shift_invert_move(struct shift_invert *op, double shift, double step, int retries)
{
    for (int i = 0; !try_shift(op, shift); i++) {
        if (i == retries || !owners_agree(op->pencil->space.vectors.owners))
            return false;
        shift += step;
        step *= 8;
    }
    return true;
}

/* t = S^-1 C^H Y */
static const coefficient *find_multipliers(const struct shift_invert *op, struct columns y)
{
    const int64_t c = op->constraints.count;
    coefficient *products = op->small[0], *t = op->small[1];
    columns_inner(&op->pencil->space, products, op->constraints, y);
    for (int64_t i = 0; i < c * y.count; i++) {
        t[i] = 0;
        for (int64_t k = 0; k < c; k++)
            t[i] += op->inverse[i % c + k * c] * products[k + i / c * c];
    }
    return t;
}

bool shift_invert_apply(struct shift_invert *op, struct columns y, struct columns x)
{
    const struct column_space *space = &op->pencil->space;
    const struct columns b = {op->constraints.count > 0 ? op->work.data : y.data, x.count};
    columns_multiply(space, b, op->unit * pencil_factor_scale(op->shift), op->pencil->b, x);
    if (!solve(op, y, b))
        return false;
    if (op->constraints.count == 0)
        return true;
    /* Y - K^-1 C t would cancel if K is nearly singular, so Y = K^-1 (B X - C t) comes first. */
    columns_combine(space, 1, b, -1, op->constraints, find_multipliers(op, y));
    if (!solve(op, y, b))
        return false;
    /* An eigenvalue is as inexact as its constraints, and S may be ill conditioned. */
    for (int pass = 0; pass < 2; pass++)
        columns_combine(space, 1, y, -1, op->solved, find_multipliers(op, y));
    return true;
}
