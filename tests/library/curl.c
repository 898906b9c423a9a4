/* The auxiliary-space preconditioner's rate on edge elements, and the calls that describe them. */
#include "edge_elements.h"
#include "spy.h"

/* What becomes of the boundary's edges. */
enum boundary {
    NATURAL,
    ROWS_ZEROED,
    BOTH_ZEROED, /* rows and columns */
    PENALTY,
    EDGES_REMOVED,
    ALL_REMOVED /* the vertices too */
};

/* curl alpha curl + beta */
struct kind {
    const char *name;
    enum cell_shape shape;
    double alpha[REGIONS];
    value beta[REGIONS];
    enum boundary boundary;
    int most; /* iterations */
};

struct maxwell {
    struct edge_mesh mesh;
    /* The second has the gradient's entries, and the third only distributes the vertices. */
    struct fixture a, gradient, vertices;
    double *coordinates; /* of all the vertices that are left */
};

static const struct kind plain = {"tetrahedra", TETRAHEDRA, {1, 1}, {1, 1}, NATURAL, 10};

static void add_row(struct model *a, const struct kind *kind, const struct edge_mesh *mesh, int i,
                    const int64_t *numbers)
{
    const struct edge *edge = &mesh->edges[i];
    const bool zeroed =
        edge->on_boundary && (kind->boundary == ROWS_ZEROED || kind->boundary == BOTH_ZEROED);
    for (int k = 0; k < edge->count && !zeroed; k++) {
        const struct coupling *c = &edge->couplings[k];
        value entry = c->edge == i && edge->on_boundary && kind->boundary == PENALTY ? 1e20 : 0;
        for (int r = 0; r < REGIONS; r++)
            entry += kind->alpha[r] * c->curl[r] + kind->beta[r] * c->mass[r];
        if (numbers[c->edge] >= 0 &&
            !(kind->boundary == BOTH_ZEROED && mesh->edges[c->edge].on_boundary))
            model_add(a, numbers[c->edge], entry);
    }
    if (zeroed)
        model_add(a, numbers[i], 1);
    model_end_row(a);
}

static hoist_matrix *create_transfer(struct fixture *rows, int64_t local_columns)
{
    hoist_matrix *matrix;
    fixture_distribute(rows);
    const hoist_csr csr = fixture_csr(rows);
    OK(hoist_matrix_create_rectangular(rows->context, rows->type, &csr, local_columns, &matrix));
    return matrix;
}

/* Makes the matrix and the gradient. The first rank holds no vertices. */
static struct maxwell assemble(hoist_context *context, hoist_type type, const struct kind *kind,
                               struct edge_mesh mesh)
{
    struct maxwell m = {mesh, .coordinates = scratch(mesh.vertex_count, 3 * sizeof(double))};
    int64_t *edges = scratch(mesh.edge_count, sizeof *edges), rows = 0;
    int64_t *vertices = scratch(mesh.vertex_count, sizeof *vertices), columns = 0;
    for (int i = 0; i < mesh.edge_count; i++)
        edges[i] = kind->boundary >= EDGES_REMOVED && mesh.edges[i].on_boundary ? -1 : rows++;
    for (int64_t i = 0; i < mesh.vertex_count; i++) {
        memcpy(&m.coordinates[columns * mesh.dimensions], &mesh.coordinates[i * mesh.dimensions],
               (size_t)mesh.dimensions * sizeof(double));
        vertices[i] = kind->boundary == ALL_REMOVED && mesh.on_boundary[i] ? -1 : columns++;
    }
    m.a = (struct fixture){context, model_new(rows, MOST_COUPLINGS * rows), .type = type};
    m.gradient = (struct fixture){context, model_new(rows, 2 * rows), .type = type};
    m.vertices =
        (struct fixture){context, model_new(columns, 0), .type = type, .distribution = FIRST_EMPTY};
    for (int i = 0; i < mesh.edge_count; i++) {
        if (edges[i] < 0)
            continue;
        add_row(&m.a.model, kind, &mesh, i, edges);
        for (int end = 0; end < 2; end++)
            if (vertices[mesh.edges[i].ends[end]] >= 0)
                model_add(&m.gradient.model, vertices[mesh.edges[i].ends[end]], 2 * end - 1);
        model_end_row(&m.gradient.model);
    }
    fixture_open(&m.a);
    fixture_distribute(&m.vertices);
    m.gradient.matrix = create_transfer(&m.gradient, m.vertices.rows);
    return m;
}

static hoist_status give_coordinates(const struct maxwell *m, int flags)
{
    return hoist_matrix_set_gradient(m->a.matrix, m->gradient.matrix, m->mesh.dimensions,
                                     m->coordinates + m->vertices.first * m->mesh.dimensions,
                                     flags);
}

static void close_maxwell(struct maxwell *m)
{
    fixture_close(&m->gradient);
    fixture_close(&m->a);
}

/* b lies in the range, as a singular matrix needs. */
static value *right_side(const struct maxwell *m, hoist_transpose op)
{
    return model_apply(&m->a.model, op, random_vector(m->a.model.n, m->a.type));
}

static int64_t count_iterations(const struct maxwell *m, hoist_transpose op)
{
    const double rtol = m->a.type == HOIST_F32 ? 1e-4 : 1e-8;
    char options[80];
    hoist_solver *solver;
    snprintf(options, sizeof options,
             "coarse_size=40 fallback=iterative max_iterations=200 rtol=%g", rtol);
    OK(hoist_solver_create(m->a.matrix, options, &solver));
    const struct outcome o = fixture_run(&m->a, solver, op, right_side(m, op), NULL);
    OK(hoist_solver_destroy(solver));
    CHECK(o.result.reason > 0 && !strcmp(o.result.preconditioner, "ams"));
    AT_MOST(o.residual, 1.01 * rtol);
    return o.result.iterations;
}

/* The larger mesh has about seven times the edges. */
static void check_kinds(hoist_context *context, hoist_type type, const struct kind *kinds,
                        int count)
{
    static const int sides[][2] = {[TETRAHEDRA] = {4, 8},
                                   [HEXAHEDRA] = {4, 8},
                                   [TRIANGLES] = {12, 32},
                                   [QUADRILATERALS] = {12, 32}};
    for (int i = 0; i < 2 * count; i++) {
        const struct kind *kind = &kinds[i / 2];
        describe("%s, size %d", kind->name, i % 2);
        struct maxwell m =
            assemble(context, type, kind, edge_mesh_create(kind->shape, sides[kind->shape][i % 2]));
        OK(give_coordinates(&m, 0));
        AT_MOST(count_iterations(&m, HOIST_NO_TRANSPOSE), kind->most);
        close_maxwell(&m);
        free_scratch();
    }
}

static void every_shape_converges_fast(hoist_context *context)
{
    const struct kind kinds[] = {
        plain,
        {"hexahedra", HEXAHEDRA, {1, 1}, {1, 1}, NATURAL, 8},
        {"triangles", TRIANGLES, {1, 1}, {1, 1}, NATURAL, 11},
        {"quadrilaterals", QUADRILATERALS, {1, 1}, {1, 1}, BOTH_ZEROED, 10}};
    check_kinds(context, HOIST_F64, kinds, COUNT(kinds));
    check_kinds(context, HOIST_F32, &plain, 1);
}

static void dirichlet_edges_may_take_any_form(hoist_context *context)
{
    static const struct kind kinds[] = {
        {"zeroed rows", TETRAHEDRA, {1e6, 1e6}, {1e6, 1e6}, ROWS_ZEROED, 10},
        {"zeroed rows and columns", HEXAHEDRA, {1e-6, 1e-6}, {1e-6, 1e-6}, BOTH_ZEROED, 8},
        {"a penalty", TRIANGLES, {1, 1}, {1, 1}, PENALTY, 12},
        {"no such edges", TETRAHEDRA, {1, 1}, {1, 1}, EDGES_REMOVED, 10},
        {"nor their vertices", TETRAHEDRA, {1, 1}, {1, 1}, ALL_REMOVED, 29}};
    check_kinds(context, HOIST_F64, kinds, COUNT(kinds));
}

static void coefficients_may_jump(hoist_context *context)
{
    static const struct kind kinds[] = {
        {"iron", TETRAHEDRA, {1, 1e-4}, {1, 1}, BOTH_ZEROED, 14},
        {"a conductor", HEXAHEDRA, {1, 1}, {1, 1e6}, NATURAL, 11},
        {"both", TETRAHEDRA, {1, 1e4}, {1e3, 1e-1}, NATURAL, 20},
        {"a negative matrix", TRIANGLES, {-1, -1e2}, {-1e2, -1}, NATURAL, 15},
        {"a long wave", HEXAHEDRA, {1, 1}, {-1, -2}, BOTH_ZEROED, 10}};
    check_kinds(context, HOIST_F64, kinds, COUNT(kinds));
}

/* A tiny term is solved for down to the rounding floor, which takes about twice the iterations. */
static void the_mass_term_may_vanish(hoist_context *context)
{
    static const struct kind kinds[] = {
        {"zero", TETRAHEDRA, {1, 1}, {0, 0}, NATURAL, 10},
        {"zero, in a perfect conductor", HEXAHEDRA, {1, 1e-3}, {0, 0}, ROWS_ZEROED, 8},
        {"zero around a conductor", TETRAHEDRA, {1, 1}, {0, 1}, BOTH_ZEROED, 10},
        {"zero in a cavity", TRIANGLES, {1, 1}, {1, 0}, NATURAL, 11},
        {"tiny", HEXAHEDRA, {1, 1}, {1e-8, 1e-8}, NATURAL, 14},
        {"at the rounding", TETRAHEDRA, {1, 1}, {3e-12, 1e-10}, NATURAL, 35}};
    check_kinds(context, HOIST_F64, kinds, COUNT(kinds));
}

static void eddy_currents_are_complex(hoist_context *context)
{
    const struct kind kinds[] = {
        {"a conductor in air", TETRAHEDRA, {1, 1e-2}, {0, 1e2 * I}, BOTH_ZEROED, 25},
        {"regularized air", HEXAHEDRA, {1, 1}, {1e-2, 1e3 * I}, NATURAL, 17},
        {"a lossy medium", TRIANGLES, {1, 1}, {-1 + 10 * I, -1 + 10 * I}, ROWS_ZEROED, 14}};
    check_kinds(context, HOIST_C64, kinds, COUNT(kinds));
}

/* y^T (M x) = x^T (M^T y) */
static void the_transpose_is_exact(hoist_context *context)
{
    static const struct kind kind = {"", TETRAHEDRA, {1, 3}, {5, 1}, ROWS_ZEROED, 14};
    struct maxwell m = assemble(context, HOIST_F64, &kind, edge_mesh_create(TETRAHEDRA, 5));
    const value *x[] = {random_vector(m.a.model.n, HOIST_F64),
                        random_vector(m.a.model.n, HOIST_F64)};
    hoist_preconditioner *preconditioner;
    value products[2] = {0};
    OK(give_coordinates(&m, 0));
    OK(hoist_preconditioner_create(m.a.matrix, "coarse_size=40", &preconditioner));
    AT_MOST(count_iterations(&m, HOIST_TRANSPOSE), kind.most);
    OK(hoist_matrix_set_gradient(m.a.matrix, NULL, 0, NULL, 0));
    for (int t = 0; t < 2; t++) {
        void *part = fixture_part(&m.a, x[t]);
        OK(hoist_preconditioner_apply(preconditioner, t ? HOIST_TRANSPOSE : HOIST_NO_TRANSPOSE,
                                      HOIST_HOST, fixture_part(&m.a, x[t]), part));
        const value *image = fixture_whole(&m.a, part);
        for (int64_t i = 0; i < m.a.model.n; i++)
            products[t] += x[1 - t][i] * image[i];
    }
    AT_MOST(cabs(products[0] - products[1]), 1e-9 * cabs(products[0]));
    OK(hoist_preconditioner_destroy(preconditioner));
    close_maxwell(&m);
}

/* Of `count` components from `first` on. */
static hoist_matrix *create_interpolation(const struct maxwell *m, int first, int count)
{
    const int64_t n = m->a.model.n;
    struct fixture rows = {m->a.context, model_new(n, 6 * n), .type = m->a.type};
    for (int i = 0; i < n; i++) {
        for (int k = 0; k < 2 * count; k++)
            model_add(&rows.model, m->mesh.edges[i].ends[k % 2] * count + k / 2,
                      edge_extent(&m->mesh, i, first + k / 2) / 2);
        model_end_row(&rows.model);
    }
    return create_transfer(&rows, count * m->vertices.rows);
}

static void other_descriptions_do_as_well(hoist_context *context)
{
    struct maxwell m = assemble(context, HOIST_F64, &plain, edge_mesh_create(TETRAHEDRA, 5));
    hoist_matrix *a = m.a.matrix, *g = m.gradient.matrix, *pi[4];
    double *extents = scratch(m.a.rows, 3 * sizeof *extents);
    for (int i = 0; i < 3 * m.a.rows; i++)
        extents[i] = edge_extent(&m.mesh, (int)m.a.first + i / 3, i % 3);
    for (int k = 0; k < 4; k++)
        pi[k] = create_interpolation(&m, k % 3, k < 3 ? 1 : 3);
    OK(hoist_matrix_set_gradient(a, g, 0, NULL, 0));
    AT_MOST(plain.most + 1, count_iterations(&m, HOIST_NO_TRANSPOSE));
    for (int way = 0; way < 3; way++) {
        describe("way %d", way);
        OK(hoist_matrix_set_gradient(a, NULL, 0, NULL, 0));
        OK(way == 0 ? hoist_matrix_set_gradient(a, g, 3, extents, HOIST_EDGE_VECTORS)
                    : hoist_matrix_set_interpolations(a, g, 3, way == 1 ? 3 : 1,
                                                      way == 1 ? pi : pi + 3));
        AT_MOST(count_iterations(&m, HOIST_NO_TRANSPOSE), plain.most);
    }
    for (int k = 0; k < 4; k++)
        OK(hoist_matrix_destroy(pi[k]));
    close_maxwell(&m);
}

/* The gradient's handle is gone by then. */
static void new_values_keep_the_spaces_and_the_bits(hoist_context *context)
{
    static const struct kind other = {"", TETRAHEDRA, {1, 9}, {0, 0}, NATURAL, 12};
    struct maxwell m = assemble(context, HOIST_F64, &plain, edge_mesh_create(TETRAHEDRA, 5));
    struct maxwell fresh = assemble(context, HOIST_F64, &other, m.mesh);
    OK(give_coordinates(&m, 0));
    OK(give_coordinates(&fresh, HOIST_ZERO_MASS));
    fixture_close(&m.gradient);
    AT_MOST(count_iterations(&m, HOIST_NO_TRANSPOSE), plain.most);
    const hoist_csr csr = fixture_csr(&fresh.a);
    OK(hoist_matrix_set_values(m.a.matrix, &csr));
    m.a.model = fresh.a.model;
    const value *b = right_side(&m, HOIST_NO_TRANSPOSE);
    const struct outcome o = fixture_solve(&m.a, b, "coarse_size=40");
    AT_MOST(o.residual, 1e-8);
    AT_MOST(o.result.iterations, other.most);
    CHECK(distance(o.x, fixture_solve(&fresh.a, b, "coarse_size=40").x, m.a.model.n) == 0);
    close_maxwell(&fresh);
    fixture_close(&m.a);
}

static void short_waves_are_solved_too(hoist_context *context)
{
    static const struct kind kind = {"", TETRAHEDRA, {1, 1}, {-150, -300}, BOTH_ZEROED, 0};
    struct maxwell m = assemble(context, HOIST_F64, &kind, edge_mesh_create(TETRAHEDRA, 5));
    OK(give_coordinates(&m, 0));
    const struct outcome o =
        fixture_solve(&m.a, right_side(&m, HOIST_NO_TRANSPOSE), "coarse_size=40");
    CHECK(o.result.reason > 0);
    AT_MOST(o.residual, 1e-8);
    close_maxwell(&m);
}

static void what_does_not_fit_is_refused(hoist_context *context)
{
    struct maxwell m = assemble(context, HOIST_F64, &plain, edge_mesh_create(TETRAHEDRA, 3));
    struct maxwell small = assemble(context, HOIST_F64, &plain, edge_mesh_create(TETRAHEDRA, 2));
    struct maxwell single = assemble(context, HOIST_F32, &plain, m.mesh);
    hoist_matrix *a = m.a.matrix, *g = m.gradient.matrix, *none = NULL;
    hoist_preconditioner *preconditioner;
    const hoist_status argument = HOIST_ERROR_ARGUMENT;
    FAILS(hoist_preconditioner_create(a, "preconditioner=ams", &preconditioner), argument,
          "needs the discrete gradient");
    OK(give_coordinates(&m, 0));
    FAILS(hoist_matrix_set_gradient(a, small.gradient.matrix, 0, NULL, 0), argument,
          "the gradient has 98 rows");
    FAILS(hoist_matrix_set_gradient(a, single.gradient.matrix, 0, NULL, 0), argument, "type");
    FAILS(hoist_matrix_set_gradient(g, g, 0, NULL, 0), argument, "square");
    FAILS(hoist_matrix_set_gradient(a, g, 4, m.coordinates, 0), argument, "dimensions is 4");
    FAILS(hoist_matrix_set_gradient(a, g, 3, NULL, 0), argument, "coordinates");
    FAILS(hoist_matrix_set_gradient(a, NULL, 3, m.coordinates, 0), argument, "gradient is NULL");
    FAILS(give_coordinates(&m, 4), argument, "flags is 4");
    FAILS(hoist_matrix_set_interpolations(a, g, 3, 2, &g), argument, "2 interpolations");
    FAILS(hoist_matrix_set_interpolations(a, g, 3, 1, &none), argument, "is NULL");
    FAILS(hoist_matrix_set_interpolations(a, g, 3, 1, &g), argument, "not 3 for each vertex");
    if (context->size > 1) {
        struct fixture moved = m.gradient;
        moved.distribution = LAST_EMPTY;
        moved.matrix = create_transfer(&moved, m.vertices.rows);
        FAILS(hoist_matrix_set_gradient(a, moved.matrix, 0, NULL, 0), argument,
              "not distributed like");
        FAILS(give_coordinates(&m, context->rank ? 0 : HOIST_ZERO_MASS), argument, "disagree");
        fixture_close(&moved);
    }
    m.coordinates[100] = NAN;
    FAILS(give_coordinates(&m, 0), HOIST_ERROR_NOT_FINITE, "coordinates of a vertex");
    AT_MOST(count_iterations(&m, HOIST_NO_TRANSPOSE), plain.most);
    close_maxwell(&single);
    close_maxwell(&small);
    close_maxwell(&m);
}

/* Fails the first owner's allocations from ever later points on. */
static void any_allocation_may_fail(hoist_context *job)
{
    static const struct kind kind = {"", TRIANGLES, {1, 1}, {0, 1}, ROWS_ZEROED, 0};
    hoist_status status = HOIST_ERROR_MEMORY;
    hoist_context *context;
    int allowed = 0;
    OK(context_create(job->comm,
                      context_options(job->options.check ? "" : "check=1 transport=auto"), spy_on,
                      &context));
    spy.allocations_left = INT64_MAX;
    struct maxwell m = assemble(context, HOIST_F64, &kind, edge_mesh_create(TRIANGLES, 5));
    hoist_matrix *whole = create_interpolation(&m, 0, 2);
    const int64_t used = counters_of(context).device_bytes_used;
    for (; status == HOIST_ERROR_MEMORY; allowed += 3) {
        hoist_preconditioner *p = NULL;
        describe("after %d allocations", allowed);
        const struct call call = call_enter(context, __func__);
        if (context->owners)
            pool_trim(&context->owners->gpu.memory);
        OK(call_leave(call));
        spy.allocations_left = context->binding.team == 0 ? allowed : INT64_MAX;
        status = hoist_matrix_set_interpolations(m.a.matrix, NULL, 2, 1, &whole);
        status = status ? status : give_coordinates(&m, 0);
        status = status ? status : hoist_preconditioner_create(m.a.matrix, "coarse_size=40", &p);
        OK(hoist_preconditioner_destroy(p));
        OK(hoist_matrix_set_gradient(m.a.matrix, NULL, 0, NULL, 0));
        CHECK(counters_of(context).device_bytes_used == used);
    }
    CHECK(status == HOIST_OK && allowed > 50);
    OK(hoist_matrix_destroy(whole));
    close_maxwell(&m);
    OK(hoist_context_destroy(context));
    CHECK(spy.live == 0);
}

static const struct test fault_tests[] = {TEST(any_allocation_may_fail), {0}};
static const struct test rate_tests[] = {
    TEST(every_shape_converges_fast), TEST(dirichlet_edges_may_take_any_form),
    TEST(coefficients_may_jump),      TEST(the_mass_term_may_vanish),
    TEST(eddy_currents_are_complex),  {0}};
static const struct test call_tests[] = {TEST(the_transpose_is_exact),
                                         TEST(other_descriptions_do_as_well),
                                         TEST(new_values_keep_the_spaces_and_the_bits),
                                         TEST(short_waves_are_solved_too),
                                         TEST(what_does_not_fit_is_refused),
                                         {0}};
const struct suite suites[] = {
    {"calls", call_tests}, {"rates", rate_tests}, {"faults", fault_tests}, {0}};
