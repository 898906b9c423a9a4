/* The block preconditioner: its counts at two sizes, its algebra, and what it must decline. */
#include "saddle_models.h"
#include "spy.h"

#define ITERATIVE "fallback=iterative coarse_size=60"

static const value *consistent_rhs(const struct fixture *f)
{
    return model_apply(&f->model, HOIST_NO_TRANSPOSE, random_vector(f->model.n, f->type));
}

static int64_t check_blocks(struct outcome o, int64_t most_iterations)
{
    CHECK_WITH(!strcmp(o.result.preconditioner, "saddle"), o.result.preconditioner);
    CHECK(o.result.reason == HOIST_CONVERGED_RTOL);
    AT_MOST(o.residual, 1.001e-8);
    AT_MOST(o.result.iterations, most_iterations);
    return o.result.iterations;
}

static int64_t count_for(hoist_context *context, struct model model, int64_t most_iterations)
{
    struct fixture f = {context, model, .type = HOIST_F64};
    fixture_open(&f);
    const int64_t count =
        check_blocks(fixture_solve(&f, consistent_rhs(&f), ITERATIVE), most_iterations);
    fixture_close(&f);
    free_scratch();
    return count;
}

/* The second mesh has about four times the unknowns. */
static void check_flow(hoist_context *context, struct flow flow, int small, int large, int most)
{
    if (getenv("HOIST_TEST_VERBOSE") && context->rank == 0)
        puts(flow.name);
    const int64_t first = count_for(context, model_stokes(flow, small).model, most);
    count_for(context, model_stokes(flow, large).model, smaller(most, 3 * first / 2));
}

static void stokes_counts_are_bounded(hoist_context *context)
{
    static const struct flow flows[] = {
        {.name = "outlet"},
        {"enclosed", .enclosed = true, .by_field = true},
        {"pinned", .enclosed = true, .pinned = true, .keeps_columns = true, .flipped = true},
        {"mean pressure", .enclosed = true, .bordered = true},
        {"viscous drop", .contrast = 7},
        {"long time step", .inertia = 50},
        {"short time step", .inertia = 1e5}};
    for (int i = 0; i < COUNT(flows); i++)
        check_flow(context, flows[i], 8, 16, 70);
    check_flow(context, (struct flow){"channel", .length = 10}, 5, 10, 70);
    for (int cells = 3; cells <= 5; cells += 2)
        count_for(context, model_stokes((struct flow){.cube = true}, cells).model, 70);
}

static void stabilized_counts_are_bounded(hoist_context *context)
{
    check_flow(context, (struct flow){"negative", .stabilized = true}, 14, 28, 50);
    check_flow(context, (struct flow){"skew", .stabilized = true, .flipped = true}, 14, 28, 50);
    check_flow(context, (struct flow){"perturbed", .pressure_mass = 1e-9}, 12, 24, 70);
}

/* All rows are on one owner, which the components of a node must share. */
static void coupled_components_are_interleaved(hoist_context *context)
{
    for (int i = 0; i < 4; i++) {
        const struct flow flow = {.strain = true, .by_field = i < 2, .contrast = 5};
        const int cells = i % 2 ? 16 : 8;
        struct fixture f = {context, model_stokes(flow, cells).model, HOIST_F64,
                            .distribution = ALL_BUT_ONE_EMPTY};
        fixture_open(&f);
        check_blocks(fixture_solve(&f, consistent_rhs(&f), ITERATIVE), 95);
        fixture_close(&f);
    }
}

/* The same matrix, with each run of 37 unknowns in an order of its own. */
static struct model scatter(struct model m)
{
    enum { RUN = 37 };
    int64_t *from = scratch(m.n, sizeof *from), *to = scratch(m.n, sizeof *to);
    for (int64_t i = 0; i < m.n; i++) {
        const int64_t run = i / RUN;
        from[i] = (run + 1) * RUN <= m.n ? run * RUN + (i % RUN * (2 + run % 33) + run) % RUN : i;
        to[from[i]] = i;
    }
    struct model scattered = model_new(m.n, m.starts[m.n]);
    for (int64_t i = 0; i < m.n; i++) {
        for (int64_t k = m.starts[from[i]]; k < m.starts[from[i] + 1]; k++)
            model_add(&scattered, to[m.columns[k]], m.values[k]);
        model_end_row(&scattered);
    }
    return scattered;
}

static void scattered_components_are_told_apart(hoist_context *context)
{
    const struct flow flow = {.strain = true, .contrast = 2};
    const int64_t first = count_for(context, scatter(model_stokes(flow, 10).model), 70);
    count_for(context, scatter(model_stokes(flow, 20).model), 3 * first / 2);
}

static void darcy_counts_are_bounded(hoist_context *context)
{
    for (int contrast = 0; contrast <= 10; contrast += 10) {
        const int64_t first = count_for(context, model_darcy(24, contrast).model, 40);
        count_for(context, model_darcy(48, contrast).model, 3 * first / 2);
    }
}

static void a_border_costs_few_iterations(hoist_context *context)
{
    for (int count = 1; count <= 5; count += 4) {
        count_for(context, model_bordered(9, count), 20);
        count_for(context, model_bordered(15, count), 20);
    }
}

/* A dense row with a diagonal is no constraint, but it would fill the Schur complement. */
static void a_dense_unknown_joins_the_border(hoist_context *context)
{
    const struct saddle s = model_darcy(30, 0);
    const int64_t n = s.model.n;
    struct model m = model_new(n + 1, s.model.starts[n] + 2 * n + 1);
    for (int64_t i = 0; i < n; i++) {
        for (int64_t k = s.model.starts[i]; k < s.model.starts[i + 1]; k++)
            model_add(&m, s.model.columns[k], s.model.values[k]);
        model_add(&m, n, s.fields[i] / 30.);
        model_end_row(&m);
    }
    for (int64_t i = 0; i <= n; i++)
        model_add(&m, i, i < n ? s.fields[i] / 30. : 1);
    model_end_row(&m);
    count_for(context, m, 40);
}

static value *apply(const struct fixture *f, hoist_preconditioner *p, hoist_transpose op,
                    const value *x)
{
    void *y = fixture_part(f, x);
    OK(hoist_preconditioner_apply(p, op, HOIST_HOST, fixture_part(f, x), y));
    return fixture_whole(f, y);
}

static value product(const value *x, const value *y, int64_t n)
{
    value sum = 0;
    for (int64_t i = 0; i < n; i++)
        sum += x[i] * y[i];
    return sum;
}

static void the_transpose_is_exact(hoist_context *context)
{
    const struct model models[] = {
        model_stokes((struct flow){.bordered = true, .keeps_columns = true, .flipped = true}, 6)
            .model,
        model_stokes((struct flow){.enclosed = true, .pinned = true}, 8).model,
        model_darcy(10, 3).model};
    for (int i = 0; i < COUNT(models); i++) {
        struct fixture f = {context, models[i], HOIST_F64, .distribution = i + 1};
        const int64_t n = f.model.n;
        const value *x = random_vector(n, f.type), *y = random_vector(n, f.type);
        hoist_preconditioner *p;
        fixture_open(&f);
        OK(hoist_preconditioner_create(
            f.matrix, "preconditioner=saddle coarse_size=30 cycle_precision=full", &p));
        const value *mx = apply(&f, p, HOIST_NO_TRANSPOSE, x);
        AT_MOST(cabs(product(y, mx, n) - product(apply(&f, p, HOIST_TRANSPOSE, y), x, n)),
                1e-10 * norm(mx, n) * norm(y, n));
        CHECK(distance(mx, apply(&f, p, HOIST_NO_TRANSPOSE, x), n) == 0);
        OK(hoist_preconditioner_destroy(p));
        fixture_close(&f);
    }
}

static void minres_gets_a_definite_form(hoist_context *context)
{
    for (int sign = -1; sign <= 1; sign += 2) {
        struct fixture f = {
            context, model_stokes((struct flow){.enclosed = true, .bordered = true}, 8).model,
            .type = HOIST_F64};
        const int64_t n = f.model.n;
        hoist_preconditioner *p;
        model_scale(&f.model, sign);
        fixture_open(&f);
        check_blocks(fixture_solve(&f, consistent_rhs(&f), ITERATIVE " krylov=minres"), 130);
        OK(hoist_preconditioner_create(f.matrix, "coarse_size=60 cycle_precision=full", &p));
        const value *x = random_vector(n, f.type), *y = random_vector(n, f.type);
        const value *mx = apply(&f, p, HOIST_NO_TRANSPOSE, x);
        CHECK(creal(product(x, mx, n)) > 0);
        AT_MOST(cabs(product(y, mx, n) - product(apply(&f, p, HOIST_NO_TRANSPOSE, y), x, n)),
                1e-10 * norm(mx, n) * norm(y, n));
        OK(hoist_preconditioner_destroy(p));
        fixture_close(&f);
    }
}

/* Scaled constraint rows are no longer minus their columns, so only the fields show them. */
static void fields_show_what_entries_do_not(hoist_context *context)
{
    const struct saddle s = model_stokes((struct flow){.stabilized = true, .flipped = true}, 14);
    struct fixture f = {context, s.model, .type = HOIST_F64};
    hoist_preconditioner *p;
    for (int64_t i = 0; i < s.model.n; i++)
        for (int64_t k = s.model.starts[i]; s.fields[i] && k < s.model.starts[i + 1]; k++)
            s.model.values[k] *= 3;
    fixture_open(&f);
    FAILS(hoist_preconditioner_create(f.matrix, "preconditioner=saddle", &p),
          HOIST_ERROR_UNSUPPORTED, "no constraint rows");
    OK(hoist_matrix_set_fields(f.matrix, s.fields + f.first));
    check_blocks(fixture_solve(&f, consistent_rhs(&f), ITERATIVE), 50);
    OK(hoist_matrix_set_fields(f.matrix, NULL));
    FAILS(hoist_preconditioner_create(f.matrix, "preconditioner=saddle", &p),
          HOIST_ERROR_UNSUPPORTED, "no constraint rows");
    fixture_close(&f);
}

static void a_pressure_mass_matrix_is_used(hoist_context *context)
{
    struct fixture f = {context, model_stokes((struct flow){0}, 12).model, .type = HOIST_F64};
    fixture_open(&f);
    const value *b = consistent_rhs(&f);
    const int64_t without = check_blocks(fixture_solve(&f, b, ITERATIVE), 70);
    for (int variant = 0; variant < 4; variant++) {
        const struct saddle s =
            model_stokes((struct flow){.pressure_mass = variant % 2 ? 1 : -1}, 12);
        const bool coupled = variant < 2;
        struct fixture g = {context, s.model, .type = HOIST_F64};
        hoist_preconditioner *p;
        hoist_solver *solver;
        for (int64_t i = 0; i < s.model.n; i++)
            s.fields[i] = -s.fields[i];
        for (int64_t i = 0; i < s.model.n && !coupled; i++)
            for (int64_t k = s.model.starts[i]; k < s.model.starts[i + 1]; k++)
                s.model.values[k] *= s.fields[i] == s.fields[s.model.columns[k]];
        fixture_open(&g);
        OK(hoist_matrix_set_fields(g.matrix, s.fields + g.first));
        OK(hoist_preconditioner_create(g.matrix, "coarse_size=60", &p));
        OK(hoist_solver_create(f.matrix, "fallback=iterative", &solver));
        OK(hoist_solver_set_preconditioner(solver, p));
        check_blocks(fixture_run(&f, solver, HOIST_NO_TRANSPOSE, b, NULL),
                     coupled ? without - 1 : 90);
        OK(hoist_solver_destroy(solver));
        OK(hoist_preconditioner_destroy(p));
        fixture_close(&g);
    }
    fixture_close(&f);
}

static void other_types_are_solved(hoist_context *context)
{
    for (int type = 0; type < SCALAR_TYPES; type++) {
        struct fixture f = {context, model_darcy(16, 0).model, .type = type};
        fixture_open(&f);
        const struct outcome o = fixture_solve(&f, consistent_rhs(&f), ITERATIVE " rtol=1e-4");
        CHECK(o.result.reason > 0 && !strcmp(o.result.preconditioner, "saddle"));
        AT_MOST(o.residual, 1.1e-4);
        AT_MOST(o.result.iterations, 20);
        fixture_close(&f);
    }
}

/* Rows that are moved by three places, and rows of which every fourth has the other sign. */
static void other_matrices_are_declined(hoist_context *context)
{
    const struct model grid = model_grid((struct grid){.side = 9, .wall = 1});
    for (int shift = 0; shift <= 3; shift += 3) {
        struct fixture f = {context, model_new(grid.n, grid.starts[grid.n]), .type = HOIST_F64};
        hoist_preconditioner *p;
        hoist_preconditioner_info info = {.size = sizeof info};
        for (int64_t i = 0; i < grid.n; i++) {
            const int64_t from = (i + shift) % grid.n;
            for (int64_t k = grid.starts[from]; k < grid.starts[from + 1]; k++)
                model_add(&f.model, grid.columns[k], (i % 4 ? 1 : -1) * grid.values[k]);
            model_end_row(&f.model);
        }
        fixture_open(&f);
        OK(hoist_preconditioner_create(f.matrix, NULL, &p));
        OK(hoist_preconditioner_get_info(p, &info));
        CHECK_WITH(!strcmp(info.method, shift ? "l1-jacobi" : "amg"), info.method);
        OK(hoist_preconditioner_destroy(p));
        fixture_close(&f);
    }
}

/* Fails the first owner's allocations from ever later points on. */
static void any_allocation_may_fail(hoist_context *job)
{
    const struct saddle s = model_stokes(
        (struct flow){.enclosed = true, .bordered = true, .strain = true, .by_field = true}, 6);
    struct fixture f = {.model = s.model, .type = HOIST_F64, .distribution = LAST_EMPTY};
    hoist_status status = HOIST_ERROR_MEMORY;
    int allowed = 0;
    OK(context_create(job->comm,
                      context_options(job->options.check ? "" : "check=1 transport=auto"), spy_on,
                      &f.context));
    spy.allocations_left = INT64_MAX;
    fixture_open(&f);
    const int64_t used = counters_of(f.context).device_bytes_used;
    for (; status == HOIST_ERROR_MEMORY; allowed += job->size > 1 ? 5 : 2) {
        hoist_preconditioner *p;
        describe("after %d allocations", allowed);
        const struct call call = call_enter(f.context, __func__);
        if (f.context->owners)
            pool_trim(&f.context->owners->gpu.memory);
        OK(call_leave(call));
        spy.allocations_left = f.context->binding.team == 0 ? allowed : INT64_MAX;
        status = hoist_preconditioner_create(f.matrix, "preconditioner=saddle coarse_size=40", &p);
        OK(hoist_preconditioner_destroy(p));
        CHECK(counters_of(f.context).device_bytes_used == used);
    }
    CHECK(status == HOIST_OK && allowed > 50);
    fixture_close(&f);
    OK(hoist_context_destroy(f.context));
    CHECK(spy.live == 0);
}

static const struct test tests[] = {TEST(stokes_counts_are_bounded),
                                    TEST(stabilized_counts_are_bounded),
                                    TEST(coupled_components_are_interleaved),
                                    TEST(scattered_components_are_told_apart),
                                    TEST(darcy_counts_are_bounded),
                                    TEST(a_border_costs_few_iterations),
                                    TEST(a_dense_unknown_joins_the_border),
                                    TEST(the_transpose_is_exact),
                                    TEST(minres_gets_a_definite_form),
                                    TEST(fields_show_what_entries_do_not),
                                    TEST(a_pressure_mass_matrix_is_used),
                                    TEST(other_types_are_solved),
                                    TEST(other_matrices_are_declined),
                                    TEST(any_allocation_may_fail),
                                    {0}};

const struct suite suites[] = {{"saddle", tests}, {0}};
