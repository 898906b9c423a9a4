/* Calls that should fail, and leave everything usable. */
#include "trial.h"

static bool is_last(const hoist_context *context)
{
    return context->rank == context->size - 1;
}

/* The last rank passes `bad`, and all must hear of it. */
static void refuse_layout(const struct trial *t, const hoist_halo_layout *bad, const char *words)
{
    hoist_halo *halo = scratch(1, 1);
    char rank[32];
    FAILS(hoist_halo_create(t->context, is_last(t->context) ? bad : &t->layout, NULL, &halo),
          HOIST_ERROR_ARGUMENT, words);
    snprintf(rank, sizeof rank, "rank %d: ", t->context->size - 1);
    CHECK(t->context->size == 1 || strstr(hoist_error_message(), rank) ||
          strstr(words, "disagree"));
    CHECK(!halo);
}

#define REFUSE(t, field, setting, words)                                                           \
    do {                                                                                           \
        hoist_halo_layout bad = (t)->layout;                                                       \
        bad.field = setting;                                                                       \
        refuse_layout(t, &bad, words);                                                             \
    } while (0)

static void bad_layouts(hoist_context *context)
{
    struct trial t = {context, NULL, HOIST_F64, .components = 2, .size = 10};
    trial_deal(&t);
    refuse_layout(&t, NULL, "layout is NULL");
    REFUSE(&t, size, 0, "layout->size is 0");
    REFUSE(&t, type, (hoist_type)4, "layout->type is 4");
    REFUSE(&t, components, 0, "layout->components is 0");
    REFUSE(&t, index_base, 2, "layout->index_base is 2");
    REFUSE(&t, owned, -1, "layout->owned is -1");
    REFUSE(&t, owned, INT64_MAX, "layout->owned is 9223372036854775807");
    REFUSE(&t, ghosts, -1, "layout->ghosts is -1");
    REFUSE(&t, ghost_indices, NULL, "layout->ghost_indices is NULL");
    if (context->size > 1) {
        REFUSE(&t, type, HOIST_C32, "disagree on the halo's type");
        REFUSE(&t, components, 3, "disagree on the halo's type");
        REFUSE(&t, index_base, 1, "disagree on the halo's type");
    }
    FAILS(hoist_halo_create(context, &t.layout, NULL, is_last(context) ? NULL : &t.halo),
          HOIST_ERROR_ARGUMENT, "halo is NULL");
}

static void ghosts_out_of_range(hoist_context *context)
{
    for (int base = 0; base < 2; base++) {
        struct trial t = {context, NULL, HOIST_F64, 1, base, .size = 10};
        trial_deal(&t);
        const int64_t total = t.owned_starts[context->size];
        const int64_t outside[] = {base - 1, total + base, INT64_MIN, INT64_MAX};
        for (int i = 0; i < COUNT(outside); i++) {
            const int64_t indices[] = {base, total + base - 1, outside[i]};
            hoist_halo_layout bad = t.layout;
            bad.ghosts = COUNT(indices);
            bad.ghost_indices = indices;
            char words[128];
            snprintf(words, sizeof words, "ghost %d has the index %lld, but the ranks own %lld",
                     2 + base, (long long)outside[i], (long long)total);
            refuse_layout(&t, &bad, words);
        }
    }
}

static void null_handles(hoist_context *context)
{
    struct trial t = {context, NULL, HOIST_F64, .components = 1, .size = 10};
    double x = 0, y = 0;
    trial_deal(&t);
    FAILS(hoist_halo_create(NULL, &t.layout, NULL, &t.halo), HOIST_ERROR_ARGUMENT,
          "context is NULL");
    FAILS(hoist_halo_forward_begin(NULL, HOIST_HOST, &x, &y), HOIST_ERROR_ARGUMENT, "halo is NULL");
    FAILS(hoist_halo_reverse_begin(NULL, HOIST_HOST, &x, &y), HOIST_ERROR_ARGUMENT, "halo is NULL");
    FAILS(hoist_halo_end(NULL), HOIST_ERROR_ARGUMENT, "halo is NULL");
    OK(hoist_halo_destroy(NULL));
}

static void calls_out_of_order(hoist_context *context)
{
    struct trial t = {context, open_queue(context), HOIST_F64, .components = 2, .size = 400};
    trial_open(&t);
    FAILS(hoist_halo_end(t.halo), HOIST_ERROR_ARGUMENT, "no exchange has been begun");

    const struct run first = run_prepare(&t, FORWARD, HOIST_DEVICE);
    const struct run second = run_prepare(&t, REVERSE, HOIST_HOST);
    OK(run_begin(&first));
    if (is_last(context))
        FAILS(run_begin(&second), HOIST_ERROR_ARGUMENT, "call hoist_halo_end first");
    else
        OK(hoist_halo_end(t.halo));
    FAILS(hoist_halo_destroy(t.halo), HOIST_ERROR_ARGUMENT, "exchange in flight");
    if (is_last(context))
        OK(hoist_halo_end(t.halo));
    FAILS(hoist_halo_end(t.halo), HOIST_ERROR_ARGUMENT, "no exchange has been begun");
    run_judge(&first, true);
    run_judge(&second, false);

    if (is_last(context))
        OK(run_begin(&second));
    FAILS(hoist_halo_destroy(t.halo), HOIST_ERROR_ARGUMENT, "exchange in flight");
    if (!is_last(context))
        OK(run_begin(&second));
    OK(hoist_halo_end(t.halo));
    run_judge(&second, true);
    OK(hoist_halo_destroy(t.halo));
    OK(hoist_queue_destroy(t.queue));
}

/* In a chain, the last rank's values go only to the one before it. */
static void fail_on_last(const struct run *good, const struct run *bad, bool ends,
                         const char *words)
{
    const struct trial *t = good->trial;
    const int behind = t->context->size - 1 - t->context->rank;
    char neighbour[64];
    snprintf(neighbour, sizeof neighbour, "rank %d failed to begin", t->context->size - 1);
    if (behind == 0)
        FAILS(run_begin(bad), HOIST_ERROR_ARGUMENT, words);
    else
        OK(run_begin(good));
    if (behind > 1)
        OK(hoist_halo_end(t->halo));
    else if (behind == 1 || ends)
        FAILS(hoist_halo_end(t->halo), HOIST_ERROR_ARGUMENT, behind ? neighbour : words);
    run_judge(good, behind > 1);
    run_whole(t, REVERSE, good->memory);
}

static void bad_arrays(hoist_context *context)
{
    struct trial t = {context, open_queue(context), HOIST_F64, 2, .shape = CHAIN, .size = 600};
    const bool tells_apart = context->options.check || !context->team.array_queue.backend->is_host;
    trial_open(&t);
    for (int i = 0; i < (tells_apart ? 8 : 4); i++) {
        const hoist_memory memory = i / 2 % 2 ? HOIST_DEVICE : HOIST_HOST;
        const char *const words[] = {"memory is 7", "owned is NULL", "owned must be device memory",
                                     "owned is passed as HOIST_HOST"};
        const hoist_memory claimed[] = {(hoist_memory)7, HOIST_DEVICE, HOIST_DEVICE, HOIST_HOST};
        const struct run good = run_prepare(&t, FORWARD, memory);
        struct run bad = good;
        bad.memory = claimed[i / 2];
        if (i / 2 == 1)
            bad.owned.data = NULL;
        fail_on_last(&good, &bad, i % 2, words[i / 2]);
    }
    OK(hoist_halo_destroy(t.halo));
    OK(hoist_queue_destroy(t.queue));
}

/* The last rank's failed begin has no end, and the others are late with theirs. */
static void destroy_after_failure(hoist_context *context)
{
    struct trial t = {context, NULL, HOIST_F64, .components = 2, .size = 600};
    trial_open(&t);
    const struct run r = run_prepare(&t, REVERSE, HOIST_HOST);
    if (is_last(context))
        FAILS(hoist_halo_reverse_begin(t.halo, HOIST_DEVICE, r.ghosts.data, r.owned.data),
              HOIST_ERROR_ARGUMENT, "gave hoist_halo_create no queue");
    if (context->size > 1)
        FAILS(hoist_halo_destroy(t.halo), HOIST_ERROR_ARGUMENT, "how many exchanges");
    if (!is_last(context))
        FAILS(hoist_halo_reverse_begin(t.halo, HOIST_HOST, NULL, r.owned.data),
              HOIST_ERROR_ARGUMENT, "ghosts is NULL");
    OK(hoist_halo_destroy(t.halo));
    run_judge(&r, false);
}

/* Ranks 0 and 1 read from each other, different numbers of entries. */
static void opposite_directions(hoist_context *context)
{
    const int rank = context->rank;
    const bool paired = context->size > 1 && rank < 2;
    const int64_t indices[] = {rank ? 0 : 2, 1};
    const hoist_halo_layout layout = {sizeof layout,
                                      HOIST_F64,
                                      .components = 1,
                                      .owned = 2,
                                      .ghosts = paired ? 1 + rank : 0,
                                      .ghost_indices = indices};
    double owned[] = {1, 2}, ghosts[] = {3, 4};
    hoist_halo *halo;
    OK(hoist_halo_create(context, &layout, NULL, &halo));
    if (rank == 0)
        OK(hoist_halo_reverse_begin(halo, HOIST_HOST, ghosts, owned));
    else
        OK(hoist_halo_forward_begin(halo, HOIST_HOST, owned, ghosts));
    if (paired)
        FAILS(hoist_halo_end(halo), HOIST_ERROR_ARGUMENT, "opposite directions");
    else
        OK(hoist_halo_end(halo));
    CHECK(owned[0] == 1 && owned[1] == 2 && ghosts[0] == 3 && ghosts[1] == 4);
    OK(hoist_halo_destroy(halo));
}

const struct test misuse_tests[] = {TEST(bad_layouts),         TEST(ghosts_out_of_range),
                                    TEST(null_handles),        TEST(calls_out_of_order),
                                    TEST(bad_arrays),          TEST(destroy_after_failure),
                                    TEST(opposite_directions), {0}};
