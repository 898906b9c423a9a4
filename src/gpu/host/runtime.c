/* The host back end's devices, queues, memory and events. */
#include "gpu/host/host.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CHECKING_DEVICES = 4 };

/* A token for each device stands for "the current device", and for a plain queue's state. */
static char device_tokens[CHECKING_DEVICES];
static _Thread_local char *current;

struct gpu_event {
    int device;
    struct deferred_position position;
};

static int discover(bool checking, struct gpu_device *devices, int capacity, struct fault *why)
{
    (void)why;
    const int count = (int)smaller(checking ? CHECKING_DEVICES : 1, capacity);
    for (int i = 0; i < count; i++) {
        devices[i] = (struct gpu_device){.index = i,
                                         .memory = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
                                         .name = "host CPU",
                                         .pci = "none"};
        snprintf(devices[i].uuid, sizeof devices[i].uuid, "HOST-%d", i);
    }
    return count;
}

static int locate(bool checking, const void *address)
{
    return checking ? (int)((uintptr_t)address >> DEVICE_SHIFT) - 1 : 0;
}

static void *select_device(struct gpu_queue *queue)
{
    char *previous = current;
    current = &device_tokens[queue->device];
    return previous;
}

static void restore(void *previous)
{
    current = previous;
}

/* Adds the queue's device number to an address, or takes it off. */
static void toggle_device(const struct gpu_queue *queue, void *pointer)
{
    uintptr_t bits;
    memcpy(&bits, pointer, sizeof bits);
    if (bits && queue->checking)
        bits ^= (uintptr_t)(queue->device + 1) << DEVICE_SHIFT;
    memcpy(pointer, &bits, sizeof bits);
}

bool host_resolve(struct gpu_queue *queue, const char *operation, void *pointers, size_t count)
{
    if (!queue->checking)
        return true;
    if (current != &device_tokens[queue->device]) {
        fault_set(queue->fault, HOIST_ERROR_DEVICE,
                  "%s used a queue of device %d while that device was not selected", operation,
                  queue->device);
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        void *pointer, *slot = (char *)pointers + i * sizeof pointer;
        memcpy(&pointer, slot, sizeof pointer);
        const int device = locate(true, pointer);
        if (pointer && device != queue->device) {
            fault_set(queue->fault, HOIST_ERROR_DEVICE,
                      "%s on device %d got memory of %s as its pointer %zu", operation,
                      queue->device, device < 0 ? "the host" : "another device", i);
            return false;
        }
        toggle_device(queue, slot);
    }
    return true;
}

static void open_queue(struct gpu_queue *queue)
{
    queue->state = queue->checking ? (void *)deferred_create() : &device_tokens[queue->device];
    if (!queue->state)
        fault_set(queue->fault, HOIST_ERROR_MEMORY, "no host memory for a queue");
}

static void synchronize(struct gpu_queue *queue)
{
    host_resolve(queue, "a wait", NULL, 0);
    deferred_finish(host_deferred(queue));
}

static void close_queue(struct gpu_queue *queue)
{
    synchronize(queue);
    deferred_release(host_deferred(queue));
}

static void *stream(const struct gpu_queue *queue)
{
    (void)queue;
    return NULL;
}

/* The checking mode has little shared memory, so that small tests also reach the in-place
 * kernels. */
static int64_t shared_bytes(const struct gpu_queue *queue)
{
    return queue->checking ? HOST_SHARED_BYTES / 4 : HOST_SHARED_BYTES;
}

/* A kernel that overcommits would grant any size, and kill the process when it is used. */
static void *allocate(struct gpu_queue *queue, int64_t bytes)
{
    enum { LEAST_CHECKED = 1 << 28 };
    const bool fits = bytes < LEAST_CHECKED || bytes <= host_free_bytes(queue);
    void *memory = fits ? host_allocate(bytes, queue->checking) : NULL;
    toggle_device(queue, &memory);
    return memory;
}

static void release(struct gpu_queue *queue, void *memory)
{
    if (host_resolve(queue, "a release", &memory, 1))
        host_release(memory, queue->checking);
}

static void copy_2d(struct gpu_queue *queue, void *to, int64_t to_pitch, const void *from,
                    int64_t from_pitch, int64_t bytes, int64_t count, enum gpu_direction direction)
{
    for (int64_t run = 0; run < count; run++)
        host_copy(queue, advance(to, run * to_pitch), advance_const(from, run * from_pitch), bytes,
                  direction);
}

static struct gpu_event *event_create(struct gpu_queue *queue)
{
    struct gpu_event *event = malloc(sizeof *event);
    if (event)
        *event = (struct gpu_event){.device = queue->device};
    else
        fault_set(queue->fault, HOIST_ERROR_MEMORY, "no host memory for an event");
    return event;
}

static void event_destroy(struct gpu_queue *queue, struct gpu_event *event)
{
    host_resolve(queue, "an event's end", NULL, 0);
    deferred_release(event->position.queue);
    free(event);
}

static void check_event(struct gpu_queue *queue, const struct gpu_event *event)
{
    if (event->device != queue->device)
        fault_set(queue->fault, HOIST_ERROR_DEVICE,
                  "an event of device %d met a queue of device %d", event->device, queue->device);
}

static void event_record(struct gpu_queue *queue, struct gpu_event *event)
{
    check_event(queue, event);
    deferred_release(event->position.queue);
    event->position = deferred_tail(host_deferred(queue));
}

static bool event_done(struct gpu_queue *queue, struct gpu_event *event, bool wait)
{
    check_event(queue, event);
    return deferred_run_to(event->position, wait ? INT64_MAX : 1);
}

static void run_follow(const void *arguments)
{
    const struct deferred_position *position = arguments;
    deferred_run_to(*position, INT64_MAX);
    deferred_release(position->queue);
}

/* As on a card, the event may be another device's. */
static void event_follow(struct gpu_queue *queue, struct gpu_event *event)
{
    const struct deferred_position position = deferred_share(event->position);
    host_submit(queue, run_follow, &position, sizeof position);
}

static void range_push(const char *name)
{
    (void)name;
}

static void range_pop(void) {}

static const struct gpu_runtime runtime = {.discover = discover,
                                           .locate = locate,
                                           .select = select_device,
                                           .restore = restore,
                                           .open = open_queue,
                                           .close = close_queue,
                                           .synchronize = synchronize,
                                           .stream = stream,
                                           .shared_bytes = shared_bytes,
                                           .allocate = allocate,
                                           .release = release,
                                           .free_bytes = host_free_bytes,
                                           .pin = host_pin,
                                           .unpin = host_unpin,
                                           .copy = host_copy,
                                           .copy_2d = copy_2d,
                                           .fill = host_fill,
                                           .event_create = event_create,
                                           .event_destroy = event_destroy,
                                           .event_record = event_record,
                                           .event_done = event_done,
                                           .event_follow = event_follow,
                                           .range_push = range_push,
                                           .range_pop = range_pop};

const struct gpu_backend gpu_host_backend = {
    .name = "host",
    .is_host = true,
    .tuning = &host_tuning,
    .runtime = &runtime,
    .arrays = &host_arrays,
    .common = {&host_common_f32, &host_common_f64, &host_common_c32, &host_common_c64},
    .sparse = {&host_sparse_f32, &host_sparse_f64, &host_sparse_c32, &host_sparse_c64},
    .dense = {&host_dense_f32, &host_dense_f64, &host_dense_c32, &host_dense_c64},
    .nodal = {&host_nodal_f32, &host_nodal_f64, &host_nodal_c32, &host_nodal_c64},
    .curl = {&host_curl_f32, &host_curl_f64, &host_curl_c32, &host_curl_c64},
    .grid = {&host_grid_f32, &host_grid_f64, &host_grid_c32, &host_grid_c64},
    .eigen = {&host_eigen_f32, &host_eigen_f64, &host_eigen_c32, &host_eigen_c64},
    .batch = {&host_batch_f32, &host_batch_f64, &host_batch_c32, &host_batch_c64},
    .blas = &host_blas,
    .panel_factorization = &host_panel_factorization};
