/* The multigrid's rate on the problems that it is for. */
#include "support.h"

static void check_rate(struct outcome o, int64_t most_iterations)
{
    CHECK(o.result.reason == HOIST_CONVERGED_RTOL && !strcmp(o.result.preconditioner, "amg"));
    AT_MOST(3, o.result.levels);
    AT_MOST(o.residual, 1.001e-8);
    AT_MOST(o.result.iterations, most_iterations);
}

static void benchmark_problems_converge_fast(hoist_context *context)
{
    static const char *const names[] = {"poisson", "bubbles", "aniso", "convect"};
    static const int most[] = {12, 14, 12, 17};
    for (int i = 0; i < COUNT(names) * 2; i++) {
        struct fixture f = {context, model_problem(names[i % 4], i < 4 ? 27 : 16), HOIST_F64,
                            .distribution = i < 4 ? EVEN : i - 3};
        fixture_open(&f);
        check_rate(fixture_solve(&f, random_vector(f.model.n, f.type), "coarse_size=60"),
                   most[i % 4]);
        fixture_close(&f);
    }
}

static void the_same_input_gives_the_same_bits(hoist_context *context)
{
    for (int i = 0; i < 2; i++) {
        struct fixture f = {context, model_problem(i ? "convect" : "bubbles", 20),
                            .type = HOIST_F64};
        const value *b = random_vector(f.model.n, f.type), *x[2];
        for (int run = 0; run < 2; run++) {
            fixture_open(&f);
            x[run] = fixture_solve(&f, b, "coarse_size=60").x;
            fixture_close(&f);
        }
        CHECK(distance(x[0], x[1], f.model.n) == 0);
    }
}

static void a_rounded_cycle_loses_neither_rate_nor_accuracy(hoist_context *context)
{
    for (int i = 0; i < 2; i++) {
        struct fixture f = {context, model_problem(i ? "convect" : "bubbles", 16),
                            .type = HOIST_F64};
        fixture_open(&f);
        const value *b = random_vector(f.model.n, f.type);
        const struct outcome rounded = fixture_solve(&f, b, "coarse_size=60 rtol=1e-11");
        const struct outcome full =
            fixture_solve(&f, b, "coarse_size=60 rtol=1e-11 cycle_precision=full");
        check_rate(rounded, full.result.iterations + 1);
        AT_MOST(rounded.residual, 1.01e-11);
        CHECK(distance(rounded.x, full.x, f.model.n) > 0);
        fixture_close(&f);
    }
}

/* With the rows shuffled, nearly every neighbour is on another owner. */
static void scattered_rows_are_gathered(hoist_context *context)
{
    const struct model grid = model_problem("poisson", 16);
    const int64_t n = grid.n;
    int64_t *old = scratch(n, sizeof *old), *renamed = scratch(n, sizeof *renamed);
    for (int64_t i = 0; i < n; i++) {
        const int64_t j = (int64_t)((uniform() + 1) / 2 * (double)(i + 1));
        old[i] = old[j];
        old[j] = i;
    }
    for (int64_t i = 0; i < n; i++)
        renamed[old[i]] = i;
    struct fixture f = {context, model_new(n, 7 * n), .type = HOIST_F64};
    for (int64_t i = 0; i < n; i++) {
        for (int64_t k = grid.starts[old[i]]; k < grid.starts[old[i] + 1]; k++)
            model_add(&f.model, renamed[grid.columns[k]], grid.values[k]);
        model_end_row(&f.model);
    }
    fixture_open(&f);
    check_rate(fixture_solve(&f, random_vector(n, f.type), "coarse_size=60"), 12);
    hoist_preconditioner *p;
    hoist_preconditioner_info info = {.size = sizeof info};
    OK(hoist_preconditioner_create(f.matrix, "coarse_size=60", &p));
    OK(hoist_preconditioner_get_info(p, &info));
    CHECK(info.owners[0] == context->binding.teams && info.entries[0] == grid.starts[n]);
    CHECK(info.owners[info.levels - 1] == 1 && info.rows[info.levels - 1] <= 60);
    OK(hoist_preconditioner_destroy(p));
    fixture_close(&f);
}

enum { LENGTH = 30, WIDTH = 7, NODES = LENGTH * WIDTH * WIDTH };

static void node_position(int64_t node, int64_t at[3])
{
    at[0] = node / WIDTH / WIDTH;
    at[1] = node / WIDTH % WIDTH;
    at[2] = node % WIDTH;
}

/* A beam whose nodes are joined by springs to their 26 neighbours, and held at one end or free. */
static struct model beam_model(bool held)
{
    struct model m = model_new(3 * (int64_t)NODES, 3 * (int64_t)NODES * 27 * 6);
    for (int64_t row = 0; row < m.n; row++) {
        int64_t at[3];
        node_position(row / 3, at);
        for (int k = 0; k < 27 * 3; k++) {
            const int64_t d[3] = {k / 27 - 1, k / 9 % 3 - 1, k / 3 % 3 - 1};
            const int64_t x = at[0] + d[0], y = at[1] + d[1], z = at[2] + d[2];
            const int64_t square = d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
            if (square == 0 || x < -held || x >= LENGTH || y < 0 || y >= WIDTH || z < 0 ||
                z >= WIDTH)
                continue;
            const double stiffness = (double)(d[row % 3] * d[k % 3]) / (double)(square * square);
            model_add(&m, row - row % 3 + k % 3, stiffness);
            if (x >= 0)
                model_add(&m, 3 * ((x * WIDTH + y) * WIDTH + z) + k % 3, -stiffness);
        }
        model_end_row(&m);
    }
    return m;
}

static void attach_rigid_motions(const struct fixture *f, hoist_space space)
{
    const void *parts[6];
    for (int mode = 0; mode < 6; mode++) {
        value *v = scratch(f->model.n, sizeof *v);
        for (int64_t node = 0; node < NODES; node++) {
            int64_t at[3];
            node_position(node, at);
            v[3 * node + mode % 3] = mode < 3 ? 1 : (double)at[(mode + 1) % 3];
            v[3 * node + (mode + 1) % 3] = mode < 3 ? 0 : (double)-at[mode % 3];
        }
        parts[mode] = fixture_part(f, v);
    }
    OK(hoist_matrix_set_space(f->matrix, space, 0, 6, HOIST_HOST, parts));
}

static void rigid_motions_speed_up_elasticity(hoist_context *context)
{
    struct fixture f = {context, beam_model(true), HOIST_F64, .block = 3};
    fixture_open(&f);
    const value *b = random_vector(f.model.n, f.type);
    const struct outcome found = fixture_solve(&f, b, "coarse_size=60");
    OK(hoist_matrix_set_block_size(f.matrix, 3));
    const struct outcome translations = fixture_solve(&f, b, "coarse_size=60");
    attach_rigid_motions(&f, HOIST_NEAR_NULL_SPACE);
    const struct outcome rigid = fixture_solve(&f, b, "coarse_size=60");
    check_rate(found, 42);
    check_rate(translations, 42);
    check_rate(rigid, smaller(22, translations.result.iterations - 1));
    fixture_close(&f);

    f.model = beam_model(false);
    fixture_open(&f);
    OK(hoist_matrix_set_block_size(f.matrix, 3));
    attach_rigid_motions(&f, HOIST_NULL_SPACE);
    check_rate(fixture_solve(&f, model_apply(&f.model, HOIST_NO_TRANSPOSE, b), "coarse_size=60"),
               22);
    fixture_close(&f);
}

const struct test multigrid_tests[] = {TEST(benchmark_problems_converge_fast),
                                       TEST(the_same_input_gives_the_same_bits),
                                       TEST(a_rounded_cycle_loses_neither_rate_nor_accuracy),
                                       TEST(scattered_rows_are_gathered),
                                       TEST(rigid_motions_speed_up_elasticity),
                                       {0}};
