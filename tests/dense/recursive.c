/* Panels that are wider than an inner panel and as tall as many of a GPU's blocks, and
 * triangles that are split. */
#include "held.h"

static const int64_t shapes[][2] = {{1, 1},    {31, 31},   {33, 32},   {65, 65},  {257, 70},
                                    {290, 33}, {300, 170}, {1500, 37}, {34000, 5}};
static const int64_t past_a_cluster[] = {8300, 36};

static hoist_context *with_wide_panels(const hoist_context *job)
{
    hoist_context *context;
    OK(hoist_context_create(job->comm, context_options("block=256"), &context));
    return context;
}

static void scale_column(struct whole a, int64_t top, int64_t j, double factor)
{
    for (int64_t i = top; i < a.m; i++)
        AT(a, i, j) *= factor;
}

/* The first column's largest entry comes twice, and one column may be zero or barely not. */
static void lu_of_panels(hoist_context *job)
{
    hoist_context *context = with_wide_panels(job);
    for (int i = 0; i < SCALAR_TYPES * (COUNT(shapes) + 1); i++) {
        const hoist_type type = (hoist_type)(i % SCALAR_TYPES);
        const int64_t *shape =
            i / SCALAR_TYPES < COUNT(shapes) ? shapes[i / SCALAR_TYPES] : past_a_cluster;
        const struct whole a = whole_random(shape[0], shape[1], type);
        const int64_t tie = draw(a.m), zero = a.n > 1 && draw(2) ? 1 + draw(a.n - 1) : -1;
        describe("case %d, with column %d zero", i, (int)zero);
        AT(a, a.m - 1, 0) = 4;
        AT(a, tie, 0) = -4;
        if (a.n > 1)
            scale_column(a, 0, a.n - 1, zero > 0 ? 0 : ldexp(1, i % 2 ? -1030 : -130));
        if (zero > 0)
            scale_column(a, 0, zero, 0);
        int64_t info = -1, *pivots = scratch(a.n, sizeof *pivots);
        struct held x = hold(context, type, a, draw(2) ? ALLOCATED : HOST_CYCLIC);
        OK(hoist_lu(x.dense, pivots, &info));
        /* The tallest complex panels go to the vendor, who may break the tie either way. */
        const bool other_way = scalar_is_complex(type) && a.m > 16384 && pivots[0] == a.m;
        CHECK(info == zero + 1);
        CHECK(pivots[0] == tie + 1 || other_way);
        check_lu(type, a, let_go(&x), pivots);
        free_scratch();
    }
    OK(hoist_context_destroy(context));
}

static struct whole column_of(struct whole a, int64_t j)
{
    return (struct whole){a.m, 1, &AT(a, 0, j)};
}

/* Each column must come back to rounding. */
static void check_columns_of_qr(hoist_context *context, hoist_type type, struct whole a)
{
    void *typed_tau = scratch(a.n, sizeof(value));
    value *tau = scratch(a.n, sizeof *tau);
    struct held x = hold(context, type, a, draw(2) ? ALLOCATED : HOST_CYCLIC);
    OK(hoist_qr(x.dense, typed_tau));
    from_type(type, typed_tau, tau, a.n);
    const struct whole stored = let_go(&x),
                       again = times_q(stored, tau, whole_triangle(stored, HOIST_UPPER, false, 0)),
                       identity = whole_triangle(whole_zero(a.m, a.n), HOIST_LOWER, true, 0),
                       q = times_q(stored, tau, identity);
    for (int64_t j = 0; j < a.n; j++)
        AT_MOST(error_ratio(type, column_of(again, j), column_of(a, j), sqrt((double)a.m),
                            one_norm(column_of(a, j))),
                RATIO_LIMIT);
    AT_MOST(error_ratio(type, whole_product(whole_op(q, HOIST_CONJUGATE_TRANSPOSE), q),
                        whole_part(identity, a.n, a.n), (double)a.m, 1),
            RATIO_LIMIT);
    free_scratch();
}

/* The columns have very different sizes, and some are zero from the diagonal on. */
static void qr_of_panels(hoist_context *job)
{
    hoist_context *context = with_wide_panels(job);
    for (int i = 0; i < SCALAR_TYPES * COUNT(shapes); i++) {
        const hoist_type type = (hoist_type)(i % SCALAR_TYPES);
        const int64_t *shape = shapes[i / SCALAR_TYPES];
        const struct whole a = whole_random(shape[0], smaller(shape[1], 70), type);
        const double factors[] = {1, 1, 0, ldexp(1, i % 2 ? -600 : -70),
                                  ldexp(1, i % 2 ? 150 : 25)};
        describe("case %d", i);
        for (int64_t j = 0; j < a.n; j++) {
            const double factor = factors[draw(COUNT(factors))];
            scale_column(a, factor == 0 ? draw(2) * j : 0, j, factor);
        }
        check_columns_of_qr(context, type, a);
    }
    OK(hoist_context_destroy(context));
}

/* Each column gets a share of the one before it, so the condition rises with that share through the
 * limit for Gram matrices, while R's diagonal hides it. The columns' sizes do not count. */
static void qr_of_dependent_columns(hoist_context *job)
{
    static const double shares[] = {0, 0.6, 0.85, 0.95, 1.2};
    hoist_context *context = with_wide_panels(job);
    for (int i = 0; i < SCALAR_TYPES * COUNT(shares); i++) {
        const hoist_type type = (hoist_type)(i % SCALAR_TYPES);
        const struct whole a = whole_random(260, 66, type);
        describe("case %d", i);
        for (int64_t at = a.m; at < a.m * a.n; at++)
            a.at[at] += shares[i / SCALAR_TYPES] * a.at[at - a.m];
        for (int64_t j = 0; j < a.n; j++)
            scale_column(a, 0, j, ldexp(1, -(int)draw(20)));
        check_columns_of_qr(context, type, a);
    }
    OK(hoist_context_destroy(context));
}

/* Every side, triangle, transposition and diagonal, with NaN wherever nothing may be read. */
static void solves_with_large_triangles(hoist_context *job)
{
    hoist_context *context = with_wide_panels(job);
    for (int i = 0; i < 16 * SCALAR_TYPES; i++) {
        const hoist_type type = (hoist_type)(i / 16);
        const hoist_side side = (hoist_side)(i & 1);
        const hoist_triangle triangle = (hoist_triangle)(i >> 1 & 1);
        const hoist_transpose op = (hoist_transpose)(i & 4 ? 1 + draw(2) : 0);
        const bool unit = i & 8;
        const int64_t n = (120 + draw(50)) / (scalar_is_complex(type) ? 2 : 1);
        const value one = 1;
        const struct whole a = whole_sum(0.125, whole_definite(n, type), 0, whole_zero(n, n)),
                           stored = whole_triangle(a, triangle, false, NAN),
                           b = whole_op(whole_random(n, 32 + draw(8), type), (hoist_transpose)side);
        describe("case %d, order %d", i, (int)n);
        for (int64_t k = 0; unit && k < n; k++)
            AT(stored, k, k) = NAN;
        struct held x = hold(context, type, stored, ALLOCATED),
                    y = hold(context, type, b, ALLOCATED);
        OK(hoist_dense_solve_triangular(side, triangle, op, (hoist_diagonal)unit,
                                        to_type(type, &one, 1), x.dense, y.dense));
        const struct whole t = whole_op(whole_triangle(a, triangle, unit, 0), op), z = let_go(&y);
        AT_MOST(error_ratio(type, side ? whole_product(z, t) : whole_product(t, z), b, 1,
                            one_norm(t) * one_norm(z)),
                4);
        let_go(&x);
        free_scratch();
    }
    OK(hoist_context_destroy(context));
}

const struct test dense_recursive_tests[] = {TEST(lu_of_panels),
                                             TEST(qr_of_panels),
                                             TEST(qr_of_dependent_columns),
                                             TEST(solves_with_large_triangles),
                                             {0}};
