/* What a halo takes, gives back, and leaves alone. */
#include "spy.h"
#include "trial.h"

static int64_t device_calls;

static void *count_select(struct gpu_queue *queue)
{
    device_calls++;
    return spy.real->select(queue);
}

static int count_locate(bool checking, const void *address)
{
    device_calls++;
    return spy.real->locate(checking, address);
}

static hoist_context *open_spied_context(void)
{
    hoist_context *context;
    OK(context_create(MPI_COMM_WORLD, context_options(""), spy_on, &context));
    return context;
}

static void host_ranks_leave_devices_alone(hoist_context *job)
{
    (void)job;
    struct trial t = {open_spied_context(), NULL, HOIST_F64, .components = 2, .size = 30};
    const int64_t live = spy.live;
    spy.runtime.select = count_select;
    spy.runtime.locate = count_locate;
    trial_open(&t);
    run_whole(&t, FORWARD, HOIST_HOST);
    run_whole(&t, REVERSE, HOIST_HOST);
    CHECK(spy.live == live);
    OK(hoist_halo_destroy(t.halo));
    CHECK(device_calls == 0);
    OK(hoist_context_destroy(t.context));
}

/* An exchange that needed the context would crash on its overwritten bytes. */
static void exchanges_need_nothing_more(hoist_context *context)
{
    struct trial t = {context, open_queue(context), HOIST_F64, .components = 2, .size = 30};
    trial_open(&t);
    for (int i = 0; i < 4; i++) {
        const struct run r =
            run_prepare(&t, i % 2 ? FORWARD : REVERSE, i / 2 ? HOIST_DEVICE : HOIST_HOST);
        const int64_t allocations = state_of(t.queue).device_allocations;
        const hoist_context saved = *context;
        memset(context, 0xff, sizeof *context);
        OK(run_begin(&r));
        OK(hoist_halo_end(t.halo));
        *context = saved;
        CHECK(state_of(t.queue).device_allocations == allocations);
        run_judge(&r, true);
    }
    OK(hoist_halo_destroy(t.halo));
    CHECK(state_of(t.queue).device_bytes == 0);
    OK(hoist_queue_destroy(t.queue));
}

static void outlives_context_and_queue(hoist_context *job)
{
    struct trial t = {job, NULL, HOIST_F64, .components = 2, .size = 30};
    trial_deal(&t);
    const struct run r = run_prepare(&t, FORWARD, HOIST_HOST);
    hoist_context *context;
    OK(hoist_context_create(MPI_COMM_WORLD, context_options(""), &context));
    hoist_queue *queue = open_queue(context);
    OK(hoist_halo_create(context, &t.layout, queue, &t.halo));
    void *array;
    OK(hoist_queue_allocate(queue, HOIST_HOST, 1, &array));
    OK(hoist_queue_destroy(queue));
    OK(hoist_context_destroy(context));
    memset(array, 0, 1); /* AddressSanitizer knows whether it is still there */
    OK(run_begin(&r));
    OK(hoist_halo_end(t.halo));
    run_judge(&r, true);
    OK(hoist_halo_destroy(t.halo));
}

/* Each device allocation of the last rank fails in turn, until there are enough. */
static void out_of_memory(hoist_context *job)
{
    struct trial t = {open_spied_context(), NULL, HOIST_F64, .components = 2, .size = 30};
    /* The CUDA runtime keeps heap blocks from its first use. */
    t.queue = open_queue(t.context);
    trial_open(&t);
    OK(hoist_halo_destroy(t.halo));
    OK(hoist_queue_destroy(t.queue));
    const MPI_Fint communicator = next_communicator(job->comm);
    const int64_t live = spy.live, blocks = heap_blocks;
    int failures = 0;
    for (bool made = false; !made; failures += !made) {
        hoist_queue *queue = open_queue(t.context);
        spy.allocations_left = job->rank == job->size - 1 ? failures : INT64_MAX;
        const hoist_status status = hoist_halo_create(t.context, &t.layout, queue, &t.halo);
        made = status == HOIST_OK;
        if (!made)
            FAILS(status, HOIST_ERROR_MEMORY, "out of memory");
        CHECK(made == (t.halo != NULL));
        OK(hoist_queue_destroy(queue));
        OK(hoist_halo_destroy(t.halo));
        CHECK(spy.live == live && heap_blocks == blocks);
    }
    CHECK(failures > 0 && next_communicator(job->comm) == communicator);
    OK(hoist_context_destroy(t.context));
}

static void fail_to_synchronize(struct gpu_queue *queue)
{
    spy.real->synchronize(queue);
    fault_set(queue->fault, HOIST_ERROR_DEVICE, "the device gave up");
}

/* Every rank reads from rank 0, whose device fails while it packs. */
static void device_failure_reaches_readers(hoist_context *job)
{
    struct trial t = {open_spied_context(), NULL, HOIST_F64, 2, .shape = CROWDED, .size = 30};
    t.queue = open_queue(t.context);
    trial_open(&t);
    const struct run r = run_prepare(&t, FORWARD, HOIST_DEVICE);
    const bool fails = job->size > 1;
    if (job->rank == 0)
        spy.runtime.synchronize = fail_to_synchronize;
    CHECK(run_begin(&r) == (fails && job->rank == 0 ? HOIST_ERROR_DEVICE : HOIST_OK));
    spy.runtime.synchronize = spy.real->synchronize;
    if (fails)
        FAILS(hoist_halo_end(t.halo), HOIST_ERROR_DEVICE, job->rank ? "rank 0 failed" : "gave up");
    else
        OK(hoist_halo_end(t.halo));
    run_judge(&r, !fails);
    run_whole(&t, FORWARD, HOIST_DEVICE);
    OK(hoist_halo_destroy(t.halo));
    OK(hoist_queue_destroy(t.queue));
    OK(hoist_context_destroy(t.context));
}

const struct test resource_tests[] = {
    TEST(host_ranks_leave_devices_alone), TEST(exchanges_need_nothing_more),
    TEST(outlives_context_and_queue),     TEST(out_of_memory),
    TEST(device_failure_reaches_readers), {0}};
