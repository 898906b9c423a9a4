/* Reference arithmetic, in complex double precision. */
#include "held.h"

struct whole whole_zero(int64_t m, int64_t n)
{
    return (struct whole){m, n, scratch(m * n, sizeof(value))};
}

struct whole whole_random(int64_t m, int64_t n, hoist_type type)
{
    return (struct whole){m, n, random_vector(m * n, type)};
}

struct whole whole_op(struct whole a, hoist_transpose op)
{
    const struct whole b = op ? whole_zero(a.n, a.m) : a;
    for (int64_t k = 0; op && k < a.m * a.n; k++)
        AT(b, k / a.m, k % a.m) = op == HOIST_TRANSPOSE ? a.at[k] : conj(a.at[k]);
    return b;
}

struct whole whole_part(struct whole a, int64_t m, int64_t n)
{
    const struct whole b = whole_zero(m, n);
    for (int64_t j = 0; j < smaller(n, a.n); j++)
        memcpy(&AT(b, 0, j), &AT(a, 0, j), (size_t)smaller(m, a.m) * sizeof(value));
    return b;
}

struct whole whole_product(struct whole a, struct whole b)
{
    const struct whole c = whole_zero(a.m, b.n);
    CHECK(a.n == b.m);
    for (int64_t j = 0; j < c.n; j++)
        for (int64_t k = 0; k < a.n; k++)
            for (int64_t i = 0; i < c.m; i++)
                AT(c, i, j) += AT(a, i, k) * AT(b, k, j);
    return c;
}

struct whole whole_sum(value alpha, struct whole a, value beta, struct whole b)
{
    const struct whole c = whole_zero(a.m, a.n);
    CHECK(a.m == b.m && a.n == b.n);
    for (int64_t k = 0; k < a.m * a.n; k++)
        c.at[k] = alpha * a.at[k] + (beta == 0 ? 0 : beta * b.at[k]);
    return c;
}

struct whole whole_triangle(struct whole a, hoist_triangle triangle, bool unit, value rest)
{
    const struct whole t = whole_zero(a.m, a.n);
    for (int64_t j = 0; j < a.n; j++)
        for (int64_t i = 0; i < a.m; i++)
            AT(t, i, j) = i == j && unit
                              ? 1
                              : ((triangle == HOIST_LOWER ? i >= j : i <= j) ? AT(a, i, j) : rest);
    return t;
}

struct whole whole_mirrored(struct whole a, hoist_triangle triangle, hoist_transpose mirror)
{
    const struct whole full = whole_op(a, mirror);
    for (int64_t j = 0; j < a.n; j++) {
        for (int64_t i = 0; i < a.m; i++)
            if ((i > j) == (triangle == HOIST_LOWER))
                AT(full, i, j) = AT(a, i, j);
        AT(full, j, j) = mirror == HOIST_TRANSPOSE ? AT(a, j, j) : creal(AT(a, j, j));
    }
    return full;
}

struct whole whole_definite(int64_t n, hoist_type type)
{
    const struct whole a = whole_random(n, n, type);
    for (int64_t j = 0; j < n; j++) {
        AT(a, j, j) = ceil(3 * sqrt((double)n)) + (double)(j % 3);
        for (int64_t i = 0; i < j; i++)
            AT(a, i, j) = conj(AT(a, j, i));
    }
    return a;
}

double one_norm(struct whole a)
{
    double largest = 0;
    for (int64_t j = 0; j < a.n; j++) {
        double sum = 0;
        for (int64_t i = 0; i < a.m; i++)
            sum += cabs(AT(a, i, j));
        largest = sum > largest || isnan(sum) ? sum : largest;
    }
    return largest;
}

static bool has_nan(value x)
{
    return isnan(creal(x)) || isnan(cimag(x));
}

bool same_bits(struct whole a, struct whole b)
{
    for (int64_t k = 0; k < a.m * a.n; k++)
        if (a.at[k] != b.at[k] && !(has_nan(a.at[k]) && has_nan(b.at[k])))
            return false;
    return a.m == b.m && a.n == b.n;
}

double error_ratio(hoist_type type, struct whole a, struct whole b, double count, double scale)
{
    const double error = one_norm(whole_sum(1, a, -1, b));
    return error == 0 ? 0 : error / scale / (count * scalar_epsilon(type));
}
