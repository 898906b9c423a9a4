/* Opening and closing channels, and waiting for MPI on them. */
#include "dist/transport/transport.h"

#include <time.h>

struct channel channel_for_host(MPI_Comm comm, bool checking)
{
    /* Every MPI takes host pointers directly. */
    struct channel channel = {.transport = &direct_transport,
                              .comm = comm,
                              .longest_message = checking ? CHECKING_MESSAGE : LONGEST_MESSAGE};
    MPI_Comm_rank(comm, &channel.rank);
    return channel;
}

struct channel channel_for_device(MPI_Comm comm, bool checking, struct gpu *gpu,
                                  const struct transport *transport)
{
    struct channel channel = channel_for_host(comm, checking);
    channel.transport = transport;
    channel.gpu = gpu;
    channel.event = gpu_event_create(&gpu->queue);
    return channel;
}

static void open_transport(struct channel *channel, const struct transport *transport)
{
    channel->transport = transport;
    channel->longest_message =
        channel->gpu->queue.checking ? CHECKING_MESSAGE : transport->longest_message;
    if (transport->open)
        transport->open(channel);
    channel->transport_is_open = true;
}

static void close_transport(struct channel *channel)
{
    if (channel->transport_is_open && channel->transport->close)
        channel->transport->close(channel);
    channel->transport_is_open = false;
    channel->state = NULL;
}

struct channel channel_open(MPI_Comm comm, struct gpu *gpu, const struct transport *transport)
{
    struct channel channel = channel_for_device(comm, gpu->queue.checking, gpu, transport);
    open_transport(&channel, transport);
    return channel;
}

void channel_switch(struct channel *channel, const struct transport *transport)
{
    if (transport == channel->transport)
        return;
    close_transport(channel);
    open_transport(channel, transport);
}

void channel_reserve_sums(struct channel *channel, struct scope *scope, int count)
{
    channel->sum_buffer = scope_pinned(scope, count, sizeof *channel->sum_buffer);
    channel->summed = gpu_event_create(&channel->gpu->queue);
}

void channel_close(struct channel *channel)
{
    if (!channel->gpu)
        return;
    close_transport(channel);
    gpu_event_destroy(&channel->gpu->queue, channel->summed);
    gpu_event_destroy(&channel->gpu->queue, channel->event);
}

static bool sleeps_while_waiting(const struct channel *channel)
{
    return channel->gpu->queue.blocking_waits;
}

int channel_wait_any(const struct channel *channel, int count, MPI_Request *requests)
{
    enum { POLLS_BEFORE_SLEEP = 16 };
    const struct timespec pause = {.tv_nsec = 10000};
    int index = 0;
    if (!sleeps_while_waiting(channel)) {
        MPI_Waitany(count, requests, &index, MPI_STATUS_IGNORE);
        return index;
    }
    for (int polls = 0, done = 0; !done; polls += polls < POLLS_BEFORE_SLEEP) {
        if (polls == POLLS_BEFORE_SLEEP)
            nanosleep(&pause, NULL);
        MPI_Testany(count, requests, &index, &done, MPI_STATUS_IGNORE);
    }
    return index;
}

/* The collective itself stays blocking, because a nonblocking one may add in another order. */
void channel_idle_barrier(const struct channel *channel)
{
    MPI_Request barrier;
    if (!sleeps_while_waiting(channel))
        return;
    MPI_Ibarrier(channel->comm, &barrier);
    channel_wait_any(channel, 1, &barrier);
}
