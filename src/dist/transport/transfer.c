/* Builds a transfer's lists of messages, and passes its operations to the channel's transport. */
#include "dist/transport/transfer.h"

static struct transfer_side reserve_side(const struct channel *channel, struct scope *scope,
                                         int64_t bytes, int64_t peers)
{
    struct transfer_side side = {0};
    if (bytes == 0)
        return side;
    const int64_t most = bytes / channel->longest_message + peers;
    if (channel->transport->reserve)
        channel->transport->reserve(&side, scope, bytes);
    side.requests = scope_host(scope, most, sizeof(MPI_Request));
    side.messages = scope_host(scope, most, sizeof *side.messages);
    return side;
}

struct transfer transfer_reserve(struct channel *channel, struct scope *scope, int64_t out_bytes,
                                 int64_t in_bytes, int64_t peers)
{
    struct transfer transfer = {.channel = channel};
    transfer.out = reserve_side(channel, scope, out_bytes, peers);
    transfer.in = reserve_side(channel, scope, in_bytes, peers);
    return transfer;
}

void transfer_reset(struct transfer *transfer, struct gpu_queue *queue, void *outgoing,
                    void *incoming)
{
    transfer->queue = queue;
    transfer->out.array = outgoing;
    transfer->in.array = incoming;
    transfer->out.bytes = transfer->in.bytes = transfer->out.count = transfer->in.count = 0;
}

void transfer_add(struct transfer *transfer, bool out, int peer, int64_t offset, int64_t bytes)
{
    struct transfer_side *side = out ? &transfer->out : &transfer->in;
    const int64_t limit = transfer->channel->longest_message, end = offset + bytes;
    for (int64_t at = offset; side->messages && at < end; at += limit) {
        side->messages[side->count++] =
            (struct transfer_message){peer, (int)smaller(limit, end - at), at};
        side->bytes = larger(side->bytes, end);
    }
}

/* The items of an array, or 0 if none of them has another rank as its peer. */
static int64_t items_to_reserve(const struct channel *channel, const struct peers *peers)
{
    return peers->count == 1 && peers->ranks[0] == channel->rank ? 0 : peers_total(peers);
}

static void add_peers(struct transfer *transfer, bool out, const struct peers *peers,
                      int64_t item_bytes)
{
    for (int p = 0; p < peers->count; p++)
        if (peers->ranks[p] != transfer->channel->rank)
            transfer_add(transfer, out, peers->ranks[p], peers->starts[p] * item_bytes,
                         (peers->starts[p + 1] - peers->starts[p]) * item_bytes);
}

struct transfer transfer_prepare(struct channel *channel, struct scope *scope, int64_t item_bytes,
                                 void *outgoing, const struct peers *to, void *incoming,
                                 const struct peers *from)
{
    struct transfer transfer = transfer_reserve(
        channel, scope, items_to_reserve(channel, to) * item_bytes,
        items_to_reserve(channel, from) * item_bytes, larger(to->count, from->count));
    transfer_reset(&transfer, channel->gpu ? &channel->gpu->queue : NULL, outgoing, incoming);
    if (!faulted(scope->fault)) {
        add_peers(&transfer, true, to, item_bytes);
        add_peers(&transfer, false, from, item_bytes);
    }
    return transfer;
}

void transfer_begin(const struct transfer *transfer)
{
    if (!transfer_is_empty(transfer))
        transfer->channel->transport->begin(transfer);
}

void transfer_end(const struct transfer *transfer)
{
    struct channel *channel = transfer->channel;
    if (transfer_is_empty(transfer))
        return;
    channel->transport->end(transfer);
    channel->messages_sent += transfer->out.count;
    channel->bytes_sent += transfer->out.bytes;
}

void transfer_one_way(struct transfer *transfer, struct gpu_queue *queue, bool out, int peer,
                      void *data, int64_t bytes)
{
    transfer_reset(transfer, queue, data, data);
    transfer_add(transfer, out, peer, 0, bytes);
    transfer_begin(transfer);
    transfer_end(transfer);
}

void transfer_set_direction(struct transfer *transfer, bool reversed)
{
    if (transfer->reversed == reversed)
        return;
    const struct transfer_side out = transfer->out;
    transfer->out = transfer->in;
    transfer->in = out;
    transfer->reversed = reversed;
}

void transfer_stage(const struct transfer *transfer)
{
    if (transfer->channel->transport->stage)
        transfer->channel->transport->stage(transfer);
}

void transfer_post(struct transfer *transfer, hoist_status status)
{
    transfer->channel->transport->post(transfer, status);
    transfer->posted = true;
}

void transfer_wait(struct transfer *transfer, struct fault *fault)
{
    if (transfer->posted)
        transfer->channel->transport->wait(transfer, fault);
    transfer->posted = false;
}

void transfer_broadcast(struct transfer *transfer, struct gpu_queue *queue,
                        const struct rank_group *group, int root, void *data, int64_t bytes)
{
    if (group->size > 1)
        transfer->channel->transport->broadcast(transfer, queue, group, root, data, bytes);
}

void transfer_reduce(struct transfer *transfer, struct gpu_queue *queue,
                     const struct rank_group *group, const struct transfer_sum *sum)
{
    if (group->size > 1)
        transfer->channel->transport->reduce(transfer, queue, group, sum);
}
