/* Factorizations and their solves, judged by backward error. */
#include "held.h"

static struct held hold_rhs(const struct held *like, struct whole b)
{
    return hold(like->context, like->type, b, (enum storage)draw(STORAGES));
}

static void check_solution(hoist_type type, struct whole a, struct whole x, struct whole b)
{
    AT_MOST(error_ratio(type, whole_product(a, x), b, sqrt((double)a.n), one_norm(a) * one_norm(x)),
            RATIO_LIMIT);
}

void check_lu(hoist_type type, struct whole a, struct whole factors, const int64_t *pivots)
{
    const int64_t k = smaller(a.m, a.n);
    const struct whole l = whole_triangle(whole_part(factors, a.m, k), HOIST_LOWER, true, 0);
    const struct whole swapped = whole_part(a, a.m, a.n);
    for (int64_t i = 0; i < k; i++) {
        CHECK(pivots[i] > i && pivots[i] <= a.m);
        for (int64_t j = 0; j < a.n; j++) {
            const value kept = AT(swapped, i, j);
            AT(swapped, i, j) = AT(swapped, pivots[i] - 1, j);
            AT(swapped, pivots[i] - 1, j) = kept;
        }
    }
    /* Partial pivoting compares complex entries by |re| + |im|. */
    for (int64_t i = 0; i < l.m * l.n; i++)
        AT_MOST(cabs(l.at[i]), scalar_is_complex(type) ? 1.415 : 1.000001);
    const struct whole u = whole_triangle(whole_part(factors, k, a.n), HOIST_UPPER, false, 0);
    AT_MOST(error_ratio(type, whole_product(l, u), swapped, (double)a.n, one_norm(a)), RATIO_LIMIT);
}

void try_lu(hoist_context *context, hoist_type type, int64_t size, enum storage storage)
{
    const struct whole a =
        whole_op(whole_random(size, other_size(size), type), (hoist_transpose)draw(2));
    int64_t info = -1, *pivots = scratch(size, sizeof *pivots);
    struct held x = hold(context, type, a, storage);
    FITTED(context, hoist_lu(x.dense, pivots, &info));
    CHECK(info == 0);
    check_lu(type, a, look(&x), pivots);
    for (int op = 0; a.m == a.n && op < 3; op++) {
        const struct whole b = whole_random(size, other_size(size), type);
        struct held y = hold_rhs(&x, b);
        FITTED(context, hoist_lu_solve((hoist_transpose)op, x.dense, pivots, y.dense));
        check_solution(type, whole_op(a, (hoist_transpose)op), let_go(&y), b);
    }
    let_go(&x);
}

void try_cholesky(hoist_context *context, hoist_type type, int64_t size, enum storage storage)
{
    const hoist_triangle triangle = (hoist_triangle)draw(2);
    const value other = draw(2) ? NAN : 7;
    const struct whole a = whole_definite(size, type),
                       b = whole_random(size, other_size(size), type);
    int64_t info = -1;
    struct held x = hold(context, type, whole_triangle(a, triangle, false, other), storage),
                y = hold_rhs(&x, b);
    FITTED(context, hoist_cholesky(triangle, x.dense, &info));
    FITTED(context, hoist_cholesky_solve(triangle, x.dense, y.dense));
    const struct whole got = let_go(&x);
    const struct whole l = whole_op(whole_triangle(got, triangle, false, 0),
                                    triangle ? HOIST_CONJUGATE_TRANSPOSE : HOIST_NO_TRANSPOSE);
    CHECK(info == 0 && same_bits(got, whole_triangle(got, triangle, false, other)));
    AT_MOST(error_ratio(type, whole_product(l, whole_op(l, HOIST_CONJUGATE_TRANSPOSE)), a,
                        (double)size, one_norm(a)),
            RATIO_LIMIT);
    check_solution(type, a, let_go(&y), b);
}

struct whole times_q(struct whole factors, const value *tau, struct whole c)
{
    c = whole_part(c, c.m, c.n);
    for (int64_t k = smaller(factors.m, factors.n) - 1; k >= 0; k--) {
        for (int64_t j = 0; j < c.n; j++) {
            value dot = AT(c, k, j);
            for (int64_t i = k + 1; i < c.m; i++)
                dot += conj(AT(factors, i, k)) * AT(c, i, j);
            for (int64_t i = k; i < c.m; i++)
                AT(c, i, j) -= tau[k] * dot * (i == k ? 1 : AT(factors, i, k));
        }
    }
    return c;
}

struct whole check_qr(hoist_type type, struct whole a, struct whole factors, const void *typed_tau)
{
    const int64_t k = smaller(a.m, a.n);
    value *tau = scratch(k, sizeof *tau);
    from_type(type, typed_tau, tau, k);
    const struct whole identity = whole_triangle(whole_zero(a.m, a.m), HOIST_LOWER, true, 0),
                       q = times_q(factors, tau, identity);
    const struct whole r = whole_triangle(factors, HOIST_UPPER, false, 0);
    AT_MOST(error_ratio(type, times_q(factors, tau, r), a, (double)larger(a.m, a.n), one_norm(a)),
            RATIO_LIMIT);
    AT_MOST(error_ratio(type, whole_product(whole_op(q, HOIST_CONJUGATE_TRANSPOSE), q), identity,
                        (double)a.m, 1),
            RATIO_LIMIT);
    return q;
}

void try_qr(hoist_context *context, hoist_type type, int64_t size, enum storage storage)
{
    const struct whole a =
        whole_op(whole_random(size, other_size(size), type), (hoist_transpose)draw(2));
    void *tau = scratch(size, sizeof(value));
    struct held x = hold(context, type, a, storage);
    FITTED(context, hoist_qr(x.dense, tau));
    const struct whole q = check_qr(type, a, look(&x), tau);
    for (int side = 0; side < 2; side++) {
        const hoist_transpose op = draw(2) ? HOIST_CONJUGATE_TRANSPOSE : HOIST_NO_TRANSPOSE;
        const struct whole c =
            whole_op(whole_random(a.m, other_size(size), type), (hoist_transpose)side);
        struct held y = hold_rhs(&x, c);
        FITTED(context, hoist_qr_apply((hoist_side)side, op, x.dense, tau, y.dense));
        const struct whole wanted =
            side ? whole_product(c, whole_op(q, op)) : whole_product(whole_op(q, op), c);
        AT_MOST(error_ratio(type, let_go(&y), wanted, (double)a.m, one_norm(c)), RATIO_LIMIT);
    }
    let_go(&x);
}

void try_least_squares(hoist_context *context, hoist_type type, int64_t size, enum storage storage)
{
    const bool wide = draw(2);
    const struct whole a = whole_op(whole_random(2 * size + 1, other_size(size) % (size + 1), type),
                                    (hoist_transpose)wide);
    const struct whole adjoint = whole_op(a, HOIST_CONJUGATE_TRANSPOSE);
    const int64_t longer = larger(a.m, a.n), count = 1 + draw(size);
    /* A wide system gets a solution in A's row space, which is then the one of least norm. */
    const struct whole shortest = whole_product(adjoint, whole_random(a.m, count, type));
    const struct whole b = wide ? whole_product(a, shortest) : whole_random(a.m, count, type);
    struct whole padded = whole_part(b, longer, count);
    for (int64_t k = 0; k < longer * count; k++)
        padded.at[k] = k % longer < a.m ? padded.at[k] : NAN;
    int64_t info = -1;
    struct held x = hold(context, type, a, storage), y = hold_rhs(&x, padded);
    FITTED(context, hoist_least_squares(HOIST_NO_TRANSPOSE, x.dense, y.dense, &info));
    const struct whole solution = whole_part(let_go(&y), a.n, count);
    CHECK(info == 0);
    AT_MOST(error_ratio(type, whole_product(adjoint, whole_product(a, solution)),
                        whole_product(adjoint, b), (double)longer,
                        one_norm(a) * (one_norm(a) * one_norm(solution) + one_norm(b))),
            RATIO_LIMIT);
    if (wide)
        AT_MOST(error_ratio(type, solution, shortest, (double)longer, one_norm(shortest)),
                RATIO_LIMIT);
    let_go(&x);
}
