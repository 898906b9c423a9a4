/* Results are judged by their residuals, in complex double precision. */
#include "decomposition.h"

/* Tighter than RATIO_LIMIT, so that a stage that accepts too much is noticed. */
enum { SVD_RATIO_LIMIT = 10 };

static struct held hold_output(hoist_context *context, hoist_type type, int64_t m, int64_t n)
{
    if (m == NO_MATRIX || n == NO_MATRIX)
        return (struct held){0};
    const struct whole junk = whole_zero(m, n);
    for (int64_t k = 0; k < m * n; k++)
        junk.at[k] = NAN;
    return hold(context, type, junk, (enum storage)draw(STORAGES));
}

struct decomposition decompose(hoist_context *context, hoist_type type, struct whole a,
                               enum storage storage, struct wanted wanted)
{
    const int64_t k = smaller(a.m, a.n);
    struct decomposition d = {type, whole_zero(a.m, a.n), .values = scratch(k, sizeof(double))};
    from_type(type, to_type(type, a.at, a.m * a.n), d.a.at, a.m * a.n);
    struct held input = hold(context, type, d.a, storage);
    struct held u = hold_output(context, type, a.m, wanted.left);
    struct held vh = hold_output(context, type, wanted.right, a.n);
    OK(hoist_svd(input.dense, d.values, u.dense, vh.dense));
    CHECK(same_bits(let_go(&input), d.a));
    d.u = u.dense ? let_go(&u) : whole_zero(a.m, 0);
    d.vh = vh.dense ? let_go(&vh) : whole_zero(0, a.n);

    double *first = scratch(k, sizeof *first);
    memcpy(first, d.values, (size_t)k * sizeof *first);
    MPI_Bcast(first, (int)k, MPI_DOUBLE, 0, context->comm);
    for (int64_t i = 0; i < k; i++)
        CHECK(d.values[i] == first[i] && !signbit(first[i]) &&
              (i == 0 || first[i] <= first[i - 1]));
    return d;
}

static struct whole adjoint(struct whole a)
{
    return whole_op(a, HOIST_CONJUGATE_TRANSPOSE);
}

/* An m by n matrix with values[i]^power on the diagonal, for i below `count`. */
static struct whole diagonal(int64_t m, int64_t n, const double *values, int64_t count, int power)
{
    const struct whole d = whole_zero(m, n);
    for (int64_t i = 0; i < smaller(count, smaller(m, n)); i++)
        AT(d, i, i) = power ? pow(values[i], power) : 1;
    return d;
}

static void check_equal(const struct decomposition *d, struct whole x, struct whole y, double scale)
{
    AT_MOST(error_ratio(d->type, x, y, (double)larger(d->a.m, d->a.n), scale), SVD_RATIO_LIMIT);
}

/* X^H X = I, and A A^H X = X Sigma^2. */
static void judge_side(const struct decomposition *d, struct whole a, struct whole x)
{
    const struct whole squares = diagonal(x.n, x.n, d->values, smaller(a.m, a.n), 2);
    check_equal(d, whole_product(adjoint(x), x), diagonal(x.n, x.n, NULL, x.n, 0), 1);
    check_equal(d, whole_product(a, whole_product(adjoint(a), x)), whole_product(x, squares),
                2 * one_norm(a) * one_norm(adjoint(a)));
}

/* The same for A over a power of two that brings it near 1. */
static struct decomposition normalized(struct decomposition d)
{
    const int64_t k = smaller(d.a.m, d.a.n);
    const int exponent = k > 0 && d.values[0] > 0 ? -ilogb(d.values[0]) : 0;
    struct decomposition scaled = d;
    scaled.a = whole_zero(d.a.m, d.a.n);
    scaled.values = scratch(k, sizeof(double));
    for (int64_t i = 0; i < d.a.m * d.a.n; i++)
        scaled.a.at[i] =
            CMPLX(ldexp(creal(d.a.at[i]), exponent), ldexp(cimag(d.a.at[i]), exponent));
    for (int64_t i = 0; i < k; i++)
        scaled.values[i] = ldexp(d.values[i], exponent);
    return scaled;
}

void judge(struct decomposition given)
{
    const struct decomposition d = normalized(given);
    const int64_t m = d.a.m, n = d.a.n, k = smaller(m, n), both = smaller(d.u.n, d.vh.m);
    judge_side(&d, d.a, d.u);
    judge_side(&d, adjoint(d.a), adjoint(d.vh));
    /* A V = U Sigma and U^H A = Sigma V^H */
    const struct whole u = whole_part(d.u, m, both), vh = whole_part(d.vh, both, n),
                       sigma = diagonal(both, both, d.values, k, 1);
    const double norm = fmax(one_norm(d.a), one_norm(adjoint(d.a)));
    check_equal(&d, whole_product(d.a, adjoint(vh)), whole_product(u, sigma), norm);
    check_equal(&d, whole_product(adjoint(u), d.a), whole_product(sigma, vh), norm);
    if (both >= k)
        check_equal(&d, d.a, whole_product(u, whole_product(sigma, vh)), one_norm(d.a));
}

void judge_values(struct decomposition d, const double *exact)
{
    const double roundings = 30 + sqrt((double)larger(d.a.m, d.a.n));
    for (int64_t i = 0; i < smaller(d.a.m, d.a.n); i++)
        AT_MOST(fabs(d.values[i] - exact[i]), roundings * scalar_epsilon(d.type) * exact[0]);
}

/* Orthonormal columns, by Gram-Schmidt twice over. */
static struct whole random_basis(int64_t m, int64_t n, hoist_type type)
{
    const struct whole q = whole_random(m, n, type);
    for (int64_t j = 0; j < n; j++) {
        for (int64_t step = 0; step < 2 * (j + 1); step++) {
            const int64_t k = step % (j + 1);
            value dot = 0;
            for (int64_t i = 0; i < m; i++)
                dot += conj(AT(q, i, k)) * AT(q, i, j);
            for (int64_t i = 0; i < m; i++)
                AT(q, i, j) =
                    k < j ? AT(q, i, j) - dot * AT(q, i, k) : AT(q, i, j) / sqrt(creal(dot));
        }
    }
    return q;
}

struct whole with_values(int64_t m, int64_t n, hoist_type type, const double *values)
{
    const int64_t k = smaller(m, n);
    const struct whole u = random_basis(m, k, type), v = random_basis(n, k, type);
    return whole_product(whole_product(u, diagonal(k, k, values, k, 1)), adjoint(v));
}
