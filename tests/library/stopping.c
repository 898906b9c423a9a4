/* The default test on rows of different scale, giving up in time, and multigrid's cost on graphs.
 */
#include "support.h"

static void scale_rows(struct model *m, double decades)
{
    for (int64_t row = 0; row < m->n; row++) {
        const double scale = pow(10, decades * uniform() / 2);
        for (int64_t k = m->starts[row]; k < m->starts[row + 1]; k++)
            m->values[k] *= scale;
    }
}

/* Rows scaled at random, as far apart as the type allows, change neither the error nor the work. */
static void scaled_rows_change_nothing(hoist_context *context)
{
    for (int i = 0; i < 2 * SCALAR_TYPES; i++) {
        const hoist_type type = i / 2;
        int64_t unscaled = 0;
        for (int scaled = 0; scaled < 2; scaled++) {
            struct fixture f = {context, model_grid((struct grid){10, 1, .wind = i % 2}),
                                .type = type};
            scale_rows(&f.model, scaled * (scalar_is_single(type) ? 24 : i % 2 ? 12 : 200));
            fixture_open(&f);
            const value *x = random_vector(f.model.n, type);
            const struct outcome o = fixture_solve(&f, model_apply(&f.model, HOIST_NO_TRANSPOSE, x),
                                                   "rtol=1e-4 coarse_size=40");
            CHECK(o.result.reason > 0);
            AT_MOST(distance(o.x, x, f.model.n), 5e-4 * norm(x, f.model.n));
            AT_MOST(o.residual, 1.01e-4);
            AT_MOST(o.result.iterations, scaled ? unscaled + 4 : 30);
            unscaled = o.result.iterations;
            fixture_close(&f);
        }
    }
}

struct watch {
    const struct fixture *f;
    hoist_solver *solver;
    const value *b;
};

static int expect_plain_norm(void *user, int64_t iteration, double reported, hoist_reason *reason)
{
    const struct watch *w = user;
    const int64_t n = w->f->model.n;
    void *x = fixture_part(w->f, w->b);
    OK(hoist_solver_get_iterate(w->solver, HOIST_HOST, x));
    const value *image = model_apply(&w->f->model, HOIST_NO_TRANSPOSE, fixture_whole(w->f, x));
    describe("iteration %lld", (long long)iteration);
    AT_MOST(fabs(distance(image, w->b, n) - reported), 1e-12 * norm(w->b, n));
    *reason = HOIST_ITERATING;
    return 0;
}

/* GMRES minimizes the scaled residual here, and its preconditioner has scaled the rows. */
static void scaling_stays_inside(hoist_context *context)
{
    struct fixture f = {context, model_grid((struct grid){7, .wall = 1}), .type = HOIST_F64};
    const int64_t n = f.model.n;
    scale_rows(&f.model, 4);
    fixture_open(&f);
    const value *x = random_vector(n, f.type);
    struct watch w = {&f, .b = model_apply(&f.model, HOIST_NO_TRANSPOSE, x)};
    OK(hoist_solver_create(f.matrix, "coarse_size=30", &w.solver));
    struct outcome o =
        fixture_run(&f, w.solver, HOIST_TRANSPOSE, model_apply(&f.model, HOIST_TRANSPOSE, x), NULL);
    CHECK(o.result.reason > 0 && o.result.iterations <= 20);
    AT_MOST(distance(o.x, x, n), 1e-6 * norm(x, n));
    OK(hoist_solver_set_monitor(w.solver, expect_plain_norm, &w, 0));
    o = fixture_run(&f, w.solver, HOIST_NO_TRANSPOSE, w.b, NULL);
    AT_MOST(distance(o.x, x, n), 1e-7 * norm(x, n));
    OK(hoist_solver_destroy(w.solver));
    fixture_close(&f);
}

/* Unpreconditioned GMRES(2) needs thousands of iterations on a chain, and CG as many as it has
 * rows.
 */
static void patience_ends_a_hopeless_solve(hoist_context *context)
{
    enum { ORDER = 120 };
    struct fixture f = {context, model_new(ORDER, 3 * (int64_t)ORDER), .type = HOIST_F64};
    for (int64_t row = 0; row < ORDER; row++) {
        for (int64_t column = larger(row - 1, 0); column < smaller(row + 2, ORDER); column++)
            model_add(&f.model, column, column == row ? 2 : -1);
        model_end_row(&f.model);
    }
    fixture_open(&f);
    const value *b = random_vector(ORDER, f.type);
    static const char *const norms[] = {"auto", "unpreconditioned"};
    for (int i = 0; i < COUNT(norms); i++) {
        hoist_result result =
            fixture_solve(&f, b, "preconditioner=none krylov=gmres restart=2 patience=500 norm=%s",
                          norms[i])
                .result;
        CHECK(result.reason == HOIST_DIVERGED_STAGNATION && result.iterations == 100);
        result = fixture_solve(&f, b, "preconditioner=none patience=700 norm=%s", norms[i]).result;
        CHECK(result.reason == HOIST_CONVERGED_RTOL);
    }
    fixture_close(&f);
}

/* A shifted Laplacian of links between random nodes, which with `skew` prefer the first ones. */
static struct model random_graph(int64_t n, int links_each, double skew, bool directed)
{
    const int64_t count = n * links_each;
    int64_t *ends = scratch(2 * count, sizeof *ends), *starts = scratch(n + 2, sizeof *starts);
    int64_t *neighbours = scratch(2 * count, sizeof *neighbours);
    for (int64_t k = 0; k < 2 * count; k++) {
        ends[k] = (int64_t)((double)n * pow((uniform() + 1) / 2, 1 + skew));
        starts[ends[k] + 2]++;
    }
    for (int64_t i = 0; i < n; i++)
        starts[i + 2] += starts[i + 1];
    for (int64_t k = 0; k < 2 * count; k++)
        neighbours[starts[ends[k] + 1]++] = ends[k ^ 1];
    struct model m = model_new(n, 4 * count + n);
    for (int64_t row = 0; row < n; row++) {
        for (int64_t k = starts[row]; k < starts[row + 1]; k++) {
            const double weight = directed && neighbours[k] < row ? 1.5 : 1;
            model_add(&m, neighbours[k], -weight);
            model_add(&m, row, weight);
        }
        model_add(&m, row, 0.01);
        model_end_row(&m);
    }
    return m;
}

/* Smoothed transfers would give these levels several times the matrix's entries. */
static void graphs_do_not_fill_the_coarse_levels(hoist_context *context)
{
    for (int i = 0; i < 3; i++) {
        struct fixture f = {context, random_graph(6000, i == 1 ? 3 : 2, i == 1, i == 2),
                            .type = HOIST_F64};
        hoist_preconditioner_info info = {.size = sizeof info};
        hoist_preconditioner *p;
        hoist_solver *solver;
        int64_t entries = 0;
        fixture_open(&f);
        OK(hoist_solver_create(f.matrix, "coarse_size=60", &solver));
        const struct outcome o =
            fixture_run(&f, solver, HOIST_NO_TRANSPOSE, random_vector(f.model.n, f.type), NULL);
        CHECK(o.result.reason > 0 && o.result.iterations <= 30);
        AT_MOST(o.residual, 1.001e-8);
        OK(hoist_solver_get_preconditioner(solver, &p));
        OK(hoist_preconditioner_get_info(p, &info));
        for (int level = 0; level < info.levels; level++)
            entries += info.entries[level];
        AT_MOST(entries, 3.5 * (double)info.entries[0]);
        OK(hoist_preconditioner_destroy(p));
        OK(hoist_solver_destroy(solver));
        fixture_close(&f);
    }
}

const struct test stopping_tests[] = {TEST(scaled_rows_change_nothing),
                                      TEST(scaling_stays_inside),
                                      TEST(patience_ends_a_hopeless_solve),
                                      TEST(graphs_do_not_fill_the_coarse_levels),
                                      {0}};
