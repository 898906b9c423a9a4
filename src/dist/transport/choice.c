/* A transport other than the default is used if it reports no obstacle, passes a known pattern
 * round the ring of owners intact, and is either requested or the fastest on that ring. */
#include "dist/transport/choice.h"

#include "core/clock.h"

#include <stdio.h>
#include <string.h>

enum { TIMED_BYTES = 8 << 20, TIMED_ROUNDS = 3 };

#define GARBLED "%s garbled a message in device memory"
#define GARBLED_ADVICE GARBLED "; check its GPU support"
#define REFUSAL(cause) "transport=%s, but " cause ". Or use transport=auto"

#define LIST_TRANSPORT(name) &name##_transport,
static const struct transport *const transports[] = {TRANSPORTS(LIST_TRANSPORT)};
enum { TRANSPORT_COUNT = sizeof transports / sizeof transports[0] };

/* NULL for "auto". */
static const struct transport *requested_by(enum transport_choice choice)
{
    return choice == TRANSPORT_AUTO ? NULL : transports[choice - 1];
}

static unsigned bit_of(const struct transport *transport)
{
    for (int i = 0; i < TRANSPORT_COUNT; i++)
        if (transports[i] == transport)
            return 1U << i;
    return 0;
}

/* Each owner sends a pattern to the next, once to warm up and `rounds` times more. Returns the
 * slowest owner's bytes per second in the best round, or 0 if the pattern was damaged. */
static double ring_shift(struct owners *owners, struct channel *channel, int64_t bytes, int rounds)
{
    int next = (owners->rank + 1) % owners->size;
    int previous = (owners->rank + owners->size - 1) % owners->size;
    int64_t starts[] = {0, bytes};
    const struct peers to = {1, &next, starts}, from = {1, &previous, starts};
    struct scope scope = scope_open(&owners->gpu);
    void *outgoing = scope_device(&scope, bytes, 1), *incoming = scope_zeros(&scope, bytes, 1);
    unsigned char *arrived = scope_host(&scope, PROBE_BYTES, 1);
    gpu_fill(owners->queue, outgoing, 1 + owners->rank % 255, bytes);
    const struct transfer transfer =
        transfer_prepare(channel, &scope, 1, outgoing, &to, incoming, &from);
    bool right = owners_agree(owners);
    int64_t nanoseconds = INT64_MAX;
    for (int round = 0; right && round <= rounds; round++) {
        const double start = clock_seconds();
        transfer_begin(&transfer);
        transfer_end(&transfer);
        const int64_t own = (int64_t)(1e9 * (clock_seconds() - start)) + 1;
        nanoseconds = smaller(nanoseconds, owners_reduce(owners, own, MPI_MAX));
    }
    gpu_download(owners->queue, arrived, advance(incoming, bytes - PROBE_BYTES), PROBE_BYTES);
    for (int i = 0; right && i < PROBE_BYTES; i++)
        right = arrived[i] == 1 + previous % 255;
    scope_close(&scope);
    return owners_reduce(owners, right, MPI_MIN) ? 1e9 * (double)bytes / (double)nanoseconds : 0;
}

/* The ring shift on a channel of its own, whose messages count as the owners'. */
static double run_trial(struct owners *owners, const struct transport *transport, int64_t bytes,
                        int rounds)
{
    struct channel channel = channel_open(owners->comm, &owners->gpu, transport);
    const double speed = ring_shift(owners, &channel, bytes, rounds);
    owners->channel.messages_sent += channel.messages_sent;
    owners->channel.bytes_sent += channel.bytes_sent;
    channel_close(&channel);
    return speed;
}

/* Bytes per second. The trial leaves no memory held, and does not raise the pool's peak. */
static double speed_of(struct owners *owners, const struct transport *transport)
{
    struct pool *pool = &owners->gpu.memory;
    const int64_t peak = pool->peak, wanted = owners->queue->checking ? 0 : TIMED_BYTES;
    const int64_t bytes = owners_reduce(owners, smaller(wanted, pool_available(pool) / 4), MPI_MIN);
    const double speed = run_trial(owners, transport, larger(bytes, PROBE_BYTES), TIMED_ROUNDS);
    pool_trim(pool);
    pool_trim(&owners->gpu.pinned);
    pool->peak = peak;
    return speed;
}

/* Whether the owners can use a transport. If not, and it is `requested`, this sets the fault. */
static bool is_usable(struct owners *owners, const struct transport *transport, bool requested)
{
    const char *obstacle = transport->obstacle(&owners->channel, requested);
    if (obstacle) {
        if (requested)
            fault_set_verbatim(owners->fault, HOIST_ERROR_UNSUPPORTED, REFUSAL("%s"),
                               transport->name, obstacle);
        return false;
    }
    if (run_trial(owners, transport, PROBE_BYTES, 0) != 0)
        return true;
    owners->garbling |= bit_of(transport);
    if (requested)
        fault_set_verbatim(owners->fault, HOIST_ERROR_UNSUPPORTED, REFUSAL(GARBLED_ADVICE),
                           transport->name, transport->library);
    else if (owners->rank == 0 && !faulted(owners->fault))
        notify(GARBLED "; staging through the host", transport->library);
    return false;
}

/* On the host back end staging only adds two copies to a transfer, so nothing is timed there. */
static bool is_faster(struct owners *owners, const struct transport *transport,
                      const struct transport *other)
{
    if (owners->queue->backend->is_host)
        return true;
    const double to_beat = speed_of(owners, other);
    return speed_of(owners, transport) >= to_beat;
}

void transport_choose(struct owners *owners, enum transport_choice choice)
{
    const struct transport *requested = requested_by(choice), *best = default_transport();
    if (owners->alone)
        return;
    for (int i = 0; i < TRANSPORT_COUNT; i++) {
        const struct transport *candidate = transports[i];
        if (candidate == default_transport() || (requested && candidate != requested))
            continue;
        if (is_usable(owners, candidate, requested != NULL) &&
            (requested || is_faster(owners, candidate, best)))
            best = candidate;
    }
    channel_switch(&owners->channel, best);
}

const struct transport *transport_choose_among(MPI_Comm comm, const struct gpu_queue *queue,
                                               enum transport_choice choice)
{
    int rank, size;
    MPI_Comm with_queues;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    if (size == 1 || requested_by(choice) == default_transport())
        return default_transport();
    MPI_Comm_split(comm, queue ? 0 : MPI_UNDEFINED, 0, &with_queues);
    if (!queue)
        return default_transport();
    const struct gpu_queue pattern = {.backend = queue->backend,
                                      .device = queue->device,
                                      .checking = queue->checking,
                                      .fault = queue->fault};
    struct owners owners;
    owners_open(&owners, with_queues, rank, &pattern, 0);
    if (owners_agree(&owners))
        transport_choose(&owners, choice);
    const struct transport *chosen = owners.alone ? default_transport() : owners.channel.transport;
    owners_close(&owners);
    return chosen;
}

const char *transport_name(const struct owners *owners)
{
    return owners->alone ? "none" : owners->channel.transport->name;
}

const struct transport *transport_named(const char *name)
{
    for (int i = 0; i < TRANSPORT_COUNT; i++)
        if (strcmp(transports[i]->name, name) == 0)
            return transports[i];
    return default_transport();
}

/* The direct transport is timed only if it is in use, or is off only because it was the slower. */
hoist_transports transports_measure(struct owners *owners, enum transport_choice choice)
{
    const struct transport *direct = &direct_transport;
    const bool in_use = owners->channel.transport == direct;
    hoist_transports found = {.staged = speed_of(owners, &staged_transport)};
    const char *advice = NULL;
    if (choice == TRANSPORT_STAGED) {
        advice = "transport=staged was asked for; leave it out to let Hoist choose";
    } else if (owners->garbling & bit_of(direct)) {
        snprintf(found.advice, sizeof found.advice, GARBLED_ADVICE, direct->library);
        return found;
    } else if (!in_use) {
        advice = direct->obstacle(&owners->channel, false);
    }
    if (!advice)
        found.direct = speed_of(owners, direct);
    if (!advice && !in_use)
        advice = "staging was faster when the context opened; transport=direct overrides that";
    snprintf(found.advice, sizeof found.advice, "%s", advice ? advice : "");
    return found;
}
