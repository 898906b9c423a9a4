/* Wraps the heap functions and the back end, to count what is live and to inject failures. */
#include "spy.h"

#include <errno.h>

/* The linker sends Hoist's own heap calls here, and leaves MPI's alone. */
void *__real_malloc(size_t), *__real_calloc(size_t, size_t), *__real_aligned_alloc(size_t, size_t);
void *__wrap_malloc(size_t), *__wrap_calloc(size_t, size_t), *__wrap_aligned_alloc(size_t, size_t);
int __real_posix_memalign(void **, size_t, size_t), __wrap_posix_memalign(void **, size_t, size_t);
void __real_free(void *), __wrap_free(void *);
_Atomic int64_t heap_blocks, heap_countdown = -1;

static bool grants(void)
{
    const bool granted = heap_countdown < 0 || heap_countdown-- > 0;
    heap_blocks += granted;
    return granted;
}

void *__wrap_malloc(size_t size)
{
    return grants() ? __real_malloc(size) : NULL;
}

void *__wrap_calloc(size_t count, size_t size)
{
    return grants() ? __real_calloc(count, size) : NULL;
}

void *__wrap_aligned_alloc(size_t alignment, size_t size)
{
    return grants() ? __real_aligned_alloc(alignment, size) : NULL;
}

int __wrap_posix_memalign(void **memory, size_t alignment, size_t size)
{
    if (!grants())
        return ENOMEM;
    const int error = __real_posix_memalign(memory, alignment, size);
    heap_blocks -= error != 0;
    return error;
}

void __wrap_free(void *memory)
{
    heap_blocks -= memory != NULL;
    __real_free(memory);
}

struct spy spy;

static void *spy_allocate(struct gpu_queue *queue, int64_t bytes)
{
    if (spy.allocations_left == 0)
        return NULL;
    spy.allocations_left--;
    void *memory = spy.real->allocate(queue, bytes);
    spy.live += memory != NULL;
    return memory;
}

static void spy_release(struct gpu_queue *queue, void *memory)
{
    spy.live--;
    spy.real->release(queue, memory);
}

static void spy_synchronize(struct gpu_queue *queue)
{
    spy.real->synchronize(queue);
    if (spy.waits_left >= 0 && spy.waits_left-- == 0)
        fault_set(queue->fault, HOIST_ERROR_DEVICE, SPY_DEVICE_ERROR);
}

static bool spy_pin(struct gpu_queue *queue, void *memory, int64_t bytes)
{
    const bool pinned = !spy.pinning_fails && spy.real->pin(queue, memory, bytes);
    spy.live += pinned;
    return pinned;
}

static void spy_unpin(struct gpu_queue *queue, void *memory)
{
    spy.live--;
    spy.real->unpin(queue, memory);
}

static void spy_open(struct gpu_queue *queue)
{
    spy.real->open(queue);
    spy.live += queue->state != NULL;
}

static void spy_close(struct gpu_queue *queue)
{
    spy.live--;
    spy.real->close(queue);
}

static struct gpu_event *spy_event_create(struct gpu_queue *queue)
{
    struct gpu_event *event = spy.real->event_create(queue);
    spy.live += event != NULL;
    return event;
}

static void spy_event_destroy(struct gpu_queue *queue, struct gpu_event *event)
{
    spy.live--;
    spy.real->event_destroy(queue, event);
}

const struct gpu_backend *spy_on(const struct gpu_backend *backend)
{
    spy.real = backend->runtime;
    spy.runtime = *spy.real;
    spy.runtime.allocate = spy_allocate;
    spy.runtime.release = spy_release;
    spy.runtime.synchronize = spy_synchronize;
    spy.runtime.pin = spy_pin;
    spy.runtime.unpin = spy_unpin;
    spy.runtime.open = spy_open;
    spy.runtime.close = spy_close;
    spy.runtime.event_create = spy_event_create;
    spy.runtime.event_destroy = spy_event_destroy;
    spy.backend = *backend;
    spy.backend.runtime = &spy.runtime;
    spy.allocations_left = INT64_MAX;
    spy.waits_left = -1;
    return &spy.backend;
}

MPI_Fint next_communicator(MPI_Comm comm)
{
    enum { COPIES = 8 };
    MPI_Comm copies[COPIES];
    MPI_Fint highest = 0;
    for (int i = 0; i < COPIES; i++) {
        MPI_Comm_dup(comm, &copies[i]);
        highest = MPI_Comm_c2f(copies[i]) > highest ? MPI_Comm_c2f(copies[i]) : highest;
    }
    for (int i = 0; i < COPIES; i++)
        MPI_Comm_free(&copies[i]);
    return highest;
}
