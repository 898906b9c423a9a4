/* Inverses and the reduction of a pencil, judged by residuals that plain loops form. */
#include "held.h"

static struct whole identity(int64_t n)
{
    return whole_triangle(whole_zero(n, n), HOIST_LOWER, true, 0);
}

static struct whole adjoint_of(struct whole a)
{
    return whole_op(a, HOIST_CONJUGATE_TRANSPOSE);
}

/* |X A - I| / (n eps |A| |X|) */
static double left_residual(hoist_type type, struct whole x, struct whole a)
{
    return error_ratio(type, whole_product(x, a), identity(a.n), (double)a.n,
                       one_norm(a) * one_norm(x));
}

/* What a routine on one triangle may not read or change: the other, and a unit diagonal. */
static struct whole with_foreign(struct whole a, hoist_triangle triangle, bool unit, value foreign)
{
    const struct whole stored = whole_triangle(a, triangle, false, foreign);
    for (int64_t i = 0; unit && i < a.n; i++)
        AT(stored, i, i) = foreign;
    return stored;
}

static value draw_foreign(void)
{
    return draw(2) ? NAN : 7;
}

/* A random triangle is so ill-conditioned that only the residual on the promised side is small. */
static void try_triangle(hoist_context *context, hoist_type type, int64_t size,
                         enum storage storage)
{
    const hoist_triangle triangle = (hoist_triangle)draw(2);
    const hoist_diagonal diagonal = (hoist_diagonal)draw(2);
    const value foreign = draw_foreign();
    const struct whole a = whole_random(size, size, type);
    for (int64_t i = 0; i < size; i++)
        AT(a, i, i) = CMPLX(draw(2) ? 1 : -1.5, cimag(AT(a, i, i)));
    int64_t info = -1;
    struct held x = hold(context, type, with_foreign(a, triangle, diagonal, foreign), storage);
    FITTED(context, hoist_dense_invert_triangular(triangle, diagonal, x.dense, &info));
    const struct whole got = let_go(&x);
    CHECK(info == 0 && same_bits(got, with_foreign(got, triangle, diagonal, foreign)));
    AT_MOST(left_residual(type, whole_triangle(got, triangle, diagonal, 0),
                          whole_triangle(a, triangle, diagonal, 0)),
            4);
}

static void try_lu_inverse(hoist_context *context, hoist_type type, int64_t size,
                           enum storage storage)
{
    const struct whole a = whole_random(size, size, type);
    int64_t info, *pivots = scratch(size, sizeof *pivots);
    struct held x = hold(context, type, a, storage);
    OK(hoist_lu(x.dense, pivots, &info));
    info = -1;
    FITTED(context, hoist_lu_invert(x.dense, pivots, &info));
    CHECK(info == 0);
    AT_MOST(left_residual(type, let_go(&x), a), 4);
}

static struct whole hermitian_of(struct whole stored, hoist_triangle triangle, value foreign)
{
    CHECK(same_bits(stored, with_foreign(stored, triangle, false, foreign)));
    for (int64_t i = 0; i < stored.n; i++)
        CHECK(cimag(AT(stored, i, i)) == 0);
    return whole_mirrored(stored, triangle, HOIST_CONJUGATE_TRANSPOSE);
}

static void try_cholesky_inverse(hoist_context *context, hoist_type type, int64_t size,
                                 enum storage storage)
{
    const hoist_triangle triangle = (hoist_triangle)draw(2);
    const value foreign = draw_foreign();
    const struct whole a = whole_definite(size, type);
    int64_t info;
    struct held x = hold(context, type, with_foreign(a, triangle, false, foreign), storage);
    OK(hoist_cholesky(triangle, x.dense, &info));
    info = -1;
    FITTED(context, hoist_cholesky_invert(triangle, x.dense, &info));
    CHECK(info == 0);
    AT_MOST(left_residual(type, hermitian_of(let_go(&x), triangle, foreign), a), 4);
}

/* A is stored with imaginary parts on its diagonal, which must not be used. */
static void try_reduction(hoist_context *context, hoist_type type, int64_t size,
                          enum storage storage)
{
    const hoist_triangle triangle = (hoist_triangle)draw(2);
    const hoist_pencil pencil = draw(2) ? HOIST_AX_BX : (hoist_pencil)(1 + draw(2));
    const value foreign = draw_foreign();
    const struct whole l = whole_triangle(whole_definite(size, type), HOIST_LOWER, false, 0),
                       factor = with_foreign(triangle ? adjoint_of(l) : l, triangle, false, NAN),
                       stored =
                           with_foreign(whole_random(size, size, type), triangle, false, foreign),
                       a = whole_mirrored(stored, triangle, HOIST_CONJUGATE_TRANSPOSE);
    struct held x = hold(context, type, stored, storage),
                b = hold(context, type, factor, (enum storage)draw(STORAGES));
    FITTED(context, hoist_cholesky_reduce(pencil, triangle, b.dense, x.dense));
    CHECK(same_bits(let_go(&b), factor));
    /* L C L^H = A, or L^H A L = C */
    const bool inverse = pencil == HOIST_AX_BX;
    const struct whole c = hermitian_of(let_go(&x), triangle, foreign),
                       f = inverse ? l : adjoint_of(l), inner = inverse ? c : a;
    AT_MOST(error_ratio(type, whole_product(whole_product(f, inner), adjoint_of(f)),
                        inverse ? a : c, 1,
                        one_norm(f) * one_norm(inner) * one_norm(adjoint_of(f))),
            4);
}

/* As with a nearly dependent basis, L is ill-conditioned and the standard form is moderate. The
 * backward error stays small only if rounding in both triangles of a block is taken into account.
 */
static void reduction_is_backward_stable(hoist_context *context)
{
    const int64_t n = context->options.block + 2;
    for (int i = 0; i < 2; i++) {
        const hoist_type type = i ? HOIST_C64 : HOIST_F64;
        const struct whole l = whole_triangle(whole_random(n, n, type), HOIST_LOWER, false, 0);
        for (int64_t k = 0; k < n; k++)
            AT(l, k, k) = pow(1e-12, 1.0 / (double)n);
        const struct whole a =
            whole_mirrored(whole_product(whole_product(l, whole_definite(n, type)), adjoint_of(l)),
                           HOIST_LOWER, HOIST_CONJUGATE_TRANSPOSE);
        struct held x = hold(context, type, whole_triangle(a, HOIST_LOWER, false, 7), HOST_CYCLIC),
                    b = hold(context, type, l, ALLOCATED);
        OK(hoist_cholesky_reduce(HOIST_AX_BX, HOIST_LOWER, b.dense, x.dense));
        const struct whole c = hermitian_of(let_go(&x), HOIST_LOWER, 7);
        AT_MOST(error_ratio(type, whole_product(whole_product(l, c), adjoint_of(l)), a, 1,
                            one_norm(l) * one_norm(c) * one_norm(adjoint_of(l))),
                4);
        let_go(&b);
    }
}

static trial *const trials[] = {try_triangle, try_lu_inverse, try_cholesky_inverse, try_reduction};

static void every_size_and_layout(hoist_context *context)
{
    for (int i = 0; i < COUNT(trials); i++)
        sweep(context, trials[i]);
}

/* From the narrowest windows that will do, to windows of several blocks. */
static void larger_than_the_device(hoist_context *context)
{
    static const enum storage on_host[] = {HOST_CYCLIC, ROW_SLABS, COLUMN_SLABS, ONE_RANK};
    const int64_t teams = context->binding.teams;
    for (int i = 0; i < 5 * COUNT(trials); i++) {
        const int round = i / COUNT(trials);
        const hoist_type type = round == 0 ? HOIST_F64 : (hoist_type)(round - 1);
        const int64_t n = round == 0 ? 11 : 61 + 5 * teams;
        describe("trial %d, round %d", i % COUNT(trials), round);
        slack = round == 0 ? 1 : n * n * scalar_bytes(type) * (2 + round) / 4 / teams;
        trials[i % COUNT(trials)](context, type, n, on_host[draw(COUNT(on_host))]);
        free_scratch();
    }
    slack = 0;
}

/* All the passes share one copy of a matrix that fits, and of a triangle little more is copied. */
static void matrices_cross_the_link_once(hoist_context *context)
{
    const int64_t n = 5 * context->options.block * context->binding.teams;
    const struct whole a = whole_definite(n, HOIST_F64);
    int64_t info, *pivots = scratch(n, sizeof *pivots);
    for (int64_t i = 0; i < n; i++)
        pivots[i] = n;
    for (int routine = 0; routine < 4; routine++) {
        struct held x = hold(context, HOIST_F64, a, ONE_RANK);
        const hoist_counters before = counters_of(context);
        if (routine < 2)
            OK((routine ? hoist_cholesky : hoist_cholesky_invert)(HOIST_LOWER, x.dense, &info));
        else
            OK(routine == 2 ? hoist_dense_invert_triangular(HOIST_UPPER, 0, x.dense, &info)
                            : hoist_lu_invert(x.dense, pivots, &info));
        const hoist_counters after = counters_of(context);
        const int64_t bytes = 8 * n * n * (routine < 3 ? 3 : 5) / 5;
        AT_MOST(sum_over_ranks(context, after.bytes_in - before.bytes_in), bytes);
        AT_MOST(sum_over_ranks(context, after.bytes_out - before.bytes_out), bytes);
        let_go(&x);
    }
}

static void singular_factors_are_left_alone(hoist_context *context)
{
    const int64_t n = 3 * context->options.block + 2;
    int64_t info, *pivots = scratch(n, sizeof *pivots);
    for (int64_t i = 0; i < n; i++)
        pivots[i] = i + 1;
    for (int i = 0; i < STORAGES; i++) {
        const hoist_type type = (hoist_type)(i % SCALAR_TYPES);
        const hoist_triangle triangle = (hoist_triangle)draw(2);
        const int64_t zero = i == 0 ? 0 : (i == 1 ? n - 1 : draw(n));
        const struct whole a = whole_definite(n, type);
        AT(a, zero, zero) = AT(a, n - 1, n - 1) = 0;
        struct held x = hold(context, type, a, (enum storage)i);
        OK(hoist_dense_invert_triangular(triangle, HOIST_STORED_DIAGONAL, x.dense, &info));
        CHECK(info == zero + 1);
        OK(hoist_cholesky_invert(triangle, x.dense, &info));
        CHECK(info == zero + 1);
        OK(hoist_lu_invert(x.dense, pivots, &info));
        CHECK(info == zero + 1 && same_bits(look(&x), a));
        OK(hoist_dense_invert_triangular(triangle, HOIST_UNIT_DIAGONAL, x.dense, &info));
        CHECK(info == 0);
        let_go(&x);
    }
}

static void misuse_is_named(hoist_context *context)
{
    const value one = 1, turned = I;
    const hoist_transpose plain = HOIST_NO_TRANSPOSE, hermitian = HOIST_CONJUGATE_TRANSPOSE;
    const int64_t pivots[] = {1, 2, 4};
    int64_t info;
    struct held a = hold(context, HOIST_C64, whole_zero(3, 3), ALLOCATED),
                c = hold(context, HOIST_C64, whole_zero(3, 3), ROW_SLABS),
                wide = hold(context, HOIST_C64, whole_zero(3, 4), ONE_RANK);
    FAILS(hoist_dense_invert_triangular(HOIST_LOWER, 0, wide.dense, &info), HOIST_ERROR_ARGUMENT,
          "a's columns are 4, and should be 3");
    FAILS(hoist_cholesky_invert(HOIST_LOWER, a.dense, NULL), HOIST_ERROR_ARGUMENT, "info is NULL");
    FAILS(hoist_lu_invert(a.dense, pivots, &info), HOIST_ERROR_ARGUMENT, "pivots[2] is 4");
    FAILS(hoist_cholesky_reduce(HOIST_ABX, HOIST_LOWER, wide.dense, a.dense), HOIST_ERROR_ARGUMENT,
          "b's columns are 4");
    FAILS(hoist_cholesky_reduce(HOIST_ABX, HOIST_LOWER, a.dense, a.dense), HOIST_ERROR_ARGUMENT,
          "the same matrix");
    FAILS(hoist_dense_multiply_symmetric(0, 0, plain, &one, a.dense, a.dense, &one, c.dense),
          HOIST_ERROR_ARGUMENT, "mirror is HOIST_NO_TRANSPOSE");
    FAILS(hoist_dense_multiply_symmetric(0, 0, hermitian, &one, a.dense, wide.dense, &one, c.dense),
          HOIST_ERROR_ARGUMENT, "c's columns are 3, and should be 4");
    FAILS(hoist_dense_update_symmetric(0, hermitian, plain, &turned, a.dense, NULL, &one, c.dense),
          HOIST_ERROR_ARGUMENT, "alpha must be real");
    FAILS(
        hoist_dense_update_symmetric(0, hermitian, plain, &one, a.dense, wide.dense, &one, c.dense),
        HOIST_ERROR_ARGUMENT, "op(b)'s columns are 4");
    FAILS(hoist_dense_update_symmetric(0, HOIST_TRANSPOSE, hermitian, &one, a.dense, NULL, &one,
                                       c.dense),
          HOIST_ERROR_ARGUMENT, "op is 2");
    FAILS(hoist_dense_multiply_triangular(HOIST_RIGHT, 0, plain, 0, &one, a.dense, wide.dense),
          HOIST_ERROR_ARGUMENT, "b's columns are 4");
    let_go(&a);
    let_go(&c);
    let_go(&wide);
}

const struct test dense_inverse_tests[] = {TEST(every_size_and_layout),
                                           TEST(larger_than_the_device),
                                           TEST(reduction_is_backward_stable),
                                           TEST(matrices_cross_the_link_once),
                                           TEST(singular_factors_are_left_alone),
                                           TEST(misuse_is_named),
                                           {0}};
