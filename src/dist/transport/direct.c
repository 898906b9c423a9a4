/* The direct transport: device pointers go to a CUDA-aware MPI. MPI calls are not ordered on a
 * queue, so the host waits for the packing kernels before it starts the messages. */
#include "dist/transport/collectives.h"
#include "dist/transport/messages.h"
#include "dist/transport/mpi_support.h"

static const char *obstacle(const struct channel *channel, bool requested)
{
    const enum support support = channel_support(channel);
    const bool usable = support == SUPPORT_KNOWN || (requested && support > SUPPORT_SWITCHED_OFF);
    return usable ? NULL : support_advice(support);
}

static void begin(const struct transfer *transfer)
{
    gpu_event_record(transfer->queue, transfer->channel->event);
}

static void end(const struct transfer *transfer)
{
    const struct channel *channel = transfer->channel;
    gpu_event_wait(&channel->gpu->queue, channel->event);
    messages_start_receives(transfer);
    for (int i = 0; i < transfer->out.count; i++)
        messages_start_send(transfer, i);
    for (int i = 0; i < transfer->in.count; i++)
        messages_next_arrival(transfer);
    messages_finish_sends(transfer);
}

const struct transport direct_transport = {
    .name = "direct",
    .library = "this MPI",
    .longest_message = LONGEST_MESSAGE,
    .obstacle = obstacle,
    .begin = begin,
    .end = end,
    .post = messages_post,
    .wait = messages_wait,
    .broadcast = binomial_broadcast,
    .reduce = binomial_reduce,
    .sum_begin = host_sum_begin,
    .sum_end = host_sum_end,
};
