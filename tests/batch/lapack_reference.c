#include "lapack_reference.h"

#include <cblas.h>
#include <lapacke.h>

static int leading(struct whole a)
{
    return (int)larger(a.m, 1);
}

struct whole copy_of(struct whole a)
{
    return whole_part(a, a.m, a.n);
}

struct whole filled(int64_t m, int64_t n, value x)
{
    const struct whole a = whole_zero(m, n);
    for (int64_t k = 0; k < m * n; k++)
        a.at[k] = x;
    return a;
}

struct whole identity(int64_t n)
{
    return whole_triangle(whole_zero(n, n), HOIST_LOWER, true, 0);
}

struct whole adjoint(struct whole a)
{
    return whole_op(a, HOIST_CONJUGATE_TRANSPOSE);
}

struct whole product(struct whole a, struct whole b)
{
    const struct whole c = whole_zero(a.m, b.n);
    const value one = 1, zero = 0;
    CHECK(a.n == b.m);
    cblas_zgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, (int)c.m, (int)c.n, (int)a.n, &one, a.at,
                leading(a), b.at, leading(b), &zero, c.at, leading(c));
    return c;
}

struct whole shifted(struct whole a, int exponent)
{
    const struct whole b = whole_zero(a.m, a.n);
    const double factor = ldexp(1, exponent);
    for (int64_t k = 0; k < a.m * a.n; k++)
        b.at[k] = a.at[k] * factor;
    return b;
}

struct whole held_as(hoist_type type, struct whole a)
{
    const struct whole b = whole_zero(a.m, a.n);
    for (int64_t k = 0; k < a.m * a.n; k++) {
        const double re = creal(a.at[k]), im = scalar_is_complex(type) ? cimag(a.at[k]) : 0;
        b.at[k] = scalar_is_single(type) ? from_parts((float)re, (float)im) : from_parts(re, im);
    }
    return b;
}

struct whole mirrored(struct whole a, hoist_triangle triangle)
{
    const struct whole b = triangle == HOIST_LOWER ? copy_of(a) : adjoint(a);
    for (int64_t j = 0; j < b.n; j++) {
        AT(b, j, j) = creal(AT(b, j, j));
        for (int64_t i = 0; i < j; i++)
            AT(b, i, j) = conj(AT(b, j, i));
    }
    return b;
}

bool identical(struct whole a, struct whole b)
{
    const size_t bytes = (size_t)(a.m * a.n) * sizeof(value);
    return a.m == b.m && a.n == b.n &&
           (bytes == 0 || memcmp((const char *)a.at, (const char *)b.at, bytes) == 0);
}

struct factors lapack_lu(struct whole a)
{
    struct factors f = {copy_of(a), whole_zero(smaller(a.m, a.n), 1), 0};
    lapack_int *pivots = scratch(f.list.m, sizeof *pivots);
    f.info = LAPACKE_zgetrf(LAPACK_COL_MAJOR, (int)a.m, (int)a.n, f.a.at, leading(a), pivots);
    CHECK(f.info >= 0);
    for (int64_t i = 0; i < f.list.m; i++)
        f.list.at[i] = pivots[i];
    return f;
}

struct factors lapack_cholesky(struct whole a, hoist_triangle triangle)
{
    struct factors f = {.a = copy_of(a)};
    f.info = LAPACKE_zpotrf(LAPACK_COL_MAJOR, "LU"[triangle], (int)a.n, f.a.at, leading(a));
    CHECK(f.info >= 0);
    return f;
}

struct factors lapack_qr(struct whole a)
{
    const struct factors f = {copy_of(a), whole_zero(smaller(a.m, a.n), 1), 0};
    if (f.list.m > 0)
        CHECK(!LAPACKE_zgeqrf(LAPACK_COL_MAJOR, (int)a.m, (int)a.n, f.a.at, leading(a), f.list.at));
    return f;
}

struct whole lu_product(struct whole factors, struct whole pivots)
{
    const int64_t steps = smaller(factors.m, factors.n);
    const struct whole a =
        product(whole_triangle(whole_part(factors, factors.m, steps), HOIST_LOWER, true, 0),
                whole_triangle(whole_part(factors, steps, factors.n), HOIST_UPPER, false, 0));
    lapack_int *rows = scratch(steps, sizeof *rows);
    for (int64_t i = 0; i < steps; i++) {
        CHECK(creal(pivots.at[i]) > (double)i && creal(pivots.at[i]) <= (double)a.m);
        rows[i] = (lapack_int)creal(pivots.at[i]);
    }
    if (steps > 0)
        LAPACKE_zlaswp_work(LAPACK_COL_MAJOR, (int)a.n, a.at, leading(a), 1, (int)steps, rows, -1);
    return a;
}

struct whole cholesky_product(struct whole factors, hoist_triangle triangle)
{
    const struct whole t = whole_triangle(factors, triangle, false, 0);
    return triangle == HOIST_LOWER ? product(t, adjoint(t)) : product(adjoint(t), t);
}

struct whole lapack_q(struct whole factors, struct whole tau)
{
    const struct whole q = whole_part(factors, factors.m, smaller(factors.m, factors.n));
    if (q.n > 0)
        CHECK(!LAPACKE_zungqr(LAPACK_COL_MAJOR, (int)q.m, (int)q.n, (int)q.n, q.at, leading(q),
                              tau.at));
    return q;
}

struct whole lapack_least_squares(struct whole a, struct whole b, double *condition)
{
    /* OpenBLAS 0.3.21's zgemv reads one step past a row, so there is a spare column. */
    const struct whole factors = whole_part(a, a.m, a.n + 1),
                       x = whole_part(b, larger(a.m, a.n), b.n);
    const int order = (int)smaller(a.m, a.n);
    double reciprocal = 1;
    if (order > 0 && b.n > 0) {
        CHECK(!LAPACKE_zgels(LAPACK_COL_MAJOR, 'N', (int)a.m, (int)a.n, (int)b.n, factors.at,
                             leading(a), x.at, leading(x)));
        CHECK(!LAPACKE_ztrcon(LAPACK_COL_MAJOR, '1', a.m < a.n ? 'L' : 'U', 'N', order, factors.at,
                              leading(a), &reciprocal));
    }
    *condition = 1 / reciprocal;
    return whole_part(x, a.n, b.n);
}

double *lapack_eigenvalues(struct whole a, struct whole b, hoist_pencil pencil)
{
    const int n = (int)a.n;
    double *values = scratch(n, sizeof *values);
    const struct whole work = copy_of(a);
    if (n > 0 && b.at)
        CHECK(!LAPACKE_zhegv(LAPACK_COL_MAJOR, (int)pencil + 1, 'N', 'L', n, work.at, n,
                             copy_of(b).at, n, values));
    else if (n > 0)
        CHECK(!LAPACKE_zheev(LAPACK_COL_MAJOR, 'N', 'L', n, work.at, n, values));
    return values;
}
