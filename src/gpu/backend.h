/* The device contract: what a back end supplies. Algorithms use it through queue.h and run.h.
 *
 * Operations are ordered on their queue and may finish after they return. They report failure
 * through the queue's fault. */
#ifndef HOIST_GPU_BACKEND_H
#define HOIST_GPU_BACKEND_H

#include "core/fault.h"
#include "core/scalar.h"

#ifdef __cplusplus
extern "C" {
#endif

struct gpu_tuning;

struct gpu_device {
    int index; /* as this process sees it */
    int64_t memory;
    char name[96];
    char uuid[48];
    char pci[24];
};

/* An ordered queue of work on one device: a CUDA stream, or the host's imitation of one. */
struct gpu_queue {
    const struct gpu_backend *backend;
    int device;
    bool checking;
    bool high_priority;  /* its kernels go ahead of other queues' */
    bool blocking_waits; /* waits sleep instead of spinning, and may end a little late */
    bool wraps_stream;   /* it runs on `wrapped_stream`, which is the caller's */
    void *wrapped_stream;
    int64_t shared_limit; /* the option chip_limit: the most shared memory for a block, or 0 */
    struct fault *fault;
    void *state; /* the back end's own */
};

struct gpu_event;

enum gpu_direction { GPU_UPLOAD, GPU_DOWNLOAD, GPU_WITHIN };

/* Devices, queues, memory and events. Except for `discover`, `locate` and `select`, the queue's
 * device must have been selected. */
struct gpu_runtime {
    /* Lists up to `capacity` devices. With none, `why` says why. */
    int (*discover)(bool checking, struct gpu_device *devices, int capacity, struct fault *why);
    /* The device that holds an address, or -1 if it is not device memory. */
    int (*locate)(bool checking, const void *address);
    /* Makes the queue's device the thread's current one; `restore` undoes that. */
    void *(*select)(struct gpu_queue *queue);
    void (*restore)(void *previous);

    void (*open)(struct gpu_queue *queue);
    void (*close)(struct gpu_queue *queue);
    void (*synchronize)(struct gpu_queue *queue);
    /* The vendor's handle for the queue, if there is one. It needs no selection. */
    void *(*stream)(const struct gpu_queue *queue);
    /* The most dynamic shared memory that a thread block can have. */
    int64_t (*shared_bytes)(const struct gpu_queue *queue);

    /* Returns NULL, and sets no fault, when the device is full. */
    void *(*allocate)(struct gpu_queue *queue, int64_t bytes);
    void (*release)(struct gpu_queue *queue, void *memory);
    int64_t (*free_bytes)(struct gpu_queue *queue);
    /* Locks host pages for fast, asynchronous copies. Copies work on pages that are not. */
    bool (*pin)(struct gpu_queue *queue, void *memory, int64_t bytes);
    void (*unpin)(struct gpu_queue *queue, void *memory);
    void (*copy)(struct gpu_queue *queue, void *to, const void *from, int64_t bytes,
                 enum gpu_direction direction);
    /* As cudaMemcpy2DAsync: copies `count` runs of `bytes`, which lie a pitch apart on each
     * side. */
    void (*copy_2d)(struct gpu_queue *queue, void *to, int64_t to_pitch, const void *from,
                    int64_t from_pitch, int64_t bytes, int64_t count, enum gpu_direction direction);
    void (*fill)(struct gpu_queue *queue, void *to, int byte, int64_t bytes);

    struct gpu_event *(*event_create)(struct gpu_queue *queue);
    void (*event_destroy)(struct gpu_queue *queue, struct gpu_event *event);
    void (*event_record)(struct gpu_queue *queue, struct gpu_event *event);
    /* Whether the work before the event has ended; with `wait`, blocks until it has. */
    bool (*event_done)(struct gpu_queue *queue, struct gpu_event *event, bool wait);
    /* As cudaStreamWaitEvent: the queue's later work waits for the event. */
    void (*event_follow)(struct gpu_queue *queue, struct gpu_event *event);

    /* Opens and closes a named range for profilers. */
    void (*range_push)(const char *name);
    void (*range_pop)(void);
};

/* Whole-array operations on integers. Given no workspace, each returns the bytes of it that it
 * needs and does nothing else. */
struct gpu_arrays {
    /* Replaces each value by the sum of those before it. */
    int64_t (*scan)(struct gpu_queue *queue, int64_t *values, int64_t count, void *workspace,
                    int64_t workspace_bytes);
    /* Sorts by the bits from `low` up to `high`, keeping ties in order. */
    int64_t (*sort)(struct gpu_queue *queue, const int64_t *keys, int64_t *sorted, int64_t count,
                    int low, int high, void *workspace, int64_t workspace_bytes);
};

struct gpu_common_kernels;
struct gpu_sparse_kernels;
struct gpu_dense_kernels;
struct gpu_eigen_kernels;
struct gpu_nodal_kernels;
struct gpu_curl_kernels;
struct gpu_grid_kernels;
struct gpu_batch_kernels;
struct gpu_blas;
struct gpu_panel_factorization;
struct factorizer;

struct gpu_backend {
    const char *name;
    bool is_host; /* its memory is the host's, unless it is checking */
    const struct gpu_runtime *runtime;
    const struct gpu_arrays *arrays;
    const struct gpu_tuning *tuning;
    const struct gpu_common_kernels *common[SCALAR_TYPES];
    const struct gpu_sparse_kernels *sparse[SCALAR_TYPES];
    const struct gpu_dense_kernels *dense[SCALAR_TYPES];
    const struct gpu_nodal_kernels *nodal[SCALAR_TYPES];
    const struct gpu_curl_kernels *curl[SCALAR_TYPES];
    const struct gpu_grid_kernels *grid[SCALAR_TYPES];
    const struct gpu_eigen_kernels *eigen[SCALAR_TYPES];
    const struct gpu_batch_kernels *batch[SCALAR_TYPES];
    const struct gpu_blas *blas;
    const struct gpu_panel_factorization *panel_factorization;
    const struct factorizer *factorizer; /* of sparse matrices; NULL on the host */
};

extern const struct gpu_backend gpu_host_backend;
#ifdef HOIST_HAVE_CUDA
extern const struct gpu_backend gpu_cuda_backend;
#endif

#ifdef __cplusplus
}
#endif

#endif
