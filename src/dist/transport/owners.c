#include "dist/transport/owners.h"

#include "core/agree.h"

#include <string.h>
#include <time.h>

void owners_open(struct owners *owners, MPI_Comm comm, int context_rank,
                 const struct gpu_queue *pattern, int64_t memory_limit)
{
    *owners = (struct owners){.comm = comm,
                              .context_rank = context_rank,
                              .queue = &owners->gpu.queue,
                              .fault = pattern->fault};
    MPI_Comm_rank(comm, &owners->rank);
    MPI_Comm_size(comm, &owners->size);
    owners->alone = owners->size == 1;
    gpu_start(&owners->gpu, pattern, memory_limit);
    owners->scope = scope_open(&owners->gpu);
    if (owners->alone)
        return;
    owners->sum_buffer = scope_pinned(&owners->scope, OWNERS_MOST_SUMS, sizeof(struct number));
    owners->summed = gpu_event_create(owners->queue);
    owners->packed = gpu_event_create(owners->queue);
    for (int i = 0; i < OWNERS_EVENTS; i++)
        owners->staged[i] = gpu_event_create(owners->queue);
}

void owners_close(struct owners *owners)
{
    if (owners->size == 0)
        return;
    gpu_event_destroy(owners->queue, owners->summed);
    gpu_event_destroy(owners->queue, owners->packed);
    for (int i = 0; i < OWNERS_EVENTS; i++)
        gpu_event_destroy(owners->queue, owners->staged[i]);
    scope_close(&owners->scope);
    gpu_stop(&owners->gpu);
    MPI_Comm_free(&owners->comm);
}

int owners_await(const struct owners *owners, int count, MPI_Request *requests)
{
    enum { TESTS_AWAKE = 16 };
    const struct timespec moment = {.tv_nsec = 10000};
    int which = 0, done = 0;
    if (!owners->queue->blocking_waits)
        MPI_Waitany(count, requests, &which, MPI_STATUS_IGNORE);
    for (int tests = 0; owners->queue->blocking_waits && !done; tests += tests < TESTS_AWAKE) {
        if (tests == TESTS_AWAKE)
            nanosleep(&moment, NULL);
        MPI_Testany(count, requests, &which, &done, MPI_STATUS_IGNORE);
    }
    return which;
}

/* The collective itself stays a blocking one, so that sums keep their order. */
void owners_meet(const struct owners *owners)
{
    MPI_Request all_here;
    if (owners->alone || !owners->queue->blocking_waits)
        return;
    MPI_Ibarrier(owners->comm, &all_here);
    owners_await(owners, 1, &all_here);
}

bool owners_agree(struct owners *owners)
{
    if (owners->alone)
        return !faulted(owners->fault);
    owners_meet(owners);
    return agree(owners->comm, owners->fault, owners->context_rank, (struct consensus){0});
}

/* Sums pass through the host under either transport: they are a few words, and MPI libraries
 * differ in which collectives take device buffers. */
void owners_sum_begin(struct owners *owners, const struct number *numbers, int count)
{
    if (owners->alone)
        return;
    gpu_copy(owners->queue, owners->sum_buffer, numbers, count * (int64_t)sizeof *numbers,
             GPU_DOWNLOAD);
    gpu_event_record(owners->queue, owners->summed);
}

void owners_sum_end(struct owners *owners, struct number *numbers, int count)
{
    if (owners->alone)
        return;
    gpu_event_wait(owners->queue, owners->summed);
    owners_meet(owners);
    MPI_Allreduce(MPI_IN_PLACE, owners->sum_buffer, 2 * count, MPI_DOUBLE, MPI_SUM, owners->comm);
    gpu_copy(owners->queue, numbers, owners->sum_buffer, count * (int64_t)sizeof *numbers,
             GPU_UPLOAD);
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
    owners_meet(owners);
    if (!owners->alone)
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, op, owners->comm);
    return value;
}
