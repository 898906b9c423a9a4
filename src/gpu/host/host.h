/* What the files of the host back end share.
 *
 * In checking mode a device address carries its device's number in bits that no real address uses.
 * Host code that follows such a pointer crashes at once, as it would on a GPU, and so does an MPI
 * that is handed one. Only this back end strips the number, after comparing it with the queue's. */
#ifndef HOIST_GPU_HOST_HOST_H
#define HOIST_GPU_HOST_HOST_H

#include "gpu/backend.h"

enum { DEVICE_SHIFT = 52, HOST_SHARED_BYTES = 1 << 16 };

/* Replaces the first `count` words at `pointers`, device addresses or NULL, by real addresses.
 * Returns false, with the fault set, if one of them or the queue itself is on the wrong device. */
bool host_resolve(struct gpu_queue *queue, const char *operation, void *pointers, size_t count);

/* Puts an operation on the queue, with a copy of its arguments. Outside the checking mode it has
 * run when this returns. */
typedef void host_function(const void *arguments);
void host_submit(struct gpu_queue *queue, host_function *run, const void *arguments, size_t bytes);

/* A checking queue's unfinished operations, and a position among them. Outside the checking mode
 * the pointer is NULL, which all these functions accept. */
struct deferred_queue;
struct deferred_position {
    struct deferred_queue *queue;
    int64_t operations;
};

static inline struct deferred_queue *host_deferred(const struct gpu_queue *queue)
{
    return queue->checking ? queue->state : NULL;
}

/* Each of these three results holds a reference, which deferred_release gives up. */
struct deferred_queue *deferred_create(void);
struct deferred_position deferred_tail(struct deferred_queue *deferred);
struct deferred_position deferred_share(struct deferred_position position);
void deferred_release(struct deferred_queue *deferred);

/* Runs at most `most_steps` operations towards the position, and returns whether it is reached. */
bool deferred_run_to(struct deferred_position position, int64_t most_steps);
void deferred_finish(struct deferred_queue *deferred);

/* Memory aligned to 256 bytes, at its real address, or NULL. */
void *host_allocate(int64_t bytes, bool checking);
void host_release(void *memory, bool checking);

/* What `ulimit -v` and `ulimit -d` leave to the process; INT64_MAX if there is no limit. */
int64_t host_mappable_bytes(void);

/* OpenBLAS's handle from dlopen, or NULL with the fault set. */
void *host_open_blas(struct fault *fault);

/* As in struct gpu_runtime. */
int64_t host_free_bytes(struct gpu_queue *queue);
bool host_pin(struct gpu_queue *queue, void *memory, int64_t bytes);
void host_unpin(struct gpu_queue *queue, void *memory);
void host_copy(struct gpu_queue *queue, void *to, const void *from, int64_t bytes,
               enum gpu_direction direction);
void host_fill(struct gpu_queue *queue, void *to, int byte, int64_t bytes);

extern const struct gpu_arrays host_arrays;
extern const struct gpu_common_kernels host_common_f32, host_common_f64, host_common_c32,
    host_common_c64;
extern const struct gpu_sparse_kernels host_sparse_f32, host_sparse_f64, host_sparse_c32,
    host_sparse_c64;

extern const struct gpu_dense_kernels host_dense_f32, host_dense_f64, host_dense_c32,
    host_dense_c64;
extern const struct gpu_nodal_kernels host_nodal_f32, host_nodal_f64, host_nodal_c32,
    host_nodal_c64;
extern const struct gpu_curl_kernels host_curl_f32, host_curl_f64, host_curl_c32, host_curl_c64;
extern const struct gpu_grid_kernels host_grid_f32, host_grid_f64, host_grid_c32, host_grid_c64;
extern const struct gpu_eigen_kernels host_eigen_f32, host_eigen_f64, host_eigen_c32,
    host_eigen_c64;
extern const struct gpu_batch_kernels host_batch_f32, host_batch_f64, host_batch_c32,
    host_batch_c64;
extern const struct gpu_blas host_blas;
extern const struct gpu_tuning host_tuning;
extern const struct gpu_panel_factorization host_panel_factorization;

#endif
