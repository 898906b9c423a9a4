/* Staging is a pipeline: the outgoing array comes down in pieces on the copy queue, each message
 * leaves as soon as its piece has landed, and each arriving message goes up at once. MPI knows
 * nothing of queues, so a direct transfer waits for the event after the packing kernel. */
#include "dist/transport/transport.h"

enum { STAGED_MESSAGE = 1 << 20, TAG = 1 };

static int64_t message_limit(const struct owners *owners)
{
    if (owners->queue->checking)
        return CHECKING_MESSAGE;
    return owners->direct ? LONGEST_MESSAGE : STAGED_MESSAGE;
}

static struct transfer_side reserve_side(struct owners *owners, struct scope *scope, int64_t bytes,
                                         int64_t peers)
{
    struct transfer_side side = {0};
    if (bytes == 0)
        return side;
    const int64_t most = bytes / message_limit(owners) + peers;
    side.staging = owners->direct ? NULL : scope_pinned(scope, bytes, 1);
    side.requests = scope_host(scope, most, sizeof(MPI_Request));
    side.messages = scope_host(scope, most, sizeof *side.messages);
    return side;
}

struct transfer transfer_reserve(struct owners *owners, struct scope *scope, int64_t out_bytes,
                                 int64_t in_bytes, int64_t peers)
{
    struct transfer transfer = {.owners = owners};
    transfer.out = reserve_side(owners, scope, out_bytes, peers);
    transfer.in = reserve_side(owners, scope, in_bytes, peers);
    return transfer;
}

void transfer_aim(struct transfer *transfer, struct gpu_queue *queue, void *outgoing,
                  void *incoming)
{
    transfer->queue = queue;
    transfer->out.device = outgoing;
    transfer->in.device = incoming;
    transfer->out.bytes = transfer->in.bytes = transfer->out.count = transfer->in.count = 0;
}

void transfer_add(struct transfer *transfer, bool out, int peer, int64_t offset, int64_t bytes)
{
    struct transfer_side *side = out ? &transfer->out : &transfer->in;
    const int64_t limit = message_limit(transfer->owners), end = offset + bytes;
    for (int64_t at = offset; side->messages && at < end; at += limit) {
        side->messages[side->count++] =
            (struct transfer_message){peer, (int)smaller(limit, end - at), at};
        side->bytes = larger(side->bytes, end);
    }
}

static void add_peers(struct transfer *transfer, bool out, const struct peers *peers,
                      int64_t item_bytes)
{
    for (int p = 0; p < peers->count && !faulted(transfer->owners->fault); p++)
        transfer_add(transfer, out, peers->ranks[p], peers->starts[p] * item_bytes,
                     (peers->starts[p + 1] - peers->starts[p]) * item_bytes);
}

struct transfer transfer_prepare(struct owners *owners, struct scope *scope, int64_t item_bytes,
                                 void *outgoing, const struct peers *to, void *incoming,
                                 const struct peers *from)
{
    struct transfer transfer =
        transfer_reserve(owners, scope, peers_total(to) * item_bytes,
                         peers_total(from) * item_bytes, larger(to->count, from->count));
    transfer_aim(&transfer, owners->queue, outgoing, incoming);
    add_peers(&transfer, true, to, item_bytes);
    add_peers(&transfer, false, from, item_bytes);
    return transfer;
}

static int64_t piece_bytes(const struct transfer *transfer)
{
    return larger(message_limit(transfer->owners), ceil_div(transfer->out.bytes, OWNERS_EVENTS));
}

void transfer_begin(const struct transfer *transfer)
{
    struct owners *owners = transfer->owners;
    struct gpu_queue *copies = &owners->gpu.copies;
    const struct transfer_side *out = &transfer->out;
    if (out->count + transfer->in.count == 0)
        return;
    gpu_event_record(transfer->queue, owners->packed);
    if (owners->direct)
        return;
    gpu_event_follow(copies, owners->packed);
    const int64_t piece = piece_bytes(transfer);
    for (int64_t at = 0; at < out->bytes; at += piece) {
        gpu_copy(copies, advance(out->staging, at), advance(out->device, at),
                 smaller(piece, out->bytes - at), GPU_DOWNLOAD);
        gpu_event_record(copies, owners->staged[at / piece]);
    }
}

static void *address_of(const struct transfer_side *side, const struct transfer_message *message)
{
    return advance(side->staging ? side->staging : side->device, message->offset);
}

void transfer_end(const struct transfer *transfer)
{
    struct owners *owners = transfer->owners;
    struct gpu_queue *copies = &owners->gpu.copies;
    const struct transfer_side *out = &transfer->out, *in = &transfer->in;
    if (out->count + in->count == 0)
        return;
    if (owners->direct)
        gpu_event_wait(owners->queue, owners->packed);
    for (int i = 0; i < in->count; i++)
        MPI_Irecv(address_of(in, &in->messages[i]), in->messages[i].bytes, MPI_BYTE,
                  in->messages[i].peer, TAG, owners->comm, &in->requests[i]);
    for (int i = 0; i < out->count; i++) {
        const struct transfer_message *message = &out->messages[i];
        const int64_t last_byte = message->offset + message->bytes - 1;
        if (!owners->direct)
            gpu_event_wait(copies, owners->staged[last_byte / piece_bytes(transfer)]);
        MPI_Isend(address_of(out, message), message->bytes, MPI_BYTE, message->peer, TAG,
                  owners->comm, &out->requests[i]);
    }
    for (int left = in->count; left > 0; left--) {
        const int i = owners_await(owners, in->count, in->requests);
        if (!owners->direct)
            gpu_copy(copies, advance(in->device, in->messages[i].offset),
                     address_of(in, &in->messages[i]), in->messages[i].bytes, GPU_UPLOAD);
    }
    for (int i = 0; i < out->count; i++)
        owners_await(owners, 1, &out->requests[i]);
    if (!owners->direct)
        gpu_synchronize(copies);
    owners->messages_sent += out->count;
    owners->bytes_sent += out->bytes;
}

bool transfer_once(struct owners *owners, int64_t item_bytes, void *outgoing,
                   const struct peers *to, void *incoming, const struct peers *from)
{
    struct scope scope = scope_open(&owners->gpu);
    const struct transfer transfer =
        transfer_prepare(owners, &scope, item_bytes, outgoing, to, incoming, from);
    const bool ready = owners_agree(owners);
    if (ready) {
        transfer_begin(&transfer);
        transfer_end(&transfer);
    }
    scope_close(&scope);
    return ready;
}
