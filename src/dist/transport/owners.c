/* The owners' collective operations. Device data goes through the channel's transport, and host
 * data straight to MPI. */
#include "dist/transport/owners.h"

#include "core/agree.h"

#include <string.h>

void owners_open(struct owners *owners, MPI_Comm comm, int context_rank,
                 const struct gpu_queue *pattern, int64_t memory_limit)
{
    *owners = (struct owners){.comm = comm,
                              .context_rank = context_rank,
                              .queue = &owners->gpu.queue,
                              .fault = pattern->fault};
    owners->rank = comm_rank(comm);
    owners->size = comm_size(comm);
    owners->alone = owners->size == 1;
    gpu_start(&owners->gpu, pattern, memory_limit);
    owners->scope = scope_open(&owners->gpu);
    if (owners->alone)
        return;
    owners->channel = channel_open(comm, &owners->gpu, default_transport());
    channel_reserve_sums(&owners->channel, &owners->scope, OWNERS_MOST_SUMS);
}

void owners_close(struct owners *owners)
{
    if (owners->size == 0)
        return;
    channel_close(&owners->channel);
    scope_close(&owners->scope);
    gpu_stop(&owners->gpu);
    comm_free(&owners->comm);
}

void owners_idle_barrier(const struct owners *owners)
{
    if (!owners->alone)
        channel_idle_barrier(&owners->channel);
}

bool owners_agree(struct owners *owners)
{
    if (owners->alone)
        return !faulted(owners->fault);
    owners_idle_barrier(owners);
    return agree(owners->comm, owners->fault, owners->context_rank, (struct consensus){0});
}

void owners_sum_begin(struct owners *owners, const struct number *numbers, int count)
{
    if (!owners->alone)
        owners->channel.transport->sum_begin(&owners->channel, numbers, count);
}

void owners_sum_end(struct owners *owners, struct number *numbers, int count)
{
    if (!owners->alone)
        owners->channel.transport->sum_end(&owners->channel, numbers, count);
}

void owners_sum(struct owners *owners, struct number *numbers, int count)
{
    owners_sum_begin(owners, numbers, count);
    owners_sum_end(owners, numbers, count);
}

bool owners_fetch(struct owners *owners, void *host, const void *device, int64_t bytes)
{
    gpu_download(owners->queue, host, device, bytes);
    if (owners_agree(owners))
        return true;
    memset(host, 0, (size_t)bytes);
    return false;
}

int64_t owners_reduce(const struct owners *owners, int64_t value, MPI_Op op)
{
    owners_idle_barrier(owners);
    if (!owners->alone)
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, op, owners->comm);
    return value;
}

void owners_broadcast(const struct owners *owners, int root, void *host, int64_t bytes)
{
    for (int64_t at = 0; !owners->alone && at < bytes; at += LONGEST_MESSAGE)
        MPI_Bcast(advance(host, at), (int)smaller(LONGEST_MESSAGE, bytes - at), MPI_BYTE, root,
                  owners->comm);
}

bool transfer_once(struct owners *owners, int64_t item_bytes, void *outgoing,
                   const struct peers *to, void *incoming, const struct peers *from)
{
    struct scope scope = scope_open(&owners->gpu);
    const struct transfer transfer =
        transfer_prepare(&owners->channel, &scope, item_bytes, outgoing, to, incoming, from);
    const bool ready = owners_agree(owners);
    if (ready) {
        transfer_begin(&transfer);
        transfer_end(&transfer);
    }
    scope_close(&scope);
    return ready;
}
