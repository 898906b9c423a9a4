/* Making queues, ordering them, and their memory. */
#include "batch/queue.h"

#include "dist/context/context.h"
#include "dist/team/backend_choice.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DEVICES = 64 };

/* An array from hoist_queue_allocate. It lies in its own scope. */
struct caller_array {
    struct tree_node node;
    struct scope scope;
};

struct device_list {
    struct options options;
    const struct gpu_backend *backend;
    struct gpu_device devices[MOST_DEVICES];
    int count;
};

static bool list_backend(void *caller, const struct gpu_backend *backend, struct fault *fault)
{
    struct device_list *list = caller;
    struct fault why = {0};
    list->backend = backend;
    list->count = backend_list(backend, &list->options, list->devices, MOST_DEVICES, &why);
    if (list->count == 0)
        fault_set(fault, HOIST_ERROR_DEVICE, "no usable GPU (%s)", why.message);
    return list->count > 0;
}

static void list_devices(struct device_list *list, const char *options, struct fault *fault)
{
    *list = (struct device_list){0};
    options_read(&list->options, options, fault);
    if (!faulted(fault))
        backend_choose(&list->options, list_backend, list, true, fault);
}

hoist_status hoist_device_count(const char *options, int *count)
{
    struct fault fault = {0};
    struct device_list list;
    if (!count)
        return report_null(__func__, "count");
    list_devices(&list, options, &fault);
    *count = list.count;
    return fault_report(&fault);
}

/* `stream` points to the caller's stream, or is NULL. */
static hoist_status open_queue(const struct device_list *list, int device, void *const *stream,
                               struct fault *fault, hoist_queue **result)
{
    if (device < 0 || device >= list->count)
        fault_set(fault, HOIST_ERROR_ARGUMENT, "device is %d, but there are %d, counted from 0",
                  device, list->count);
    else if (stream && list->backend->is_host)
        fault_set(fault, HOIST_ERROR_UNSUPPORTED, "the host back end cannot wrap a CUDA stream");
    hoist_queue *queue = faulted(fault) ? NULL : calloc(1, sizeof *queue);
    if (!queue) {
        fault_set(fault, HOIST_ERROR_MEMORY, "no host memory for a queue");
        return fault_report(fault);
    }
    struct gpu_queue pattern = {.backend = list->backend,
                                .device = device,
                                .checking = list->options.check,
                                .shared_limit = list->options.chip_limit,
                                .wraps_stream = stream != NULL,
                                .wrapped_stream = stream ? *stream : NULL,
                                .fault = &queue->fault};
    const struct gpu_selection selection = gpu_select(&pattern);
    gpu_start(&queue->gpu, &pattern, list->options.memory_limit);
    queue->references = 1;
    queue->device = list->devices[device];
    queue->own = scope_open(&queue->gpu);
    if (faulted(&queue->fault))
        gpu_stop(&queue->gpu);
    gpu_restore(selection);
    const hoist_status status = fault_report(&queue->fault);
    if (status == HOIST_OK)
        *result = queue;
    else
        free(queue);
    return status;
}

static hoist_status create(const char *function, const char *options, int device,
                           void *const *stream, hoist_queue **queue)
{
    struct fault fault = {0};
    struct device_list list;
    if (!queue)
        return report_null(function, "queue");
    *queue = NULL;
    list_devices(&list, options, &fault);
    return open_queue(&list, device, stream, &fault, queue);
}

hoist_status hoist_queue_create(int device, const char *options, hoist_queue **queue)
{
    return create(__func__, options, device, NULL, queue);
}

hoist_status hoist_queue_wrap(int device, void *stream, const char *options, hoist_queue **queue)
{
    return create(__func__, options, device, &stream, queue);
}

/* A guest may number the devices differently from its owner. */
hoist_status hoist_context_create_queue(const hoist_context *context, hoist_queue **queue)
{
    if (queue)
        *queue = NULL;
    if (!context || !queue)
        return report_null(__func__, context ? "queue" : "context");
    struct fault fault = {0}, ignored = {0};
    struct device_list list = {.options = context->options};
    int device = 0;
    list_backend(&list, context->team.array_queue.backend, &ignored);
    while (device < list.count &&
           strcmp(list.devices[device].uuid, context->binding.device_uuid) != 0)
        device++;
    if (device == list.count)
        fault_set(&fault, HOIST_ERROR_DEVICE,
                  "this rank cannot see its team's device, %s; check CUDA_VISIBLE_DEVICES, or the "
                  "launcher's binding",
                  context->binding.device_uuid);
    return open_queue(&list, device, NULL, &fault, queue);
}

struct queue_call queue_enter(hoist_queue *queue)
{
    return (struct queue_call){queue, &queue->gpu.queue, &queue->fault,
                               gpu_select(&queue->gpu.queue)};
}

hoist_status queue_leave(struct queue_call call)
{
    gpu_restore(call.selection);
    return fault_report(call.fault);
}

void *queue_workspace(hoist_queue *queue, int64_t bytes)
{
    if (bytes > queue->workspace_bytes) {
        void *grown = scope_device(&queue->own, bytes, 1);
        if (!grown)
            return NULL;
        queue->workspace = grown;
        queue->workspace_bytes = bytes;
    }
    return queue->workspace;
}

void queue_wait(hoist_queue *queue)
{
    queue->waits++;
    gpu_synchronize(&queue->gpu.queue);
}

static void free_array(hoist_queue *queue, struct tree_node *array)
{
    tree_remove(&queue->arrays, array);
    scope_close(&((struct caller_array *)array)->scope);
}

hoist_status queue_release(hoist_queue *queue)
{
    if (--queue->references > 0)
        return fault_report(&queue->fault);
    const struct queue_call call = queue_enter(queue);
    while (queue->arrays)
        free_array(queue, queue->arrays);
    scope_close(&queue->own);
    gpu_stop(&queue->gpu);
    const hoist_status status = queue_leave(call);
    free(queue);
    return status;
}

hoist_status hoist_queue_destroy(hoist_queue *queue)
{
    if (!queue)
        return HOIST_OK;
    const struct queue_call call = queue_enter(queue);
    queue_wait(queue);
    gpu_restore(call.selection);
    return queue_release(queue);
}

hoist_status hoist_queue_get_state(const hoist_queue *queue, hoist_queue_state *state)
{
    if (!queue)
        return report_null(__func__, "queue");
    const struct gpu_queue *main = &queue->gpu.queue;
    const struct pool *pool = &queue->gpu.memory;
    hoist_queue_state filled = {.device = main->device,
                                .stream = main->backend->runtime->stream(main),
                                .waits = queue->waits,
                                .device_allocations = pool->allocations,
                                .device_bytes = pool->held,
                                .device_bytes_peak = pool->peak};
    snprintf(filled.backend, sizeof filled.backend, "%s", main->backend->name);
    snprintf(filled.device_name, sizeof filled.device_name, "%s", queue->device.name);
    snprintf(filled.device_uuid, sizeof filled.device_uuid, "%s", queue->device.uuid);
    return report_struct("state", state, &filled, sizeof filled);
}

hoist_status hoist_queue_wait(hoist_queue *queue)
{
    if (!queue)
        return report_null(__func__, "queue");
    const struct queue_call call = queue_enter(queue);
    queue_wait(queue);
    return queue_leave(call);
}

/* The leader is reached through a copy with this queue's fault, so nothing of its own is written.
 */
hoist_status hoist_queue_follow(hoist_queue *queue, const hoist_queue *leader)
{
    if (!queue || !leader)
        return report_null(__func__, queue ? "leader" : "queue");
    struct gpu_queue earlier = leader->gpu.queue;
    earlier.fault = &queue->fault;
    if (earlier.backend != queue->gpu.queue.backend) {
        fault_set(&queue->fault, HOIST_ERROR_ARGUMENT, "the two queues have different back ends");
        return fault_report(&queue->fault);
    }
    const struct gpu_selection selection = gpu_select(&earlier);
    struct gpu_event *event = gpu_event_create(&earlier);
    gpu_event_record(&earlier, event);
    const struct queue_call call = queue_enter(queue);
    gpu_event_follow(call.main, event);
    gpu_restore(call.selection);
    gpu_event_destroy(&earlier, event);
    gpu_restore(selection);
    return fault_report(&queue->fault);
}

hoist_status hoist_queue_allocate(hoist_queue *queue, hoist_memory memory, int64_t bytes,
                                  void **array)
{
    if (array)
        *array = NULL;
    if (!queue || !array)
        return report_null(__func__, queue ? "array" : "queue");
    const struct queue_call call = queue_enter(queue);
    check_choice(call.fault, "memory", (int)memory, HOIST_DEVICE);
    check_extent(call.fault, "bytes", bytes, 0, INT64_MAX);
    /* A small array would hold down a large chunk, all of which counts against the limit. */
    if (memory == HOIST_DEVICE && queue->gpu.memory.limit > 0)
        pool_trim(&queue->gpu.memory);
    struct scope scope = scope_open(&queue->gpu);
    struct caller_array *record = scope_host(&scope, 1, sizeof *record);
    *array = (memory == HOIST_HOST ? scope_pinned : scope_device)(&scope, bytes, 1);
    if (*array) {
        record->scope = scope;
        tree_insert(&queue->arrays, &record->node, (struct tree_key){(uintptr_t)*array, 0});
    } else {
        scope_close(&scope);
    }
    /* Another queue may use it at once, and must not meet the filling with NaN. */
    if (*array && call.main->checking)
        gpu_synchronize(call.main);
    return queue_leave(call);
}

hoist_status hoist_queue_free(hoist_queue *queue, void *array)
{
    if (!queue)
        return report_null(__func__, "queue");
    if (!array)
        return HOIST_OK;
    const struct queue_call call = queue_enter(queue);
    queue_wait(queue);
    struct tree_node *found =
        tree_lower_bound(queue->arrays, (struct tree_key){(uintptr_t)array, 0});
    if (found && found->key.major == (uintptr_t)array)
        free_array(queue, found);
    else
        fault_set(call.fault, HOIST_ERROR_ARGUMENT,
                  "array was not allocated through this queue, or is freed already");
    pool_trim(&queue->gpu.memory);
    pool_trim(&queue->gpu.pinned);
    return queue_leave(call);
}
