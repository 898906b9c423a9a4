/* Matrices whose columns have a number and a distribution of their own. */
#include "support.h"

struct rectangle {
    struct fixture rows, columns; /* the second has no entries, and only distributes vectors */
};

static struct rectangle random_rectangle(hoist_context *context, hoist_type type, int64_t rows,
                                         int64_t columns, enum distribution distribution)
{
    struct rectangle r = {
        {context, model_new(rows, 4 * rows), .type = type},
        {context, model_new(columns, 0), .type = type, .distribution = distribution}};
    const value *entries = random_vector(4 * rows, type);
    for (int64_t i = 0; i < rows; i++) {
        for (int64_t k = draw(5); k > 0; k--)
            model_add(&r.rows.model, draw(columns), *entries++);
        model_end_row(&r.rows.model);
    }
    fixture_distribute(&r.rows);
    fixture_distribute(&r.columns);
    return r;
}

static hoist_status create(struct rectangle *r)
{
    const hoist_csr csr = fixture_csr(&r->rows);
    return hoist_matrix_create_rectangular(r->rows.context, r->rows.type, &csr, r->columns.rows,
                                           &r->rows.matrix);
}

static void check_products(const struct rectangle *r)
{
    const struct model *m = &r->rows.model;
    for (int transposed = 0; transposed < 2; transposed++) {
        const struct fixture *domain = transposed ? &r->rows : &r->columns;
        const struct fixture *range = transposed ? &r->columns : &r->rows;
        const value *x = random_vector(domain->model.n, domain->type);
        value *expected = scratch(range->model.n, sizeof *expected);
        void *y = fixture_part(range, expected);
        for (int64_t i = 0; i < m->n; i++)
            for (int64_t k = m->starts[i]; k < m->starts[i + 1]; k++)
                expected[transposed ? m->columns[k] : i] +=
                    m->values[k] * x[transposed ? i : m->columns[k]];
        OK(hoist_matrix_multiply(r->rows.matrix, transposed ? HOIST_TRANSPOSE : HOIST_NO_TRANSPOSE,
                                 HOIST_HOST, fixture_part(domain, x), y));
        const bool single = domain->type == HOIST_F32 || domain->type == HOIST_C32;
        AT_MOST(distance(fixture_whole(range, y), expected, range->model.n),
                (single ? 1e-5 : 1e-14) * norm(expected, range->model.n));
    }
}

static void tall_and_wide_matrices_multiply(hoist_context *context)
{
    static const int64_t shapes[][2] = {{300, 70}, {70, 300}, {90, 90}, {40, 1}, {2, 50}};
    static const hoist_type types[] = {HOIST_F64, HOIST_C64, HOIST_F32, HOIST_C32};
    for (int i = 0; i < 2 * COUNT(shapes); i++) {
        describe("case %d", i);
        struct rectangle r = random_rectangle(context, types[i % 4], shapes[i / 2][0],
                                              shapes[i / 2][1], i % DISTRIBUTIONS);
        OK(create(&r));
        check_products(&r);
        model_scale(&r.rows.model, -4);
        const hoist_csr csr = fixture_csr(&r.rows);
        OK(hoist_matrix_set_values(r.rows.matrix, &csr));
        check_products(&r);
        fixture_close(&r.rows);
    }
}

static void columns_follow_interleaved_teams(hoist_context *job)
{
    hoist_context *context;
    OK(hoist_context_create(job->comm,
                            job->rank % 2
                                ? "backend=host check=1 transport=auto team_size=99 devices=3"
                                : "backend=host check=1 transport=auto team_size=99 devices=1",
                            &context));
    struct rectangle r = random_rectangle(context, HOIST_F64, 200, 77, EVEN);
    OK(create(&r));
    check_products(&r);
    fixture_close(&r.rows);
    OK(hoist_context_destroy(context));
}

static void what_needs_a_square_refuses(hoist_context *context)
{
    const hoist_modes_request request = {.size = sizeof request, .count = 1};
    hoist_preconditioner *preconditioner;
    hoist_solver *solver;
    hoist_direct *direct;
    hoist_modes *modes;
    for (int i = 0; i < (context->size > 1 ? 2 : 1); i++) {
        const char *words = i ? "60 by 60 with two distributions" : "is 60 by 20";
        struct rectangle r = random_rectangle(context, HOIST_F64, 60, i ? 60 : 20, FIRST_EMPTY);
        OK(create(&r));
        hoist_matrix *m = r.rows.matrix;
        FAILS(hoist_solver_create(m, "", &solver), HOIST_ERROR_ARGUMENT, words);
        FAILS(hoist_preconditioner_create(m, "", &preconditioner), HOIST_ERROR_ARGUMENT, words);
        FAILS(hoist_direct_create(m, "", &direct), HOIST_ERROR_ARGUMENT, words);
        FAILS(hoist_modes_find(m, NULL, &request, "", &modes), HOIST_ERROR_ARGUMENT, words);
        FAILS(hoist_matrix_set_block_size(m, 1), HOIST_ERROR_ARGUMENT, words);
        FAILS(hoist_matrix_set_space(m, HOIST_NULL_SPACE, 1, 0, HOIST_HOST, NULL),
              HOIST_ERROR_ARGUMENT, words);
        fixture_close(&r.rows);
    }
}

static void alike_distributions_make_a_square(hoist_context *context)
{
    struct rectangle r = {
        .rows = {context, model_grid((struct grid){5, .wall = 1}), .type = HOIST_F64}};
    fixture_distribute(&r.rows);
    r.columns = r.rows;
    OK(create(&r));
    AT_MOST(fixture_solve(&r.rows, random_vector(125, HOIST_F64), "coarse_size=20").residual, 1e-8);
    fixture_close(&r.rows);
}

static void bad_columns_are_named(hoist_context *context)
{
    struct rectangle r = random_rectangle(context, HOIST_F64, 60, 20, EVEN);
    r.rows.model.columns[0] = 20;
    FAILS(create(&r), HOIST_ERROR_ARGUMENT, "columns run from 0 to 19");
    if (context->rank == context->size - 1)
        r.columns.rows = -1;
    FAILS(create(&r), HOIST_ERROR_ARGUMENT, "local_columns is -1");
}

const struct test rectangular_tests[] = {
    TEST(tall_and_wide_matrices_multiply), TEST(columns_follow_interleaved_teams),
    TEST(what_needs_a_square_refuses),     TEST(alike_distributions_make_a_square),
    TEST(bad_columns_are_named),           {0}};
