/* Lowers each tuned threshold of the eigensolver until a small problem crosses it, and checks on
 * both sides of it that the expected path ran and that its pairs are right. Each rank works alone.
 */
#include "problem.h"
#include "trace.h"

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

static void two_stages_begin_at_their_order(hoist_context *job)
{
    const struct path path = open_path(MPI_COMM_SELF, AUTOMATIC, "block=%d", (int)job_block(job));
    tuning_of(path)->two_stage_order[HOIST_F64] = 30;
    CHECK(!traced_solve(path, 29, false).two_stage);
    CHECK(traced_solve(path, 30, false).two_stage);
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
    tuning_of(path)->bottom_order = 16;
    traced_solve(path, 32, false);
    CHECK(trace.place_vectors == 1 && trace.secular_vectors == 1);
    tuning_of(path)->bottom_order = 15;
    traced_solve(path, 32, false);
    CHECK(trace.place_vectors == 1 && trace.secular_vectors == 3);
    tuning_of(path)->vector_chunk = 7;
    traced_solve(path, 32, false);
    CHECK(trace.place_vectors == 5);
    finish(path);
}

const struct test tuning_tests[] = {TEST(two_stages_begin_at_their_order),
                                    TEST(band_updates_are_deferred),
                                    TEST(vectors_descend_in_chunks),
                                    {0}};
