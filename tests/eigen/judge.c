/* Judges a solve by backward error, in 1-norms, and against reference eigenvalues. Scaled problems
 * are scaled back first. The first rank does the products. HOIST_TEST_VERBOSE prints each ratio. */
#include "problem.h"

static struct whole product(struct whole a, struct whole b)
{
    return times(HOIST_NO_TRANSPOSE, a, HOIST_NO_TRANSPOSE, b);
}

static void check_ratio(const struct problem *p, const char *name, double ratio, double limit)
{
    if (p->path.context->rank == 0 && getenv("HOIST_TEST_VERBOSE"))
        printf("%s %.3g: n=%lld type=%d method=%d generalized=%d\n", name, ratio, (long long)p->a.n,
               p->type, p->path.method, p->b.at != NULL);
    check_limit(__FILE__, __LINE__, name, ratio, limit);
}

static double unscaled_value(const struct run *r, int64_t i)
{
    const struct problem *p = r->problem;
    const int of_b = p->request.pencil == HOIST_AX_BX ? -p->exponents[B] : p->exponents[B];
    return ldexp(r->values[i], -p->exponents[A] - of_b);
}

static void check_result(const struct run *r)
{
    const struct problem *p = r->problem;
    const hoist_eigen_result *result = &r->result;
    const double seconds[] = {result->pencil_seconds,     result->band_seconds,
                              result->chase_seconds,      result->tridiagonal_seconds,
                              result->chase_back_seconds, result->band_back_seconds};
    for (int i = 0; i < COUNT(seconds); i++)
        CHECK(seconds[i] >= 0 && isfinite(seconds[i]));
    CHECK(result->size == sizeof *result && result->info == 0);
    if (result->count > 0 && p->path.method != AUTOMATIC &&
        !(p->path.method == VENDOR && p->defeats_vendor))
        CHECK(result->two_stage == (p->path.method == TWO_STAGE));
    if (p->a.n > 0)
        CHECK(r->choices == (p->request.subset == HOIST_BY_CHOICE));
}

void judge_values(const struct run *r)
{
    struct problem *p = r->problem;
    const double *spectrum = spectrum_of(p), tolerance = value_tolerance(p);
    double worst = 0, *on_first = scratch(p->a.n, sizeof *on_first);
    int64_t count = 0;
    check_result(r);
    for (int64_t i = 0; i < p->a.n; i++) {
        if (!is_wanted(p, i))
            continue;
        const double error = fabs(unscaled_value(r, count) - spectrum[i]);
        CHECK(count < r->result.count && !isnan(error));
        CHECK(count ? r->values[count - 1] <= r->values[count] : r->result.first == i);
        worst = fmax(worst, error);
        on_first[count] = r->values[count];
        count++;
    }
    CHECK(r->result.count == count && isnan(r->values[p->a.n]));
    check_ratio(p, "eigenvalues", worst == 0 ? 0 : worst / tolerance, 1);
    MPI_Bcast(on_first, (int)count, MPI_DOUBLE, 0, p->path.comm);
    for (int64_t i = 0; i < count; i++)
        CHECK(r->values[i] == on_first[i]);
}

static double residual_ratio(const struct run *r, struct whole z)
{
    const struct problem *p = r->problem;
    const struct whole z_lambda = whole_zero(z.m, z.n);
    const double n = (double)z.m, a_norm = one_norm(p->a);
    double largest = 0;
    for (int64_t j = 0; j < z.n; j++) {
        const double lambda = unscaled_value(r, j);
        largest = fmax(largest, fabs(lambda));
        for (int64_t i = 0; i < z.m; i++)
            AT(z_lambda, i, j) = lambda * AT(z, i, j);
    }
    if (!p->b.at)
        return error_ratio(p->type, product(p->a, z), z_lambda, n, a_norm);
    if (p->request.pencil == HOIST_AX_BX)
        return error_ratio(p->type, product(p->a, z), product(p->b, z_lambda), n,
                           (a_norm + largest * one_norm(p->b)) * one_norm(z));
    const struct whole left = p->request.pencil == HOIST_ABX ? product(p->a, product(p->b, z))
                                                             : product(p->b, product(p->a, z));
    return error_ratio(p->type, left, z_lambda, n, a_norm * one_norm(p->b) * one_norm(z));
}

/* The limit is for a well-conditioned B. With a condition of 1e4, LAPACK's own vectors exceed it,
 * so there the ratio is divided by the condition of B's factor. */
static double orthogonality_ratio(const struct problem *p, struct whole z)
{
    struct whole weighted = z;
    if (p->b.at)
        weighted = p->request.pencil == HOIST_BAX ? divided(p->b, z) : product(p->b, z);
    const struct whole identity = whole_zero(z.n, z.n);
    for (int64_t i = 0; i < z.n; i++)
        AT(identity, i, i) = 1;
    return error_ratio(p->type, times(HOIST_CONJUGATE_TRANSPOSE, z, HOIST_NO_TRANSPOSE, weighted),
                       identity, (double)z.m, p->condition > 100 ? sqrt(p->condition) : 1);
}

static struct whole columns_from(struct whole z, int64_t first)
{
    return (struct whole){z.m, z.n - first, &AT(z, 0, first)};
}

static void judge_vectors(struct run *r)
{
    const struct problem *p = r->problem;
    const int64_t count = r->result.count;
    r->z = look(&r->held[Z]);
    if (p->path.context->rank != 0)
        return;
    CHECK(same_bits(columns_from(r->z, count), columns_from(r->given[Z], count)));
    const struct whole z = scaled((struct whole){r->z.m, count, r->z.at},
                                  p->exponents[B] / (p->request.pencil == HOIST_BAX ? -2 : 2));
    check_ratio(p, "residual", residual_ratio(r, z), RATIO_LIMIT);
    check_ratio(p, "orthogonality", orthogonality_ratio(p, z), RATIO_LIMIT);
}

static void judge_factor(const struct run *r)
{
    const struct problem *p = r->problem;
    const hoist_triangle triangle = p->request.triangle;
    const hoist_triangle other = triangle == HOIST_LOWER ? HOIST_UPPER : HOIST_LOWER;
    const struct whole got = look(&r->held[B]);
    if (p->path.context->rank != 0)
        return;
    CHECK(same_bits(whole_triangle(got, other, true, 0),
                    whole_triangle(r->given[B], other, true, 0)));
    CHECK(!p->request.b_is_factor || same_bits(got, r->given[B]));
    const struct whole l =
        whole_op(scaled(whole_triangle(got, triangle, false, 0), -p->exponents[B] / 2),
                 triangle == HOIST_LOWER ? HOIST_NO_TRANSPOSE : HOIST_CONJUGATE_TRANSPOSE);
    check_ratio(p, "factor",
                error_ratio(p->type, times(HOIST_NO_TRANSPOSE, l, HOIST_CONJUGATE_TRANSPOSE, l),
                            p->b, (double)l.n, one_norm(p->b)),
                RATIO_LIMIT);
}

void run_judge(struct run *r)
{
    judge_values(r);
    if (r->given[Z].at)
        judge_vectors(r);
    if (r->given[B].at)
        judge_factor(r);
}
