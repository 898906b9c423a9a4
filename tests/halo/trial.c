#include "trial.h"

static int64_t below(int64_t bound)
{
    return (int64_t)((uniform() + 1) / 2 * (double)bound);
}

static int64_t draw_index(const struct trial *t, int rank)
{
    const int64_t *starts = t->owned_starts, total = starts[t->context->size];
    if (t->shape == CHAIN)
        return starts[rank + 1] + below(starts[rank + 2] - starts[rank + 1]);
    return t->shape == CROWDED ? below(3) * (total - 1) / 2 : below(total);
}

void trial_deal(struct trial *t)
{
    const int ranks = t->context->size, own = t->context->rank;
    t->owned_starts = scratch(ranks + 1, sizeof(int64_t));
    t->ghost_starts = scratch(ranks + 1, sizeof(int64_t));
    for (int rank = 0; rank < ranks && t->shape != NOTHING; rank++) {
        const bool last = rank == ranks - 1;
        const bool owns = t->shape != HOLES || rank % 2 == 1 || last;
        const bool names = t->shape == HOLES ? rank % 3 != 1 : t->shape != CHAIN || !last;
        t->owned_starts[rank + 1] = t->owned_starts[rank] + owns * (t->size + below(t->size));
        t->ghost_starts[rank + 1] = t->ghost_starts[rank] + names * (t->size + below(t->size));
    }
    t->indices = scratch(t->ghost_starts[ranks], sizeof(int64_t));
    for (int rank = 0; rank < ranks; rank++)
        for (int64_t i = t->ghost_starts[rank]; i < t->ghost_starts[rank + 1]; i++)
            t->indices[i] = draw_index(t, rank);

    const int64_t ghosts = t->ghost_starts[own + 1] - t->ghost_starts[own];
    int64_t *named = ghosts ? scratch(ghosts, sizeof *named) : NULL;
    for (int64_t i = 0; i < ghosts; i++)
        named[i] = t->indices[t->ghost_starts[own] + i] + t->index_base;
    t->layout = (hoist_halo_layout){.size = sizeof t->layout,
                                    .type = t->type,
                                    .components = t->components,
                                    .index_base = t->index_base,
                                    .owned = t->owned_starts[own + 1] - t->owned_starts[own],
                                    .ghosts = ghosts,
                                    .ghost_indices = named};
}

void trial_open(struct trial *t)
{
    trial_deal(t);
    OK(hoist_halo_create(t->context, &t->layout, t->queue, &t->halo));
}

/* A sum of two floats that is made in double and rounded again is the sum in float. */
static value rounded(hoist_type type, value x)
{
    const volatile float re = (float)creal(x), im = (float)cimag(x);
    return scalar_is_single(type) ? re + I * im : x;
}

/* The values fill their mantissas, so that the order of a sum shows in its bits. */
static value *draw_values(const struct trial *t, int64_t entries)
{
    value *x = random_vector(entries * t->components, t->type);
    for (int64_t i = 0; i < entries * t->components; i++)
        x[i] = rounded(t->type, x[i] / 0.7);
    return x;
}

static value *copy_values(const struct trial *t, const value *x, int64_t entries)
{
    const int64_t count = entries * t->components;
    return memcpy(scratch(count, sizeof *x), x, (size_t)count * sizeof *x);
}

static void model_forward(const struct trial *t, const value *owned, value *ghosts)
{
    const int64_t k = t->components;
    for (int64_t i = 0; i < t->ghost_starts[t->context->size] * k; i++)
        ghosts[i] = owned[t->indices[i / k] * k + i % k];
}

static void model_reverse(const struct trial *t, const value *ghosts, value *owned)
{
    const int64_t k = t->components, count = t->owned_starts[t->context->size] * k;
    value *sums = scratch(count, sizeof *sums);
    for (int rank = 0; rank < t->context->size; rank++) {
        for (int64_t i = t->ghost_starts[rank] * k; i < t->ghost_starts[rank + 1] * k; i++) {
            value *sum = &sums[t->indices[i / k] * k + i % k];
            *sum = rounded(t->type, *sum + ghosts[i]);
        }
        for (int64_t i = 0; i < count; i++) {
            owned[i] = rounded(t->type, owned[i] + sums[i]);
            sums[i] = 0;
        }
    }
}

static void copy_bytes(hoist_queue *queue, int64_t bytes, hoist_memory from_memory,
                       const void *from, hoist_memory to_memory, void *to)
{
    const int64_t words = bytes / 4;
    OK(hoist_queue_copy(queue, HOIST_F32, words, 1, from_memory, from, words, to_memory, to,
                        words));
}

static struct array make_array(const struct trial *t, hoist_memory memory, const int64_t *starts,
                               const value *before, const value *after)
{
    const int64_t first = starts[t->context->rank] * t->components;
    const int64_t count = starts[t->context->rank + 1] * t->components - first;
    struct array a = {count * scalar_bytes(t->type), to_type(t->type, before + first, count),
                      to_type(t->type, after + first, count), NULL};
    if (count > 0 && memory == HOIST_HOST)
        a.data = to_type(t->type, before + first, count);
    else if (count > 0)
        OK(hoist_queue_allocate(t->queue, HOIST_DEVICE, a.bytes, &a.data));
    return a;
}

static void upload(const struct run *r, const struct array *a)
{
    if (r->memory == HOIST_DEVICE && a->data)
        copy_bytes(r->trial->queue, a->bytes, HOIST_HOST, a->before, HOIST_DEVICE, a->data);
}

struct run run_prepare(const struct trial *t, enum direction direction, hoist_memory memory)
{
    const int64_t all_owned = t->owned_starts[t->context->size];
    const int64_t all_ghosts = t->ghost_starts[t->context->size];
    const value *owned = draw_values(t, all_owned), *ghosts = draw_values(t, all_ghosts);
    value *new_owned = copy_values(t, owned, all_owned);
    value *new_ghosts = copy_values(t, ghosts, all_ghosts);
    if (direction == FORWARD)
        model_forward(t, owned, new_ghosts);
    else
        model_reverse(t, ghosts, new_owned);
    const struct run r = {t, direction, memory,
                          make_array(t, memory, t->owned_starts, owned, new_owned),
                          make_array(t, memory, t->ghost_starts, ghosts, new_ghosts)};
    upload(&r, &r.owned);
    upload(&r, &r.ghosts);
    return r;
}

hoist_status run_begin(const struct run *r)
{
    hoist_halo *halo = r->trial->halo;
    if (r->direction == FORWARD)
        return hoist_halo_forward_begin(halo, r->memory, r->owned.data, r->ghosts.data);
    return hoist_halo_reverse_begin(halo, r->memory, r->ghosts.data, r->owned.data);
}

static void judge_array(const struct run *r, const struct array *a, bool delivered)
{
    void *got = a->data;
    if (!got)
        return;
    if (r->memory == HOIST_DEVICE) {
        got = scratch(a->bytes, 1);
        copy_bytes(r->trial->queue, a->bytes, HOIST_DEVICE, a->data, HOIST_HOST, got);
        OK(hoist_queue_free(r->trial->queue, a->data));
    }
    CHECK(memcmp(got, delivered ? a->after : a->before, (size_t)a->bytes) == 0);
}

void run_judge(const struct run *r, bool delivered)
{
    const bool forward = r->direction == FORWARD;
    judge_array(r, forward ? &r->ghosts : &r->owned, delivered);
    judge_array(r, forward ? &r->owned : &r->ghosts, delivered);
}

void run_whole(const struct trial *t, enum direction direction, hoist_memory memory)
{
    const struct run r = run_prepare(t, direction, memory);
    OK(run_begin(&r));
    OK(hoist_halo_end(t->halo));
    run_judge(&r, true);
}

hoist_queue *open_queue(const hoist_context *context)
{
    hoist_queue *queue;
    OK(hoist_context_create_queue(context, &queue));
    return queue;
}

hoist_queue_state state_of(const hoist_queue *queue)
{
    hoist_queue_state state = {.size = sizeof state};
    OK(hoist_queue_get_state(queue, &state));
    return state;
}
