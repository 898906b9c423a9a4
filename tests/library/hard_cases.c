/* Inputs that are known to break sparse solvers. */
#include "support.h"

enum { SIDE = 20, CELLS = SIDE * SIDE * SIDE };

static int64_t poisson_iterations(hoist_context *context)
{
    struct fixture f = {context, model_problem("poisson", SIDE), .type = HOIST_F64};
    fixture_open(&f);
    const struct outcome o = fixture_solve(&f, random_vector(CELLS, f.type), "coarse_size=60");
    fixture_close(&f);
    return o.result.iterations;
}

static void check_solved(struct outcome o, int64_t most_iterations)
{
    CHECK(o.result.reason > 0 && o.result.inconsistency == 0);
    AT_MOST(o.residual, 1.001e-8);
    AT_MOST(o.result.iterations, most_iterations);
}

static void tiny_orders_are_solved(hoist_context *context)
{
    static const char *const names[] = {"auto", "amg coarse_size=1", "ilu", "chebyshev"};
    for (int i = 0; i < 4 * COUNT(names); i++) {
        const int64_t n = i / COUNT(names);
        struct fixture f = {context, model_new(n, 2 * n), HOIST_F64,
                            .distribution = i % DISTRIBUTIONS};
        for (int64_t row = 0; row < n; row++) {
            model_add(&f.model, row, 3);
            model_add(&f.model, (row + 1) % n, -1);
            model_end_row(&f.model);
        }
        fixture_open(&f);
        check_solved(fixture_solve(&f, random_vector(n, f.type), "preconditioner=%s",
                                   names[i % COUNT(names)]),
                     n);
        fixture_close(&f);
    }
}

/* Adds a constant to b that is `share` of its norm. */
static value *made_inconsistent(const value *b, double share)
{
    value *shifted = scratch(CELLS, sizeof *shifted);
    const double shift = share * norm(b, CELLS) / sqrt(CELLS);
    for (int64_t i = 0; i < CELLS; i++)
        shifted[i] = b[i] + shift;
    return shifted;
}

static void neumann_problems_converge_or_say_why(hoist_context *context)
{
    const int64_t usual = poisson_iterations(context);
    struct fixture f = {context, model_grid((struct grid){.side = SIDE}), .type = HOIST_F64};
    fixture_open(&f);
    const value *b = model_apply(&f.model, HOIST_NO_TRANSPOSE, random_vector(CELLS, f.type));
    const value *off = made_inconsistent(b, 0.003);
    check_solved(fixture_solve(&f, b, "coarse_size=60"), usual + 2);
    struct outcome o = fixture_solve(&f, off, "coarse_size=60");
    CHECK(o.result.reason == HOIST_DIVERGED_STAGNATION);
    AT_MOST(o.result.iterations, 2 * usual);

    OK(hoist_matrix_set_space(f.matrix, HOIST_NULL_SPACE, 1, 0, HOIST_HOST, NULL));
    const struct outcome consistent = fixture_solve(&f, b, "coarse_size=60");
    check_solved(consistent, usual + 2);
    static const char *const methods[] = {"auto", "gmres", "bicgstab", "minres",
                                          "gmres norm=preconditioned"};
    for (int m = 0; m < COUNT(methods); m++) {
        o = fixture_solve(&f, off, "coarse_size=60 krylov=%s", methods[m]);
        CHECK(o.result.reason == HOIST_CONVERGED_RTOL && o.result.iterations <= usual + 3);
        AT_MOST(fabs(o.result.inconsistency - 0.003), 1e-6);
        AT_MOST(distance(o.x, consistent.x, CELLS), 1e-5 * norm(o.x, CELLS));
    }
    value sum = 0;
    for (int64_t i = 0; i < CELLS; i++)
        sum += o.x[i];
    AT_MOST(cabs(sum), 1e-10);
    fixture_close(&f);
}

/* Periodic in x and y. Interior rows are the Laplacian, with a negative diagonal; wall rows are
 * one-sided derivatives of opposite signs. Each row stores its whole 27-point box. */
static struct model channel_model(void)
{
    const double h = 1.0 / SIDE;
    struct model m = model_new(CELLS, 27 * (int64_t)CELLS);
    for (int64_t row = 0; row < CELLS; row++) {
        const int64_t x = row % SIDE, y = row / SIDE % SIDE, z = row / SIDE / SIDE;
        for (int k = 0; k < 27; k++) {
            const int dx = k % 3 - 1, dy = k / 3 % 3 - 1, dz = k / 9 - 1;
            const int away = abs(dx) + abs(dy) + abs(dz);
            double entry = away > 1 ? 0 : (away ? 1 : -6) / (h * h);
            if (z == 0 || z == SIDE - 1)
                entry = dx || dy ? 0 : (dz ? -1 : 1) * (z ? -1 : 1) / h;
            if (z + dz >= 0 && z + dz < SIDE)
                model_add(
                    &m, (x + dx + SIDE) % SIDE + ((y + dy + SIDE) % SIDE + (z + dz) * SIDE) * SIDE,
                    entry);
        }
        model_end_row(&m);
    }
    return m;
}

static void a_flow_codes_pressure_matrix(hoist_context *context)
{
    const int64_t usual = poisson_iterations(context);
    struct fixture f = {context, channel_model(), .type = HOIST_F64};
    fixture_open(&f);
    const value *b = model_apply(&f.model, HOIST_NO_TRANSPOSE, random_vector(CELLS, f.type));
    check_solved(fixture_solve(&f, b, "coarse_size=60"), 2 * usual);
    OK(hoist_matrix_set_space(f.matrix, HOIST_NULL_SPACE, 1, 0, HOIST_HOST, NULL));
    check_solved(fixture_solve(&f, b, "coarse_size=60"), 2 * usual);
    const struct outcome o = fixture_solve(&f, made_inconsistent(b, 0.003), "coarse_size=60");
    CHECK(o.result.reason > 0 && o.result.iterations <= 2 * usual);
    AT_MOST(fabs(o.result.inconsistency - 0.003), 1e-6);

    hoist_preconditioner *p;
    hoist_preconditioner_info info = {.size = sizeof info};
    OK(hoist_preconditioner_create(f.matrix, "preconditioner=none", &p));
    OK(hoist_preconditioner_get_info(p, &info));
    CHECK(info.entries[0] == (int64_t)SIDE * SIDE * (7 * (SIDE - 2) + 2 * 2));
    OK(hoist_preconditioner_destroy(p));
    fixture_close(&f);
}

static bool on_wall(int64_t cell)
{
    const int64_t x = cell % SIDE, y = cell / SIDE % SIDE, z = cell / SIDE / SIDE;
    return smaller(x, smaller(y, z)) == 0 || larger(x, larger(y, z)) == SIDE - 1;
}

static void dirichlet_rows_and_negative_operators(hoist_context *context)
{
    const int64_t usual = poisson_iterations(context);
    for (int variant = 0; variant < 6; variant++) {
        const bool rows = variant / 2 > 0, columns = variant / 2 > 1;
        struct fixture f = {context, model_problem("poisson", SIDE), .type = HOIST_F64};
        model_scale(&f.model, variant % 2 ? -SIDE * SIDE : SIDE * SIDE);
        for (int64_t i = 0; i < CELLS; i++)
            for (int64_t k = f.model.starts[i]; k < f.model.starts[i + 1]; k++)
                if ((rows && on_wall(i)) || (columns && on_wall(f.model.columns[k])))
                    f.model.values[k] = f.model.columns[k] == i;
        fixture_open(&f);
        check_solved(fixture_solve(&f, random_vector(CELLS, f.type), "coarse_size=60"), usual + 4);
        fixture_close(&f);
    }
}

static void extreme_scales_give_the_scaled_result(hoist_context *context)
{
    for (hoist_type type = 0; type <= HOIST_C64; type++) {
        const int top = scalar_is_single(type) ? 124 : 1020;
        /* The exponents of the matrix and of b. */
        const int exponents[][2] = {
            {0, 0}, {top, top}, {-top, -top}, {top / 2, 0}, {-top, -top / 2}};
        const value *plain = NULL;
        for (int i = 0; i < COUNT(exponents); i++) {
            struct fixture f = {context, model_grid((struct grid){8, .wall = 1}), .type = type};
            value *b = scratch(512, sizeof *b);
            for (int row = 0; row < 512; row++)
                b[row] = ldexp(row % 3 - 0.5, exponents[i][1]);
            model_scale(&f.model, ldexp(1, exponents[i][0]));
            fixture_open(&f);
            const struct outcome o = fixture_solve(&f, b, "coarse_size=30 rtol=1e-5");
            CHECK(o.result.reason > 0 && (plain || o.residual < 1.1e-5));
            plain = plain ? plain : o.x;
            for (int row = 0; row < 512; row++)
                CHECK(o.x[row] == ldexp(1, exponents[i][1] - exponents[i][0]) * plain[row]);
            fixture_close(&f);
        }
    }
}

static void no_plausible_answer_comes_from_nan(hoist_context *context)
{
    struct fixture f = {context, model_grid((struct grid){8, .wall = 1}), .type = HOIST_F64};
    model_scale(&f.model, 1e-300);
    fixture_open(&f);
    /* The last one is finite, but its solution is not. */
    const double poisons[] = {NAN, INFINITY, 1e300};
    static const char *const norms[] = {"auto", "none", "preconditioned"};
    for (int i = 0; i < 9; i++) {
        value *b = random_vector(512, f.type);
        b[511] = poisons[i % 3];
        const struct outcome o =
            fixture_solve(&f, b, "coarse_size=30 max_iterations=20 norm=%s", norms[i / 3]);
        CHECK(o.result.reason == HOIST_DIVERGED_NOT_FINITE && isnan(creal(o.x[0])));
    }
    fixture_close(&f);
}

static void rounding_sets_a_floor(hoist_context *context)
{
    static const char *const methods[] = {"cg", "gmres", "bicgstab", "minres"};
    for (int i = 0; i < 2 * COUNT(methods); i++) {
        struct fixture f = {context, model_problem("bubbles", 10),
                            .type = i % 2 ? HOIST_F64 : HOIST_F32};
        fixture_open(&f);
        const struct outcome o =
            fixture_solve(&f, random_vector(1000, f.type), "krylov=%s coarse_size=30 rtol=%g",
                          methods[i / 2], i % 2 ? 1e-17 : 1e-9);
        /* The recurrences pass the tolerance; the true residual cannot. */
        CHECK(o.result.reason == HOIST_CONVERGED_FLOOR && o.result.iterations < 100);
        AT_MOST(o.residual, 1e4 * scalar_epsilon(f.type));
        fixture_close(&f);
    }
}

static void indefinite_matrices_break_cg(hoist_context *context)
{
    struct fixture f = {context, model_grid((struct grid){8, 1, .shift = -2}), .type = HOIST_F64};
    fixture_open(&f);
    const value *b = random_vector(512, f.type);
    CHECK(fixture_solve(&f, b, "krylov=cg preconditioner=jacobi").result.reason ==
          HOIST_DIVERGED_INDEFINITE_MATRIX);
    const hoist_reason reason = fixture_solve(&f, b, "krylov=fcg coarse_size=30").result.reason;
    CHECK(reason == HOIST_DIVERGED_INDEFINITE_MATRIX ||
          reason == HOIST_DIVERGED_INDEFINITE_PRECONDITIONER);
    check_solved(fixture_solve(&f, b, "krylov=minres preconditioner=jacobi"), 150);
    fixture_close(&f);
}

static hoist_status try_solve(const struct fixture *f, const char *options, const value *b)
{
    hoist_solver *solver;
    hoist_result result = {.size = sizeof result};
    void *x = fixture_part(f, b);
    OK(hoist_solver_create(f->matrix, options, &solver));
    const hoist_status status = hoist_solve(solver, HOIST_NO_TRANSPOSE, HOIST_HOST, x, x, &result);
    OK(hoist_solver_destroy(solver));
    return status;
}

static void zero_diagonals_and_empty_rows(hoist_context *context)
{
    static const char *const needy[] = {"preconditioner=jacobi", "preconditioner=chebyshev",
                                        "preconditioner=ilu", "preconditioner=amg"};
    struct fixture f = {context, model_grid((struct grid){8, .wall = 1}), .type = HOIST_F64};
    value *b = random_vector(512, f.type);
    f.model.values[f.model.starts[301] - 1] = 0;
    fixture_open(&f);
    for (int i = 0; i < COUNT(needy); i++)
        FAILS(try_solve(&f, needy[i], b), HOIST_ERROR_ZERO_PIVOT,
              "zero diagonal entry in row 300;");
    check_solved(fixture_solve(&f, b, " "), 100);
    check_solved(fixture_solve(&f, b, "coarse_size=512"), 1);
    fixture_close(&f);

    for (int64_t i = 0; i < 512; i++)
        for (int64_t k = f.model.starts[i]; k < f.model.starts[i + 1]; k++)
            f.model.values[k] *= i != 300 && f.model.columns[k] != 300;
    fixture_open(&f);
    FAILS(try_solve(&f, NULL, b), HOIST_ERROR_ZERO_PIVOT, "row 300 of the matrix is empty");
    b[300] = 0;
    check_solved(fixture_solve(&f, b, "coarse_size=30"), 12);
    fixture_close(&f);

    /* Blocks of ones: no zero on the diagonal, but one in every second pivot. */
    f = (struct fixture){context, model_new(512, 1024), HOIST_C64, .block = 2};
    for (int64_t row = 0; row < 512; row++) {
        model_add(&f.model, row, 1);
        model_add(&f.model, row ^ 1, 1);
        model_end_row(&f.model);
    }
    fixture_open(&f);
    FAILS(try_solve(&f, "preconditioner=ilu", b), HOIST_ERROR_ZERO_PIVOT, "zero pivot in row");
    check_solved(fixture_solve(&f, model_apply(&f.model, HOIST_NO_TRANSPOSE, b), " "), 1);
    CHECK(fixture_solve(&f, b, " ").result.reason < 0);
    fixture_close(&f);
}

/* Huge diagonals and right-hand sides impose x = 1 on the walls, and so everywhere. */
static void penalty_rows_do_not_hide_the_rest(hoist_context *context)
{
    for (int i = 0; i < 4; i++) {
        const double penalty = i % 2 ? 1e30 : 1e10;
        struct fixture f = {context, model_grid((struct grid){SIDE, .wind = i >= 2}),
                            .type = HOIST_F64};
        value *b = scratch(CELLS, sizeof *b);
        for (int64_t row = 0; row < CELLS; row++) {
            b[row] = on_wall(row) ? penalty : 0;
            f.model.values[f.model.starts[row + 1] - 1] += b[row];
        }
        fixture_open(&f);
        const struct outcome o = fixture_solve(&f, b, "coarse_size=60");
        check_solved(o, 20);
        for (int64_t row = 0; row < CELLS; row++)
            AT_MOST(cabs(o.x[row] - 1), 1e-6);
        fixture_close(&f);
    }
}

/* Separate Neumann cubes with rough coefficients, so that coarse rows cancel only to rounding. */
static struct model islands_model(int64_t side)
{
    const struct model one = model_grid((struct grid){.side = side});
    struct model m = model_new(CELLS, 7 * (int64_t)CELLS);
    for (int64_t row = 0; row < CELLS; row++) {
        const int64_t first = row - row % one.n;
        value diagonal = 0;
        for (int64_t k = one.starts[row - first]; k < one.starts[row - first + 1] - 1; k++) {
            const double weight = 1.5 + sin((double)(row + first + one.columns[k]));
            model_add(&m, first + one.columns[k], -weight);
            diagonal += weight;
        }
        model_add(&m, row, diagonal);
        model_end_row(&m);
    }
    return m;
}

static void islands_have_null_vectors_of_their_own(hoist_context *context)
{
    static const int64_t sides[] = {2, 4, 10};
    for (int i = 0; i < COUNT(sides); i++) {
        struct fixture f = {context, islands_model(sides[i]), .type = HOIST_F64};
        fixture_open(&f);
        value *b = model_apply(&f.model, HOIST_NO_TRANSPOSE, random_vector(CELLS, f.type));
        struct outcome o = fixture_solve(&f, b, "coarse_size=60");
        check_solved(o, 20);
        AT_MOST(norm(o.x, CELLS), 2 * sqrt(CELLS));
        b[0] += 0.1;
        o = fixture_solve(&f, b, "coarse_size=60");
        CHECK(o.result.reason < 0 && o.result.iterations < 1000);
        AT_MOST(o.residual, 1);
        fixture_close(&f);
    }
}

/* One more unknown, coupled to all the others. */
static void a_full_row_does_not_fill_the_coarse_levels(hoist_context *context)
{
    const struct model grid = model_grid((struct grid){SIDE, 1, .shift = 1e-3});
    struct fixture f = {context, model_new(CELLS + 1, 10 * (int64_t)CELLS), .type = HOIST_F64};
    for (int64_t row = 0; row <= CELLS; row++) {
        for (int64_t k = grid.starts[row]; row < CELLS && k < grid.starts[row + 1]; k++)
            model_add(&f.model, grid.columns[k], grid.values[k]);
        for (int64_t column = 0; row == CELLS && column < CELLS; column++)
            model_add(&f.model, column, -1e-3);
        model_add(&f.model, CELLS, row < CELLS ? -1e-3 : 1e-3 * CELLS);
        model_end_row(&f.model);
    }
    fixture_open(&f);
    check_solved(fixture_solve(&f, random_vector(CELLS + 1, f.type), "coarse_size=60"), 15);
    hoist_preconditioner *p;
    hoist_preconditioner_info info = {.size = sizeof info};
    OK(hoist_preconditioner_create(f.matrix, NULL, &p));
    OK(hoist_preconditioner_get_info(p, &info));
    AT_MOST(info.entries[1], info.entries[0]);
    OK(hoist_preconditioner_destroy(p));
    fixture_close(&f);
}

/* A flow that carries a damped oscillation, as a discontinuous element's unknowns do. Jacobi's
 * steps blow up along it, while the matrix is its own ILU. */
static void hopeless_multigrid_gets_one_cycle(hoist_context *context)
{
    enum { WIDTH = 40, ORDER = WIDTH * WIDTH };
    const double along[] = {1, -1.5, 0.8}, across[] = {1, -0.9};
    struct fixture f = {context, model_new(ORDER, 6 * (int64_t)ORDER), .type = HOIST_F64};
    for (int64_t row = 0; row < ORDER; row++) {
        for (int64_t i = 0; i < COUNT(along) && i <= row % WIDTH; i++)
            for (int64_t j = 0; j < COUNT(across) && j <= row / WIDTH; j++)
                model_add(&f.model, row - i - j * WIDTH, along[i] * across[j]);
        model_end_row(&f.model);
    }
    fixture_open(&f);
    const struct outcome o = fixture_solve(&f, random_vector(ORDER, f.type), "fallback=iterative");
    CHECK_WITH(!strcmp(o.result.preconditioner, "natural-ilu"), o.result.preconditioner);
    AT_MOST(o.residual, 1e-8);
    AT_MOST(o.result.iterations, 40);
    fixture_close(&f);
}

const struct test hard_case_tests[] = {TEST(hopeless_multigrid_gets_one_cycle),
                                       TEST(penalty_rows_do_not_hide_the_rest),
                                       TEST(islands_have_null_vectors_of_their_own),
                                       TEST(a_full_row_does_not_fill_the_coarse_levels),
                                       TEST(tiny_orders_are_solved),
                                       TEST(neumann_problems_converge_or_say_why),
                                       TEST(a_flow_codes_pressure_matrix),
                                       TEST(dirichlet_rows_and_negative_operators),
                                       TEST(extreme_scales_give_the_scaled_result),
                                       TEST(no_plausible_answer_comes_from_nan),
                                       TEST(rounding_sets_a_floor),
                                       TEST(indefinite_matrices_break_cg),
                                       TEST(zero_diagonals_and_empty_rows),
                                       {0}};
