/* Exchanges that should work. */
#include "halo/handle.h"
#include "trial.h"

#include <unistd.h>

static hoist_memory alternate(int number)
{
    return number % 2 ? HOIST_DEVICE : HOIST_HOST;
}

/* All ranks on the host, all on devices, and both ways of taking turns. */
static void run_all_ways(const struct trial *t)
{
    for (int way = 0; way < 4; way++) {
        const hoist_memory memory = alternate(way < 2 ? way : way + t->context->rank);
        run_whole(t, FORWARD, memory);
        run_whole(t, REVERSE, memory);
    }
}

static void shapes_and_types(hoist_context *context)
{
    const int components[] = {1, 3, 2};
    hoist_queue *queue = open_queue(context);
    for (int i = 0; i < SHAPES * SCALAR_TYPES; i++) {
        struct trial t = {.context = context,
                          .queue = queue,
                          .type = (hoist_type)(i % SCALAR_TYPES),
                          .components = components[i % COUNT(components)],
                          .index_base = i / 3 % 2,
                          .shape = (enum shape)(i / SCALAR_TYPES),
                          .size = 30};
        describe("shape %d, type %d, %d components", t.shape, t.type, t.components);
        trial_open(&t);
        run_all_ways(&t);
        OK(hoist_halo_destroy(t.halo));
    }
    OK(hoist_queue_destroy(queue));
}

/* The checking mode cuts the first halo's lists of indices, and the second's single entries. */
static void long_messages(hoist_context *context)
{
    hoist_queue *queue = open_queue(context);
    struct trial trials[] = {{.type = HOIST_F32, .components = 1, .shape = CHAIN, .size = 3000},
                             {.type = HOIST_C64, .components = 301, .size = 6}};
    for (struct trial *t = trials; t < trials + COUNT(trials); t++) {
        t->context = context;
        t->queue = queue;
        trial_open(t);
        run_all_ways(t);
        OK(hoist_halo_destroy(t->halo));
    }
    OK(hoist_queue_destroy(queue));
}

static void queues_on_some_ranks(hoist_context *context)
{
    const hoist_memory memory = alternate(context->rank + 1);
    hoist_queue *queue = memory == HOIST_DEVICE ? open_queue(context) : NULL;
    struct trial t = {context, queue, HOIST_F64, .components = 2, .size = 400};
    trial_open(&t);
    run_whole(&t, FORWARD, memory);
    run_whole(&t, REVERSE, memory);
    OK(hoist_halo_destroy(t.halo));
    OK(hoist_queue_destroy(queue));
}

/* Rank 0's queue is of the other checking mode, so what the context knows of MPI is not for it. */
static void follows_the_transport(hoist_context *context)
{
    const hoist_binding *binding = &context->binding;
    char options[64];
    snprintf(options, sizeof options, "backend=%s check=%d", binding->backend,
             !context->options.check);
    hoist_queue *queue = NULL;
    if (context->rank == 0)
        OK(hoist_queue_create(0, options, &queue));
    else
        queue = open_queue(context);
    struct trial t = {context, queue, HOIST_F64, .components = 2, .size = 400};
    trial_open(&t);
    const bool staged = t.halo->spaces[HOIST_DEVICE].transfer.in.staging != NULL;
    const int64_t choice = context->options.transport;
    if (context->rank == 0)
        CHECK(staged == (context->size > 1));
    else if (binding->teams > 1)
        CHECK(staged == (strcmp(binding->transport, "staged") == 0));
    else if (context->size > 2 && choice != TRANSPORT_AUTO)
        CHECK(staged == (choice == TRANSPORT_STAGED));
    else if (context->size > 2 && queue->gpu.queue.backend->is_host)
        CHECK(staged == context->options.check);
    run_all_ways(&t);
    OK(hoist_halo_destroy(t.halo));
    OK(hoist_queue_destroy(queue));
}

static void sums_ignore_arrival_order(hoist_context *context)
{
    struct trial t = {context, NULL, HOIST_F32, .components = 8, .shape = CROWDED, .size = 20};
    trial_open(&t);
    for (int late = 0; late < context->size; late++) {
        const struct run r = run_prepare(&t, REVERSE, HOIST_HOST);
        MPI_Barrier(context->comm);
        if (context->rank == late)
            usleep(5000);
        OK(run_begin(&r));
        OK(hoist_halo_end(t.halo));
        run_judge(&r, true);
    }
    OK(hoist_halo_destroy(t.halo));
}

static void reverse_adds_in_the_end(hoist_context *context)
{
    struct trial t = {context, NULL, HOIST_F64, .components = 2, .size = 30};
    trial_open(&t);
    const struct run r = run_prepare(&t, REVERSE, HOIST_HOST);
    memset(r.owned.data, 0xff, (size_t)r.owned.bytes);
    OK(run_begin(&r));
    memcpy(r.owned.data, r.owned.before, (size_t)r.owned.bytes);
    OK(hoist_halo_end(t.halo));
    run_judge(&r, true);
    OK(hoist_halo_destroy(t.halo));
}

/* Even ranks end before a barrier and odd ranks after it, which needs all to be posted in begin. */
static void begin_posts_everything(hoist_context *context)
{
    struct trial t = {context, open_queue(context), HOIST_F64, .components = 4, .size = 500};
    trial_open(&t);
    for (int i = 0; i < 2; i++) {
        const struct run r = run_prepare(&t, FORWARD, alternate(i));
        OK(run_begin(&r));
        if (context->rank % 2 == 1)
            MPI_Barrier(context->comm);
        OK(hoist_halo_end(t.halo));
        if (context->rank % 2 == 0)
            MPI_Barrier(context->comm);
        run_judge(&r, true);
    }
    OK(hoist_halo_destroy(t.halo));
    OK(hoist_queue_destroy(t.queue));
}

static void several_in_flight(hoist_context *context)
{
    enum { HALOS = 3 };
    hoist_queue *queue = open_queue(context);
    struct trial t[HALOS];
    struct run r[HALOS];
    for (int i = 0; i < HALOS; i++) {
        t[i] = (struct trial){context, queue, (hoist_type)i, .components = 1 + i, .size = 300};
        trial_open(&t[i]);
        r[i] = run_prepare(&t[i], i == 1 ? REVERSE : FORWARD, i ? HOIST_DEVICE : HOIST_HOST);
    }
    for (int i = 0; i < HALOS; i++)
        OK(run_begin(&r[(i + context->rank) % HALOS]));
    for (int i = 0; i < HALOS; i++)
        OK(hoist_halo_end(t[(i + 2 * context->rank) % HALOS].halo));
    for (int i = 0; i < HALOS; i++) {
        run_judge(&r[i], true);
        OK(hoist_halo_destroy(t[i].halo));
    }
    OK(hoist_queue_destroy(queue));
}

/* Nothing but the halo waits for the queue between exchanges that share its buffers. */
static void back_to_back(hoist_context *context)
{
    struct trial t = {context, open_queue(context), HOIST_C32, .components = 2, .size = 50};
    struct run r[24];
    trial_open(&t);
    for (int i = 0; i < COUNT(r); i++)
        r[i] = run_prepare(&t, i % 3 ? FORWARD : REVERSE, i % 5 ? HOIST_DEVICE : HOIST_HOST);
    for (int i = 0; i < COUNT(r); i++) {
        OK(run_begin(&r[i]));
        OK(hoist_halo_end(t.halo));
    }
    for (int i = 0; i < COUNT(r); i++)
        run_judge(&r[i], true);
    OK(hoist_halo_destroy(t.halo));
    OK(hoist_queue_destroy(t.queue));
}

/* Each rank claims 2^40 entries and touches the first two, so global indices pass 32 bits. */
static void wide_indices(hoist_context *context)
{
    const int64_t claimed = (int64_t)1 << 40, next = (context->rank + 1) % context->size;
    const int64_t indices[] = {next * claimed + 1, next * claimed};
    const hoist_halo_layout layout = {sizeof layout,    HOIST_F64,   .components = 1,
                                      .owned = claimed, .ghosts = 2, .ghost_indices = indices};
    const double owned[] = {context->rank, context->rank + 0.5};
    double ghosts[] = {-1, -1};
    hoist_halo *halo;
    OK(hoist_halo_create(context, &layout, NULL, &halo));
    OK(hoist_halo_forward_begin(halo, HOIST_HOST, owned, ghosts));
    OK(hoist_halo_end(halo));
    CHECK(ghosts[0] == (double)next + 0.5 && ghosts[1] == (double)next);
    OK(hoist_halo_destroy(halo));
}

const struct test exchange_tests[] = {TEST(shapes_and_types),
                                      TEST(long_messages),
                                      TEST(queues_on_some_ranks),
                                      TEST(follows_the_transport),
                                      TEST(sums_ignore_arrival_order),
                                      TEST(reverse_adds_in_the_end),
                                      TEST(begin_posts_everything),
                                      TEST(several_in_flight),
                                      TEST(back_to_back),
                                      TEST(wide_indices),
                                      {0}};
