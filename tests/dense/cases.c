/* Inputs that are known to break dense solvers, and the limits of memory. */
#include "held.h"

#include <sys/mman.h>
#include <unistd.h>

static hoist_status factor_by(int routine, struct held *a, int64_t *info, void *list)
{
    *info = 0;
    if (routine == 0)
        return hoist_lu(a->dense, list, info);
    return routine == 1 ? hoist_cholesky(HOIST_LOWER, a->dense, info) : hoist_qr(a->dense, list);
}

static struct whole solve_by(int routine, hoist_context *context, hoist_type type, struct whole w,
                             struct whole b)
{
    int64_t info, *pivots = scratch(w.n, sizeof *pivots);
    struct held a = hold(context, type, w, ALLOCATED), x = hold(context, type, b, HOST_CYCLIC);
    OK(routine == 2 ? hoist_least_squares(HOIST_NO_TRANSPOSE, a.dense, x.dense, &info)
                    : factor_by(routine, &a, &info, pivots));
    if (routine < 2)
        OK(routine ? hoist_cholesky_solve(HOIST_LOWER, a.dense, x.dense)
                   : hoist_lu_solve(HOIST_NO_TRANSPOSE, a.dense, pivots, x.dense));
    CHECK(info == 0);
    const struct whole factors = let_go(&a);
    CHECK(routine != 1 || same_bits(whole_triangle(factors, HOIST_UPPER, true, 0),
                                    whole_triangle(w, HOIST_UPPER, true, 0)));
    return let_go(&x);
}

static void matrices_may_exceed_the_device(hoist_context *context)
{
    static trial *const trials[] = {try_lu,
                                    try_lu,
                                    try_cholesky,
                                    try_qr,
                                    try_least_squares,
                                    try_multiply,
                                    try_rank_update,
                                    try_triangular,
                                    try_norms,
                                    try_symmetric_product,
                                    try_symmetric_update,
                                    try_triangular_product};
    static const enum storage on_host[] = {HOST_CYCLIC, ROW_SLABS, COLUMN_SLABS, ONE_RANK};
    const int64_t n = 80 + 15 * context->binding.teams;
    for (int i = 0; i < 2 * COUNT(trials); i++) {
        const hoist_type type = (hoist_type)(i % SCALAR_TYPES);
        describe("trial %d, type %d", i / 2, type);
        slack = n * n * scalar_bytes(type) / context->binding.teams / 2;
        trials[i / 2](context, type, n, on_host[draw(COUNT(on_host))]);
        free_scratch();
    }
    /* Windows of many blocks, whose finished columns leave while the rest is factored. */
    for (int i = 0; i < 3; i++) {
        trial *const factorizations[] = {try_lu, try_cholesky, try_qr};
        describe("wide windows, trial %d", i);
        slack = 4 * n * n * scalar_bytes(HOIST_F64) / context->binding.teams / 3;
        factorizations[i](context, HOIST_F64, 2 * n, on_host[draw(COUNT(on_host))]);
        free_scratch();
    }
    /* Windows of a short, wide matrix use up the budget, so a miscount shows at some amount. */
    double largest;
    struct held wide = hold(context, HOIST_F32, whole_zero(1, 6000), ONE_RANK);
    for (slack = 1; slack < 150000; slack += slack < 120000 ? 9973 : 251)
        FITTED(context, hoist_dense_norm(HOIST_NORM_MAX, wide.dense, &largest));
    let_go(&wide);
    /* Streaming shows as data that came in more than twice. */
    slack = 8 * n * n / context->binding.teams / 2;
    for (int routine = 0; routine < 3; routine++) {
        int64_t info;
        struct held a = hold(context, HOIST_F64, whole_definite(n, HOIST_F64), ONE_RANK);
        const int64_t before = counters_of(context).bytes_in;
        FITTED(context, factor_by(routine, &a, &info, scratch(n, 8)));
        AT_MOST(8 * n * n * (routine == 1 ? 1 : 2),
                sum_over_ranks(context, counters_of(context).bytes_in - before) - 1);
        let_go(&a);
    }
    slack = 0;
}

/* The blocks that users get, and on one owner the vendor's routine for the whole matrix. */
static void default_blocks(hoist_context *job)
{
    hoist_context *context;
    OK(hoist_context_create(job->comm, context_options("block=0"), &context));
    for (int i = 0; i < 8; i++)
        (i % 2 ? try_lu : try_cholesky)(context, (hoist_type)(i / 2), 60,
                                        (enum storage)(i % STORAGES));
    const int64_t n = 1200;
    const struct whole w = whole_definite(n, HOIST_F64), b = whole_random(n, 1, HOIST_F64);
    for (int routine = 0; routine < 3; routine++) {
        const struct whole x =
            solve_by(routine, context, HOIST_F64,
                     routine == 1 ? whole_triangle(w, HOIST_LOWER, false, NAN) : w, b);
        AT_MOST(error_ratio(HOIST_F64, whole_product(w, x), b, sqrt((double)n),
                            one_norm(w) * one_norm(x)),
                RATIO_LIMIT);
    }
    OK(hoist_context_destroy(context));
}

/* A mapped file, with columns more than 2^31 bytes apart, so that most of it is a hole. */
static void files_and_huge_leading_dimensions(hoist_context *context)
{
    const int64_t n = 3, leading = ((int64_t)1 << 31) + 5;
    const size_t bytes = (size_t)((n - 1) * leading + n) * sizeof(float);
    const struct whole w = whole_random(n, n, HOIST_F32), got = whole_zero(n, n);
    FILE *file = tmpfile();
    CHECK(file && ftruncate(fileno(file), (off_t)bytes) == 0);
    float *array = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(file), 0);
    CHECK(array != MAP_FAILED);
    for (int64_t k = 0; k < n * n; k++)
        array[k % n + k / n * leading] = (float)creal(w.at[k]);
    hoist_dense *a;
    int64_t info, pivots[3];
    const hoist_layout layout = {sizeof layout, HOIST_ONE_RANK,           HOIST_HOST, n, n,
                                 leading,       .root = context->size - 1};
    OK(hoist_dense_wrap(context, HOIST_F32, &layout, array, &a));
    OK(hoist_lu(a, pivots, &info));
    for (int64_t k = 0; k < n * n; k++)
        got.at[k] = array[k % n + k / n * leading];
    if (context->rank == layout.root)
        check_lu(HOIST_F32, w, got, pivots);
    OK(hoist_dense_destroy(a));
    munmap(array, bytes);
    fclose(file);
}

static void failures_give_lapacks_info(hoist_context *context)
{
    const int64_t n = 3 * context->options.block + 2;
    for (int i = 0; i < 2 * STORAGES; i++) {
        const hoist_type type = (hoist_type)(i % SCALAR_TYPES);
        const int64_t bad = i == 0 ? 0 : (i == 1 ? n - 1 : draw(n));
        int64_t info, *pivots = scratch(n, sizeof *pivots);
        describe("type %d, storage %d, column %lld", type, i / 2, (long long)bad);
        const struct whole singular = whole_random(n, n, type),
                           indefinite = whole_definite(n, type), b = whole_random(n, 2, type);
        memset(&AT(singular, 0, bad), 0, (size_t)n * sizeof(value));
        memset(&AT(singular, 0, n - 1), 0, (size_t)n * sizeof(value));
        AT(indefinite, bad, bad) = AT(indefinite, n - 1, n - 1) = -1;
        struct held held[4];
        for (int k = 0; k < 4; k++)
            held[k] = hold(context, type, k == 3 ? indefinite : singular, (enum storage)(i / 2));
        struct held rhs = hold(context, type, b, ROW_SLABS);
        OK(hoist_lu(held[0].dense, pivots, &info));
        CHECK(info == bad + 1);
        check_lu(type, singular, let_go(&held[0]), pivots);
        void *tau = scratch(n, sizeof(value));
        OK(hoist_qr(held[1].dense, tau));
        check_qr(type, singular, let_go(&held[1]), tau);
        OK(hoist_least_squares(HOIST_NO_TRANSPOSE, held[2].dense, rhs.dense, &info));
        CHECK(info == bad + 1 && same_bits(let_go(&rhs), b));
        OK(hoist_cholesky((hoist_triangle)(i % 2), held[3].dense, &info));
        CHECK(info == bad + 1);
        let_go(&held[2]);
        let_go(&held[3]);
    }
}

/* Zero, the identity and rank one make reflectors that do nothing. */
static void degenerate_matrices_factor(hoist_context *context)
{
    const int64_t n = 3 * context->options.block + 2, m = 2 * n;
    for (int i = 0; i < 6; i++) {
        const hoist_type type = i % 2 ? HOIST_C64 : HOIST_F32;
        const struct whole w = whole_zero(m, n);
        for (int64_t k = 0; k < m * n; k++)
            w.at[k] = i / 2 == 2 || (i / 2 == 1 && k % m == k / m);
        void *list = scratch(n, sizeof(value));
        int64_t info;
        struct held a = hold(context, type, w, ALLOCATED), b = hold(context, type, w, ALLOCATED);
        OK(hoist_qr(a.dense, list));
        check_qr(type, w, let_go(&a), list);
        OK(hoist_lu(b.dense, list, &info));
        check_lu(type, w, let_go(&b), list);
        CHECK(info == (i / 2 == 1 ? 0 : 1 + i / 4));
    }
}

static void nan_is_refused_untouched(hoist_context *context)
{
    const int64_t n = 2 * context->options.block + 3;
    for (int i = 0; i < STORAGES; i++) {
        const hoist_type type = (hoist_type)(i % SCALAR_TYPES);
        const struct whole good = whole_definite(n, type), w = whole_part(good, n, n);
        AT(w, n - 1, draw(n)) = i % 2 ? NAN : -INFINITY;
        int64_t info;
        struct held a = hold(context, type, w, (enum storage)i),
                    clean = hold(context, type, good, ONE_RANK);
        for (int routine = 0; routine < 3; routine++)
            FAILS(factor_by(routine, &a, &info, scratch(n, sizeof(value))), HOIST_ERROR_NOT_FINITE,
                  "the matrix holds");
        FAILS(hoist_least_squares(HOIST_NO_TRANSPOSE, clean.dense, a.dense, &info),
              HOIST_ERROR_NOT_FINITE, "right-hand side");
        FAILS(hoist_cholesky_solve(HOIST_LOWER, clean.dense, a.dense), HOIST_ERROR_NOT_FINITE,
              "right-hand side");
        CHECK(same_bits(let_go(&a), w) && same_bits(let_go(&clean), good));
    }
}

static void extreme_scales_give_the_scaled_result(hoist_context *context)
{
    const int64_t n = 2 * context->options.block + 3;
    for (int i = 0; i < 3 * 2 * SCALAR_TYPES; i++) {
        const hoist_type type = (hoist_type)(i / 6);
        const double scale = ldexp(1, (i % 2 ? 1 : -1) * (scalar_is_single(type) ? 121 : 1017));
        const struct whole w = whole_definite(n, type), b = whole_random(n, 2, type);
        describe("routine %d, type %d, scale %g", i % 3, type, scale);
        const struct whole x =
            solve_by(i % 3, context, type, whole_sum(scale, w, 0, w), whole_sum(scale, b, 0, b));
        AT_MOST(
            error_ratio(type, whole_product(w, x), b, sqrt((double)n), one_norm(w) * one_norm(x)),
            RATIO_LIMIT);
    }
}

/* R^H R is A^H A, although A is scaled for the factorization. */
static void least_squares_leaves_unscaled_factors(hoist_context *context)
{
    const int64_t n = context->options.block + 3;
    for (int i = 0; i < 4 * SCALAR_TYPES; i++) {
        const hoist_type type = (hoist_type)(i / 4);
        const double scale = ldexp(1, (i % 2 ? 1 : -1) * (scalar_is_single(type) ? 60 : 600));
        const bool wide = i & 2;
        const struct whole w = whole_random(wide ? n : n + 4, wide ? n + 4 : n, type);
        describe("case %d", i);
        struct held a = hold(context, type, whole_sum(scale, w, 0, w),
                             i % 3 ? ALLOCATED : HOST_CYCLIC),
                    x = hold(context, type, whole_random(n + 4, 1, type), HOST_CYCLIC);
        int64_t info;
        OK(hoist_least_squares(HOIST_NO_TRANSPOSE, a.dense, x.dense, &info));
        let_go(&x);
        const hoist_transpose op = wide ? HOIST_CONJUGATE_TRANSPOSE : HOIST_NO_TRANSPOSE;
        const struct whole tall = whole_op(w, op),
                           stored = whole_triangle(whole_op(let_go(&a), op), HOIST_UPPER, false, 0),
                           r = whole_sum(1 / scale, stored, 0, stored),
                           gram = whole_product(whole_op(tall, HOIST_CONJUGATE_TRANSPOSE), tall);
        AT_MOST(error_ratio(type, whole_product(whole_op(r, HOIST_CONJUGATE_TRANSPOSE), r), gram,
                            (double)n, one_norm(gram)),
                RATIO_LIMIT);
    }
}

/* Scaling the largest entry to one would lose the smallest; not scaling would overflow the norms.
 */
static void scaling_loses_nothing(hoist_context *context)
{
    for (int i = 0; i < 3 * SCALAR_TYPES; i++) {
        const hoist_type type = (hoist_type)(i / 3);
        const bool single = scalar_is_single(type);
        const struct whole w = whole_zero(2, 2), b = whole_zero(2, 1);
        b.at[0] = w.at[0] = ldexp(1, single ? 100 : 660);
        b.at[1] = w.at[3] = ldexp((float)1.2345, single ? -46 : -660);
        describe("routine %d, type %d", i % 3, type);
        const struct whole x = solve_by(i % 3, context, type, w, b);
        AT_MOST(cabs(x.at[0] - 1) + cabs(x.at[1] - 1), 4 * scalar_epsilon(type));
    }
    static const double sizes[][2] = {{1e308, 1e300}, {1, 1e308}, {1e-300, 1e-305}};
    for (int i = 0; i < 2 * COUNT(sizes); i++) {
        const struct whole w = whole_zero(i % 2 ? 1 : 4, i % 2 ? 4 : 1), b = whole_zero(4, 1);
        for (int k = 0; k < 4; k++) {
            w.at[k] = sizes[i / 2][0];
            b.at[k] = sizes[i / 2][1];
        }
        const value x = solve_by(2, context, HOIST_F64, w, b).at[0];
        AT_MOST(cabs(x / (sizes[i / 2][1] / sizes[i / 2][0] / (double)w.n) - 1), 1e-14);
    }
}

static void blocks_may_exceed_the_matrix(hoist_context *context)
{
    const struct whole w = whole_definite(10, HOIST_F64), got = whole_zero(10, 10);
    double *array = to_type(HOIST_F64, w.at, 100);
    int64_t info, pivots[10];
    hoist_dense *a;
    OK(hoist_dense_create(
        context, HOIST_F64,
        &(hoist_dense_shape){sizeof(hoist_dense_shape), 10, 10, .block = (int64_t)1 << 40}, &a));
    OK(hoist_dense_set(a, (hoist_range){0, 0, 10, 10}, 0, HOIST_HOST, array, 10));
    OK(hoist_lu(a, pivots, &info));
    OK(hoist_dense_get(a, (hoist_range){0, 0, 10, 10}, 0, HOIST_HOST, array, 10));
    from_type(HOIST_F64, array, got.at, 100);
    if (context->rank == 0)
        check_lu(HOIST_F64, w, got, pivots);
    OK(hoist_dense_destroy(a));
}

static void many_right_hand_sides(hoist_context *context)
{
    static const int64_t counts[] = {1024, 1025, 4096};
    const struct whole w = whole_definite(11, HOIST_F64);
    for (int i = 0; i < 9; i++) {
        const struct whole b = whole_random(11, counts[i / 3], HOIST_F64),
                           x = solve_by(i % 3, context, HOIST_F64, w, b);
        AT_MOST(error_ratio(HOIST_F64, whole_product(w, x), b, sqrt(11), one_norm(w) * one_norm(x)),
                RATIO_LIMIT);
    }
}

static void note_progress(void *user, double done)
{
    double *seen = user;
    CHECK(done >= seen[0] && done <= 1);
    seen[0] = done;
    seen[1]++;
}

/* A matrix in a good layout stays where it is, and its factorization gives the same bits twice. */
static void device_matrices_stay_in_place(hoist_context *context)
{
    const int64_t n = 40 * context->options.block;
    const struct whole w = whole_definite(n, HOIST_F64);
    for (int routine = 0; routine < 3; routine++) {
        struct whole results[2];
        for (int run = 0; run < 2; run++) {
            int64_t info;
            double seen[2] = {0, 0};
            seed((uint64_t)routine);
            struct held a = hold(context, HOIST_F64, w, ALLOCATED);
            const hoist_counters before = counters_of(context);
            OK(hoist_context_set_progress(context, note_progress, seen));
            OK(factor_by(routine, &a, &info, scratch(n, 8)));
            OK(hoist_context_set_progress(context, NULL, NULL));
            const hoist_counters after = counters_of(context);
            CHECK(seen[0] == 1 && seen[1] >= 1);
            CHECK(after.bytes_in == before.bytes_in &&
                  (run == 0 || after.device_allocations == before.device_allocations));
            results[run] = let_go(&a);
        }
        CHECK(same_bits(results[0], results[1]));
    }
}

static void misuse_is_named_on_every_rank(hoist_context *context)
{
    const bool last = context->rank == context->size - 1;
    double array[16] = {0}, one = 1;
    int64_t pivots[4] = {1, 2, 3, 5};
    hoist_dense *a, *b, *c;
    const hoist_layout good = {sizeof good, HOIST_ONE_RANK,           HOIST_HOST, 4, 4,
                               4,           .root = context->size - 1};
    hoist_layout bad[] = {good, good, good, good};
    static const char *const causes[] = {"leading is 3", "rows is -1", "the slabs add up to 0",
                                         "ranks are at position (0, 0)"};
    bad[0].leading = 3;
    bad[1].rows = last ? -1 : 4;
    bad[2].kind = HOIST_ROW_SLABS;
    bad[3] = (hoist_layout){sizeof good,    HOIST_BLOCK_CYCLIC, .grid_rows = 1, .grid_columns = 1,
                            .grid_row = -1, .grid_column = -1,  .row_block = 2, .column_block = 2};
    for (int i = 0; i < COUNT(bad); i++)
        FAILS(hoist_dense_wrap(context, HOIST_F64, &bad[i], array, &a), HOIST_ERROR_ARGUMENT,
              causes[i]);
    FAILS(hoist_dense_wrap(context, HOIST_F64, &good, NULL, &a), HOIST_ERROR_ARGUMENT,
          "array is NULL");
    hoist_dense_shape shape = {sizeof shape, 1 << 22, 1 << 22, .grid_rows = 77, .grid_columns = 1};
    FAILS(hoist_dense_create(context, HOIST_F64, &shape, &b), HOIST_ERROR_ARGUMENT,
          "the grid is 77 by 1");
    shape.grid_rows = shape.grid_columns = 0;
    FAILS(hoist_dense_create(context, HOIST_F64, &shape, &b), HOIST_ERROR_MEMORY,
          "bytes are needed");

    shape.rows = shape.columns = 4;
    OK(hoist_dense_wrap(context, HOIST_F64, &good, array, &a));
    OK(hoist_dense_create(context, HOIST_F64, &shape, &b));
    FAILS(hoist_dense_view(b, (hoist_range){2, 0, 3, 1}, &c), HOIST_ERROR_ARGUMENT,
          "the range's rows is 3");
    OK(hoist_dense_view(b, (hoist_range){1, 0, 3, 4}, &c));
    FAILS(hoist_dense_multiply(0, 0, &one, a, c, &one, b), HOIST_ERROR_ARGUMENT,
          "op(b)'s rows are 3, and should be 4");
    FAILS(hoist_dense_copy(0, a, a), HOIST_ERROR_ARGUMENT, "the same matrix");
    FAILS(hoist_dense_copy(0, a, last ? NULL : b), HOIST_ERROR_ARGUMENT, "b is NULL");
    FAILS(hoist_dense_copy(0, last ? NULL : a, b), HOIST_ERROR_ARGUMENT, "a is NULL");
    FAILS(hoist_lu_solve(0, a, pivots, b), HOIST_ERROR_ARGUMENT, "pivots[3] is 5");
    if (context->size > 1)
        FAILS(hoist_dense_copy((hoist_transpose)last, a, b), HOIST_ERROR_ARGUMENT, "disagree");
    OK(hoist_dense_destroy(b));
    OK(hoist_dense_destroy(c));
    OK(hoist_dense_destroy(a));
}

const struct test dense_case_tests[] = {TEST(matrices_may_exceed_the_device),
                                        TEST(default_blocks),
                                        TEST(files_and_huge_leading_dimensions),
                                        TEST(failures_give_lapacks_info),
                                        TEST(degenerate_matrices_factor),
                                        TEST(nan_is_refused_untouched),
                                        TEST(extreme_scales_give_the_scaled_result),
                                        TEST(least_squares_leaves_unscaled_factors),
                                        TEST(scaling_loses_nothing),
                                        TEST(blocks_may_exceed_the_matrix),
                                        TEST(many_right_hand_sides),
                                        TEST(device_matrices_stay_in_place),
                                        TEST(misuse_is_named_on_every_rank),
                                        {0}};
