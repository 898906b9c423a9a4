/* Lowers each tuned threshold of the eigensolver until a small problem crosses it, and checks on
 * both sides of it that the expected path ran and that its pairs are right. Each rank works alone.
 */
#include "problem.h"
#include "trace.h"

#include "gpu/kernels/eigen/table.h"

#include <math.h>

static struct eigen_tuning *tuning_of(struct path path)
{
    return &path.context->owners->gpu.tuning.eigen;
}

/* Solves and judges a random problem, and leaves in `trace` what was done. */
static hoist_eigen_result traced_solve(struct path path, int64_t n, bool generalized)
{
    struct problem p = problem_of(path, HOIST_F64, random_hermitian(n, HOIST_F64));
    if (generalized)
        add_pencil(&p, HOIST_AX_BX);
    store_all(&p, PLAIN);
    trace_start(&path.context->owners->gpu);
    struct run r = run_begin(&p);
    OK(run_call(&r));
    run_judge(&r);
    run_end(&r);
    return r.result;
}

static void finish(struct path path)
{
    trace_stop(&path.context->owners->gpu);
    close_path(path);
}

static void the_vendor_stops_at_its_order(hoist_context *job)
{
    const struct path path = open_path(MPI_COMM_SELF, AUTOMATIC, "block=%d", (int)job_block(job));
    tuning_of(path)->own_order[HOIST_F64] = 30;
    CHECK(!traced_solve(path, 29, false).two_stage);
    CHECK(traced_solve(path, 30, false).two_stage);
    finish(path);
}

static const struct gpu_eigen_kernels *kernels_of(struct path path)
{
    return path.context->owners->gpu.queue.backend->eigen[HOIST_F64];
}

static void solve_random(struct path path, int64_t n, hoist_type type)
{
    describe("n=%lld type=%d", (long long)n, type);
    struct problem p = problem_of(path, type, random_hermitian(n, type));
    solve(&p);
    free_scratch();
}

/* Only the reduction to a wider band mirrors more than once. */
static void small_orders_take_one_stage(hoist_context *job)
{
    (void)job;
    static const int64_t orders[] = {2, 3, 17, 33, 130, 257};
    const struct path path = open_path(MPI_COMM_SELF, AUTOMATIC, "block=128");
    for (int type = 0; type < SCALAR_TYPES; type++) {
        tuning_of(path)->own_order[type] = 0;
        tuning_of(path)->one_stage_order[type] = 515;
        for (int i = 0; i < COUNT(orders); i++)
            solve_random(path, orders[i], (hoist_type)type);
    }
    traced_solve(path, 515, false);
    const int64_t mirrors = trace.mirror_entries;
    traced_solve(path, 516, false);
    CHECK((trace.mirror_entries > mirrors) == (kernels_of(path)->tridiagonalize.launch != NULL));
    finish(path);
}

/* The sweeps that come before the band fits on the chip take a launch for each step. */
static void the_chase_ends_on_the_chip(hoist_context *job)
{
    (void)job;
    static const int64_t rows[] = {1, 64, 65, 150, 199};
    const struct path path = open_path(MPI_COMM_SELF, TWO_STAGE, "block=64");
    for (int i = 0; i < COUNT(rows) * SCALAR_TYPES; i++) {
        tuning_of(path)->systolic_rows = rows[i / SCALAR_TYPES];
        solve_random(path, 200, (hoist_type)(i % SCALAR_TYPES));
    }
    traced_solve(path, 201, false);
    CHECK(trace.chase_step > 0);
    traced_solve(path, 200, false);
    CHECK((trace.chase_step == 0) == (kernels_of(path)->systolic_chase.launch != NULL));
    finish(path);
}

/* This order has two panels. A mirror follows each update, and one more comes before them all. */
static void band_updates_are_deferred(hoist_context *job)
{
    (void)job;
    const struct path path = open_path(MPI_COMM_SELF, TWO_STAGE, "block=128");
    for (int64_t updates = 1; updates <= 2; updates++) {
        tuning_of(path)->deferred_columns = 128 / updates;
        traced_solve(path, 140, false);
        CHECK(trace.mirror_entries == 1 + updates);
    }
    finish(path);
}

/* Each chunk makes the top merge's vectors, and then a U for every merge above the bottom level. */
static void vectors_descend_in_chunks(hoist_context *job)
{
    (void)job;
    const struct path path = open_path(MPI_COMM_SELF, TWO_STAGE, "block=8");
    tuning_of(path)->small_order = tuning_of(path)->bottom_order = 16;
    traced_solve(path, 32, false);
    CHECK(trace.place_vectors == 1 && trace.secular_vectors == 1);
    tuning_of(path)->small_order = tuning_of(path)->bottom_order = 15;
    traced_solve(path, 32, false);
    CHECK(trace.place_vectors == 1 && trace.secular_vectors == 3);
    tuning_of(path)->vector_chunk = 7;
    traced_solve(path, 32, false);
    CHECK(trace.place_vectors == 5);
    finish(path);
}

/* Tridiagonal matrices, of which little deflates. Their roots are spread evenly, crowd toward the
 * ends, span many decades, and fall into narrow bands. */
static struct whole with_many_roots(int64_t n, int kind)
{
    const struct whole a = whole_zero(n, n);
    for (int64_t i = 0; i < n; i++) {
        const double x = (double)i, grade = pow(10, -12 * x / (double)n);
        const double diagonal[] = {0, 2, 2 * grade, 1e3 * (double)(i % 3)};
        const double beside[] = {sqrt(x * ((double)n - x)), -1, grade, 30};
        AT(a, i, i) = diagonal[kind];
        if (i > 0)
            AT(a, i, i - 1) = AT(a, i - 1, i) = beside[kind];
    }
    return a;
}

static void large_merges_have_a_far_field(hoist_context *job)
{
    (void)job;
    const struct path path = open_path(MPI_COMM_SELF, TWO_STAGE, "block=32");
    tuning_of(path)->cluster_order = 1;
    trace_start(&path.context->owners->gpu);
    for (int i = 0; i < 8; i++) {
        const hoist_type type = i < 4 ? HOIST_F64 : HOIST_F32;
        describe("kind=%d type=%d", i % 4, type);
        struct problem p = problem_of(path, type, with_many_roots(601, i % 4));
        solve(&p);
        free_scratch();
    }
    CHECK(trace.far_field > 0);
    finish(path);
}

const struct test tuning_tests[] = {TEST(the_vendor_stops_at_its_order),
                                    TEST(small_orders_take_one_stage),
                                    TEST(the_chase_ends_on_the_chip),
                                    TEST(large_merges_have_a_far_field),
                                    TEST(band_updates_are_deferred),
                                    TEST(vectors_descend_in_chunks),
                                    {0}};
