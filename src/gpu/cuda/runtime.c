/* The cuda back end's devices, queues and memory. */
#include "gpu/cuda/cuda.h"

#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* cudaSetDevice opens the device that it names, so restoring device 0 with it would put a context
 * there in every process. The driver's own calls can also restore "no context". */
static struct {
    int (*get_context)(void **context);
    int (*set_context)(void *context);
} driver;
static pthread_once_t driver_once = PTHREAD_ONCE_INIT;

static void find_driver(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return;
    *(void **)&driver.get_context = dlsym(library, "cuCtxGetCurrent");
    *(void **)&driver.set_context = dlsym(library, "cuCtxSetCurrent");
}

bool cuda_check(struct gpu_queue *queue, cudaError_t error, const char *operation)
{
    if (error == cudaSuccess)
        return true;
    cudaGetLastError();
    fault_set(queue->fault,
              error == cudaErrorMemoryAllocation ? HOIST_ERROR_MEMORY : HOIST_ERROR_DEVICE,
              "CUDA failed in %s on device %d: %s (%s)", operation, queue->device,
              cudaGetErrorString(error), cudaGetErrorName(error));
    return false;
}

/* Whether a call worked, for calls whose failure is an answer and no fault. */
static bool worked(cudaError_t error)
{
    if (error != cudaSuccess)
        cudaGetLastError();
    return error == cudaSuccess;
}

static void describe(struct gpu_device *device, int index, const struct cudaDeviceProp *properties)
{
    *device = (struct gpu_device){.index = index, .memory = (int64_t)properties->totalGlobalMem};
    snprintf(device->name, sizeof device->name, "%.95s", properties->name);
    snprintf(device->pci, sizeof device->pci, "%04x:%02x:%02x.0", (unsigned)properties->pciDomainID,
             (unsigned)properties->pciBusID, (unsigned)properties->pciDeviceID);
    int length = snprintf(device->uuid, sizeof device->uuid, "GPU");
    for (int i = 0; i < 16; i++) {
        const bool starts_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
        length += snprintf(device->uuid + length, sizeof device->uuid - (size_t)length, "%s%02x",
                           starts_group ? "-" : "", (unsigned char)properties->uuid.bytes[i]);
    }
}

static int discover(bool checking, struct gpu_device *devices, int capacity, struct fault *why)
{
    (void)checking;
    int visible = 0, count = 0;
    cudaError_t error = cudaGetDeviceCount(&visible);
    for (int i = 0; error == cudaSuccess && i < visible && count < capacity; i++) {
        struct cudaDeviceProp properties;
        error = cudaGetDeviceProperties(&properties, i);
        if (error == cudaSuccess)
            describe(&devices[count++], i, &properties);
    }
    pthread_once(&driver_once, find_driver);
    if (!worked(error) || count == 0)
        fault_set(why, HOIST_ERROR_DEVICE, "%s",
                  driver.get_context ? cudaGetErrorString(error) : "no NVIDIA driver is installed");
    return count;
}

static int locate(bool checking, const void *address)
{
    (void)checking;
    struct cudaPointerAttributes attributes;
    if (!worked(cudaPointerGetAttributes(&attributes, address)))
        return -1;
    const bool on_device =
        attributes.type == cudaMemoryTypeDevice || attributes.type == cudaMemoryTypeManaged;
    return on_device ? attributes.device : -1;
}

static void *select_device(struct gpu_queue *queue)
{
    void *previous = NULL;
    pthread_once(&driver_once, find_driver);
    if (driver.get_context && driver.get_context(&previous) != 0)
        previous = NULL;
    cuda_check(queue, cudaSetDevice(queue->device), "cudaSetDevice");
    return previous;
}

static void restore(void *previous)
{
    if (driver.set_context)
        driver.set_context(previous);
}

static void open_queue(struct gpu_queue *queue)
{
    struct cuda_queue *state = calloc(1, sizeof *state);
    if (!state) {
        fault_set(queue->fault, HOIST_ERROR_MEMORY, "no host memory for a queue");
        return;
    }
    queue->state = state;
    int lowest, highest;
    cudaError_t error = cudaDeviceGetStreamPriorityRange(&lowest, &highest);
    if (queue->wraps_stream)
        state->stream = queue->wrapped_stream;
    else if (error == cudaSuccess)
        error = cudaStreamCreateWithPriority(&state->stream, cudaStreamNonBlocking,
                                             queue->high_priority ? highest : lowest);
    if (error == cudaSuccess)
        error = cudaDeviceGetAttribute(&state->multiprocessors, cudaDevAttrMultiProcessorCount,
                                       queue->device);
    if (error == cudaSuccess)
        error = cudaDeviceGetAttribute(&state->shared_bytes,
                                       cudaDevAttrMaxSharedMemoryPerBlockOptin, queue->device);
    if (error == cudaSuccess)
        error = cudaMalloc((void **)&state->sum_space, sizeof *state->sum_space);
    if (error == cudaSuccess)
        error = cudaMemsetAsync(state->sum_space, 0, sizeof *state->sum_space, state->stream);
    cuda_check(queue, error, "opening a queue");
}

static void close_queue(struct gpu_queue *queue)
{
    struct cuda_queue *state = cuda_state(queue);
    cuda_close_libraries(queue);
    worked(cudaFree(state->sum_space));
    if (state->stream && !queue->wraps_stream)
        worked(cudaStreamDestroy(state->stream));
    free(state);
}

/* CUDA's waits spin, unless they are for an event that is made to block. */
static void sleep_until_idle(struct gpu_queue *queue)
{
    cudaStream_t own = cuda_state(queue)->stream;
    cudaEvent_t idle;
    if (cudaStreamQuery(own) != cudaErrorNotReady ||
        !worked(cudaEventCreateWithFlags(&idle, cudaEventBlockingSync | cudaEventDisableTiming)))
        return;
    if (worked(cudaEventRecord(idle, own)))
        worked(cudaEventSynchronize(idle));
    worked(cudaEventDestroy(idle));
}

static void synchronize(struct gpu_queue *queue)
{
    if (queue->blocking_waits)
        sleep_until_idle(queue);
    cuda_check(queue, cudaStreamSynchronize(cuda_state(queue)->stream), "earlier work");
}

static void *stream(const struct gpu_queue *queue)
{
    return cuda_state(queue)->stream;
}

static int64_t shared_bytes(const struct gpu_queue *queue)
{
    return cuda_shared_bytes(queue) - FIXED_SHARED_BYTES;
}

/* Plain cudaMalloc, because MPI libraries cannot share memory from cudaMallocAsync by IPC. */
static void *allocate(struct gpu_queue *queue, int64_t bytes)
{
    void *memory = NULL;
    const cudaError_t error = cudaMalloc(&memory, (size_t)bytes);
    if (error != cudaErrorMemoryAllocation)
        cuda_check(queue, error, "cudaMalloc");
    return worked(error) ? memory : NULL;
}

static void release(struct gpu_queue *queue, void *memory)
{
    cuda_check(queue, cudaFree(memory), "cudaFree");
}

static int64_t free_bytes(struct gpu_queue *queue)
{
    size_t available = 0, total = 0;
    cuda_check(queue, cudaMemGetInfo(&available, &total), "cudaMemGetInfo");
    return (int64_t)available;
}

static bool pin(struct gpu_queue *queue, void *memory, int64_t bytes)
{
    (void)queue;
    return worked(cudaHostRegister(memory, (size_t)bytes, cudaHostRegisterDefault));
}

static void unpin(struct gpu_queue *queue, void *memory)
{
    cuda_check(queue, cudaHostUnregister(memory), "cudaHostUnregister");
}

static const enum cudaMemcpyKind kinds[] = {[GPU_UPLOAD] = cudaMemcpyHostToDevice,
                                            [GPU_DOWNLOAD] = cudaMemcpyDeviceToHost,
                                            [GPU_WITHIN] = cudaMemcpyDeviceToDevice};

static void copy(struct gpu_queue *queue, void *to, const void *from, int64_t bytes,
                 enum gpu_direction direction)
{
    cuda_check(
        queue,
        cudaMemcpyAsync(to, from, (size_t)bytes, kinds[direction], cuda_state(queue)->stream),
        "cudaMemcpyAsync");
}

static void copy_2d(struct gpu_queue *queue, void *to, int64_t to_pitch, const void *from,
                    int64_t from_pitch, int64_t bytes, int64_t count, enum gpu_direction direction)
{
    if (larger(to_pitch, from_pitch) <= INT32_MAX) {
        cuda_check(queue,
                   cudaMemcpy2DAsync(to, (size_t)to_pitch, from, (size_t)from_pitch, (size_t)bytes,
                                     (size_t)count, kinds[direction], cuda_state(queue)->stream),
                   "cudaMemcpy2DAsync");
        return;
    }
    /* That is the largest pitch that a card takes. */
    for (int64_t run = 0; run < count; run++)
        copy(queue, advance(to, run * to_pitch), advance_const(from, run * from_pitch), bytes,
             direction);
}

static void fill(struct gpu_queue *queue, void *to, int byte, int64_t bytes)
{
    cuda_check(queue, cudaMemsetAsync(to, byte, (size_t)bytes, cuda_state(queue)->stream),
               "cudaMemsetAsync");
}

static struct gpu_event *event_create(struct gpu_queue *queue)
{
    cudaEvent_t event = NULL;
    cuda_check(queue, cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "cudaEventCreate");
    return (struct gpu_event *)event;
}

static void event_destroy(struct gpu_queue *queue, struct gpu_event *event)
{
    cuda_check(queue, cudaEventDestroy((cudaEvent_t)event), "cudaEventDestroy");
}

static void event_record(struct gpu_queue *queue, struct gpu_event *event)
{
    cuda_check(queue, cudaEventRecord((cudaEvent_t)event, cuda_state(queue)->stream),
               "cudaEventRecord");
}

static bool event_done(struct gpu_queue *queue, struct gpu_event *event, bool wait)
{
    const struct timespec moment = {.tv_nsec = 10000};
    while (wait && queue->blocking_waits && cudaEventQuery((cudaEvent_t)event) == cudaErrorNotReady)
        nanosleep(&moment, NULL);
    const cudaError_t error =
        wait ? cudaEventSynchronize((cudaEvent_t)event) : cudaEventQuery((cudaEvent_t)event);
    if (error == cudaErrorNotReady)
        return false;
    cuda_check(queue, error, "earlier work");
    return true;
}

static void event_follow(struct gpu_queue *queue, struct gpu_event *event)
{
    cuda_check(queue, cudaStreamWaitEvent(cuda_state(queue)->stream, (cudaEvent_t)event, 0),
               "cudaStreamWaitEvent");
}

static void range_push(const char *name)
{
    nvtxRangePushA(name);
}

static void range_pop(void)
{
    nvtxRangePop();
}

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
                                           .free_bytes = free_bytes,
                                           .pin = pin,
                                           .unpin = unpin,
                                           .copy = copy,
                                           .copy_2d = copy_2d,
                                           .fill = fill,
                                           .event_create = event_create,
                                           .event_destroy = event_destroy,
                                           .event_record = event_record,
                                           .event_done = event_done,
                                           .event_follow = event_follow,
                                           .range_push = range_push,
                                           .range_pop = range_pop};

const struct gpu_backend gpu_cuda_backend = {
    .name = "cuda",
    .tuning = &cuda_tuning,
    .runtime = &runtime,
    .arrays = &cuda_arrays,
    .common = {&cuda_common_f32, &cuda_common_f64, &cuda_common_c32, &cuda_common_c64},
    .sparse = {&cuda_sparse_f32, &cuda_sparse_f64, &cuda_sparse_c32, &cuda_sparse_c64},
    .dense = {&cuda_dense_f32, &cuda_dense_f64, &cuda_dense_c32, &cuda_dense_c64},
    .nodal = {&cuda_nodal_f32, &cuda_nodal_f64, &cuda_nodal_c32, &cuda_nodal_c64},
    .curl = {&cuda_curl_f32, &cuda_curl_f64, &cuda_curl_c32, &cuda_curl_c64},
    .grid = {&cuda_grid_f32, &cuda_grid_f64, &cuda_grid_c32, &cuda_grid_c64},
    .eigen = {&cuda_eigen_f32, &cuda_eigen_f64, &cuda_eigen_c32, &cuda_eigen_c64},
    .batch = {&cuda_batch_f32, &cuda_batch_f64, &cuda_batch_c32, &cuda_batch_c64},
    .blas = &cuda_blas,
    .panel_factorization = &cuda_panel_factorization,
    .factorizer = &cudss_factorizer};
