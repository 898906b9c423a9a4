/* Multigrid's iteration counts on scalar finite elements, flows and complex matrices, each at two
 * sizes. */
#include "spy.h"

/* Lagrange elements on a box, for -div(K grad u) + wind . grad u + shift u, with u = 0 at x = 0 and
 * where a wind enters. K = isotropic I + axis axis^T. The last direction is graded like
 * expm1(grading t). */
struct box {
    int dimensions, degree;
    double isotropic, axis[3], wind[3], grading;
    value shift;
    bool keeps_wall; /* as rows of the identity, with their columns left in */
};

/* The integrals of products of two shape functions along one direction, by the derivatives taken:
 * of[of the test function][of the trial function][row * BAND + column - row + BAND / 2]. */
enum { BAND = 5 };
struct line {
    int64_t nodes;
    double *of[2][2];
};

static double shape(int degree, int node, int derivative, double t)
{
    const double linear[2][2] = {{1 - t, t}, {-1, 1}};
    const double quadratic[2][3] = {{(1 - t) * (1 - 2 * t), 4 * t * (1 - t), t * (2 * t - 1)},
                                    {4 * t - 3, 4 - 8 * t, 4 * t - 1}};
    return degree == 1 ? linear[derivative][node] : quadratic[derivative][node];
}

static double integral(int degree, int row, int column, int test, int trial, double h)
{
    double sum = 0;
    for (int q = -1; q <= 1; q++) {
        const double t = 0.5 + q * sqrt(0.15);
        sum += (q ? 5 : 8) * shape(degree, row, test, t) * shape(degree, column, trial, t) / 18;
    }
    return sum * pow(h, 1 - test - trial);
}

static struct line assemble_line(int64_t cells, int degree, double grading)
{
    struct line line = {.nodes = cells * degree + 1};
    for (int kind = 0; kind < 4; kind++) {
        double *band = line.of[kind / 2][kind % 2] = scratch(line.nodes * BAND, sizeof *band);
        memset(band, 0, (size_t)(line.nodes * BAND) * sizeof *band);
        for (int64_t cell = 0; cell < cells; cell++) {
            const double step = 1 / (double)cells;
            const double h = grading == 0 ? step
                                          : exp(grading * (double)cell * step) *
                                                expm1(grading * step) / expm1(grading);
            for (int row = 0; row <= degree; row++)
                for (int column = 0; column <= degree; column++)
                    band[(cell * degree + row) * BAND + column - row + BAND / 2] +=
                        integral(degree, row, column, kind / 2, kind % 2, h);
        }
    }
    return line;
}

/* The integral with the derivatives in directions `test` and `trial`, or none for -1. */
static double term(const struct box *box, const struct line *lines, const int64_t *at, int test,
                   int trial)
{
    double product = 1;
    for (int d = 0; d < box->dimensions; d++)
        product *= lines[d].of[d == test][d == trial][at[d]];
    return product;
}

/* The wind brings the streamline diffusion of SUPG. */
static value box_entry(const struct box *box, const struct line *lines, const int64_t *at, double h)
{
    value entry = box->shift * term(box, lines, at, -1, -1);
    for (int i = 0; i < box->dimensions; i++) {
        entry += box->wind[i] * term(box, lines, at, -1, i);
        for (int j = 0; j < box->dimensions; j++)
            entry += ((i == j) * box->isotropic + box->axis[i] * box->axis[j] +
                      h / 2 * box->wind[i] * box->wind[j]) *
                     term(box, lines, at, i, j);
    }
    return entry;
}

static struct model assemble_box(struct box box, int64_t cells)
{
    struct line lines[3];
    const int64_t side = cells * box.degree + 1;
    int64_t nodes = 1, neighbours = 1;
    for (int d = 0; d < box.dimensions; d++) {
        lines[d] = assemble_line(cells, box.degree, d + 1 == box.dimensions ? box.grading : 0);
        nodes *= side;
        neighbours *= 2 * box.degree + 1;
    }
    const int64_t wall = nodes / side, first = box.keeps_wall ? 0 : wall;
    struct model m = model_new(nodes - first, nodes * neighbours);
    for (int64_t row = first; row < nodes; row++) {
        const bool fixed = row < wall || (box.wind[1] > 0 && row % side == 0);
        if (fixed)
            model_add(&m, row - first, 1);
        for (int64_t k = 0; !fixed && k < neighbours; k++) {
            int64_t at[3], column = row, stride = 1, rest = k;
            bool inside = true;
            for (int d = box.dimensions - 1; d >= 0;
                 d--, stride *= side, rest /= 2 * box.degree + 1) {
                const int64_t node = row / stride % side,
                              offset = rest % (2 * box.degree + 1) - box.degree;
                inside &= node + offset >= 0 && node + offset < side;
                at[d] = node * BAND + offset + BAND / 2;
                column += offset * stride;
            }
            if (inside && column >= first)
                model_add(&m, column - first, box_entry(&box, lines, at, 1 / (double)cells));
        }
        model_end_row(&m);
    }
    return m;
}

/* Solves with the default preconditioner, which must turn out to be multigrid. */
static int64_t count_iterations(hoist_context *context, struct model model, hoist_type type,
                                hoist_transpose op)
{
    struct fixture f = {context, model, .type = type};
    hoist_solver *solver;
    fixture_open(&f);
    OK(hoist_solver_create(f.matrix, "coarse_size=60 fallback=iterative", &solver));
    const struct outcome o = fixture_run(&f, solver, op, random_vector(model.n, type), NULL);
    CHECK(o.result.reason == HOIST_CONVERGED_RTOL && !strcmp(o.result.preconditioner, "amg"));
    AT_MOST(2, o.result.levels);
    AT_MOST(o.residual, 1.001e-8);
    OK(hoist_solver_destroy(solver));
    fixture_close(&f);
    return o.result.iterations;
}

static void check_box(hoist_context *context, struct box box, int64_t cells, int64_t most)
{
    const hoist_type type = cimag(box.shift) == 0 ? HOIST_F64 : HOIST_C64;
    for (int64_t size = cells; size <= 2 * cells; size += cells)
        AT_MOST(count_iterations(context, assemble_box(box, size), type, HOIST_NO_TRANSPOSE), most);
}

static void stretched_cells(hoist_context *context)
{
    check_box(context, (struct box){3, 1, 1, .grading = 7}, 8, 26);
    check_box(context, (struct box){2, 1, 1, .grading = 9}, 30, 25);
    check_box(context, (struct box){2, 2, 1, .grading = 7}, 15, 25);
}

static void rotated_anisotropy(hoist_context *context)
{
    static const double angles[] = {0.35, 0.52, 0.7};
    for (int i = 0; i < COUNT(angles); i++)
        check_box(context, (struct box){2, 1, 1e-3, .axis = {cos(angles[i]), sin(angles[i])}}, 32,
                  28);
}

static void high_order(hoist_context *context)
{
    check_box(context, (struct box){3, 2, .isotropic = 1}, 4, 14);
}

static void dirichlet_rows_cost_nothing(hoist_context *context)
{
    for (int64_t cells = 30; cells <= 60; cells *= 2) {
        struct box box = {2, 1, 1, .grading = 5};
        const int64_t symmetric =
            count_iterations(context, assemble_box(box, cells), HOIST_F64, HOIST_NO_TRANSPOSE);
        box.keeps_wall = true;
        for (int i = 0; i < 4; i++) {
            box.isotropic = i < 2 ? 1 : -1;
            AT_MOST(count_iterations(context, assemble_box(box, cells), HOIST_F64,
                                     i % 2 ? HOIST_TRANSPOSE : HOIST_NO_TRANSPOSE),
                    symmetric + 3);
        }
    }
}

static void flows(hoist_context *context)
{
    check_box(context, (struct box){2, 1, 1e-2, .wind = {0.8, 0.6}}, 30, 12);
    check_box(context, (struct box){2, 1, 1e-3, .wind = {0.8, 0.6}, .keeps_wall = true}, 30, 16);
    for (int64_t side = 8; side <= 16; side *= 2)
        AT_MOST(count_iterations(context, model_grid((struct grid){side, 1, .wind = 1000}),
                                 HOIST_F64, HOIST_NO_TRANSPOSE),
                10);
}

static void eddy_currents_and_damped_waves(hoist_context *context)
{
    check_box(context, (struct box){2, 1, 1, .shift = 40 * I, .keeps_wall = true}, 30, 16);
    check_box(context, (struct box){2, 1, 1, .shift = -40 * (1 + 0.5 * I)}, 30, 20);
}

/* A Laplacian in a uniform field across its first two directions, in a random gauge. */
static struct model magnetic_model(int64_t side, double flux)
{
    struct model m = model_grid((struct grid){side, .wall = 0});
    double *gauge = scratch(m.n, sizeof *gauge);
    for (int64_t i = 0; i < m.n; i++)
        gauge[i] = 3 * uniform();
    for (int64_t i = 0; i < m.n; i++)
        for (int64_t k = m.starts[i]; k < m.starts[i + 1]; k++) {
            const int64_t j = m.columns[k], along = llabs(j - i) == 1 ? j - i : 0;
            m.values[k] *=
                cexp(I * (gauge[i] - gauge[j] + flux * (double)(along * (i / side % side))));
        }
    return m;
}

static void magnetic_laplacians(hoist_context *context)
{
    struct model negative = magnetic_model(12, 0.02);
    model_scale(&negative, -1);
    AT_MOST(count_iterations(context, negative, HOIST_C64, HOIST_TRANSPOSE), 13);
    AT_MOST(count_iterations(context, magnetic_model(20, 0.02), HOIST_C64, HOIST_NO_TRANSPOSE), 13);
}

static void ilu_keeps_what_multigrid_would_not_speed_up(hoist_context *context)
{
    const struct model models[] = {assemble_box((struct box){2, 1, 1, .shift = 1e3 * I}, 30),
                                   assemble_box((struct box){2, 1, 1, .shift = -200 + I}, 60),
                                   magnetic_model(10, 2.5)};
    for (int i = 0; i < COUNT(models); i++) {
        struct fixture f = {context, models[i], .type = HOIST_C64};
        hoist_preconditioner *p;
        hoist_preconditioner_info info = {.size = sizeof info};
        fixture_open(&f);
        OK(hoist_preconditioner_create(f.matrix, NULL, &p));
        OK(hoist_preconditioner_get_info(p, &info));
        CHECK(!strcmp(info.method, "ilu"));
        OK(hoist_preconditioner_destroy(p));
        fixture_close(&f);
    }
}

/* Takes out Dirichlet rows, and minimizes the prolongator's energy. */
static struct model oblique_model(int64_t cells)
{
    return assemble_box((struct box){2, 1, 1e-3, .axis = {0.8, 0.6}, .keeps_wall = true}, cells);
}

static void single_precision_gives_the_same_bits_twice(hoist_context *context)
{
    struct fixture f = {context, oblique_model(24), HOIST_F32, .distribution = MIDDLE_EMPTY};
    const value *b = model_apply(&f.model, HOIST_NO_TRANSPOSE, random_vector(f.model.n, f.type));
    struct outcome runs[2];
    for (int i = 0; i < 2; i++) {
        fixture_open(&f);
        runs[i] = fixture_solve(&f, b, "coarse_size=30 fallback=iterative rtol=1e-4");
        fixture_close(&f);
    }
    AT_MOST(runs[0].residual, 1.01e-4);
    AT_MOST(runs[0].result.iterations, 20);
    CHECK(distance(runs[0].x, runs[1].x, f.model.n) == 0);
}

/* Fails the first owner's allocations from ever later points on. */
static void any_allocation_may_fail(hoist_context *job)
{
    const struct model models[] = {oblique_model(10), magnetic_model(6, 0.01)};
    hoist_context *context;
    OK(context_create(job->comm,
                      context_options(job->options.check ? "" : "check=1 transport=auto"), spy_on,
                      &context));
    for (int i = 0; i < COUNT(models); i++) {
        struct fixture f = {context, models[i], .type = i ? HOIST_C64 : HOIST_F64};
        hoist_status status = HOIST_ERROR_MEMORY;
        int allowed = 0;
        spy.allocations_left = INT64_MAX;
        fixture_open(&f);
        const int64_t used = counters_of(context).device_bytes_used;
        for (; status == HOIST_ERROR_MEMORY; allowed += job->size > 1 ? 3 : 1) {
            hoist_preconditioner *p;
            describe("after %d allocations", allowed);
            const struct call call = call_enter(context, __func__);
            if (context->owners)
                pool_trim(&context->owners->gpu.memory);
            OK(call_leave(call));
            spy.allocations_left = context->binding.team == 0 ? allowed : INT64_MAX;
            status = hoist_preconditioner_create(f.matrix, "coarse_size=40", &p);
            OK(hoist_preconditioner_destroy(p));
            CHECK(counters_of(context).device_bytes_used == used);
        }
        CHECK(status == HOIST_OK && allowed > 20);
        fixture_close(&f);
    }
    OK(hoist_context_destroy(context));
    CHECK(spy.live == 0);
}

static const struct test coarsening_tests[] = {TEST(stretched_cells),
                                               TEST(rotated_anisotropy),
                                               TEST(high_order),
                                               TEST(dirichlet_rows_cost_nothing),
                                               TEST(flows),
                                               TEST(eddy_currents_and_damped_waves),
                                               TEST(magnetic_laplacians),
                                               TEST(ilu_keeps_what_multigrid_would_not_speed_up),
                                               TEST(single_precision_gives_the_same_bits_twice),
                                               TEST(any_allocation_may_fail),
                                               {0}};

const struct suite suites[] = {{"coarsening", coarsening_tests}, {0}};
