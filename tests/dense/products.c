/* Copies, products, triangular solves and norms, against plain loops. */
#include "held.h"

static struct held hold_anyhow(hoist_context *context, hoist_type type, struct whole w)
{
    return hold(context, type, w, (enum storage)draw(STORAGES));
}

static value draw_scalar(hoist_type type)
{
    return draw(6) == 0 ? 0 : (draw(5) == 0 ? 1 : *random_vector(1, type));
}

static void try_copy(hoist_context *context, hoist_type type, int64_t size, enum storage storage)
{
    for (int from = 0; from < STORAGES; from += 1 + (int)draw(3)) {
        const hoist_transpose op = (hoist_transpose)draw(3);
        const struct whole a = whole_random(size, other_size(size), type), wanted = whole_op(a, op);
        struct held source = hold(context, type, a, (enum storage)from);
        struct held target = hold(context, type, whole_zero(wanted.m, wanted.n), storage);
        OK(hoist_dense_copy(op, source.dense, target.dense));
        CHECK(same_bits(let_go(&target), wanted) && same_bits(let_go(&source), a));
    }
}

static void try_view(hoist_context *context, hoist_type type, int64_t size, enum storage storage)
{
    const struct whole a = whole_random(size, other_size(size), type);
    hoist_range range = {draw(a.m + 1), .first_column = draw(a.n + 1)};
    range.rows = draw(a.m - range.first_row + 1);
    range.columns = draw(a.n - range.first_column + 1);
    const struct whole patch = whole_random(range.rows, range.columns, type);
    struct held target = hold(context, type, a, storage),
                source = hold_anyhow(context, type, patch);
    hoist_dense *view;
    OK(hoist_dense_view(target.dense, range, &view));
    OK(hoist_dense_copy(HOIST_NO_TRANSPOSE, source.dense, view));
    OK(hoist_dense_destroy(view));
    for (int64_t k = 0; k < patch.m * patch.n; k++)
        AT(a, range.first_row + k % patch.m, range.first_column + k / patch.m) = patch.at[k];
    CHECK(same_bits(let_go(&target), a));
    let_go(&source);
}

void try_multiply(hoist_context *context, hoist_type type, int64_t size, enum storage storage)
{
    const hoist_transpose op_a = (hoist_transpose)draw(3), op_b = (hoist_transpose)draw(3);
    const value alpha = draw_scalar(type), beta = draw_scalar(type);
    const struct whole a = whole_random(size, other_size(size), type),
                       b = whole_random(a.n, other_size(size), type);
    const struct whole c =
        whole_sum(beta == 0 ? NAN : 1, whole_random(a.m, b.n, type), 0, whole_zero(a.m, b.n));
    struct held x = hold_anyhow(context, type, whole_op(a, op_a)),
                y = hold_anyhow(context, type, whole_op(b, op_b));
    struct held z = hold(context, type, c, storage);
    FITTED(context, hoist_dense_multiply(op_a, op_b, to_type(type, &alpha, 1), x.dense, y.dense,
                                         to_type(type, &beta, 1), z.dense));
    AT_MOST(error_ratio(type, let_go(&z), whole_sum(alpha, whole_product(a, b), beta, c), 1,
                        one_norm(a) * one_norm(b) + (double)c.m),
            4);
    let_go(&x);
    let_go(&y);
}

void try_rank_update(hoist_context *context, hoist_type type, int64_t size, enum storage storage)
{
    const hoist_transpose op = draw(2) ? HOIST_CONJUGATE_TRANSPOSE : HOIST_NO_TRANSPOSE;
    const hoist_triangle triangle = (hoist_triangle)draw(2);
    const double alpha = creal(draw_scalar(type)), beta = creal(draw_scalar(type));
    const struct whole a = whole_random(size, other_size(size), type),
                       c = whole_definite(size, type);
    const struct whole adjoint = whole_op(a, HOIST_CONJUGATE_TRANSPOSE);
    struct held x = hold_anyhow(context, type, whole_op(a, op)),
                z = hold(context, type, whole_triangle(c, triangle, false, 7), storage);
    FITTED(context, hoist_dense_rank_update(triangle, op, alpha, x.dense, beta, z.dense));
    const struct whole got = let_go(&z),
                       wanted = whole_sum(alpha, whole_product(a, adjoint), beta, c);
    AT_MOST(error_ratio(type, got, whole_triangle(wanted, triangle, false, 7), 1,
                        one_norm(a) * one_norm(adjoint) + one_norm(c)),
            4);
    for (int64_t i = 0; i < size; i++)
        CHECK(cimag(AT(got, i, i)) == 0);
    let_go(&x);
}

static hoist_transpose draw_mirror(void)
{
    return draw(2) ? HOIST_TRANSPOSE : HOIST_CONJUGATE_TRANSPOSE;
}

/* A Hermitian matrix is stored with imaginary parts on its diagonal, which must not be used. */
void try_symmetric_product(hoist_context *context, hoist_type type, int64_t size,
                           enum storage storage)
{
    const hoist_side side = (hoist_side)draw(2);
    const hoist_triangle triangle = (hoist_triangle)draw(2);
    const hoist_transpose mirror = draw_mirror();
    const value alpha = draw_scalar(type), beta = draw_scalar(type);
    const struct whole stored =
                           whole_triangle(whole_random(size, size, type), triangle, false, NAN),
                       a = whole_mirrored(stored, triangle, mirror);
    const struct whole b =
        whole_op(whole_random(size, other_size(size), type), (hoist_transpose)side);
    const struct whole c = whole_sum(beta == 0 ? NAN : 1, whole_random(b.m, b.n, type), 0, b);
    struct held x = hold_anyhow(context, type, stored), y = hold_anyhow(context, type, b),
                z = hold(context, type, c, storage);
    FITTED(context,
           hoist_dense_multiply_symmetric(side, triangle, mirror, to_type(type, &alpha, 1), x.dense,
                                          y.dense, to_type(type, &beta, 1), z.dense));
    const struct whole product = side ? whole_product(b, a) : whole_product(a, b);
    AT_MOST(error_ratio(type, let_go(&z), whole_sum(alpha, product, beta, c), 1,
                        one_norm(a) * one_norm(b) + (double)c.m),
            4);
    CHECK(same_bits(let_go(&x), stored));
    let_go(&y);
}

void try_symmetric_update(hoist_context *context, hoist_type type, int64_t size,
                          enum storage storage)
{
    const hoist_triangle triangle = (hoist_triangle)draw(2);
    const hoist_transpose mirror = draw_mirror(), op = draw(2) ? mirror : HOIST_NO_TRANSPOSE;
    const bool has_b = draw(3), hermitian = mirror == HOIST_CONJUGATE_TRANSPOSE;
    const value drawn[] = {draw_scalar(type), draw_scalar(type)},
                alpha = hermitian && !has_b ? creal(drawn[0]) : drawn[0],
                beta = hermitian ? creal(drawn[1]) : drawn[1];
    const struct whole a = whole_random(size, other_size(size), type),
                       b = has_b ? whole_random(a.m, a.n, type) : a,
                       c = whole_random(size, size, type);
    const struct whole stored =
        whole_triangle(whole_sum(beta == 0 ? NAN : 1, c, 0, c), triangle, false, 7);
    struct held x = hold_anyhow(context, type, whole_op(a, op)),
                y = hold_anyhow(context, type, whole_op(b, op)),
                z = hold(context, type, stored, storage);
    FITTED(context,
           hoist_dense_update_symmetric(triangle, mirror, op, to_type(type, &alpha, 1), x.dense,
                                        has_b ? y.dense : NULL, to_type(type, &beta, 1), z.dense));
    const struct whole p = whole_sum(alpha, whole_product(a, whole_op(b, mirror)), 0, c),
                       wanted = whole_sum(1, whole_sum(1, p, has_b, whole_op(p, mirror)), beta,
                                          whole_mirrored(c, triangle, mirror)),
                       got = let_go(&z);
    AT_MOST(error_ratio(type, got, whole_triangle(wanted, triangle, false, 7), 1,
                        2 * one_norm(a) * one_norm(whole_op(b, mirror)) + (double)size),
            4);
    for (int64_t i = 0; hermitian && i < size; i++)
        CHECK(cimag(AT(got, i, i)) == 0);
    let_go(&x);
    let_go(&y);
}

void try_triangular_product(hoist_context *context, hoist_type type, int64_t size,
                            enum storage storage)
{
    const hoist_side side = (hoist_side)draw(2);
    const hoist_triangle triangle = (hoist_triangle)draw(2);
    const hoist_transpose op = (hoist_transpose)draw(3);
    const hoist_diagonal diagonal = (hoist_diagonal)draw(2);
    const value alpha = draw_scalar(type);
    const struct whole stored =
                           whole_triangle(whole_random(size, size, type), triangle, false, NAN),
                       t = whole_op(whole_triangle(stored, triangle, diagonal, 0), op);
    const struct whole b =
        whole_op(whole_random(size, other_size(size), type), (hoist_transpose)side);
    for (int64_t i = 0; diagonal == HOIST_UNIT_DIAGONAL && i < size; i++)
        AT(stored, i, i) = NAN;
    struct held x = hold_anyhow(context, type, stored), y = hold(context, type, b, storage);
    FITTED(context, hoist_dense_multiply_triangular(side, triangle, op, diagonal,
                                                    to_type(type, &alpha, 1), x.dense, y.dense));
    AT_MOST(error_ratio(type, let_go(&y),
                        whole_sum(alpha, side ? whole_product(b, t) : whole_product(t, b), 0, b), 1,
                        one_norm(t) * one_norm(b)),
            4);
    let_go(&x);
}

void try_triangular(hoist_context *context, hoist_type type, int64_t size, enum storage storage)
{
    const hoist_side side = (hoist_side)draw(2);
    const hoist_triangle triangle = (hoist_triangle)draw(2);
    const hoist_transpose op = (hoist_transpose)draw(3);
    const hoist_diagonal diagonal = (hoist_diagonal)draw(2);
    const value alpha = draw_scalar(type);
    const struct whole a = whole_sum(0.125, whole_definite(size, type), 0, whole_zero(size, size));
    const struct whole b =
        whole_op(whole_random(size, other_size(size), type), (hoist_transpose)side);
    struct held x = hold_anyhow(context, type, whole_triangle(a, triangle, false, NAN)),
                y = hold(context, type, b, storage);
    FITTED(context, hoist_dense_solve_triangular(side, triangle, op, diagonal,
                                                 to_type(type, &alpha, 1), x.dense, y.dense));
    const struct whole t = whole_op(whole_triangle(a, triangle, diagonal, 0), op),
                       solution = let_go(&y);
    AT_MOST(error_ratio(type, side ? whole_product(solution, t) : whole_product(t, solution),
                        whole_sum(alpha, b, 0, b), 1, one_norm(t) * one_norm(solution)),
            4);
    let_go(&x);
}

void try_norms(hoist_context *context, hoist_type type, int64_t size, enum storage storage)
{
    /* Squares of these entries would overflow. */
    const double scale = ldexp(1, scalar_is_single(type) ? 100 : 900);
    const struct whole plain = whole_random(size, other_size(size), type),
                       a = whole_sum(scale, plain, 0, plain);
    double wanted[] = {0, one_norm(a), one_norm(whole_op(a, HOIST_TRANSPOSE)),
                       norm(a.at, a.m * a.n)},
           got;
    for (int64_t k = 0; k < a.m * a.n; k++)
        wanted[HOIST_NORM_MAX] = fmax(wanted[HOIST_NORM_MAX], cabs(a.at[k]));
    struct held x = hold(context, type, a, storage);
    for (int kind = 0; kind < COUNT(wanted); kind++) {
        FITTED(context, hoist_dense_norm((hoist_norm)kind, x.dense, &got));
        AT_MOST(fabs(got - wanted[kind]), 1e-14 * wanted[kind]);
    }
    const value poison = NAN;
    if (a.m * a.n > 0) {
        OK(hoist_dense_set(x.dense, (hoist_range){draw(a.m), draw(a.n), 1, 1}, 0, HOIST_HOST,
                           to_type(type, &poison, 1), 1));
        FITTED(context, hoist_dense_norm((hoist_norm)draw(4), x.dense, &got));
        CHECK(isnan(got));
    }
    let_go(&x);
}

#define SWEEP(name, trial)                                                                         \
    static void name(hoist_context *context)                                                       \
    {                                                                                              \
        sweep(context, trial);                                                                     \
    }
SWEEP(copies, try_copy)
SWEEP(views, try_view)
SWEEP(products, try_multiply)
SWEEP(rank_updates, try_rank_update)
SWEEP(symmetric_products, try_symmetric_product)
SWEEP(symmetric_updates, try_symmetric_update)
SWEEP(triangular_products, try_triangular_product)
SWEEP(triangular_solves, try_triangular)
SWEEP(norms, try_norms)
SWEEP(lu, try_lu)
SWEEP(cholesky, try_cholesky)
SWEEP(qr, try_qr)
SWEEP(least_squares, try_least_squares)

static const struct test sweeps[] = {TEST(copies),
                                     TEST(views),
                                     TEST(products),
                                     TEST(rank_updates),
                                     TEST(triangular_solves),
                                     TEST(norms),
                                     TEST(lu),
                                     TEST(cholesky),
                                     TEST(qr),
                                     TEST(least_squares),
                                     TEST(symmetric_products),
                                     TEST(symmetric_updates),
                                     TEST(triangular_products),
                                     {0}};
extern const struct test dense_case_tests[], dense_recursive_tests[], dense_subnormal_tests[],
    dense_asymmetry_tests[], dense_inverse_tests[];
const struct suite suites[] = {{"sweeps", sweeps},
                               {"inverses", dense_inverse_tests},
                               {"cases", dense_case_tests},
                               {"recursive", dense_recursive_tests},
                               {"subnormal", dense_subnormal_tests},
                               {"asymmetry", dense_asymmetry_tests},
                               {0}};
