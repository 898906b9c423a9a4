/* Many right-hand sides: each column comes out as from a single call, in fewer passes. */
#include "spy.h"

#include "gpu/kernels/sparse/table.h"

/* Whole columns, and this rank's rows of them with padding in between. */
struct sides {
    int count;
    int64_t leading;
    value **whole;
    char *parts;
};

enum { PADDING = 3, TWO_TURNS = COLUMNS_AT_ONCE + 3 };

static void *part_of(const struct fixture *f, const struct sides *block, int j)
{
    return block->parts + j * block->leading * scalar_bytes(f->type);
}

/* Without `whole`, all is NaN, as the padding always is. */
static struct sides make_block(const struct fixture *f, value **whole, int count)
{
    const int64_t size = scalar_bytes(f->type);
    struct sides block = {count, f->rows + PADDING, .whole = whole};
    block.parts = scratch(count * block.leading, (size_t)size);
    memset(block.parts, 0xff, (size_t)(count * block.leading * size));
    for (int j = 0; whole && j < count; j++)
        memcpy(part_of(f, &block, j), fixture_part(f, whole[j]), (size_t)(f->rows * size));
    return block;
}

static void check_padding(const struct fixture *f, const struct sides *block)
{
    const int64_t size = scalar_bytes(f->type);
    for (int j = 0; j < block->count; j++)
        for (int64_t i = f->rows * size; i < block->leading * size; i++)
            CHECK(((const unsigned char *)part_of(f, block, j))[i] == 0xff);
}

static bool is_single(hoist_type type)
{
    return scalar_epsilon(type) > 1e-10;
}

/* Images of random vectors, of which some are zero, equal, huge, tiny or smooth. */
static struct sides varied_sides(const struct fixture *f, hoist_transpose op, int count)
{
    const int64_t n = f->model.n;
    const double huge = is_single(f->type) ? 0x1p60 : 0x1p400;
    value **b = scratch(count, sizeof *b);
    for (int j = 0; j < count; j++) {
        value *x = random_vector(n, f->type);
        const double factors[] = {1, 0, huge, 1, 1 / huge, 1};
        for (int64_t i = 0; i < n; i++)
            x[i] = factors[j % 6] * (j % 6 == 5 ? (double)(i % 64) / 64 : x[i]);
        b[j] = j % 6 == 3 ? b[j - 3] : model_apply(&f->model, op, x);
        from_type(f->type, to_type(f->type, b[j], n), b[j], n);
    }
    return make_block(f, b, count);
}

static hoist_result *solve_block(const struct fixture *f, hoist_solver *solver, hoist_transpose op,
                                 const struct sides *b, const struct sides *x)
{
    hoist_result *results = scratch(b->count, sizeof *results);
    results->size = sizeof *results;
    OK(hoist_solve_many(solver, op, HOIST_HOST, b->count, b->parts, b->leading, x->parts,
                        x->leading, results));
    check_padding(f, x);
    return results;
}

static double residual_of(const struct fixture *f, hoist_transpose op, const struct sides *b,
                          const struct sides *x, int j)
{
    const value *image = model_apply(&f->model, op, fixture_whole(f, part_of(f, x, j)));
    const double error = distance(image, b->whole[j], f->model.n);
    return error == 0 ? 0 : error / norm(b->whole[j], f->model.n);
}

/* Each column is solved, by the model, and ends as a solver of its own would end. Sums may be taken
 * in another order, which can move a count by one. */
static void check_like_single_solves(const struct fixture *f, hoist_transpose op, int count,
                                     const char *words)
{
    const double rtol = is_single(f->type) ? 1e-4 : 1e-8;
    const struct sides b = varied_sides(f, op, count), x = make_block(f, NULL, count);
    char options[256];
    hoist_solver *solver;
    snprintf(options, sizeof options, "rtol=%g coarse_size=40 %s", rtol, words);
    OK(hoist_solver_create(f->matrix, options, &solver));
    const hoist_result *results = solve_block(f, solver, op, &b, &x);
    for (int j = 0; j < count; j++) {
        describe("type %d, op %d, %s, column %d", f->type, op, options, j);
        CHECK(results[j].reason > 0);
        AT_MOST(residual_of(f, op, &b, &x, j), (strstr(words, "norm=") ? 100 : 1.1) * rtol);
        if (j > 5 && j + 1 < count)
            continue;
        const struct outcome alone = fixture_run(f, solver, op, b.whole[j], NULL);
        CHECK(results[j].reason == alone.result.reason);
        CHECK(strcmp(results[j].krylov, alone.result.krylov) == 0);
        AT_MOST(llabs(results[j].iterations - alone.result.iterations), 1);
        AT_MOST(fabs(results[j].rhs_norm - alone.result.rhs_norm), 1e-6 * alone.result.rhs_norm);
    }
    CHECK(memcmp(part_of(f, &x, 0), part_of(f, &x, 3), (size_t)(f->rows * scalar_bytes(f->type))) ==
          0);
    OK(hoist_solver_destroy(solver));
}

static void every_method_solves_each_column_as_it_would_alone(hoist_context *context)
{
    static const char *const options[] = {"krylov=cg",
                                          "krylov=minres preconditioner=jacobi",
                                          "krylov=gmres restart=4",
                                          "krylov=fgmres",
                                          "krylov=bicgstab",
                                          "preconditioner=chebyshev",
                                          "preconditioner=ilu",
                                          "krylov=cg norm=natural",
                                          "krylov=gmres norm=preconditioned restart=5"};
    struct fixture f = {context, model_grid((struct grid){7, .wall = 1}), .type = HOIST_F64};
    fixture_open(&f);
    check_like_single_solves(&f, HOIST_NO_TRANSPOSE, TWO_TURNS, "");
    for (int i = 0; i < COUNT(options); i++)
        check_like_single_solves(&f, HOIST_NO_TRANSPOSE, 6, options[i]);
    fixture_close(&f);
}

static void every_type_and_orientation_is_solved(hoist_context *context)
{
    static const hoist_type types[] = {HOIST_F32, HOIST_F64, HOIST_C32, HOIST_C64};
    for (int i = 0; i < COUNT(types); i++) {
        const struct grid grid = {6, 1, .wind = 2, .twist = scalar_is_complex(types[i]) ? 0.3 : 0};
        struct fixture f = {context, model_grid(grid), types[i],
                            .distribution = (enum distribution)i};
        fixture_open(&f);
        check_like_single_solves(&f, HOIST_NO_TRANSPOSE, 5, "");
        check_like_single_solves(&f, HOIST_TRANSPOSE, 7, "");
        fixture_close(&f);
    }
}

static void singular_systems_are_solved(hoist_context *context)
{
    struct fixture f = {context, model_grid((struct grid){7, .wall = 0}), .type = HOIST_F64};
    fixture_open(&f);
    check_like_single_solves(&f, HOIST_NO_TRANSPOSE, 6, "");
    fixture_close(&f);
}

/* Its diagonal is positive, so CG starts, and every column must change its method. */
static void an_indefinite_system_goes_column_by_column(hoist_context *context)
{
    struct fixture f = {context, model_grid((struct grid){6, 1, .shift = -1}), .type = HOIST_F64};
    fixture_open(&f);
    check_like_single_solves(&f, HOIST_NO_TRANSPOSE, 5,
                             "fallback=iterative preconditioner=jacobi restart=200");
    fixture_close(&f);
}

static void columns_start_from_their_guesses_and_fail_alone(hoist_context *context)
{
    enum { EXACT, NEAR, FAR, NOT_FINITE, SIDES };
    struct fixture f = {context, model_grid((struct grid){7, .wall = 1}), .type = HOIST_F64};
    fixture_open(&f);
    value *sides[SIDES], *guesses[SIDES];
    for (int j = 0; j < SIDES; j++) {
        guesses[j] = random_vector(f.model.n, f.type);
        sides[j] = model_apply(&f.model, HOIST_NO_TRANSPOSE, guesses[j]);
    }
    guesses[NEAR][5] += 1e-4;
    guesses[FAR] = guesses[EXACT];
    sides[NOT_FINITE][7] = NAN;
    const struct sides b = make_block(&f, sides, SIDES), x = make_block(&f, guesses, SIDES);
    hoist_solver *solver;
    OK(hoist_solver_create(f.matrix, "guess=given coarse_size=40", &solver));
    const hoist_result *results = solve_block(&f, solver, HOIST_NO_TRANSPOSE, &b, &x);
    CHECK(results[EXACT].iterations == 0 && results[NEAR].iterations > 0);
    CHECK(results[NEAR].iterations < results[FAR].iterations);
    CHECK(results[NOT_FINITE].reason == HOIST_DIVERGED_NOT_FINITE);
    for (int j = 0; j < NOT_FINITE; j++)
        AT_MOST(residual_of(&f, HOIST_NO_TRANSPOSE, &b, &x, j), 1e-8);
    OK(hoist_solver_destroy(solver));
    fixture_close(&f);
}

static int count_starts(void *starts, int64_t iteration, double norm, hoist_reason *reason)
{
    (void)norm;
    (void)reason;
    *(int *)starts += iteration == 0;
    return 0;
}

static void a_monitor_hears_each_column_in_place(hoist_context *context)
{
    struct fixture f = {context, model_grid((struct grid){5, .wall = 1}), .type = HOIST_F64};
    fixture_open(&f);
    const struct sides b = varied_sides(&f, HOIST_NO_TRANSPOSE, 4);
    hoist_solver *solver;
    int starts = 0;
    OK(hoist_solver_create(f.matrix, "coarse_size=40", &solver));
    OK(hoist_solver_set_monitor(solver, count_starts, &starts, 0));
    solve_block(&f, solver, HOIST_NO_TRANSPOSE, &b, &b);
    CHECK(starts == b.count);
    for (int j = 0; j < b.count; j++)
        AT_MOST(residual_of(&f, HOIST_NO_TRANSPOSE, &b, &b, j), 1e-8);
    OK(hoist_solver_destroy(solver));
    fixture_close(&f);
}

static void check_like_single_applications(const struct fixture *f, const char *options)
{
    hoist_preconditioner *p;
    OK(hoist_preconditioner_create(f->matrix, options, &p));
    for (hoist_transpose op = HOIST_NO_TRANSPOSE; op <= HOIST_TRANSPOSE; op++) {
        const struct sides x = varied_sides(f, op, TWO_TURNS), y = make_block(f, NULL, TWO_TURNS);
        OK(hoist_preconditioner_apply_many(p, op, HOIST_HOST, x.count, x.parts, x.leading, y.parts,
                                           y.leading));
        check_padding(f, &y);
        for (int j = 0; j < x.count; j++) {
            describe("%s, op %d, column %d", options, op, j);
            void *part = part_of(f, &x, j);
            OK(hoist_preconditioner_apply(p, op, HOIST_HOST, part, part));
            const value *alone = fixture_whole(f, part);
            AT_MOST(distance(fixture_whole(f, part_of(f, &y, j)), alone, f->model.n),
                    1e-13 * norm(alone, f->model.n));
        }
    }
    OK(hoist_preconditioner_destroy(p));
}

/* Each unknown becomes a node of three, coupled by a definite block. */
static struct model model_of_nodes(struct model scalar)
{
    struct model m = model_new(3 * scalar.n, 9 * scalar.starts[scalar.n]);
    for (int64_t row = 0; row < m.n; row++) {
        for (int64_t k = scalar.starts[row / 3]; k < scalar.starts[row / 3 + 1]; k++)
            for (int c = 0; c < 3; c++)
                model_add(&m, 3 * scalar.columns[k] + c, scalar.values[k] * (c == row % 3 ? 4 : 1));
        model_end_row(&m);
    }
    return m;
}

static void a_preconditioner_treats_each_column_as_it_would_alone(hoist_context *context)
{
    struct fixture f = {context, model_problem("convect", 8), .type = HOIST_F64};
    fixture_open(&f);
    check_like_single_applications(&f, "coarse_size=30");
    check_like_single_applications(&f, "preconditioner=chebyshev");
    fixture_close(&f);

    f = (struct fixture){context, model_of_nodes(model_grid((struct grid){6, .wall = 1})),
                         HOIST_F64, .block = 3};
    fixture_open(&f);
    OK(hoist_matrix_set_block_size(f.matrix, 3));
    check_like_single_applications(&f, "coarse_size=30");
    check_like_single_solves(&f, HOIST_NO_TRANSPOSE, 7, "");
    fixture_close(&f);
}

/* The grid's Laplacian, with a constraint on every fourth pair of unknowns and one on their sum. */
static struct model model_of_constraints(struct model a)
{
    const int64_t pairs = a.n / 4, last = a.n + pairs;
    struct model m = model_new(last + 1, a.starts[a.n] + 4 * a.n);
    for (int64_t row = 0; row < a.n; row++) {
        for (int64_t k = a.starts[row]; k < a.starts[row + 1]; k++)
            model_add(&m, a.columns[k], a.values[k]);
        if (row % 4 < 2)
            model_add(&m, a.n + row / 4, row % 2 ? -1 : 1);
        model_add(&m, last, 1);
        model_end_row(&m);
    }
    for (int64_t pair = 0; pair < pairs; pair++) {
        model_add(&m, 4 * pair, 1);
        model_add(&m, 4 * pair + 1, -1);
        model_end_row(&m);
    }
    for (int64_t column = 0; column < a.n; column++)
        model_add(&m, column, 1);
    model_end_row(&m);
    return m;
}

static void a_saddle_point_takes_many_columns(hoist_context *context)
{
    struct fixture f = {context, model_of_constraints(model_grid((struct grid){8, .wall = 1})),
                        .type = HOIST_F64};
    fixture_open(&f);
    check_like_single_applications(&f, "preconditioner=saddle coarse_size=30");
    check_like_single_solves(&f, HOIST_NO_TRANSPOSE, 6, "preconditioner=saddle");
    fixture_close(&f);
}

/* The passes over matrices in sliced form that the back end below has seen. */
static struct {
    struct gpu_backend backend;
    struct gpu_sparse_kernels kernels;
    const struct gpu_sparse_kernels *real;
    int64_t count;
} passes;

static void count_spmv(struct gpu_queue *queue, const void *args)
{
    passes.count++;
    passes.real->spmv(queue, args);
}

static void count_spmm(struct gpu_queue *queue, const void *args)
{
    passes.count++;
    passes.real->spmm(queue, args);
}

static const struct gpu_backend *count_passes(const struct gpu_backend *backend)
{
    passes.backend = *backend;
    passes.real = backend->sparse[HOIST_F64];
    passes.kernels = *passes.real;
    passes.kernels.spmv = count_spmv;
    passes.kernels.spmm = count_spmm;
    passes.backend.sparse[HOIST_F64] = &passes.kernels;
    return &passes.backend;
}

static struct sides random_sides(const struct fixture *f, int count)
{
    value **b = scratch(count, sizeof *b);
    for (int j = 0; j < count; j++)
        b[j] = random_vector(f->model.n, f->type);
    return make_block(f, b, count);
}

static void columns_share_their_passes_over_the_matrices(hoist_context *job)
{
    hoist_context *context;
    OK(context_create(job->comm, context_options(""), count_passes, &context));
    for (int wind = 0; wind <= 2; wind += 2) {
        struct fixture f = {context, model_grid((struct grid){8, 1, .wind = wind}),
                            .type = HOIST_F64};
        fixture_open(&f);
        const struct sides b = random_sides(&f, COLUMNS_AT_ONCE), x = make_block(&f, NULL, b.count);
        hoist_solver *solver;
        OK(hoist_solver_create(f.matrix, "coarse_size=40", &solver));
        fixture_run(&f, solver, HOIST_NO_TRANSPOSE, b.whole[0], NULL);
        passes.count = 0;
        fixture_run(&f, solver, HOIST_NO_TRANSPOSE, b.whole[0], NULL);
        const int64_t alone = passes.count;
        solve_block(&f, solver, HOIST_NO_TRANSPOSE, &b, &x);
        CHECK(sum_over_ranks(context, alone) > 0);
        AT_MOST(passes.count - alone, 1.5 * (double)alone);
        OK(hoist_solver_destroy(solver));
        fixture_close(&f);
    }
    OK(hoist_context_destroy(context));
}

/* Returns the most device memory that this rank has held. */
static int64_t solve_within(hoist_context *job, int64_t limit, int64_t side, int count)
{
    char options[64] = "";
    hoist_context *context;
    hoist_solver *solver;
    if (limit > 0)
        snprintf(options, sizeof options, "memory_limit=%lld", (long long)limit);
    OK(hoist_context_create(job->comm, context_options(options), &context));
    struct fixture f = {context, model_grid((struct grid){side, 1, .wind = 1}), .type = HOIST_F64};
    fixture_open(&f);
    const struct sides b = random_sides(&f, count), x = make_block(&f, NULL, count);
    OK(hoist_solver_create(f.matrix, "preconditioner=chebyshev rtol=1e-3", &solver));
    solve_block(&f, solver, HOIST_NO_TRANSPOSE, &b, &x);
    for (int j = 0; j < count; j += 1 + count / 40)
        AT_MOST(residual_of(&f, HOIST_NO_TRANSPOSE, &b, &x, count - 1 - j), 1e-3);
    const int64_t peak = counters_of(context).device_bytes_peak;
    OK(hoist_solver_destroy(solver));
    fixture_close(&f);
    OK(hoist_context_destroy(context));
    return peak;
}

static void memory_does_not_grow_with_the_columns(hoist_context *job)
{
    const int64_t few = solve_within(job, 0, 3, COLUMNS_AT_ONCE);
    AT_MOST(solve_within(job, 0, 3, job->size == 1 ? 1025 : 65), 1.25 * (double)few);
}

static void what_fits_one_column_fits_many(hoist_context *job)
{
    const int64_t one = solve_within(job, 0, 10, 1);
    solve_within(job, one + one / 8, 10, 5);
    solve_within(job, 3 * one, 10, 9);
}

static void bad_arguments_are_refused(hoist_context *context)
{
    struct fixture f = {context, model_grid((struct grid){4, .wall = 1}), .type = HOIST_F64};
    fixture_open(&f);
    const struct sides b = random_sides(&f, 2);
    const hoist_transpose op = HOIST_NO_TRANSPOSE;
    hoist_result results[2] = {{.size = sizeof *results}};
    hoist_preconditioner *p;
    hoist_solver *s;
    void *x = b.parts;
    OK(hoist_solver_create(f.matrix, NULL, &s));
    OK(hoist_preconditioner_create(f.matrix, NULL, &p));
    OK(hoist_solve_many(s, op, HOIST_HOST, 0, NULL, 0, NULL, 0, NULL));
    OK(hoist_preconditioner_apply_many(p, op, HOIST_HOST, 0, NULL, 0, NULL, 0));
    FAILS(hoist_solve_many(s, op, HOIST_HOST, -1, x, b.leading, x, b.leading, results),
          HOIST_ERROR_ARGUMENT, "count is -1");
    FAILS(hoist_solve_many(s, op, HOIST_HOST, 2, x, b.leading, x, f.rows - 1, results),
          HOIST_ERROR_ARGUMENT, "ldx is");
    FAILS(hoist_solve_many(s, op, HOIST_HOST, 2, x, b.leading, x, b.leading, NULL),
          HOIST_ERROR_ARGUMENT, "result is NULL");
    FAILS(hoist_preconditioner_apply_many(p, op, HOIST_HOST, 2, x, b.leading, x, INT64_MAX),
          HOIST_ERROR_ARGUMENT, "ldy is");
    if (context->size > 1)
        FAILS(hoist_solve_many(s, op, HOIST_HOST, 1 + (context->rank > 0), x, b.leading, x,
                               b.leading, results),
              HOIST_ERROR_ARGUMENT, "op or count");
    OK(hoist_preconditioner_destroy(p));
    OK(hoist_solver_destroy(s));
    fixture_close(&f);
}

/* One owner's allocations fail from ever later points on. Either the columns go on alone, or all
 * ranks hear of it. */
static void any_allocation_of_many_columns_may_fail(hoist_context *job)
{
    hoist_context *context;
    OK(context_create(job->comm, context_options("check=1 transport=auto"), spy_on, &context));
    struct fixture f = {context, model_grid((struct grid){4, 1, .wind = 1}), .type = HOIST_F64};
    fixture_distribute(&f);
    const struct sides b = random_sides(&f, 3), x = make_block(&f, NULL, b.count);
    const hoist_csr csr = fixture_csr(&f);
    for (int64_t allowed = 0, struck = 1; struck; allowed += 7 + allowed / 8) {
        describe("after %lld allocations", (long long)allowed);
        hoist_result results[3] = {{.size = sizeof *results}};
        hoist_solver *solver;
        OK(hoist_matrix_create(context, f.type, &csr, &f.matrix));
        OK(hoist_solver_create(f.matrix, "preconditioner=chebyshev rtol=1e-3", &solver));
        spy.allocations_left = context->rank == 0 ? allowed : INT64_MAX;
        const hoist_status status =
            hoist_solve_many(solver, HOIST_NO_TRANSPOSE, HOIST_HOST, b.count, b.parts, b.leading,
                             x.parts, x.leading, results);
        struck = sum_over_ranks(context, context->rank == 0 && spy.allocations_left <= 0);
        spy.allocations_left = INT64_MAX;
        CHECK(status == HOIST_OK || (struck && status == HOIST_ERROR_MEMORY));
        for (int j = 0; status == HOIST_OK && j < b.count; j++)
            AT_MOST(residual_of(&f, HOIST_NO_TRANSPOSE, &b, &x, j), 1e-3);
        OK(hoist_solver_destroy(solver));
        fixture_close(&f);
        CHECK(counters_of(context).device_bytes_used == 0);
    }
    OK(hoist_context_destroy(context));
}

const struct test many_tests[] = {TEST(every_method_solves_each_column_as_it_would_alone),
                                  TEST(every_type_and_orientation_is_solved),
                                  TEST(singular_systems_are_solved),
                                  TEST(an_indefinite_system_goes_column_by_column),
                                  TEST(columns_start_from_their_guesses_and_fail_alone),
                                  TEST(a_monitor_hears_each_column_in_place),
                                  TEST(a_preconditioner_treats_each_column_as_it_would_alone),
                                  TEST(a_saddle_point_takes_many_columns),
                                  TEST(columns_share_their_passes_over_the_matrices),
                                  TEST(memory_does_not_grow_with_the_columns),
                                  TEST(what_fits_one_column_fits_many),
                                  TEST(bad_arguments_are_refused),
                                  TEST(any_allocation_of_many_columns_may_fail),
                                  {0}};
