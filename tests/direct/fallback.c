/* The default solver's turn to a factorization, and the factor as a preconditioner. */
#include "systems.h"

static bool is_direct(const struct outcome *o)
{
    return strcmp(o->result.preconditioner, "direct") == 0;
}

static struct outcome check_error(const struct fixture *f, hoist_solver *solver, hoist_transpose op)
{
    const value *exact = random_vector(f->model.n, f->type);
    const struct outcome o = fixture_run(f, solver, op, model_apply(&f->model, op, exact), NULL);
    CHECK(o.result.reason > 0);
    AT_MOST(distance(o.x, exact, f->model.n), 1e-8 * norm(exact, f->model.n));
    return o;
}

static struct fixture open_hopeless(hoist_context *context)
{
    struct fixture f = {context, model_shuffle(model_grid((struct grid){11, .wall = 1}), 467),
                        .type = HOIST_F64};
    fixture_open(&f);
    OK(hoist_direct_destroy(direct_open(&f, "")));
    return f;
}

/* The first columns find the factor, and it serves the others. */
static void many_hopeless_columns_share_one_factor(hoist_context *context)
{
    enum { COLUMNS = 19 };
    struct fixture f = open_hopeless(context);
    const size_t bytes = (size_t)f.rows * sizeof(double);
    const value *exact[COLUMNS];
    char *x = scratch(COLUMNS, bytes);
    hoist_result results[COLUMNS] = {{.size = sizeof *results}};
    hoist_solver *solver;
    for (size_t j = 0; j < COLUMNS; j++) {
        exact[j] = random_vector(f.model.n, f.type);
        memcpy(x + j * bytes, fixture_part(&f, model_apply(&f.model, HOIST_NO_TRANSPOSE, exact[j])),
               bytes);
    }
    OK(hoist_solver_create(f.matrix, "", &solver));
    OK(hoist_solve_many(solver, HOIST_NO_TRANSPOSE, HOIST_HOST, COLUMNS, x, f.rows, x, f.rows,
                        results));
    for (size_t j = 0; j < COLUMNS; j++) {
        CHECK(results[j].reason > 0 && strcmp(results[j].preconditioner, "direct") == 0);
        CHECK(j == 0 || results[j].iterations <= 2);
        AT_MOST(distance(fixture_whole(&f, x + j * bytes), exact[j], f.model.n),
                1e-8 * norm(exact[j], f.model.n));
    }
    OK(hoist_solver_destroy(solver));
    fixture_close(&f);
}

static int count_calls(void *user, int64_t iteration, double size, hoist_reason *reason)
{
    (void)size, (void)reason;
    return iteration != (*(int64_t *)user)++;
}

static void a_hopeless_solve_turns_to_the_factor_and_stays(hoist_context *context)
{
    static const char *const options[] = {"", "norm=unpreconditioned", "patience=200",
                                          "max_iterations=500"};
    for (int i = 0; i < COUNT(options); i++) {
        const hoist_transpose first = i == 1 ? HOIST_TRANSPOSE : HOIST_NO_TRANSPOSE;
        struct fixture f = open_hopeless(context);
        hoist_solver *solver;
        int64_t calls = 0;
        describe("%s", options[i]);
        OK(hoist_solver_create(f.matrix, options[i], &solver));
        OK(hoist_solver_set_monitor(solver, count_calls, &calls, 0));
        struct outcome o = check_error(&f, solver, first);
        CHECK(is_direct(&o) && calls == o.result.iterations + 1);
        AT_MOST(o.result.iterations, 1000);
        OK(hoist_solver_set_monitor(solver, NULL, NULL, 0));
        for (int step = 0; step < 3; step++) {
            o = check_error(&f, solver, step == 0 ? !first : first);
            CHECK(is_direct(&o) && o.result.iterations == 1);
            model_scale(&f.model, 1.5);
            set_values(&f);
        }
        OK(hoist_solver_destroy(solver));
        o = fixture_solve(&f, random_vector(f.model.n, f.type), "%s", options[i]);
        CHECK(is_direct(&o) && o.result.iterations == 1);
        fixture_close(&f);
    }
}

static void what_the_caller_names_stays(hoist_context *context)
{
    static const char *const options[] = {"fallback=iterative max_iterations=600",
                                          "preconditioner=l1-jacobi max_iterations=600",
                                          "krylov=gmres max_iterations=600", "max_iterations=40"};
    struct fixture f = open_hopeless(context);
    for (int i = 0; i < COUNT(options); i++) {
        const struct outcome o =
            fixture_solve(&f, random_vector(f.model.n, f.type), "%s", options[i]);
        CHECK(o.result.reason < 0 && !is_direct(&o));
    }
    fixture_close(&f);
}

static void a_solve_that_converges_well_keeps_iterating(hoist_context *context)
{
    struct fixture f = {context, model_grid((struct grid){10, 1, .shift = -6}), .type = HOIST_F64};
    fixture_open(&f);
    const struct outcome o = fixture_solve(&f, random_vector(f.model.n, f.type), "rtol=1e-8");
    CHECK(o.result.reason > 0 && o.result.iterations > 100 && !is_direct(&o));
    fixture_close(&f);
}

static void a_given_preconditioner_is_replaced_and_updated(hoist_context *context)
{
    for (int named = 0; named < 2; named++) {
        struct fixture f = open_hopeless(context);
        hoist_preconditioner_info info = {.size = sizeof info};
        hoist_preconditioner *p;
        hoist_solver *solver;
        OK(hoist_preconditioner_create(f.matrix, named ? "preconditioner=direct" : "", &p));
        OK(hoist_solver_create(f.matrix, "", &solver));
        OK(hoist_solver_set_preconditioner(solver, p));
        CHECK((check_error(&f, solver, HOIST_NO_TRANSPOSE).result.iterations == 1) == named);
        OK(hoist_preconditioner_get_info(p, &info));
        CHECK(strcmp(info.method, "direct") == 0 && info.levels == 1);

        for (int64_t k = 0; k < f.model.starts[f.model.n]; k++)
            f.model.values[k] *= creal(f.model.values[k]) > 0 ? 1.001 : 1;
        set_values(&f);
        CHECK(check_error(&f, solver, HOIST_NO_TRANSPOSE).result.iterations > 1);
        OK(hoist_preconditioner_update(p));
        CHECK(check_error(&f, solver, HOIST_NO_TRANSPOSE).result.iterations == 1);

        const value *exact = random_vector(f.model.n, f.type);
        void *x = fixture_part(&f, model_apply(&f.model, HOIST_TRANSPOSE, exact));
        OK(hoist_preconditioner_apply(p, HOIST_TRANSPOSE, HOIST_HOST, x, x));
        AT_MOST(distance(fixture_whole(&f, x), exact, f.model.n), 1e-12);
        OK(hoist_solver_destroy(solver));
        OK(hoist_preconditioner_destroy(p));
        fixture_close(&f);
    }
}

static void a_failed_update_can_be_made_good(hoist_context *context)
{
    struct fixture f = {context, model_grid((struct grid){5, .wall = 1}), .type = HOIST_F64};
    hoist_preconditioner *p;
    fixture_open(&f);
    void *x = fixture_part(&f, random_vector(f.model.n, f.type));
    OK(hoist_preconditioner_create(f.matrix, "preconditioner=jacobi", &p));
    f.model = model_grid((struct grid){5, 1, .shift = -6});
    set_values(&f);
    FAILS(hoist_preconditioner_update(p), HOIST_ERROR_ZERO_PIVOT, "row 0");
    FAILS(hoist_preconditioner_apply(p, HOIST_NO_TRANSPOSE, HOIST_HOST, x, x), HOIST_ERROR_ARGUMENT,
          "last update failed");
    f.model = model_grid((struct grid){5, 1, .shift = 2});
    set_values(&f);
    OK(hoist_preconditioner_update(p));
    const value *before = fixture_whole(&f, x);
    OK(hoist_preconditioner_apply(p, HOIST_NO_TRANSPOSE, HOIST_HOST, x, x));
    CHECK(fixture_whole(&f, x)[7] == before[7] / 8);
    OK(hoist_preconditioner_destroy(p));
    fixture_close(&f);
}

/* The rows are shuffled, so nothing shows the null space before the factorization does. */
static void a_system_without_a_solution_still_fails(hoist_context *context)
{
    struct fixture f = {context, model_shuffle(model_grid((struct grid){.side = 9}), 100),
                        .type = HOIST_F64};
    for (int64_t k = 0; k < f.model.starts[f.model.n]; k++)
        f.model.values[k] *= (double)(1 + f.model.columns[k] % 3);
    fixture_open(&f);
    OK(hoist_direct_destroy(direct_open(&f, "")));
    const value *y = random_vector(f.model.n, f.type);
    struct outcome o = fixture_solve(&f, y, "max_iterations=700");
    CHECK(o.result.reason < 0);
    AT_MOST(o.residual, 1);
    o = fixture_solve(&f, model_apply(&f.model, HOIST_NO_TRANSPOSE, y), "max_iterations=700");
    CHECK(o.result.reason > 0);
    AT_MOST(o.residual, 1e-8);
    AT_MOST(norm(o.x, f.model.n), 10 * norm(y, f.model.n));
    fixture_close(&f);
}

const struct test fallback_tests[] = {TEST(a_hopeless_solve_turns_to_the_factor_and_stays),
                                      TEST(many_hopeless_columns_share_one_factor),
                                      TEST(what_the_caller_names_stays),
                                      TEST(a_solve_that_converges_well_keeps_iterating),
                                      TEST(a_given_preconditioner_is_replaced_and_updated),
                                      TEST(a_failed_update_can_be_made_good),
                                      TEST(a_system_without_a_solution_still_fails),
                                      {0}};
