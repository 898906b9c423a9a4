/* Broadcast and all-reduce by binomial trees, and small sums through the host.
 *
 * On p ranks a broadcast takes ceil(log2 p) steps, each of which moves the whole array. An
 * all-reduce is a reduction to index 0 and a broadcast from there, so it takes twice as many. The
 * tree fixes the order of the additions: ((x0 + x1) + (x2 + x3)) + ((x4 + x5) + x6) on seven. */
#include "dist/transport/collectives.h"

#include "gpu/kernels/dense/table.h"

static int rank_at(const struct rank_group *group, int index)
{
    return group->rank_at(group->self, index % group->size);
}

void binomial_broadcast(struct transfer *transfer, struct gpu_queue *queue,
                        const struct rank_group *group, int root, void *data, int64_t bytes)
{
    const int size = group->size, i = (group->own + size - root) % size;
    /* Counted from the root, x[i + d] = x[i] for i < d. */
    for (int d = 1; d < size; d *= 2) {
        if (i < d && i + d < size)
            transfer_one_way(transfer, queue, true, rank_at(group, root + i + d), data, bytes);
        else if (i >= d && i < 2 * d)
            transfer_one_way(transfer, queue, false, rank_at(group, root + i - d), data, bytes);
    }
}

void binomial_reduce(struct transfer *transfer, struct gpu_queue *queue,
                     const struct rank_group *group, const struct transfer_sum *sum)
{
    const int size = group->size, i = group->own;
    const int64_t n = sum->count, bytes = n * scalar_bytes(sum->type);
    const struct region_args add = {
        .a = sum->data, .added = sum->scratch, .n = n, .rows = n, .factor = {1, 0}};
    /* x[i] += x[i + d] for the multiples i of 2 d. */
    for (int d = 1; d < size && i % d == 0; d *= 2) {
        if (i % (2 * d) != 0) {
            transfer_one_way(transfer, queue, true, rank_at(group, i - d), sum->data, bytes);
        } else if (i + d < size) {
            transfer_one_way(transfer, queue, false, rank_at(group, i + d), sum->scratch, bytes);
            gpu_launch(queue, queue->backend->dense[sum->type]->update_entries, &add);
        }
    }
    transfer_broadcast(transfer, queue, group, 0, sum->data, bytes);
}

void host_sum_begin(const struct channel *channel, const struct number *numbers, int count)
{
    struct gpu_queue *queue = &channel->gpu->queue;
    gpu_copy(queue, channel->sum_buffer, numbers, count * (int64_t)sizeof *numbers, GPU_DOWNLOAD);
    gpu_event_record(queue, channel->summed);
}

void host_sum_end(const struct channel *channel, struct number *numbers, int count)
{
    struct gpu_queue *queue = &channel->gpu->queue;
    gpu_event_wait(queue, channel->summed);
    channel_idle_barrier(channel);
    MPI_Allreduce(MPI_IN_PLACE, channel->sum_buffer, 2 * count, MPI_DOUBLE, MPI_SUM, channel->comm);
    gpu_copy(queue, numbers, channel->sum_buffer, count * (int64_t)sizeof *numbers, GPU_UPLOAD);
}
