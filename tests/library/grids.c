/* Multigrid on structured grids: which matrices it takes, its rate, and its algebra. */
#include "spy.h"

enum medium { UNIFORM, DROPS, TOUCHING_DROPS, FLAT_CELLS, STRETCHED, OBSTACLE, WIND };

/* Cells in boxes, as the ranks of a DMDA have them. Along z there are three slabs of equal depth,
 * and the other axes are cut at `cut`, unless that is 0. */
struct mesh {
    const char *name;
    int64_t size[3], cut[2];
    enum medium medium;
    double wall;        /* the weight of a wall's face, beside that of an inner one */
    bool periodic;      /* along x and z */
    bool boundary_rows; /* the outer cells have identity rows */
};

static int64_t row_of(const struct mesh *m, const int64_t at[3])
{
    int64_t begin[3], extent[3];
    for (int axis = 0; axis < 2; axis++) {
        begin[axis] = at[axis] < m->cut[axis] ? 0 : m->cut[axis];
        extent[axis] = at[axis] < m->cut[axis] ? m->cut[axis] : m->size[axis] - m->cut[axis];
    }
    extent[2] = m->size[2] / 3;
    begin[2] = at[2] / extent[2] * extent[2];
    return begin[2] * m->size[0] * m->size[1] +
           extent[2] * (begin[1] * m->size[0] + extent[1] * begin[0]) + at[0] - begin[0] +
           extent[0] * (at[1] - begin[1] + extent[1] * (at[2] - begin[2]));
}

static double conductivity(const struct mesh *m, const int64_t at[3])
{
    double square = 0;
    for (int axis = 0; axis < 3; axis++)
        square += pow((double)(at[axis] % 18) - 7.3, 2);
    if (m->medium == TOUCHING_DROPS)
        return (at[0] / 3 + at[1] / 3 + at[2] / 3) % 2 ? 1e4 : 1;
    if (square < 20 && (m->medium == DROPS || m->medium == OBSTACLE))
        return m->medium == DROPS ? 1000 : 0;
    return 1;
}

static double face_weight(const struct mesh *m, const int64_t at[3], const int64_t next[3],
                          int face)
{
    const double a = conductivity(m, at), b = conductivity(m, next);
    if (m->medium == FLAT_CELLS && face / 2 == 1)
        return 20;
    if (m->medium == STRETCHED && face / 2 == 0)
        return pow(1.5, (double)at[1] - (double)m->size[1] / 2);
    if (m->medium == WIND && face % 2 == 0)
        return 2 + face;
    return a * b == 0 ? 0 : 2 * a * b / (a + b);
}

static void add_row(struct model *a, const struct mesh *m, const int64_t at[3])
{
    double diagonal = 0;
    bool outer = false;
    for (int axis = 0; axis < 3; axis++)
        outer |= m->boundary_rows && (at[axis] == 0 || at[axis] == m->size[axis] - 1);
    for (int face = 0; face < 6 && !outer; face++) {
        const int axis = face / 2;
        int64_t next[3] = {at[0], at[1], at[2]};
        next[axis] += face % 2 ? 1 : -1;
        if (m->periodic && axis != 1)
            next[axis] = (next[axis] + m->size[axis]) % m->size[axis];
        if (next[axis] >= 0 && next[axis] < m->size[axis]) {
            diagonal += face_weight(m, at, next, face);
            model_add(a, row_of(m, next), -face_weight(m, at, next, face));
        } else if (m->size[axis] > 1) {
            diagonal += m->wall * face_weight(m, at, at, face);
        }
    }
    model_add(a, a->rows, diagonal == 0 ? 1 : diagonal);
    model_end_row(a);
}

static struct fixture mesh_fixture(hoist_context *context, struct mesh m, hoist_type type)
{
    const int64_t n = m.size[0] * m.size[1] * m.size[2];
    int64_t(*cells)[3] = scratch(n, sizeof *cells);
    struct model a = model_new(n, 7 * n);
    for (int64_t i = 0; i < n; i++) {
        const int64_t at[3] = {i % m.size[0], i / m.size[0] % m.size[1], i / m.size[0] / m.size[1]};
        memcpy(cells[row_of(&m, at)], at, sizeof at);
    }
    for (int64_t row = 0; row < n; row++)
        add_row(&a, &m, cells[row]);
    if (context->owners)
        context->owners->gpu.tuning.sparse.grid_rows = 1 + n / 500;
    return (struct fixture){context, a, type, .block = (int)(n / 3)};
}

/* The levels of smoothed aggregation have rows of over seven entries. */
static bool follows_grid(const struct fixture *f, const char *options)
{
    hoist_preconditioner *p;
    hoist_preconditioner_info info = {.size = sizeof info};
    OK(hoist_preconditioner_create(f->matrix, options, &p));
    OK(hoist_preconditioner_get_info(p, &info));
    OK(hoist_preconditioner_destroy(p));
    CHECK(info.levels > 1 && info.rows[0] == f->model.n);
    return info.entries[1] <= 7 * info.rows[1];
}

static value *reachable_rhs(const struct fixture *f, const struct mesh *m)
{
    value *b = random_vector(f->model.n, f->type), mean = 0;
    for (int64_t i = 0; i < f->model.n; i++)
        mean += b[i] / (double)f->model.n;
    for (int64_t i = 0; m->wall == 0 && i < f->model.n; i++)
        b[i] -= mean;
    return b;
}

static void check_rate(struct fixture f, const struct mesh *m, bool structured, int64_t most)
{
    const double rtol = f.type == HOIST_F32 || f.type == HOIST_C32 ? 1e-4 : 1e-8;
    fixture_open(&f);
    describe("%s", m->name);
    CHECK(follows_grid(&f, "coarse_size=30") == structured);
    const struct outcome o =
        fixture_solve(&f, reachable_rhs(&f, m), "coarse_size=30 rtol=%g", rtol);
    describe("%s", m->name);
    CHECK(o.result.reason == HOIST_CONVERGED_RTOL && !strcmp(o.result.preconditioner, "amg"));
    AT_MOST(o.residual, 1.1 * rtol);
    AT_MOST(o.result.iterations, most);
    fixture_close(&f);
    free_scratch();
}

static void grids_of_any_shape_converge_fast(hoist_context *context)
{
    static const struct {
        struct mesh mesh;
        int64_t most;
    } cases[] = {{{"one box", {16, 16, 36}, .wall = 2}, 11},
                 {{"odd boxes", {27, 25, 33}, {13, 12}, .wall = 1}, 13},
                 {{"periodic", {25, 12, 36}, {13}, .periodic = true}, 12},
                 {{"a plane", {97, 1, 75}, {49}, .wall = 2}, 15},
                 {{"drops", {18, 18, 36}, .medium = DROPS}, 15},
                 {{"flat cells", {12, 45, 21}, {0, 23}, FLAT_CELLS, .wall = 1}, 13},
                 {{"an obstacle", {18, 18, 18}, .medium = OBSTACLE, .wall = 2}, 12},
                 {{"wind", {25, 14, 36}, {12}, WIND, .wall = 1}, 12}};
    for (int i = 0; i < COUNT(cases); i++) {
        struct fixture f = mesh_fixture(context, cases[i].mesh, HOIST_F64);
        f.distribution = i % 2 ? EVEN : i / 2 + 1;
        model_scale(&f.model, i % 3 ? 1e-9 : -7);
        check_rate(f, &cases[i].mesh, true, cases[i].most);
    }
}

static void boundary_rows_need_no_links(hoist_context *context)
{
    const struct mesh m = {"identity rows", {15, 14, 24}, .wall = 1, .boundary_rows = true};
    check_rate(mesh_fixture(context, m, HOIST_F64), &m, true, 12);
}

static void every_type_is_served(hoist_context *context)
{
    const struct mesh m = {"types", {13, 12, 18}, {7}, .wall = 2};
    static const hoist_type types[] = {HOIST_F32, HOIST_C32, HOIST_C64};
    for (int i = 0; i < COUNT(types); i++)
        check_rate(mesh_fixture(context, m, types[i]), &m, true, types[i] == HOIST_C64 ? 11 : 6);
}

static void what_the_grid_would_serve_badly_is_left_to_algebra(hoist_context *context)
{
    const struct mesh touching = {"touching", {12, 12, 18}, .medium = TOUCHING_DROPS, .wall = 1};
    const struct mesh stretched = {"stretched", {12, 16, 18}, .medium = STRETCHED, .wall = 1};
    const struct mesh plain = {"a stray link", {12, 12, 18}, .wall = 1};
    check_rate(mesh_fixture(context, touching, HOIST_F64), &touching, false, 16);
    check_rate(mesh_fixture(context, stretched, HOIST_F64), &stretched, false, 16);

    struct fixture f = mesh_fixture(context, plain, HOIST_F64);
    fixture_open(&f);
    CHECK(follows_grid(&f, NULL) && !follows_grid(&f, "cycle_precision=full") &&
          !follows_grid(&f, "strength=0.2"));
    fixture_close(&f);
    f.model.columns[f.model.starts[500]] = 2000;
    check_rate(f, &plain, false, 16);
}

static value *apply(const struct fixture *f, hoist_preconditioner *p, hoist_transpose op,
                    const value *x)
{
    void *y = fixture_part(f, x);
    OK(hoist_preconditioner_apply(p, op, HOIST_HOST, fixture_part(f, x), y));
    return fixture_whole(f, y);
}

static double dot(const value *x, const value *y, int64_t n)
{
    double sum = 0;
    for (int64_t i = 0; i < n; i++)
        sum += creal(x[i] * y[i]);
    return sum;
}

/* y^T (M x) = (M^T y)^T x, where a symmetric matrix's M is its own transpose. */
static void the_cycle_has_an_exact_transpose(hoist_context *context)
{
    for (int i = 0; i < 6; i++) {
        const enum medium medium = i % 2 ? WIND : DROPS;
        const struct mesh m = {"", {23, 13, 33}, {12}, medium, .wall = 1, .periodic = true};
        struct fixture f = mesh_fixture(context, m, HOIST_F64);
        const int64_t n = f.model.n;
        char options[48];
        snprintf(options, sizeof options, "coarse_size=30 degree=%d", 1 + i / 2);
        describe("medium %d, %s", medium, options);
        fixture_open(&f);
        CHECK(follows_grid(&f, options));
        hoist_preconditioner *p;
        OK(hoist_preconditioner_create(f.matrix, options, &p));
        const value *x = random_vector(n, f.type), *y = random_vector(n, f.type);
        const value *mx = apply(&f, p, HOIST_NO_TRANSPOSE, x);
        const value *my = apply(&f, p, medium == WIND ? HOIST_TRANSPOSE : HOIST_NO_TRANSPOSE, y);
        AT_MOST(fabs(dot(y, mx, n) - dot(my, x, n)), 1e-9 * norm(y, n) * norm(mx, n));
        CHECK(dot(x, mx, n) > 0);
        OK(hoist_preconditioner_destroy(p));
        fixture_close(&f);
        free_scratch();
    }
}

/* Fails the first owner's allocations from ever later points on, as far as the algebraic levels. */
static void any_allocation_may_fail(hoist_context *job)
{
    hoist_context *context;
    OK(context_create(job->comm,
                      context_options(job->options.check ? "" : "check=1 transport=auto"), spy_on,
                      &context));
    const struct mesh m = {"", {12, 1, 18}, {6}, .wall = 1};
    struct fixture f = mesh_fixture(context, m, HOIST_F64);
    fixture_open(&f);
    CHECK(follows_grid(&f, "coarse_size=60"));
    const int64_t used = counters_of(context).device_bytes_used;
    hoist_status status = HOIST_ERROR_MEMORY;
    int allowed = 0;
    for (; status == HOIST_ERROR_MEMORY; allowed++) {
        hoist_preconditioner *p;
        describe("after %d allocations", allowed);
        const struct call call = call_enter(context, __func__);
        if (context->owners)
            pool_trim(&context->owners->gpu.memory);
        OK(call_leave(call));
        spy.allocations_left = context->binding.team == 0 ? allowed : INT64_MAX;
        status = hoist_preconditioner_create(f.matrix, "coarse_size=60", &p);
        CHECK(sum_over_ranks(context, status) == context->size * (int64_t)status);
        OK(hoist_preconditioner_destroy(p));
        CHECK(counters_of(context).device_bytes_used == used);
    }
    CHECK(status == HOIST_OK && allowed > 20);
    fixture_close(&f);
    OK(hoist_context_destroy(context));
    CHECK(spy.live == 0);
}

static const struct test tests[] = {TEST(grids_of_any_shape_converge_fast),
                                    TEST(boundary_rows_need_no_links),
                                    TEST(every_type_is_served),
                                    TEST(what_the_grid_would_serve_badly_is_left_to_algebra),
                                    TEST(the_cycle_has_an_exact_transpose),
                                    TEST(any_allocation_may_fail),
                                    {0}};

const struct suite suites[] = {{"grids", tests}, {0}};
