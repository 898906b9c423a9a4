/* Queues: ordered, asynchronous work on one device, from any thread. Nothing here is collective,
 * and nothing but hoist_context_create_queue needs MPI to be initialized.
 *
 * One thread at a time may use a queue, and different queues share no lock. A call returns once its
 * work is on the queue. Its arrays must then be left alone until hoist_queue_wait returns, or be
 * used only by later work on this queue or on one that follows it. A bad argument fails the call
 * itself, with nothing queued; a failure of the device shows at a later call. Arrays are stored by
 * columns, and lie in the queue's device memory unless a `memory` says otherwise. Complex arrays
 * on a GPU must be aligned to the size of an entry. */
#ifndef HOIST_QUEUE_H
#define HOIST_QUEUE_H

#include <hoist/base.h>

typedef struct hoist_queue hoist_queue;

/* Of the options, these calls read backend, memory_limit, chip_limit and check. A device's number
 * is its CUDA index. On failure *queue is NULL. */
HOIST_API hoist_status hoist_device_count(const char *options, int *count);
HOIST_API hoist_status hoist_queue_create(int device, const char *options, hoist_queue **queue);

/* Makes a queue of the caller's cudaStream_t, which belongs to `device` and must outlive the queue.
 * NULL is the default stream. The host back end gives HOIST_ERROR_UNSUPPORTED. */
HOIST_API hoist_status hoist_queue_wrap(int device, void *stream, const char *options,
                                        hoist_queue **queue);

/* Waits for the queue, and frees whatever is still allocated through it, once no halo uses
 * it. NULL is allowed. */
HOIST_API hoist_status hoist_queue_destroy(hoist_queue *queue);

typedef struct hoist_queue_state {
    size_t size;
    int device;
    void *stream;     /* the cudaStream_t, or NULL on the host back end */
    char backend[16]; /* "cuda" or "host" */
    char device_name[96];
    char device_uuid[48];
    int64_t waits;              /* times that a call has waited for the device */
    int64_t device_allocations; /* times that the queue has asked the device for memory */
    int64_t device_bytes;       /* held now, for the caller and as workspace */
    int64_t device_bytes_peak;
} hoist_queue_state;

HOIST_API hoist_status hoist_queue_get_state(const hoist_queue *queue, hoist_queue_state *state);

/* Returns when all work on the queue has ended. */
HOIST_API hoist_status hoist_queue_wait(hoist_queue *queue);

/* Holds back the queue's later work until what is on `leader` now has ended, without blocking the
 * caller. Another thread may be using `leader`, and it may be on another device. */
HOIST_API hoist_status hoist_queue_follow(hoist_queue *queue, const hoist_queue *leader);

/* Allocates on the queue's device or, for HOIST_HOST, pinned host memory, aligned to 256 bytes. Any
 * queue of that device may use it. On failure *array is NULL. */
HOIST_API hoist_status hoist_queue_allocate(hoist_queue *queue, hoist_memory memory, int64_t bytes,
                                            void **array);

/* Waits for the queue, and frees what was allocated through it. NULL is allowed. */
HOIST_API hoist_status hoist_queue_free(hoist_queue *queue, void *array);

/* Copies a matrix within the device, or between it and the host. A copy from or to host memory that
 * is not pinned may block. */
HOIST_API hoist_status hoist_queue_copy(hoist_queue *queue, hoist_type type, int64_t rows,
                                        int64_t columns, hoist_memory from_memory, const void *from,
                                        int64_t from_leading, hoist_memory to_memory, void *to,
                                        int64_t to_leading);

/* In these three, alpha and beta point to host values of the type, which are read at once. An array
 * whose factor is 0 is not read. */

/* C = alpha op(A) op(B) + beta C, where C is m by n and op(A) is m by k. */
HOIST_API hoist_status hoist_queue_multiply(hoist_queue *queue, hoist_type type,
                                            hoist_transpose op_a, hoist_transpose op_b, int64_t m,
                                            int64_t n, int64_t k, const void *alpha, const void *a,
                                            int64_t a_leading, const void *b, int64_t b_leading,
                                            const void *beta, void *c, int64_t c_leading);

/* C = alpha op(A) + beta op(B), where C is m by n. C may be A or B, with the same leading
 * dimension, if that one is not transposed. */
HOIST_API hoist_status hoist_queue_add(hoist_queue *queue, hoist_type type, hoist_transpose op_a,
                                       hoist_transpose op_b, int64_t m, int64_t n,
                                       const void *alpha, const void *a, int64_t a_leading,
                                       const void *beta, const void *b, int64_t b_leading, void *c,
                                       int64_t c_leading);

/* y += alpha x, for n entries that lie a positive step apart. */
HOIST_API hoist_status hoist_queue_axpy(hoist_queue *queue, hoist_type type, int64_t n,
                                        const void *alpha, const void *x, int64_t x_step, void *y,
                                        int64_t y_step);

#endif
