/* Checks of the arguments of calls on a queue. */
#include "batch/queue.h"

void check_array(struct queue_call call, const char *name, const void *array, bool used,
                 hoist_memory memory, int64_t entry_bytes)
{
    const struct gpu_queue *queue = call.main;
    if (!used || faulted(call.fault))
        return;
    if (!array) {
        fault_set(call.fault, HOIST_ERROR_ARGUMENT, "%s is NULL", name);
        return;
    }
    if (queue->backend->is_host && !queue->checking)
        return;
    const int device = queue->backend->runtime->locate(queue->checking, array);
    if (memory == HOIST_HOST && device >= 0)
        fault_set(call.fault, HOIST_ERROR_ARGUMENT,
                  "%s is passed as HOIST_HOST, but is device or managed memory", name);
    else if (memory == HOIST_HOST)
        return;
    else if (device < 0)
        fault_set(call.fault, HOIST_ERROR_ARGUMENT, "%s must be device memory, but is host memory",
                  name);
    else if (device != queue->device)
        fault_set(call.fault, HOIST_ERROR_ARGUMENT,
                  "%s is on device %d, but the queue is on device %d", name, device, queue->device);
    else if (!queue->backend->is_host && (uintptr_t)array % (uintptr_t)entry_bytes != 0)
        fault_set(call.fault, HOIST_ERROR_ARGUMENT, "%s is not aligned to %lld bytes", name,
                  (long long)entry_bytes);
}
