/* One step after another fails on one rank. All ranks learn of it, nothing is left behind, and the
 * context then gives the bits that it gave before. */
#include "jobs.h"
#include "spy.h"

enum mishap { HEAP, DEVICE_MEMORY, DEVICE_ERROR };

/* Makes step number `step` of that kind fail or, with a negative one, none. */
static void arm(enum mishap mishap, int64_t step)
{
    if (mishap == HEAP)
        heap_countdown = step;
    else if (mishap == DEVICE_MEMORY)
        spy.allocations_left = step < 0 ? INT64_MAX : step;
    else
        spy.waits_left = step;
}

static bool struck(enum mishap mishap)
{
    return mishap == HEAP           ? heap_countdown < 0
           : mishap == DEVICE_ERROR ? spy.waits_left < 0
                                    : spy.allocations_left == 0;
}

static bool same_bits(const void *answer, const void *other)
{
    return memcmp(answer, other, sizeof(struct answer)) == 0;
}

static void check_shared(const hoist_context *context, hoist_status status, enum mishap mishap)
{
    char first[sizeof context->fault.message];
    snprintf(first, sizeof first, "%s", status ? hoist_error_message() : "");
    MPI_Bcast(first, sizeof first, MPI_CHAR, 0, context->comm);
    CHECK(sum_over_ranks(context, status) == context->size * (int64_t)status);
    CHECK(status == HOIST_OK || strcmp(first, hoist_error_message()) == 0);
    if (status != HOIST_OK)
        FAILS(status, mishap == DEVICE_ERROR ? HOIST_ERROR_DEVICE : HOIST_ERROR_MEMORY,
              mishap == DEVICE_ERROR ? SPY_DEVICE_ERROR : "memory");
}

/* Empties the pools, so that every run asks for the same. */
static void trim(hoist_context *context)
{
    const struct call call = call_enter(context, __func__);
    if (context->owners) {
        pool_trim(&context->owners->gpu.memory);
        pool_trim(&context->owners->gpu.pinned);
    }
    OK(call_leave(call));
}

/* Some steps may fail without harm, such as splitting a block of the pool. */
static void sweep(hoist_context *context, const struct job *job, enum mishap mishap, int victim)
{
    struct answer wanted, got;
    OK(job->run(context, &wanted));
    int failures = 0;
    for (int64_t step = 0, reached = 1; reached; step++) {
        describe("%s: mishap %d at step %lld on rank %d", job->name, mishap, (long long)step,
                 victim);
        trim(context);
        arm(mishap, context->rank == victim ? step : -1);
        const hoist_status status = job->run(context, &got);
        reached = context->rank == victim && struck(mishap);
        arm(mishap, -1);
        reached = sum_over_ranks(context, reached);
        check_shared(context, status, mishap);
        CHECK(counters_of(context).device_bytes_used == 0);
        failures += status != HOIST_OK;
        CHECK(status != HOIST_OK || same_bits(&got, &wanted));
        CHECK(reached || status == HOIST_OK);
    }
    CHECK(failures > 0);
}

/* The victims are the last owner and, for the heap, the last guest. */
static void sweep_jobs(hoist_context *job, const struct job *list, enum mishap mishap,
                       const char *options)
{
    int victims[] = {job->owners ? job->rank : -1, job->owners || mishap != HEAP ? -1 : job->rank};
    MPI_Allreduce(MPI_IN_PLACE, victims, 2, MPI_INT, MPI_MAX, job->comm);
    options = context_options(options);
    /* CUDA's runtime is linked in, so what it keeps from a first use would count as a leak. */
    struct answer ignored;
    for (const struct job *next = list; next->name; next++)
        OK(next->run(job, &ignored));
    const int64_t blocks = heap_blocks;
    hoist_context *context;
    OK(context_create(job->comm, options, spy_on, &context));
    for (int i = 0; i < 2 && victims[i] >= 0; i++)
        for (const struct job *next = list; next->name; next++)
            sweep(context, next, mishap, victims[i]);
    OK(hoist_context_destroy(context));
    CHECK(spy.live == 0 && heap_blocks == blocks);
}

/* In checking mode the host's queues would take from the heap for each kernel. */
static void any_host_allocation_may_fail(hoist_context *job)
{
    sweep_jobs(job, jobs, HEAP, "check=0");
}

/* In checking mode each block is an allocation. */
static void any_device_allocation_may_fail(hoist_context *job)
{
    sweep_jobs(job, jobs, DEVICE_MEMORY, "check=1");
}

static void the_device_may_fail_at_any_wait(hoist_context *job)
{
    sweep_jobs(job, jobs, DEVICE_ERROR, "check=0");
}

static void long_jobs_may_fail_anywhere(hoist_context *job)
{
    sweep_jobs(job, long_jobs, HEAP, "check=0");
    sweep_jobs(job, long_jobs, DEVICE_MEMORY, "check=1");
    sweep_jobs(job, long_jobs, DEVICE_ERROR, "check=0");
}

static void making_a_context_may_fail(hoist_context *job)
{
    const char *options = context_options("check=0");
    const int64_t blocks = heap_blocks;
    const MPI_Fint handle = next_communicator(job->comm);
    for (int victim = 0; victim < job->size; victim++) {
        for (int64_t step = 0, reached = 1; reached; step++) {
            hoist_context *context;
            describe("step %lld on rank %d", (long long)step, victim);
            arm(HEAP, job->rank == victim ? step : -1);
            const hoist_status status = context_create(job->comm, options, spy_on, &context);
            reached = job->rank == victim && struck(HEAP);
            arm(HEAP, -1);
            reached = sum_over_ranks(job, reached);
            check_shared(job, status, HEAP);
            CHECK((status == HOIST_OK) == (context != NULL) && (step > 0 || !context) &&
                  (reached || context));
            OK(hoist_context_destroy(context));
            CHECK(spy.live == 0 && heap_blocks == blocks);
        }
    }
    CHECK(next_communicator(job->comm) == handle);
}

/* The second context runs the jobs in the other order, on memory that they have left dirty. */
static void other_contexts_give_the_same_bits(hoist_context *job)
{
    struct answer first[16], again;
    int count = 0;
    for (; jobs[count].name; count++)
        OK(jobs[count].run(job, &first[count]));
    hoist_context *context;
    OK(hoist_context_create(job->comm, context_options("check=0"), &context));
    while (count-- > 0) {
        describe("%s", jobs[count].name);
        OK(jobs[count].run(context, &again));
        CHECK(same_bits(&again, &first[count]));
    }
    OK(hoist_context_destroy(context));
}

static const struct test tests[] = {
    TEST(other_contexts_give_the_same_bits), TEST(making_a_context_may_fail),
    TEST(any_host_allocation_may_fail),      TEST(any_device_allocation_may_fail),
    TEST(the_device_may_fail_at_any_wait),   {0}};

static const struct test long_tests[] = {TEST(long_jobs_may_fail_anywhere), {0}};

const struct suite suites[] = {{"faults", tests}, {"long", long_tests}, {0}};
