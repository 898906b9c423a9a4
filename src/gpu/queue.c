/* Queue operations, each of which checks the fault and then calls the back end. */
#include "gpu/queue.h"

#include <stdatomic.h>
#include <string.h>

static const struct gpu_runtime *runtime(const struct gpu_queue *queue)
{
    return queue->backend->runtime;
}

struct gpu_selection gpu_select(struct gpu_queue *queue)
{
    return (struct gpu_selection){runtime(queue), runtime(queue)->select(queue)};
}

void gpu_restore(struct gpu_selection selection)
{
    if (selection.runtime)
        selection.runtime->restore(selection.previous);
}

void gpu_open(struct gpu_queue *queue)
{
    if (!faulted(queue->fault))
        runtime(queue)->open(queue);
}

void gpu_close(struct gpu_queue *queue)
{
    if (queue->state)
        runtime(queue)->close(queue);
    queue->state = NULL;
}

void gpu_synchronize(struct gpu_queue *queue)
{
    if (queue->state)
        runtime(queue)->synchronize(queue);
}

void gpu_copy(struct gpu_queue *queue, void *to, const void *from, int64_t bytes,
              enum gpu_direction direction)
{
    if (bytes > 0 && !faulted(queue->fault))
        runtime(queue)->copy(queue, to, from, bytes, direction);
}

void gpu_copy_2d(struct gpu_queue *queue, void *to, int64_t to_pitch, const void *from,
                 int64_t from_pitch, int64_t bytes, int64_t count, enum gpu_direction direction)
{
    if (count == 1 || (to_pitch == bytes && from_pitch == bytes))
        gpu_copy(queue, to, from, bytes * count, direction);
    else if (bytes > 0 && count > 0 && !faulted(queue->fault))
        runtime(queue)->copy_2d(queue, to, to_pitch, from, from_pitch, bytes, count, direction);
}

void gpu_fill(struct gpu_queue *queue, void *to, int byte, int64_t bytes)
{
    if (bytes > 0 && !faulted(queue->fault))
        runtime(queue)->fill(queue, to, byte, bytes);
}

void gpu_upload(struct gpu_queue *queue, void *to, const void *from, int64_t bytes)
{
    gpu_copy(queue, to, from, bytes, GPU_UPLOAD);
    gpu_synchronize(queue);
}

void gpu_download(struct gpu_queue *queue, void *to, const void *from, int64_t bytes)
{
    /* A copy to pageable memory would spin until earlier work has ended. */
    if (queue->blocking_waits)
        gpu_synchronize(queue);
    gpu_copy(queue, to, from, bytes, GPU_DOWNLOAD);
    gpu_synchronize(queue);
    if (to && faulted(queue->fault))
        memset(to, 0, (size_t)bytes);
}

int64_t gpu_read_integer(struct gpu_queue *queue, const int64_t *from)
{
    int64_t value = 0;
    gpu_download(queue, &value, from, sizeof value);
    return value;
}

struct gpu_event *gpu_event_create(struct gpu_queue *queue)
{
    return faulted(queue->fault) ? NULL : runtime(queue)->event_create(queue);
}

void gpu_event_destroy(struct gpu_queue *queue, struct gpu_event *event)
{
    if (event)
        runtime(queue)->event_destroy(queue, event);
}

void gpu_event_record(struct gpu_queue *queue, struct gpu_event *event)
{
    if (!faulted(queue->fault))
        runtime(queue)->event_record(queue, event);
}

bool gpu_event_done(struct gpu_queue *queue, struct gpu_event *event)
{
    return faulted(queue->fault) || runtime(queue)->event_done(queue, event, false);
}

void gpu_event_wait(struct gpu_queue *queue, struct gpu_event *event)
{
    if (!faulted(queue->fault))
        runtime(queue)->event_done(queue, event, true);
}

void gpu_event_follow(struct gpu_queue *queue, struct gpu_event *event)
{
    if (!faulted(queue->fault))
        runtime(queue)->event_follow(queue, event);
}

void gpu_check_array(const struct gpu_queue *queue, const char *name, const void *array,
                     int64_t bytes, hoist_memory memory)
{
    struct fault *fault = queue->fault;
    if (memory != HOIST_HOST && memory != HOIST_DEVICE)
        fault_set(fault, HOIST_ERROR_ARGUMENT,
                  "the memory of %s is %d, not HOIST_HOST or HOIST_DEVICE", name, (int)memory);
    else if (bytes > 0 && !array)
        fault_set(fault, HOIST_ERROR_ARGUMENT, "%s is NULL", name);
    else if (bytes > 0 && memory == HOIST_DEVICE &&
             runtime(queue)->locate(queue->checking, array) < 0)
        fault_set(fault, HOIST_ERROR_ARGUMENT, "%s is passed as HOIST_DEVICE, but is host memory",
                  name);
}

bool gpu_pin(struct gpu_queue *queue, void *memory, int64_t bytes)
{
    static atomic_flag announced = ATOMIC_FLAG_INIT;
    if (faulted(queue->fault))
        return false;
    if (runtime(queue)->pin(queue, memory, bytes))
        return true;
    if (!atomic_flag_test_and_set(&announced))
        notify("could not pin %lld bytes of host memory, so copies to and from the device will be "
               "slower; check the limit on locked memory (ulimit -l)",
               (long long)bytes);
    return false;
}
