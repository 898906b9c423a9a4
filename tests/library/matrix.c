/* Taking matrices in, and products with them. */
#include "support.h"

#include "sparse/api/matrix_api.h"

/* Rows of every length, with columns unsorted, repeated and far apart, and some stored zeros. */
static struct model untidy_model(int64_t n, int longest, hoist_type type)
{
    struct model m = model_new(n, n * longest);
    const value *values = random_vector(n * longest, type);
    for (int64_t row = 0; row < n; row++) {
        const int length = (int)((uniform() + 1) / 2 * longest);
        for (int k = 0; k < length; k++) {
            const int64_t column =
                k % 5 == 4 ? m.columns[m.starts[row]] : (int64_t)((uniform() + 1) / 2 * (double)n);
            model_add(&m, column, k % 7 == 6 ? 0 : *values++);
        }
        model_end_row(&m);
    }
    return m;
}

static void check_product(const struct fixture *f, hoist_transpose transpose)
{
    const value *x = random_vector(f->model.n, f->type),
                *wanted = model_apply(&f->model, transpose, x);
    void *y = fixture_part(f, x);
    OK(hoist_matrix_multiply(f->matrix, transpose, HOIST_HOST, y, y));
    AT_MOST(distance(fixture_whole(f, y), wanted, f->model.n),
            20 * scalar_epsilon(f->type) * norm(wanted, f->model.n));
}

static void products_match_the_model(hoist_context *context)
{
    static const int shapes[][2] = {{0, 1},  {1, 4},   {2, 4},     {31, 9},
                                    {32, 3}, {33, 70}, {3001, 12}, {300, 400}};
    for (int i = 0; i < COUNT(shapes) * SCALAR_TYPES; i++) {
        const int *shape = shapes[i / SCALAR_TYPES];
        struct fixture f = {context, .type = i % SCALAR_TYPES, .distribution = i % DISTRIBUTIONS};
        describe("n=%d type=%d distribution=%d", shape[0], f.type, f.distribution);
        f.model = untidy_model(shape[0], shape[1], f.type);
        fixture_open(&f);
        check_product(&f, HOIST_NO_TRANSPOSE);
        check_product(&f, HOIST_TRANSPOSE);
        fixture_close(&f);
    }
}

/* Enough data for every member's ring to wrap round several times. */
static void long_arrays_pass_the_ring(hoist_context *context)
{
    const int64_t n = 300000;
    struct fixture f = {context, untidy_model(n, 8, HOIST_C64), HOIST_C64,
                        .distribution = ALL_BUT_ONE_EMPTY};
    fixture_open(&f);
    check_product(&f, HOIST_NO_TRANSPOSE);
    fixture_close(&f);
}

/* The rank's own columns, or the others through a reversed map; 32-bit and counted from one. */
static hoist_csr fortran_part(const struct fixture *f, bool own)
{
    const struct model *m = &f->model;
    int32_t *starts = scratch(f->rows + 1, sizeof *starts), *map = scratch(m->n, sizeof *map);
    int32_t *columns = scratch(m->starts[m->n], sizeof *columns), count = 0;
    value *values = scratch(m->starts[m->n], sizeof *values);
    for (int64_t i = 0; i < m->n; i++)
        map[i] = (int32_t)(m->n - i);
    starts[0] = 1;
    for (int64_t i = 0; i < f->rows; i++) {
        for (int64_t k = m->starts[f->first + i]; k < m->starts[f->first + i + 1]; k++) {
            const int64_t local = m->columns[k] - f->first;
            if (own == (local >= 0 && local < f->rows)) {
                columns[count] = (int32_t)(own ? local + 1 : m->n - m->columns[k]);
                values[count++] = m->values[k];
            }
        }
        starts[i + 1] = count + 1;
    }
    return (hoist_csr){sizeof(hoist_csr),
                       HOIST_HOST,
                       4,
                       1,
                       f->rows,
                       count,
                       starts,
                       columns,
                       to_type(f->type, values, count),
                       f->first,
                       own ? NULL : map,
                       m->n,
                       NULL};
}

static void new_values_move_nothing_else(hoist_context *context)
{
    struct fixture f = {context, untidy_model(500, 9, HOIST_F64), .type = HOIST_F64};
    fixture_distribute(&f);
    hoist_csr own = fortran_part(&f, true), others = fortran_part(&f, false);
    own.plus = &others;
    OK(hoist_matrix_create(context, f.type, &own, &f.matrix));
    check_product(&f, HOIST_TRANSPOSE);

    /* Stored zeros become entries, and the old transpose must go. */
    const int64_t entries = f.model.starts[f.model.n], before = counters_of(context).bytes_in;
    f.model.values = random_vector(entries, f.type);
    own.values = fortran_part(&f, true).values;
    others.values = fortran_part(&f, false).values;
    own.row_starts = own.columns = others.row_starts = others.columns = others.column_map = NULL;
    const int64_t staged = counters_of(context).bytes_through_host;
    OK(hoist_matrix_set_values(f.matrix, &own));
    CHECK(sum_over_ranks(context, counters_of(context).bytes_through_host - staged) == 8 * entries);
    CHECK(sum_over_ranks(context, counters_of(context).bytes_in - before) == 8 * entries);
    check_product(&f, HOIST_NO_TRANSPOSE);
    check_product(&f, HOIST_TRANSPOSE);

    own.entries += context->rank == 0;
    FAILS(hoist_matrix_set_values(f.matrix, &own), HOIST_ERROR_ARGUMENT,
          "a new pattern needs a new matrix");
    check_product(&f, HOIST_NO_TRANSPOSE);
    fixture_close(&f);
}

/* One set of values for a symmetric pattern with long rows. */
struct value_set {
    double scale;
    int zero_offset;     /* the pair of diagonals that holds stored zeros, or 0 */
    bool one_way, keeps; /* one entry differs from its mirror image; the last structure serves */
};

static struct model model_of_set(int64_t n, struct value_set set)
{
    struct model m = model_new(n, 15 * n);
    for (int64_t row = 0; row < n; row++) {
        for (int offset = -7; offset <= 7; offset++) {
            const int64_t column = (row + n + (int64_t)offset * abs(offset)) % n;
            const double size = offset == 0 ? 40 : -1 - (double)((row + column) % 5) / 3;
            const bool changed = set.one_way && row == n - 9 && offset == 6;
            const bool zero = offset != 0 && abs(offset) == set.zero_offset;
            model_add(&m, column, zero ? 0 : set.scale * (size + changed));
        }
        model_end_row(&m);
    }
    return m;
}

static void new_values_give_the_bits_of_a_new_matrix(hoist_context *context)
{
    static const struct value_set sets[] = {{.scale = 1},
                                            {1.5, .keeps = true},
                                            {0x1p40, .one_way = true, .keeps = true},
                                            {1, .zero_offset = 3},
                                            {0x1p-30, 3, .keeps = true},
                                            {1, 4, .one_way = true},
                                            {1, 4, .keeps = true},
                                            {.scale = 1}};
    const int64_t n = 701;
    const value *b = random_vector(n, HOIST_F64);
    struct fixture f = {context, model_of_set(n, sets[0]), .type = HOIST_F64};
    fixture_open(&f);
    for (int i = 1; i < COUNT(sets); i++) {
        describe("set %d", i);
        struct fixture fresh = {context, model_of_set(n, sets[i]), .type = HOIST_F64};
        fixture_open(&fresh);
        const struct values *values = &f.matrix->values;
        const struct sparse_matrix *structure = values->matrix ? values->matrix->parent : NULL;
        const hoist_csr csr = fixture_csr(&fresh);
        OK(hoist_matrix_set_values(f.matrix, &csr));
        f.model = fresh.model;
        check_product(&f, HOIST_NO_TRANSPOSE);
        if (values->matrix) {
            CHECK((values->matrix->parent == structure) == sets[i].keeps);
            CHECK(values->properties.hermitian == !sets[i].one_way);
            CHECK(values->scaling.exponent == fresh.matrix->values.scaling.exponent);
        }
        CHECK(distance(fixture_solve(&f, b, "rtol=1e-6").x, fixture_solve(&fresh, b, "rtol=1e-6").x,
                       n) == 0);
        fixture_close(&fresh);
    }
    fixture_close(&f);
}

/* Each rank's arrays lie on `device`, which need not be its owner's. */
static void solve_from_device(hoist_context *context, int device)
{
    struct fixture f = {context, model_grid((struct grid){9, 1, .twist = 0.3}), .type = HOIST_C64};
    fixture_distribute(&f);
    struct fault fault = {0};
    struct gpu gpu;
    struct gpu_queue pattern = {context->team.array_queue.backend, device, context->options.check,
                                .fault = &fault};
    const struct gpu_selection selection = gpu_select(&pattern);
    gpu_start(&gpu, &pattern, 0);
    struct scope scope = scope_open(&gpu);
    const value *b = random_vector(f.model.n, f.type);
    hoist_csr csr = fixture_csr(&f);
    csr.memory = HOIST_DEVICE;
    csr.row_starts = scope_upload(&scope, csr.row_starts, f.rows + 1, 8);
    csr.columns = scope_upload(&scope, csr.columns, csr.entries, 8);
    csr.values = scope_upload(&scope, csr.values, csr.entries, 16);
    void *on_host = fixture_part(&f, b), *x = scope_upload(&scope, on_host, f.rows, 16);

    hoist_solver *solver;
    hoist_result result = {.size = sizeof result};
    OK(hoist_matrix_create(context, f.type, &csr, &f.matrix));
    OK(hoist_solver_create(f.matrix, NULL, &solver));
    const int64_t before = counters_of(context).bytes_through_host;
    OK(hoist_matrix_set_values(f.matrix, &csr));
    OK(hoist_solve(solver, HOIST_NO_TRANSPOSE, HOIST_DEVICE, x, x, &result));
    const bool in_place = context->owners && device == context->binding.device;
    CHECK(sum_over_ranks(context, counters_of(context).bytes_through_host - before) ==
          sum_over_ranks(context, in_place ? 0 : 16 * (csr.entries + 2 * f.rows)));
    if (context->options.check || !pattern.backend->is_host)
        FAILS(hoist_solve(solver, HOIST_NO_TRANSPOSE, HOIST_DEVICE, on_host, x, &result),
              HOIST_ERROR_ARGUMENT, "b is passed as HOIST_DEVICE, but is host memory");
    /* In checking mode this fails unless Hoist has left the caller's device selected. */
    gpu_download(&gpu.queue, on_host, x, f.rows * 16);
    OK(fault_report(&fault));
    const value *image = model_apply(&f.model, HOIST_NO_TRANSPOSE, fixture_whole(&f, on_host));
    AT_MOST(distance(image, b, f.model.n), 1e-8 * norm(b, f.model.n));
    OK(hoist_solver_destroy(solver));
    fixture_close(&f);
    scope_close(&scope);
    gpu_stop(&gpu);
    gpu_restore(selection);
}

static void arrays_may_lie_on_devices(hoist_context *context)
{
    solve_from_device(context, context->binding.device);
    if (context->team.array_queue.backend->is_host && context->options.check)
        solve_from_device(context, (context->binding.device + 1) % 4);
}

/* Even and odd ranks use different devices, so the owners must renumber the rows. */
static void teams_may_interleave(hoist_context *job)
{
    hoist_context *context;
    OK(hoist_context_create(job->comm,
                            job->rank % 2
                                ? "backend=host check=1 transport=auto team_size=99 devices=3"
                                : "backend=host check=1 transport=auto team_size=99 devices=HOST-1",
                            &context));
    CHECK(context->binding.owner % 2 == job->rank % 2 &&
          context->binding.device == 1 + job->rank % 2 * 2);
    struct fixture f = {context, model_grid((struct grid){10, 1, .wind = 1}), .type = HOIST_F64};
    fixture_open(&f);
    check_product(&f, HOIST_NO_TRANSPOSE);
    check_product(&f, HOIST_TRANSPOSE);
    AT_MOST(fixture_solve(&f, random_vector(1000, f.type), "coarse_size=20").residual, 1e-8);
    f.model.values[f.model.starts[613]] = NAN;
    const hoist_csr csr = fixture_csr(&f);
    FAILS(hoist_matrix_set_values(f.matrix, &csr), HOIST_ERROR_NOT_FINITE, "row 613 ");
    fixture_close(&f);
    OK(hoist_context_destroy(context));
}

static void bad_rows_are_named_on_every_rank(hoist_context *context)
{
    static const int64_t bad_columns[] = {-1, 125, INT64_MAX, INT64_MIN};
    struct fixture f = {context, model_grid((struct grid){5, .wall = 1}), .type = HOIST_F32};
    fixture_distribute(&f);
    const int64_t at = f.model.starts[124], column = f.model.columns[at];
    hoist_csr csr = fixture_csr(&f);
    for (int i = 0; i < COUNT(bad_columns); i++) {
        f.model.columns[at] = bad_columns[i];
        FAILS(hoist_matrix_create(context, f.type, &csr, &f.matrix), HOIST_ERROR_ARGUMENT,
              "row 124 has a column out of range");
        CHECK(!f.matrix);
    }
    f.model.columns[at] = column;

    f.model.starts[2] = 1 << 30;
    csr = fixture_csr(&f);
    FAILS(hoist_matrix_create(context, f.type, &csr, &f.matrix), HOIST_ERROR_ARGUMENT,
          "row 1 has wrong bounds");
    f.model = model_grid((struct grid){5, .wall = 1});
    fixture_open(&f);
    const value kept = f.model.values[at];
    f.model.values[at] = INFINITY;
    csr = fixture_csr(&f);
    FAILS(hoist_matrix_set_values(f.matrix, &csr), HOIST_ERROR_NOT_FINITE, "row 124 ");
    f.model.values[at] = kept;
    check_product(&f, HOIST_NO_TRANSPOSE);
    fixture_close(&f);
}

static void one_ranks_misuse_fails_everywhere(hoist_context *context)
{
    const bool last = context->rank == context->size - 1;
    struct fixture f = {context, model_grid((struct grid){5, .wall = 1}), .type = HOIST_F64};
    fixture_open(&f);
    hoist_matrix *other;
    hoist_solver *solver;
    const hoist_csr good = fixture_csr(&f);
    hoist_csr bad[] = {good, good, good, good, good};
    static const char *const causes[] = {"csr->size", "index_bytes is 2", "values is NULL",
                                         "rows is -3", "past the limit"};
    bad[0].size = 8;
    bad[1].index_bytes = 2;
    bad[2].values = NULL;
    bad[3].rows = -3;
    bad[4].rows = (int64_t)1 << 40;
    for (int i = 0; i < COUNT(bad); i++)
        FAILS(hoist_matrix_create(context, f.type, last ? &bad[i] : &good, &other),
              i == 4 ? HOIST_ERROR_UNSUPPORTED : HOIST_ERROR_ARGUMENT, causes[i]);
    FAILS(hoist_matrix_create(context, f.type, last ? NULL : &good, &other), HOIST_ERROR_ARGUMENT,
          "csr is NULL");
    FAILS(hoist_matrix_set_block_size(f.matrix, last ? 1000 : 1), HOIST_ERROR_ARGUMENT,
          "does not divide");
    FAILS(hoist_solver_create(f.matrix, last ? "rtoll=1" : "", &solver), HOIST_ERROR_OPTION,
          "did you mean \"rtol\"");
    if (context->size > 1) {
        FAILS(hoist_matrix_create(context, last ? HOIST_F32 : HOIST_F64, &good, &other),
              HOIST_ERROR_ARGUMENT, "disagree on the scalar type");
        FAILS(hoist_solver_create(f.matrix, last ? "rtol=0.5" : "", &solver), HOIST_ERROR_ARGUMENT,
              "disagree on the solver's options");
    }
    check_product(&f, HOIST_NO_TRANSPOSE);
    fixture_close(&f);
}

const struct test matrix_tests[] = {TEST(products_match_the_model),
                                    TEST(long_arrays_pass_the_ring),
                                    TEST(new_values_move_nothing_else),
                                    TEST(new_values_give_the_bits_of_a_new_matrix),
                                    TEST(arrays_may_lie_on_devices),
                                    TEST(teams_may_interleave),
                                    TEST(bad_rows_are_named_on_every_rank),
                                    TEST(one_ranks_misuse_fails_everywhere),
                                    {0}};
