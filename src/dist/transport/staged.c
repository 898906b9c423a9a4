/* The staged transport: data passes through pinned host memory, so any MPI can carry it.
 *
 * In a pipelined exchange the outgoing array is downloaded in pieces on the copy queue. Each
 * message is sent as soon as its piece is on the host, and each arriving message is uploaded at
 * once. A posted exchange downloads everything before its first message, and uploads after its
 * last. */
#include "dist/transport/collectives.h"
#include "dist/transport/messages.h"

#include <stdlib.h>

enum { STAGED_MESSAGE = 1 << 20, PIECES = 8 };

struct pipeline {
    struct gpu_event *downloaded[PIECES];
};

static void open_pipeline(struct channel *channel)
{
    struct gpu_queue *queue = &channel->gpu->queue;
    struct pipeline *pipeline = channel->state = calloc(1, sizeof *pipeline);
    if (!pipeline)
        fault_set(queue->fault, HOIST_ERROR_MEMORY, "no host memory for the staged transport");
    for (int i = 0; pipeline && i < PIECES; i++)
        pipeline->downloaded[i] = gpu_event_create(queue);
}

static void close_pipeline(struct channel *channel)
{
    struct pipeline *pipeline = channel->state;
    for (int i = 0; pipeline && i < PIECES; i++)
        gpu_event_destroy(&channel->gpu->queue, pipeline->downloaded[i]);
    free(pipeline);
}

static void reserve(struct transfer_side *side, struct scope *scope, int64_t bytes)
{
    side->staging = scope_pinned(scope, bytes, 1);
}

/* Copies a range of bytes between a side's array and its staging buffer. */
static void copy_range(struct gpu_queue *queue, const struct transfer_side *side, int64_t offset,
                       int64_t bytes, enum gpu_direction direction)
{
    void *device = advance(side->array, offset), *host = advance(side->staging, offset);
    if (direction == GPU_DOWNLOAD)
        gpu_copy(queue, host, device, bytes, direction);
    else
        gpu_copy(queue, device, host, bytes, direction);
}

static int64_t piece_bytes(const struct transfer *transfer)
{
    return larger(transfer->channel->longest_message, ceil_div(transfer->out.bytes, PIECES));
}

static void begin(const struct transfer *transfer)
{
    const struct channel *channel = transfer->channel;
    const struct pipeline *pipeline = channel->state;
    struct gpu_queue *copies = &channel->gpu->copies;
    const int64_t bytes = transfer->out.bytes, piece = piece_bytes(transfer);
    gpu_event_record(transfer->queue, channel->event);
    gpu_event_follow(copies, channel->event);
    for (int64_t at = 0; at < bytes; at += piece) {
        copy_range(copies, &transfer->out, at, smaller(piece, bytes - at), GPU_DOWNLOAD);
        gpu_event_record(copies, pipeline->downloaded[at / piece]);
    }
}

static void end(const struct transfer *transfer)
{
    const struct pipeline *pipeline = transfer->channel->state;
    struct gpu_queue *copies = &transfer->channel->gpu->copies;
    messages_start_receives(transfer);
    for (int i = 0; i < transfer->out.count; i++) {
        const struct transfer_message *message = &transfer->out.messages[i];
        const int64_t last_byte = message->offset + message->bytes - 1;
        gpu_event_wait(copies, pipeline->downloaded[last_byte / piece_bytes(transfer)]);
        messages_start_send(transfer, i);
    }
    for (int i = 0; i < transfer->in.count; i++) {
        const struct transfer_message *message = messages_next_arrival(transfer);
        copy_range(copies, &transfer->in, message->offset, message->bytes, GPU_UPLOAD);
    }
    messages_finish_sends(transfer);
    gpu_synchronize(copies);
}

/* Copies all of a side's messages, with one copy for each run of adjacent ones. */
static void copy_messages(struct gpu_queue *queue, const struct transfer_side *side,
                          enum gpu_direction direction)
{
    for (int i = 0; i < side->count;) {
        const int64_t offset = side->messages[i].offset;
        int64_t bytes = 0;
        while (i < side->count && side->messages[i].offset == offset + bytes)
            bytes += side->messages[i++].bytes;
        copy_range(queue, side, offset, bytes, direction);
    }
}

static void stage(const struct transfer *transfer)
{
    copy_messages(transfer->queue, &transfer->out, GPU_DOWNLOAD);
}

/* The upload runs on the copy queue, so that it overlaps the kernels launched since the post. */
static void wait_and_upload(const struct transfer *transfer, struct fault *fault)
{
    const struct channel *channel = transfer->channel;
    struct gpu_queue *copies = &channel->gpu->copies;
    messages_wait(transfer, fault);
    if (transfer->in.count == 0)
        return;
    copy_messages(copies, &transfer->in, GPU_UPLOAD);
    gpu_event_record(copies, channel->event);
    gpu_event_follow(transfer->queue, channel->event);
}

const struct transport staged_transport = {
    .name = "staged",
    .longest_message = STAGED_MESSAGE,
    .open = open_pipeline,
    .close = close_pipeline,
    .reserve = reserve,
    .begin = begin,
    .end = end,
    .stage = stage,
    .post = messages_post,
    .wait = wait_and_upload,
    .broadcast = binomial_broadcast,
    .reduce = binomial_reduce,
    .sum_begin = host_sum_begin,
    .sum_end = host_sum_end,
};
