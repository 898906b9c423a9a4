/* Multigrid by nodes: its rate on vector problems, and what it finds out for itself. */
#include "solids.h"
#include "sparse/api/matrix_api.h"
#include "sparse/nodal/nodes.h"
#include "spy.h"
#include "support.h"

#define MULTIGRID "preconditioner=amg fallback=iterative coarse_size=60 max_iterations=200"

enum hints { NO_HINTS, BLOCK_SIZE, POINTS };

static void give_hints(const struct fixture *f, const struct solid *solid, enum hints hints)
{
    const int d = solid_dimensions(solid);
    if (hints == BLOCK_SIZE)
        OK(hoist_matrix_set_block_size(f->matrix, d));
    if (hints == POINTS)
        OK(hoist_matrix_set_coordinates(f->matrix, d, d, solid_points(solid) + f->first));
}

/* Without hints the ranks' rows may end inside a node. */
static struct fixture open_solid(hoist_context *context, const struct solid *solid,
                                 enum hints hints)
{
    struct fixture f = {context, solid_model(solid), HOIST_F64,
                        .block = hints == NO_HINTS ? 1 : solid_dimensions(solid)};
    fixture_open(&f);
    give_hints(&f, solid, hints);
    return f;
}

static int64_t iterations_for(const struct fixture *f, const value *b, const char *options)
{
    const struct outcome o = fixture_solve(f, b, MULTIGRID " %s", options);
    CHECK(o.result.reason == HOIST_CONVERGED_RTOL);
    AT_MOST(2, o.result.levels);
    AT_MOST(o.residual, 1.01e-8);
    return o.result.iterations;
}

static int64_t iterations_on(hoist_context *context, struct solid solid, enum hints hints)
{
    struct fixture f = open_solid(context, &solid, hints);
    const value *b = random_vector(f.model.n, f.type);
    if (solid.support == NOT_HELD)
        b = model_apply(&f.model, HOIST_NO_TRANSPOSE, b);
    const int64_t iterations = iterations_for(&f, b, "");
    fixture_close(&f);
    return iterations;
}

static hoist_preconditioner_info levels_of(const struct fixture *f)
{
    hoist_preconditioner *p;
    hoist_preconditioner_info info = {.size = sizeof info};
    OK(hoist_preconditioner_create(f->matrix, "preconditioner=amg coarse_size=60", &p));
    OK(hoist_preconditioner_get_info(p, &info));
    OK(hoist_preconditioner_destroy(p));
    return info;
}

static void counts_are_bounded_at_two_sizes(hoist_context *context)
{
    static const struct {
        const char *name;
        struct solid solid;
        enum hints hints;
        int most;
    } kinds[] = {
        {"a beam", {.cells = {8, 3, 3}}, POINTS, 15},
        {"a beam without hints", {.cells = {8, 3, 3}}, NO_HINTS, 35},
        {"a sheet", {.cells = {24, 10}}, POINTS, 16},
        {"a sheet with a block size", {.cells = {24, 10}}, BLOCK_SIZE, 27},
        {"stiff inclusions", {{18, 18}, .inclusion = 1e4}, POINTS, 34},
        {"a boundary layer", {{12, 20}, .thinnest = 1e-3}, POINTS, 26},
        {"a boundary layer in space", {{4, 4, 6}, .thinnest = 0.02}, POINTS, 28},
        {"a vector Laplacian", {{12, 20}, .thinnest = 1e-3, .uncoupled = true}, BLOCK_SIZE, 20},
        {"unit rows", {{24, 10}, .support = HELD_BY_UNIT_ROWS}, POINTS, 16},
        {"a penalty", {{24, 10}, .support = HELD_BY_PENALTY}, POINTS, 16},
        {"rollers", {{24, 10}, .support = HELD_BY_ROLLERS}, POINTS, 16},
        {"a free body", {{6, 3, 3}, .support = NOT_HELD}, POINTS, 15},
        {"a component with a large mass", {{24, 10}, .mass = 1e4}, BLOCK_SIZE, 20},
        {"convection", {{24, 10}, .wind = 1}, BLOCK_SIZE, 26},
    };
    for (int i = 0; i < COUNT(kinds); i++) {
        struct solid solid = kinds[i].solid;
        for (int size = 0; size < 2; size++) {
            describe("%s, size %d", kinds[i].name, size);
            const int64_t iterations = iterations_on(context, solid, kinds[i].hints);
            AT_MOST(iterations, kinds[i].most);
            for (int axis = 0; axis < 3; axis++)
                solid.cells[axis] *= 2;
        }
    }
}

/* Each free piece shrinks to one coarse node, whose block is rounding noise. */
static void loose_pieces_do_no_harm(hoist_context *context)
{
    enum { PIECES = 6 };
    const struct solid solids[] = {{.cells = {6, 3, 3}}, {{2, 2, 3}, NOT_HELD, .thinnest = 0.7}};
    const struct model models[] = {solid_model(&solids[0]), solid_model(&solids[1])};
    const int64_t n = models[0].n + PIECES * models[1].n;
    struct fixture f = {context, model_new(n, 81 * n), HOIST_F64, .block = 3};
    double *points = scratch(n, sizeof *points);
    for (int piece = 0; piece <= PIECES; piece++) {
        const struct model *m = &models[piece > 0];
        const int64_t first = f.model.rows;
        memcpy(points + first, solid_points(&solids[piece > 0]), (size_t)m->n * sizeof *points);
        for (int64_t i = 0; i < m->n; i++) {
            for (int64_t k = m->starts[i]; k < m->starts[i + 1]; k++)
                model_add(&f.model, first + m->columns[k], m->values[k]);
            model_end_row(&f.model);
        }
    }
    fixture_open(&f);
    OK(hoist_matrix_set_coordinates(f.matrix, 3, 3, points + f.first));
    const value *b = model_apply(&f.model, HOIST_NO_TRANSPOSE, random_vector(n, f.type));
    for (int coarse_size = 20; coarse_size <= 400; coarse_size += coarse_size / 2) {
        const struct outcome o = fixture_solve(&f, b, MULTIGRID " coarse_size=%d", coarse_size);
        AT_MOST(o.residual, 1.01e-8);
        AT_MOST(o.result.iterations, 15);
    }
    fixture_close(&f);
}

/* The strip's bending modes are outliers, which each restart of GMRES would have to find again. */
static void unit_rows_cost_no_iterations(hoist_context *context)
{
    struct solid solid = {.cells = {140, 4}};
    const int64_t by_cg = iterations_on(context, solid, BLOCK_SIZE);
    solid.support = HELD_BY_UNIT_ROWS;
    CHECK(by_cg > 35);
    AT_MOST(iterations_on(context, solid, BLOCK_SIZE), by_cg + 8);
}

static void the_block_size_is_found(hoist_context *context)
{
    const struct solid solids[] = {{.cells = {7, 4, 3}}, {.cells = {19, 12}}};
    for (int i = 0; i < COUNT(solids); i++) {
        struct fixture told = open_solid(context, &solids[i], BLOCK_SIZE);
        struct fixture untold = open_solid(context, &solids[i], NO_HINTS);
        const value *b = random_vector(told.model.n, told.type);
        AT_MOST(iterations_for(&untold, b, ""), iterations_for(&told, b, "") + 2);
        /* Coarse nodes have full blocks. */
        const int d = solid_dimensions(&solids[i]);
        const hoist_preconditioner_info info = levels_of(&untold);
        for (int level = 1; level < info.levels; level++)
            CHECK(info.rows[level] % d == 0 && info.entries[level] % ((int64_t)d * d) == 0);
        if (context->binding.teams == 1)
            CHECK(info.entries[1] == levels_of(&told).entries[1]);
        fixture_close(&told);
        fixture_close(&untold);
    }
}

/* One component of a Laplacian, whose links across thin cells cancel as a solid's do. */
static struct model stretched_scalar_model(void)
{
    const struct model both =
        solid_model(&(struct solid){{30, 11}, .thinnest = 1e-6, .uncoupled = true});
    const int64_t nx = 30, ny = 12;
    struct model m = model_new(nx * ny, 9 * nx * ny);
    for (int64_t row = 0; row < m.n; row++) {
        const int64_t from = 2 * (row % nx * ny + row / nx);
        for (int64_t k = both.starts[from]; k < both.starts[from + 1]; k++)
            model_add(&m, both.columns[k] / 2 % ny * nx + both.columns[k] / 2 / ny, both.values[k]);
        model_end_row(&m);
    }
    return m;
}

static void a_scalar_problem_is_not_taken_for_nodes(hoist_context *context)
{
    struct fixture f = {context, stretched_scalar_model(), .type = HOIST_F64};
    fixture_open(&f);
    const struct call call = call_enter(context, __func__);
    if (context->owners)
        CHECK(find_block_size(f.matrix->values.matrix) == 1);
    OK(call_leave(call));
    fixture_close(&f);
}

/* y^T (M x) = x^T (M^T y), with the second from the transposed cycle. */
static void the_transposed_cycle_is_the_transpose(hoist_context *context)
{
    const struct solid solid = {{13, 9}, .wind = 1};
    for (enum hints hints = NO_HINTS; hints <= POINTS; hints++) {
        struct fixture f = open_solid(context, &solid, hints);
        hoist_preconditioner *p;
        OK(hoist_preconditioner_create(f.matrix, "preconditioner=amg coarse_size=20", &p));
        const value *v[2] = {random_vector(f.model.n, f.type), random_vector(f.model.n, f.type)};
        value dots[2] = {0, 0};
        for (int op = 0; op < 2; op++) {
            void *part = fixture_part(&f, v[op]);
            OK(hoist_preconditioner_apply(p, (hoist_transpose)op, HOIST_HOST,
                                          fixture_part(&f, v[op]), part));
            const value *image = fixture_whole(&f, part);
            for (int64_t i = 0; i < f.model.n; i++)
                dots[op] += image[i] * v[1 - op][i];
        }
        AT_MOST(cabs(dots[0] - dots[1]), 1e-10 * cabs(dots[0]));
        OK(hoist_preconditioner_destroy(p));
        fixture_close(&f);
    }
}

static void rounding_and_repeats_keep_the_result(hoist_context *context)
{
    struct fixture f = open_solid(context, &(struct solid){.cells = {120, 4}}, POINTS);
    const value *b = random_vector(f.model.n, f.type);
    AT_MOST(iterations_for(&f, b, ""), iterations_for(&f, b, "cycle_precision=full") + 2);
    CHECK(distance(fixture_solve(&f, b, MULTIGRID).x, fixture_solve(&f, b, MULTIGRID).x,
                   f.model.n) == 0);
    fixture_close(&f);
}

/* Blocks too tall for the fused kernel, and more modes than small aggregates could hold. */
static void any_block_size_and_number_of_modes_serve(hoist_context *context)
{
    enum { MODES = 9 };
    const struct solid solid = {.cells = {20, 14}};
    const double *points = solid_points(&solid);
    struct fixture f = {context, solid_model(&solid), HOIST_F64, LAST_EMPTY, .block = 10};
    fixture_open(&f);
    const value *b = random_vector(f.model.n, f.type);
    OK(hoist_matrix_set_block_size(f.matrix, 10));
    AT_MOST(iterations_for(&f, b, ""), 19);
    const void *parts[MODES];
    for (int mode = 0; mode < MODES; mode++) {
        value *v = scratch(f.model.n, sizeof *v);
        for (int64_t row = mode % 2; row < f.model.n; row += 2) {
            const double x = points[row - mode % 2], y = points[row - mode % 2 + 1];
            v[row] = (const double[]){1, x, y, x * y, x * x}[mode / 2];
        }
        parts[mode] = fixture_part(&f, v);
    }
    OK(hoist_matrix_set_space(f.matrix, HOIST_NEAR_NULL_SPACE, 0, MODES, HOIST_HOST, parts));
    OK(hoist_matrix_set_block_size(f.matrix, 2));
    AT_MOST(iterations_for(&f, b, ""), 12);
    fixture_close(&f);
}

static void all_types_coarsen_by_nodes(hoist_context *context)
{
    const struct solid solid = {.cells = {14, 12}};
    for (hoist_type type = HOIST_F32; type <= HOIST_C64; type++) {
        struct fixture f = {context, solid_model(&solid), type, .block = 2};
        /* Structural damping, which leaves the matrix complex symmetric. */
        for (int64_t k = 0; scalar_is_complex(type) && k < f.model.starts[f.model.n]; k++)
            f.model.values[k] *= 1 + 0.2 * I;
        fixture_open(&f);
        give_hints(&f, &solid, POINTS);
        const struct outcome o =
            fixture_solve(&f, random_vector(f.model.n, type), MULTIGRID " rtol=1e-3");
        describe("type %d", (int)type);
        AT_MOST(o.residual, 1.1e-3);
        AT_MOST(o.result.iterations, 8);
        fixture_close(&f);
    }
}

static void bad_coordinates_are_refused(hoist_context *context)
{
    const struct solid solid = {.cells = {10, 6}};
    struct fixture f = open_solid(context, &solid, POINTS);
    double *points = solid_points(&solid) + f.first;
    const int64_t with_rotations = levels_of(&f).rows[1];
    FAILS(hoist_matrix_set_coordinates(f.matrix, 4, 2, points), HOIST_ERROR_ARGUMENT,
          "dimensions is 4");
    FAILS(hoist_matrix_set_coordinates(f.matrix, 2, 0, points), HOIST_ERROR_ARGUMENT,
          "rows_per_point is 0");
    FAILS(hoist_matrix_set_coordinates(f.matrix, 2, 2, NULL), HOIST_ERROR_ARGUMENT,
          "points is NULL");
    if (f.first == 0)
        points[1] = NAN;
    FAILS(hoist_matrix_set_coordinates(f.matrix, 2, 2, points), HOIST_ERROR_NOT_FINITE, "NaN");
    CHECK(levels_of(&f).rows[1] == with_rotations);
    OK(hoist_matrix_set_coordinates(f.matrix, 0, 0, NULL));
    CHECK(levels_of(&f).rows[1] < with_rotations);
    fixture_close(&f);
}

/* Fails one owner's allocations from ever later points of the set-up on. */
static void any_allocation_may_fail(hoist_context *job)
{
    hoist_context *context;
    OK(context_create(job->comm,
                      context_options(job->options.check ? "" : "check=1 transport=auto"), spy_on,
                      &context));
    struct fixture f = open_solid(context, &(struct solid){{7, 4}, .wind = 1}, NO_HINTS);
    const int64_t used = counters_of(context).device_bytes_used;
    hoist_status status = HOIST_ERROR_MEMORY;
    int allowed = 0;
    for (; status == HOIST_ERROR_MEMORY; allowed += job->size > 1 ? 5 : 1) {
        hoist_preconditioner *p;
        describe("after %d allocations", allowed);
        const struct call call = call_enter(context, __func__);
        if (context->owners)
            pool_trim(&context->owners->gpu.memory);
        OK(call_leave(call));
        spy.allocations_left = context->binding.team == 0 ? allowed : INT64_MAX;
        status = hoist_preconditioner_create(f.matrix, "preconditioner=amg coarse_size=20", &p);
        OK(hoist_preconditioner_destroy(p));
        CHECK(counters_of(context).device_bytes_used == used);
    }
    spy.allocations_left = INT64_MAX;
    CHECK(status == HOIST_OK && allowed > 20);
    fixture_close(&f);
    OK(hoist_context_destroy(context));
}

const struct test nodal_tests[] = {TEST(counts_are_bounded_at_two_sizes),
                                   TEST(loose_pieces_do_no_harm),
                                   TEST(unit_rows_cost_no_iterations),
                                   TEST(the_block_size_is_found),
                                   TEST(a_scalar_problem_is_not_taken_for_nodes),
                                   TEST(the_transposed_cycle_is_the_transpose),
                                   TEST(rounding_and_repeats_keep_the_result),
                                   TEST(any_block_size_and_number_of_modes_serve),
                                   TEST(all_types_coarsen_by_nodes),
                                   TEST(bad_coordinates_are_refused),
                                   TEST(any_allocation_may_fail),
                                   {0}};
