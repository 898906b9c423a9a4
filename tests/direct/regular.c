/* Matrices that have an inverse. Limits on errors are a small multiple of the condition number. */
#include "systems.h"

static hoist_direct *open_and_factor(struct fixture *f, const char *options)
{
    describe("n=%lld type=%d distribution=%d %s", (long long)f->model.n, f->type, f->distribution,
             options);
    fixture_open(f);
    hoist_direct *direct = direct_open(f, options);
    OK(hoist_direct_factor(direct));
    CHECK(direct_info(direct).nullity == 0 && !*direct_info(direct).singularity);
    return direct;
}

static void close_both(struct fixture *f, hoist_direct *direct)
{
    fixture_close(f);
    OK(hoist_direct_destroy(direct));
}

static void grids_in_four_types(hoist_context *context)
{
    for (int i = 0; i < 4 * SCALAR_TYPES; i++) {
        const hoist_type type = (hoist_type)(i % SCALAR_TYPES);
        const int kind = i / SCALAR_TYPES;
        const struct grid grid = {9, 1, kind == 1 ? 3 : 0,
                                  scalar_is_complex(type) && kind < 3 ? 0.3 : 0,
                                  kind >= 2 ? -2.05 : 0};
        struct fixture f = {context, model_grid(grid), type, .distribution = i % DISTRIBUTIONS};
        hoist_direct *direct = open_and_factor(&f, "");
        int64_t count;
        AT_MOST(direct_error(&f, direct), (kind < 2 ? 100 : 3000) * scalar_epsilon(type));
        CHECK(direct_info(direct).hermitian == (kind != 1));
        if (kind == 1)
            FAILS(hoist_direct_get_inertia(direct, &count, &count, &count), HOIST_ERROR_UNSUPPORTED,
                  "inertia");
        else if (grid.twist == 0)
            check_inertia(direct, grid_negative_eigenvalues(grid), 0,
                          f.model.n - grid_negative_eigenvalues(grid));
        if (kind < 2)
            check_stayed_static(&f, direct);
        close_both(&f, direct);
    }
}

/* Only a mode with alternating signs is negative, so the matrix looks definite. */
static void cholesky_gives_way_once(hoist_context *context)
{
    const struct grid grid = {9, 1, .shift = -0.4};
    struct fixture f = {context, model_grid(grid), .type = HOIST_F64};
    for (int64_t k = 0; k < f.model.starts[f.model.n]; k++)
        f.model.values[k] = cabs(f.model.values[k]);
    hoist_direct *direct = open_and_factor(&f, "");
    const int64_t analyses = direct_info(direct).analyses;
    for (int step = 0; step < 2; step++) {
        check_inertia(direct, 1, 0, f.model.n - 1);
        AT_MOST(direct_error(&f, direct), 1e-13);
        check_stayed_static(&f, direct);
        OK(hoist_direct_factor(direct));
    }
    CHECK(grid_negative_eigenvalues(grid) == 1 && direct_info(direct).analyses == analyses);
    close_both(&f, direct);
}

/* A unitary scaling leaves the eigenvalues as they are. */
static void complex_hermitian_inertia(hoist_context *context)
{
    const struct grid grid = {8, 1, .shift = -3.3};
    for (int i = 0; i < 2; i++) {
        struct fixture f = {context, model_grid(grid), .type = HOIST_C64};
        for (int64_t row = 0; row < f.model.n; row++)
            for (int64_t k = f.model.starts[row]; k < f.model.starts[row + 1]; k++)
                f.model.values[k] *= cexp(I * (double)(row - f.model.columns[k]));
        hoist_direct *direct = open_and_factor(&f, i ? "direct_solver=mumps" : "");
        const int64_t negative = grid_negative_eigenvalues(grid);
        check_inertia(direct, negative, 0, f.model.n - negative);
        AT_MOST(direct_error(&f, direct), 1e-12);
        close_both(&f, direct);
    }
}

static void saddle_points_need_no_search(hoist_context *context)
{
    static const struct mixed kinds[] = {{.mass = 1, .sign = 1},    {.mass = 1, .sign = -1},
                                         {.mass = -1, .sign = 1},   {.mass = 1e-3, .sign = 1},
                                         {.mass = 1e3, .sign = -7}, {.mass = 1, .sign = 1e-9}};
    for (int i = 0; i < COUNT(kinds); i++) {
        struct mixed mixed = kinds[i];
        const int64_t cells = (int64_t)40 * 40;
        mixed.side = 40;
        struct fixture f = {context, model_mixed(mixed), .type = i == 1 ? HOIST_C64 : HOIST_F64};
        hoist_direct *direct = open_and_factor(&f, "");
        if (mixed.sign != 1e-9)
            AT_MOST(direct_error(&f, direct), 1e-9);
        if (mixed.sign == 1)
            check_inertia(direct, (mixed.mass > 0 ? 1 : 2) * cells, 0,
                          (mixed.mass > 0 ? 2 : 1) * cells);
        check_stayed_static(&f, direct);
        CHECK(direct_info(direct).analyses == 1);
        close_both(&f, direct);
    }
    struct fixture f = {context, model_mixed((struct mixed){12, 1, .sign = 1}), .type = HOIST_F32};
    hoist_direct *direct = open_and_factor(&f, "");
    AT_MOST(direct_error(&f, direct), 1e-4);
    close_both(&f, direct);
}

static void shuffled_rows_are_matched(hoist_context *context)
{
    const struct grid grid = {11, 1, .wind = 1};
    struct fixture plain = {context, model_grid(grid), .type = HOIST_F64};
    struct fixture f = {context, model_shuffle(plain.model, 467), .type = HOIST_F64};
    hoist_direct *in_order = open_and_factor(&plain, ""), *direct = open_and_factor(&f, "");
    AT_MOST(direct_error(&f, direct), 1e-13);
    check_stayed_static(&f, direct);
    CHECK(direct_info(direct).entries == direct_info(in_order).entries);
    model_scale(&f.model, -3);
    set_values(&f);
    OK(hoist_direct_factor(direct));
    AT_MOST(direct_error(&f, direct), 1e-13);
    CHECK(direct_info(direct).analyses == 1);
    close_both(&plain, in_order);
    close_both(&f, direct);
}

/* [0 K; K 0] has no pivot on its diagonal, in any order. */
static void a_zero_diagonal_is_solved(hoist_context *context)
{
    const struct model k = model_grid((struct grid){7, .wall = 1});
    struct fixture f = {context, model_new(2 * k.n, 2 * k.starts[k.n]), .type = HOIST_F64};
    for (int64_t i = 0; i < 2 * k.n; i++) {
        for (int64_t at = k.starts[i % k.n]; at < k.starts[i % k.n + 1]; at++)
            model_add(&f.model, k.columns[at] + (i < k.n ? k.n : 0), k.values[at]);
        model_end_row(&f.model);
    }
    hoist_direct *direct = open_and_factor(&f, "");
    for (int step = 0; step < 4; step++) {
        AT_MOST(direct_error(&f, direct), 1e-13);
        check_inertia(direct, k.n, 0, k.n);
        OK(hoist_direct_factor(direct));
    }
    close_both(&f, direct);
}

/* A cyclic shift keeps the matrix regular. Its diagonal is small, but not so small that it
 * shows. */
static void random_matrices_are_solved(hoist_context *context)
{
    for (int trial = 0; trial < 24; trial++) {
        const int64_t n = trial < 4 ? trial : 2 + draw(300);
        struct fixture f = {context, model_new(n, 5 * n), (hoist_type)(trial % SCALAR_TYPES),
                            .distribution = trial % DISTRIBUTIONS};
        for (int64_t i = 0; i < n; i++) {
            model_add(&f.model, (i + 1) % n, 4);
            model_add(&f.model, i, pow(10, -(double)draw(8)) * uniform());
            for (int more = 0; more < 2; more++)
                model_add(&f.model, draw(n), uniform());
            model_end_row(&f.model);
        }
        hoist_direct *direct = open_and_factor(&f, "");
        AT_MOST(direct_error(&f, direct), 50 * scalar_epsilon(f.type));
        close_both(&f, direct);
    }
}

/* Each unknown is judged by its own size. */
static void scaling_changes_nothing(hoist_context *context)
{
    for (int symmetric = 0; symmetric < 2; symmetric++) {
        struct fixture f = {context, model_grid((struct grid){8, .wall = 1}), .type = HOIST_F64};
        const int64_t n = f.model.n;
        double *scales = scratch(2 * n, sizeof *scales);
        const value *y = random_vector(n, f.type);
        value *b = model_apply(&f.model, HOIST_NO_TRANSPOSE, y);
        for (int64_t i = 0; i < 2 * n; i++)
            scales[i] = symmetric && i >= n ? scales[i - n] : ldexp(1, (int)draw(i < n ? 160 : 20));
        for (int64_t i = 0; i < n; b[i] *= scales[i], i++)
            for (int64_t k = f.model.starts[i]; k < f.model.starts[i + 1]; k++)
                f.model.values[k] *= scales[i] * scales[n + f.model.columns[k]];
        hoist_direct *direct = open_and_factor(&f, "");
        hoist_status status;
        const value *x = direct_run(&f, direct, HOIST_NO_TRANSPOSE, b, &status);
        OK(status);
        for (int64_t i = 0; i < n; i++)
            AT_MOST(cabs(x[i] * scales[n + i] - y[i]), 1e-12);
        close_both(&f, direct);
    }
}

static void the_search_ignores_the_units_of_unknowns(hoist_context *context)
{
    for (int trial = 0; trial < 4; trial++) {
        const hoist_transpose op = trial % 2 ? HOIST_TRANSPOSE : HOIST_NO_TRANSPOSE;
        struct fixture f = {context, model_grid((struct grid){8, 1, .wind = 1}),
                            .type = trial < 2 ? HOIST_F64 : HOIST_C64};
        const int64_t n = f.model.n;
        double *units = scratch(n, sizeof *units);
        const value *y = random_vector(n, f.type);
        value *b = model_apply(&f.model, op, y);
        for (int64_t i = 0; i < n; i++) {
            units[i] = ldexp(1, (int)draw(160));
            b[i] *= op ? units[i] : 1;
        }
        for (int64_t k = 0; k < f.model.starts[n]; k++)
            f.model.values[k] *= units[f.model.columns[k]];
        hoist_direct *direct = open_and_factor(&f, "direct_solver=mumps");
        hoist_status status;
        const value *x = direct_run(&f, direct, op, b, &status);
        OK(status);
        for (int64_t i = 0; i < n; i++)
            AT_MOST(cabs(x[i] * (op ? 1 : units[i]) - y[i]), 1e-12);
        close_both(&f, direct);
    }
}

/* x_i = 1.7 x_(i+1) + 1 has a huge inverse, but no sum in it cancels. */
static void a_growing_recurrence_is_regular(hoist_context *context)
{
    enum { ORDER = 100 };
    struct fixture f = {context, model_new(ORDER, (int64_t)2 * ORDER), .type = HOIST_F64};
    value b[ORDER];
    for (int i = 0; i < ORDER; i++) {
        model_add(&f.model, i, 1);
        if (i + 1 < ORDER)
            model_add(&f.model, i + 1, -1.7);
        model_end_row(&f.model);
        b[i] = 1;
    }
    hoist_direct *direct = open_and_factor(&f, "");
    hoist_status status;
    const value *x = direct_run(&f, direct, HOIST_NO_TRANSPOSE, b, &status);
    OK(status);
    AT_MOST(cabs(x[0] * 0.7 / pow(1.7, ORDER) - 1), 1e-12);
    close_both(&f, direct);
}

/* Beside its penalty the first row is symmetric to rounding, but not in the transpose. */
static void a_nearly_symmetric_matrix_is_transposed(hoist_context *context)
{
    struct fixture f = {context, model_grid((struct grid){5, .wall = 1}), .type = HOIST_F64};
    for (int64_t i = 0; i < f.model.n; i++)
        for (int64_t k = f.model.starts[i]; k < f.model.starts[i + 1]; k++)
            if (f.model.columns[k] == 0)
                f.model.values[k] = i == 0 ? 1e30 : 0;
    hoist_direct *direct = open_and_factor(&f, "");
    AT_MOST(direct_error(&f, direct), 1e-13);
    close_both(&f, direct);
}

static void many_columns_at_once(hoist_context *context)
{
    enum { COLUMNS = 37, GAP = 3 };
    struct fixture f = {context, model_mixed((struct mixed){10, 1, .sign = -1}), .type = HOIST_C64};
    hoist_direct *direct = open_and_factor(&f, "");
    const int64_t n = f.model.n, ld = f.rows + GAP;
    const value *exact = random_vector(COLUMNS * n, f.type);
    value *b = scratch(COLUMNS * ld, sizeof *b), *x = scratch(COLUMNS * f.rows, sizeof *x);
    for (int j = 0; j < COLUMNS; j++) {
        const value *whole = model_apply(&f.model, HOIST_TRANSPOSE, exact + j * n);
        for (int64_t i = 0; i < ld; i++)
            b[j * ld + i] = i < f.rows ? ldexp(j % 5, 50 * j - 900) * whole[f.first + i] : NAN;
    }
    OK(hoist_direct_solve(direct, HOIST_TRANSPOSE, HOIST_HOST, COLUMNS, b, ld, x, f.rows));
    for (int64_t k = 0; k < COLUMNS * f.rows; k++) {
        const int j = (int)(k / f.rows);
        const double size = ldexp(j % 5, 50 * j - 900);
        AT_MOST(cabs(x[k] - size * exact[j * n + f.first + k % f.rows]), 1e-12 * size);
    }
    close_both(&f, direct);
}

/* Stored zeros are part of the pattern, and the factor is of the values that it was made from. */
static void new_values_keep_the_analysis(hoist_context *context)
{
    const struct grid grid = {8, 1, .wind = 2};
    struct fixture f = {context, model_grid(grid), .type = HOIST_F64};
    for (int64_t i = 0; i < f.model.n; i++)
        for (int64_t k = f.model.starts[i]; k < f.model.starts[i + 1]; k++)
            f.model.values[k] *= f.model.columns[k] >= i;
    hoist_direct *direct = open_and_factor(&f, "");
    const struct fixture old = f;
    f.model = model_grid(grid);
    set_values(&f);
    AT_MOST(direct_error(&old, direct), 1e-13);
    OK(hoist_direct_factor(direct));
    AT_MOST(direct_error(&f, direct), 1e-13);
    CHECK(direct_info(direct).analyses == 1 && direct_info(direct).analysis_seconds == 0);

    const int64_t allocations = counters_of(context).device_allocations;
    OK(hoist_direct_factor(direct));
    direct_error(&f, direct);
    CHECK(context->options.check || counters_of(context).device_allocations == allocations);

    f.model = model_grid((struct grid){8, .wall = 1});
    set_values(&f);
    OK(hoist_direct_factor(direct));
    check_inertia(direct, 0, 0, f.model.n);
    AT_MOST(direct_error(&f, direct), 1e-13);
    close_both(&f, direct);
}

static void repeatable_gives_the_same_bits(hoist_context *context)
{
    struct fixture f = {context, model_grid((struct grid){16, 1, .shift = -1}), .type = HOIST_F64};
    const value *b = random_vector(f.model.n, f.type), *x[2];
    for (int i = 0; i < 2; i++) {
        hoist_direct *direct = open_and_factor(&f, "repeatable=1");
        hoist_status status;
        x[i] = direct_run(&f, direct, HOIST_NO_TRANSPOSE, b, &status);
        OK(status);
        check_stayed_static(&f, direct);
        close_both(&f, direct);
    }
    CHECK(distance(x[0], x[1], f.model.n) == 0);
}

const struct test regular_tests[] = {TEST(grids_in_four_types),
                                     TEST(cholesky_gives_way_once),
                                     TEST(complex_hermitian_inertia),
                                     TEST(saddle_points_need_no_search),
                                     TEST(shuffled_rows_are_matched),
                                     TEST(a_zero_diagonal_is_solved),
                                     TEST(random_matrices_are_solved),
                                     TEST(scaling_changes_nothing),
                                     TEST(the_search_ignores_the_units_of_unknowns),
                                     TEST(a_growing_recurrence_is_regular),
                                     TEST(a_nearly_symmetric_matrix_is_transposed),
                                     TEST(many_columns_at_once),
                                     TEST(new_values_keep_the_analysis),
                                     TEST(repeatable_gives_the_same_bits),
                                     {0}};
