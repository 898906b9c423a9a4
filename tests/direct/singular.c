/* Singular matrices: the cause is named, consistent systems are solved, and x stays bounded. */
#include "systems.h"

static void check_consistent_and_not(const struct fixture *f, hoist_direct *direct)
{
    const int64_t n = f->model.n;
    const double epsilon = scalar_epsilon(f->type);
    for (hoist_transpose op = HOIST_NO_TRANSPOSE; op <= HOIST_TRANSPOSE; op++) {
        const value *y = random_vector(n, f->type);
        value *b = model_apply(&f->model, op, y);
        hoist_status status;
        const value *x = direct_run(f, direct, op, b, &status);
        OK(status);
        AT_MOST(distance(model_apply(&f->model, op, x), b, n), 300 * epsilon * norm(b, n));
        AT_MOST(norm(x, n), 10 * norm(y, n));
        for (int64_t i = 0; i < n; i++)
            b[i] += 100 * sqrt(epsilon);
        direct_run(f, direct, op, b, &status);
        FAILS(status, HOIST_ERROR_ZERO_PIVOT, "no solution, since the matrix is singular");
    }
}

static void null_vectors_are_counted(hoist_context *context)
{
    static const int64_t islands[] = {1, 1, 3, 6, 40};
    for (int i = 0; i < COUNT(islands); i++) {
        const struct model one = model_grid((struct grid){.side = i < 2 ? 9 : 4});
        struct fixture f = {context, model_repeat(one, islands[i]), i == 1 ? HOIST_C32 : HOIST_F64,
                            .distribution = i % DISTRIBUTIONS};
        const double sign = i == 2 ? -1 : 1;
        model_scale(&f.model, sign * (i ? 0.37 : 1));
        describe("%lld islands", (long long)islands[i]);
        fixture_open(&f);
        hoist_direct *direct = direct_open(&f, "");
        for (int step = 0; step < 2; step++) {
            const int64_t rank = f.model.n - islands[i];
            OK(hoist_direct_factor(direct));
            const hoist_direct_info info = direct_info(direct);
            CHECK(info.nullity == islands[i] && info.singular_row >= 0);
            CHECK(strstr(info.singularity, "depends on other rows"));
            check_inertia(direct, sign < 0 ? rank : 0, islands[i], sign < 0 ? 0 : rank);
            check_consistent_and_not(&f, direct);
            if (islands[i] <= 6)
                check_stayed_static(&f, direct);
        }
        OK(hoist_direct_destroy(direct));
        fixture_close(&f);
    }
}

/* The shift is a rounding error, which lets Cholesky run until there are too many null vectors. */
static void a_second_attempt_starts_without_pins(hoist_context *context)
{
    enum { ISLANDS = 12 };
    const struct model one = model_grid((struct grid){.side = 4});
    for (int trial = 0; trial < 4; trial++) {
        struct fixture f = {context, model_repeat(one, ISLANDS), .type = HOIST_F64};
        model_scale(&f.model, 0.37 + 0.1 * trial);
        for (int64_t i = 0; i < f.model.n; i++) {
            for (int64_t k = f.model.starts[i]; k < f.model.starts[i + 1]; k++) {
                const int64_t j = f.model.columns[k];
                f.model.values[k] *= (double)((1 + i % 2) * (1 + j % 2));
                if (i == j && i % one.n == 0)
                    f.model.values[k] += 1e-14;
            }
        }
        describe("trial %d", trial);
        fixture_open(&f);
        hoist_direct *direct = direct_open(&f, "");
        OK(hoist_direct_factor(direct));
        CHECK(direct_info(direct).nullity == ISLANDS);
        OK(hoist_direct_destroy(direct));
        fixture_close(&f);
    }
}

static void an_enclosed_flow_has_a_free_pressure(hoist_context *context)
{
    for (int i = 0; i < 4; i++) {
        const int64_t cells = (int64_t)20 * 20;
        struct fixture f = {context, model_mixed((struct mixed){20, 0.3, i % 2 ? -2 : 1, true}),
                            .type = HOIST_F64};
        describe("kind %d", i);
        fixture_open(&f);
        hoist_direct *direct = direct_open(&f, i < 2 ? "" : "direct_solver=mumps");
        OK(hoist_direct_factor(direct));
        CHECK(direct_info(direct).nullity == 1 && direct_info(direct).singular_row % 3 == 0);
        if (i % 2 == 0)
            check_inertia(direct, cells - 1, 1, 2 * cells);
        check_consistent_and_not(&f, direct);
        if (i < 2)
            check_stayed_static(&f, direct);
        OK(hoist_direct_destroy(direct));
        fixture_close(&f);
    }
}

/* Two chains, of which the first is stiff and held nowhere. */
static void a_load_on_stiff_rows_is_not_dropped(hoist_context *context)
{
    enum { ORDER = 40 };
    struct fixture f = {context, model_new(ORDER, (int64_t)3 * ORDER), .type = HOIST_F64};
    value b[ORDER];
    for (int i = 0; i < ORDER; i++) {
        const double stiffness = i < ORDER / 2 ? 1e10 : 1;
        const bool left = i % (ORDER / 2) > 0, right = (i + 1) % (ORDER / 2) > 0;
        if (left)
            model_add(&f.model, i - 1, -stiffness);
        model_add(&f.model, i, stiffness * (left + right + (i == ORDER - 1)));
        if (right)
            model_add(&f.model, i + 1, -stiffness);
        model_end_row(&f.model);
        b[i] = 1;
    }
    fixture_open(&f);
    hoist_direct *direct = direct_open(&f, "");
    hoist_status status;
    OK(hoist_direct_factor(direct));
    direct_run(&f, direct, HOIST_NO_TRANSPOSE, b, &status);
    FAILS(status, HOIST_ERROR_ZERO_PIVOT, "no solution, since the matrix is singular");
    b[0] = 1 - ORDER / 2.0;
    direct_run(&f, direct, HOIST_NO_TRANSPOSE, b, &status);
    OK(status);
    OK(hoist_direct_destroy(direct));
    fixture_close(&f);
}

static void pins_go_when_the_matrix_turns_regular(hoist_context *context)
{
    struct fixture f = {context, model_grid((struct grid){.side = 8}), .type = HOIST_F64};
    fixture_open(&f);
    hoist_direct *direct = direct_open(&f, "");
    OK(hoist_direct_factor(direct));
    f.model = model_grid((struct grid){8, .shift = 1e-9});
    set_values(&f);
    OK(hoist_direct_factor(direct));
    CHECK(direct_info(direct).nullity == 0 && direct_info(direct).singular_row == -1);
    AT_MOST(direct_error(&f, direct), 1e-6);
    OK(hoist_direct_destroy(direct));
    fixture_close(&f);
}

static void empty_rows_and_columns_are_named(hoist_context *context)
{
    enum { AT = 101 };
    for (int trial = 0; trial < 6; trial++) {
        const int i = trial % 3;
        struct fixture f = {context, model_grid((struct grid){6, .wall = 1}), .type = HOIST_F64};
        for (int64_t row = 0; row < f.model.n; row++)
            for (int64_t k = f.model.starts[row]; k < f.model.starts[row + 1]; k++)
                f.model.values[k] *=
                    !(i != 1 && row == AT) && !(i != 0 && f.model.columns[k] == AT);
        describe("trial %d", trial);
        fixture_open(&f);
        hoist_direct *direct = direct_open(&f, ""),
                     *lenient = direct_open(&f, trial < 3 ? "singular=solve"
                                                          : "singular=solve direct_solver=mumps");
        const value *b =
            model_apply(&f.model, HOIST_NO_TRANSPOSE, random_vector(f.model.n, f.type));
        hoist_status status;
        FAILS(hoist_direct_factor(direct), HOIST_ERROR_ZERO_PIVOT,
              i == 1 ? "column 101 has no nonzero entry" : "row 101 has no nonzero entry");
        CHECK(direct_info(direct).singular_row == AT);
        direct_run(&f, direct, HOIST_NO_TRANSPOSE, b, &status);
        FAILS(status, HOIST_ERROR_ARGUMENT, "there is no factor");

        OK(hoist_direct_factor(lenient));
        CHECK(direct_info(lenient).nullity == 1);
        const value *x = direct_run(&f, lenient, HOIST_NO_TRANSPOSE, b, &status);
        OK(status);
        AT_MOST(distance(model_apply(&f.model, HOIST_NO_TRANSPOSE, x), b, f.model.n), 1e-12);
        OK(hoist_direct_destroy(direct));
        OK(hoist_direct_destroy(lenient));
        fixture_close(&f);
    }
}

/* Rows 0 to 2 have only two unknowns. */
static void a_singular_pattern_is_named(hoist_context *context)
{
    static const int64_t columns[][2] = {{3, 4}, {3, 4}, {3, 4}, {0, 1}, {1, 2}};
    struct fixture f = {context, model_new(5, 10), .type = HOIST_F64};
    for (int i = 0; i < 5; i++) {
        model_add(&f.model, columns[i][0], 1);
        model_add(&f.model, columns[i][1], 2 + i);
        model_end_row(&f.model);
    }
    fixture_open(&f);
    hoist_direct *direct = direct_open(&f, "");
    FAILS(hoist_direct_factor(direct), HOIST_ERROR_ZERO_PIVOT, "fewer unknowns than equations");
    CHECK(direct_info(direct).singular_row >= 0 && direct_info(direct).singular_row <= 2);
    OK(hoist_direct_destroy(direct));
    fixture_close(&f);
}

static value mean_of(const value *x, int64_t n)
{
    value sum = 0;
    for (int64_t i = 0; i < n; i++)
        sum += x[i];
    return sum / (double)n;
}

static void an_attached_null_space_gives_the_least_squares_solution(hoist_context *context)
{
    struct fixture f = {context, model_grid((struct grid){.side = 8}), .type = HOIST_F64};
    const int64_t n = f.model.n;
    value *exact = random_vector(n, f.type), *b = model_apply(&f.model, HOIST_NO_TRANSPOSE, exact);
    const value mean = mean_of(exact, n);
    hoist_status status;
    for (int64_t i = 0; i < n; i++) {
        exact[i] -= mean;
        b[i] += 0.5;
    }
    fixture_open(&f);
    OK(hoist_matrix_set_space(f.matrix, HOIST_NULL_SPACE, 1, 0, HOIST_HOST, NULL));
    hoist_direct *direct = direct_open(&f, "");
    OK(hoist_direct_factor(direct));
    const value *x = direct_run(&f, direct, HOIST_NO_TRANSPOSE, b, &status);
    OK(status);
    AT_MOST(distance(x, exact, n), 1e-12 * norm(exact, n));
    OK(hoist_direct_destroy(direct));
    fixture_close(&f);
}

static void inverse_iteration_finds_the_null_vector(hoist_context *context)
{
    struct fixture f = {context, model_grid((struct grid){.side = 8}), .type = HOIST_F64};
    const int64_t n = f.model.n;
    fixture_open(&f);
    hoist_direct *direct = direct_open(&f, "singular=invert");
    hoist_status status;
    OK(hoist_direct_factor(direct));
    CHECK(direct_info(direct).nullity == 1);
    const value *x = direct_run(&f, direct, HOIST_NO_TRANSPOSE, random_vector(n, f.type), &status);
    OK(status);
    const value mean = mean_of(x, n);
    for (int64_t i = 0; i < n; i++)
        AT_MOST(cabs(x[i] / mean - 1), 1e-9);
    OK(hoist_direct_destroy(direct));
    fixture_close(&f);
}

/* Pairs of nodes, of which every second one is grounded through a tiny conductance. */
static void a_tiny_pivot_beside_a_null_one_is_kept(hoist_context *context)
{
    enum { ORDER = 16 };
    const double leak = 0x1p-42;
    struct fixture f = {context, model_new(ORDER, (int64_t)2 * ORDER), .type = HOIST_F64};
    value b[ORDER] = {0};
    for (int64_t i = 0; i < ORDER; i++) {
        const double ground = i % 4 == 0 ? leak : 0;
        b[i] = i % 2 ? -1 : 1 + 3 * ground; /* for x = (3, 2) */
        model_add(&f.model, i, 1 + ground);
        model_add(&f.model, i ^ 1, -1);
        model_end_row(&f.model);
    }
    fixture_open(&f);
    hoist_direct *direct = direct_open(&f, "direct_solver=mumps");
    OK(hoist_direct_factor(direct));
    hoist_status status;
    const value *x = direct_run(&f, direct, HOIST_NO_TRANSPOSE, b, &status);
    OK(status);
    for (int64_t i = 0; i < ORDER; i += 4)
        AT_MOST(cabs(x[i] - 3), 0.01);
    OK(hoist_direct_destroy(direct));
    fixture_close(&f);
}

/* A chain, held at both ends, with stretches that conduct 10^15 times better. All its numbers are
 * exact, but those of a factor are not. */
static void a_floating_conductor_gets_its_potential(hoist_context *context)
{
    enum { ORDER = 96, PERIOD = 32, STRETCH = 12 };
    struct fixture f = {context, model_new(ORDER, (int64_t)3 * ORDER), .type = HOIST_F64};
    double links[ORDER + 1];
    value b[ORDER] = {1}, exact[ORDER];
    double resistance = 0;
    for (int i = 0; i <= ORDER; i++) {
        links[i] = i % PERIOD > PERIOD - STRETCH ? ldexp(3 + i * i % 11, 46) : 1;
        resistance += 1 / links[i];
    }
    double potential = 1;
    for (int i = 0; i < ORDER; i++) {
        exact[i] = potential -= 1 / links[i] / resistance;
        if (i > 0)
            model_add(&f.model, i - 1, -links[i]);
        model_add(&f.model, i, links[i] + links[i + 1]);
        if (i + 1 < ORDER)
            model_add(&f.model, i + 1, -links[i + 1]);
        model_end_row(&f.model);
    }
    fixture_open(&f);
    hoist_direct *direct = direct_open(&f, "");
    OK(hoist_direct_factor(direct));
    for (hoist_transpose op = HOIST_NO_TRANSPOSE; op <= HOIST_TRANSPOSE; op++) {
        hoist_status status;
        const value *x = direct_run(&f, direct, op, b, &status);
        OK(status);
        AT_MOST(distance(x, exact, ORDER), 1e-3 * norm(exact, ORDER));
    }
    OK(hoist_direct_destroy(direct));
    fixture_close(&f);
}

const struct test singular_tests[] = {TEST(null_vectors_are_counted),
                                      TEST(a_floating_conductor_gets_its_potential),
                                      TEST(a_tiny_pivot_beside_a_null_one_is_kept),
                                      TEST(a_second_attempt_starts_without_pins),
                                      TEST(an_enclosed_flow_has_a_free_pressure),
                                      TEST(a_load_on_stiff_rows_is_not_dropped),
                                      TEST(pins_go_when_the_matrix_turns_regular),
                                      TEST(empty_rows_and_columns_are_named),
                                      TEST(a_singular_pattern_is_named),
                                      TEST(an_attached_null_space_gives_the_least_squares_solution),
                                      TEST(inverse_iteration_finds_the_null_vector),
                                      {0}};
