/* A grid's state is an attribute of its communicator, since the BLACS reuse their context numbers.
 * The ranks agree by max-reductions through the program's BLACS, so a rank takes part whether or
 * not it can load Hoist. After that their states change only in step. */
#include "grids.h"

#include <stdio.h>

struct grid_state {
    const char *refusal; /* of all its calls, or NULL */
    struct offload_site site;
};

/* Modelled seconds that this process's grids have forgone. A new grid goes on from there. */
static double forgone;

/* Its largest value is the reverse of the least. */
static int reversed(int word)
{
    return INT_MAX - word;
}

static int saturated(double value)
{
    return value < INT_MAX ? (int)value : INT_MAX;
}

static void warn(const char *why)
{
    static bool warned;
    if (!warned)
        fprintf(stderr, "hoist: all ScaLAPACK calls are passed on: %s\n", why);
    warned = true;
}

static int failure_word(const struct party *party)
{
    return *party->setup->problem ? reversed(party->rank) : 0;
}

/* From the largest failure word. The first rank that has a problem says what it is. */
static const char *refusal_for_failure(const struct party *party, int word)
{
    if (word == reversed(party->rank))
        warn(party->setup->problem);
    return word > 0 ? "Hoist is not available" : NULL;
}

/* Returns whether every rank can keep the state. */
static bool agree_on_terms(const struct party *party, bool can_keep, struct grid_state *state)
{
    enum { FAILURE, CANNOT_KEEP, THRESHOLD, THRESHOLD_REVERSED, THREADS, RANKS, FORGONE, WORDS };
    struct offload_site site = offload_site(party->ranks, party->setup->settings.offload_min);
    const int threshold = saturated((double)site.offload_min - OFFLOAD_AUTO);
    int most[WORDS] = {[FAILURE] = failure_word(party),
                       [CANNOT_KEEP] = !can_keep,
                       [THRESHOLD] = threshold,
                       [THRESHOLD_REVERSED] = reversed(threshold),
                       [THREADS] = site.threads,
                       [RANKS] = site.node_ranks,
                       [FORGONE] = saturated(1e6 * forgone)};
    party->reduce_to_largest(party, most, WORDS);
    site.threads = most[THREADS];
    site.node_ranks = most[RANKS];
    site.forgone = 1e-6 * most[FORGONE];
    *state = (struct grid_state){refusal_for_failure(party, most[FAILURE]), site};
    if (!state->refusal && most[THRESHOLD] != reversed(most[THRESHOLD_REVERSED])) {
        state->refusal = "the ranks differ in offload_min";
        if (party->rank == 0)
            warn("the ranks differ in offload_min; give all of them the same HOIST_OPTIONS");
    }
    return !most[CANNOT_KEEP];
}

static int copy_nothing(any_communicator comm, int key, void *unused, void *state, void *copy,
                        int *copies)
{
    (void)comm, (void)key, (void)unused, (void)state, (void)copy;
    *copies = 0;
    return 0;
}

static int free_state(any_communicator comm, int key, void *state, void *unused)
{
    (void)comm, (void)key, (void)unused;
    free(state);
    return 0;
}

/* NULL on all ranks if one of them is out of memory. */
static struct grid_state *state_of(const struct party *party)
{
    static bool has_key;
    static int key;
    const struct blacs *const blacs = &party->setup->blacs;
    struct grid_state *state = NULL, agreed;
    int found = 0;
    if (!has_key)
        blacs->create_key(copy_nothing, free_state, &key, NULL);
    has_key = true;
    blacs->get_attribute(party->comm, key, &state, &found);
    if (found)
        return state;
    state = malloc(sizeof *state);
    if (!agree_on_terms(party, state != NULL, &agreed) || !state) {
        free(state);
        return NULL;
    }
    *state = agreed;
    blacs->set_attribute(party->comm, key, state);
    return state;
}

/* The slowest card sets the pace. */
static void agree_on_card(const struct party *party, const struct grid_binding *binding,
                          struct offload_site *site)
{
    const struct offload_card own = offload_read_card(binding->device);
    int most[] = {reversed(own.single_rate), reversed(own.double_rate), reversed(own.visible)};
    if (!binding->is_owner)
        memset(most, 0, sizeof most);
    party->reduce_to_largest(party, most, sizeof most / sizeof *most);
    offload_open(site, binding->owners,
                 (struct offload_card){reversed(most[0]), reversed(most[1]), reversed(most[2])});
}

static void open_gpu(const struct party *party, struct grid_state *state)
{
    struct setup *const setup = party->setup;
    struct grid_binding binding;
    setup_prepare_to_serve(setup);
    int failure = failure_word(party);
    party->reduce_to_largest(party, &failure, 1);
    state->refusal = refusal_for_failure(party, failure);
    if (!state->refusal)
        state->refusal = setup->service->open(party->comm, &binding);
    if (!state->refusal)
        agree_on_card(party, &binding, &state->site);
}

static bool ranks_agree(const struct party *party, const struct offload_cost *cost, bool declines)
{
    const double terms[] = {cost->kind,  cost->single, (double)cost->order,
                            cost->flops, cost->bytes,  declines};
    uint64_t hash = 0;
    for (size_t i = 0; i < sizeof terms / sizeof *terms; i++) {
        uint64_t bits;
        memcpy(&bits, &terms[i], sizeof bits);
        hash = (hash ^ bits) * 0x9e3779b97f4a7c15U;
        hash ^= hash >> 29;
    }
    int most[] = {(int)(hash >> 33), reversed((int)(hash >> 33))};
    party->reduce_to_largest(party, most, 2);
    return most[0] == reversed(most[1]);
}

static const char *weigh(const struct party *party, struct grid_state *state,
                         const struct offload_cost *cost)
{
    const double before = state->site.forgone;
    const char *const reason = offload_decide(&state->site, cost);
    forgone += state->site.forgone - before;
    if (reason || state->site.owners > 0)
        return reason;
    open_gpu(party, state);
    return state->refusal ? state->refusal : offload_decide(&state->site, cost);
}

const char *party_refusal(const struct party *party, const struct offload_cost *cost, bool compares,
                          const char *own_reason)
{
    struct grid_state *const state = state_of(party);
    if (!state)
        return "out of host memory";
    if (state->refusal)
        return state->refusal;
    if (compares && !ranks_agree(party, cost, own_reason != NULL))
        return "illegal argument: the ranks give different values";
    return own_reason ? own_reason : weigh(party, state, cost);
}

static void reduce_by_blacs(const struct party *party, int *words, int count)
{
    party->setup->blacs.largest_magnitude(party->context, "All", " ", count, 1, words, count, NULL,
                                          NULL, -1, -1, -1);
}

/* A routine with INFO reports ranks whose arguments differ, so they must all pass it on. */
const char *grid_refusal(struct setup *setup, const struct invocation *call, struct grid grid,
                         const struct offload_cost *cost, const char *own_reason)
{
    enum { GRID_HANDLE = 10 };
    int handle;
    setup->blacs.get(call->desca[CTXT], GRID_HANDLE, &handle);
    const struct party party = {.setup = setup,
                                .comm = setup->blacs.to_communicator(handle),
                                .context = call->desca[CTXT],
                                .rank = grid.own[0] * grid.shape[1] + grid.own[1],
                                .ranks = grid.shape[0] * grid.shape[1],
                                .reduce_to_largest = reduce_by_blacs};
    return party_refusal(&party, cost, call->info != NULL, own_reason);
}
