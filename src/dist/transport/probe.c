/* Chooses the transport: tries direct transfers where they are safe or asked for, and times both.
 */
#include "core/clock.h"
#include "dist/context/context.h"
#include "dist/transport/mpi_support.h"
#include "dist/transport/transport.h"

#include <hoist/transports.h>
#include <stdio.h>

enum { TIMED_BYTES = 8 << 20, TIMED_ROUNDS = 3 };

static const char garbled_advice[] =
    "this MPI garbled a message in device memory; check its GPU support";

/* Passes a pattern round the owners, once to warm up and `rounds` times more. Returns the bytes a
 * second that the slowest one sent, or 0 unless the pattern arrived everywhere. */
static double pass_round(struct owners *owners, int64_t bytes, int rounds)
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
        transfer_prepare(owners, &scope, 1, outgoing, &to, incoming, &from);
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

/* The trial leaves no memory held, and no trace in the pool's peak. */
static double speed_of(struct owners *owners, bool direct)
{
    struct pool *pool = &owners->gpu.memory;
    const int64_t peak = pool->peak, wanted = owners->queue->checking ? 0 : TIMED_BYTES;
    const int64_t bytes = owners_reduce(owners, smaller(wanted, pool_available(pool) / 4), MPI_MIN);
    const bool chosen = owners->direct;
    owners->direct = direct;
    const double speed = pass_round(owners, larger(bytes, PROBE_BYTES), TIMED_ROUNDS);
    owners->direct = chosen;
    pool_trim(pool);
    pool_trim(&owners->gpu.pinned);
    pool->peak = peak;
    return speed;
}

/* On the host back end staging is the same transfer with two more copies, so it is not timed. */
void transport_choose(struct owners *owners, enum transport_choice choice)
{
    if (owners->size == 1 || choice == TRANSPORT_STAGED)
        return;
    const enum support support = owners_support(owners);
    owners->direct =
        support == SUPPORT_KNOWN || (support > SUPPORT_SWITCHED_OFF && choice == TRANSPORT_DIRECT);
    const bool failed_probe = owners->direct && pass_round(owners, PROBE_BYTES, 0) == 0;
    owners->direct &= !failed_probe;
    owners->garbled = failed_probe;
    if (choice == TRANSPORT_DIRECT && !owners->direct)
        fault_set_placed(owners->fault, HOIST_ERROR_UNSUPPORTED,
                         "transport=direct, but %s. Or use transport=auto",
                         failed_probe ? garbled_advice : support_advice(support));
    else if (failed_probe && owners->rank == 0 && !faulted(owners->fault))
        notify("this MPI garbled a message in device memory; staging through the host");
    if (choice == TRANSPORT_AUTO && owners->direct && !owners->queue->backend->is_host) {
        const double staged = speed_of(owners, false);
        owners->direct = speed_of(owners, true) >= staged;
    }
}

/* Times direct transfers only if they are on, or are off only because they were the slower. */
static hoist_transports measure(struct owners *owners, enum transport_choice choice)
{
    hoist_transports found = {.staged = speed_of(owners, false)};
    const char *advice = "";
    if (choice == TRANSPORT_STAGED)
        advice = "transport=staged was asked for; leave it out to let Hoist choose";
    else if (owners->garbled)
        advice = garbled_advice;
    else if (!owners->direct)
        advice = support_advice(owners_support(owners));
    if (!*advice)
        found.direct = speed_of(owners, true);
    if (!*advice && !owners->direct)
        advice = "staging was faster when the context opened; transport=direct overrides that";
    snprintf(found.advice, sizeof found.advice, "%s", advice);
    return found;
}

hoist_status hoist_context_measure_transports(hoist_context *context, hoist_transports *transports)
{
    if (!context)
        return report_null(__func__, "context");
    const struct call call = call_enter(context, __func__);
    struct owners *owners = context->owners;
    hoist_transports found = {0};
    check_struct(&context->fault, "transports", transports, sizeof *transports);
    if (context_agree(context) && owners && owners->size > 1)
        found = measure(owners, (enum transport_choice)context->options.transport);
    if (context_agree(context))
        context_share(context, &found, sizeof found);
    const hoist_status status = call_leave(call);
    return status == HOIST_OK ? report_struct("transports", transports, &found, sizeof found)
                              : status;
}
