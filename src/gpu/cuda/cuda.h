/* What the files of the cuda back end share. */
#ifndef HOIST_GPU_CUDA_CUDA_H
#define HOIST_GPU_CUDA_CUDA_H

#include "gpu/blas.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A reduction runs on at most this many blocks, and gives at most this many numbers. */
enum { SUM_BLOCKS = 2048, SUM_NUMBERS = 16 };

/* Device memory for the blocks' partial sums, and the count of blocks that have stored theirs. */
struct cuda_sum_space {
    struct number partial[SUM_NUMBERS][SUM_BLOCKS];
    unsigned finished;
};

struct cuda_queue {
    cudaStream_t stream;
    struct cuda_sum_space *sum_space;
    int multiprocessors, shared_bytes;
    struct cuda_libraries *libraries; /* cuBLAS and cuSOLVER, opened at their first use */
    int cluster_blocks; /* the most in a cluster of the panel kernels; 0 until that is asked */
};

static inline struct cuda_queue *cuda_state(const struct gpu_queue *queue)
{
    return (struct cuda_queue *)queue->state;
}

/* Every card allows a block LEAST_SHARED_BYTES. A kernel that takes all the dynamic shared memory
 * it can leaves FIXED_SHARED_BYTES for its static variables. */
enum { LEAST_SHARED_BYTES = 48 << 10, FIXED_SHARED_BYTES = 1024 };

static inline int64_t cuda_shared_bytes(const struct gpu_queue *queue)
{
    const int64_t on_card = cuda_state(queue)->shared_bytes, limit = queue->shared_limit;
    return limit > 0 ? smaller(on_card, limit) : on_card;
}

/* Turns an error into the queue's fault, and returns whether there was none. */
bool cuda_check(struct gpu_queue *queue, cudaError_t error, const char *operation);

extern const struct gpu_arrays cuda_arrays;
extern const struct gpu_common_kernels cuda_common_f32, cuda_common_f64, cuda_common_c32,
    cuda_common_c64;
extern const struct gpu_sparse_kernels cuda_sparse_f32, cuda_sparse_f64, cuda_sparse_c32,
    cuda_sparse_c64;
extern const struct gpu_dense_kernels cuda_dense_f32, cuda_dense_f64, cuda_dense_c32,
    cuda_dense_c64;
extern const struct gpu_nodal_kernels cuda_nodal_f32, cuda_nodal_f64, cuda_nodal_c32,
    cuda_nodal_c64;
extern const struct gpu_curl_kernels cuda_curl_f32, cuda_curl_f64, cuda_curl_c32, cuda_curl_c64;
extern const struct gpu_grid_kernels cuda_grid_f32, cuda_grid_f64, cuda_grid_c32, cuda_grid_c64;
extern const struct gpu_eigen_kernels cuda_eigen_f32, cuda_eigen_f64, cuda_eigen_c32,
    cuda_eigen_c64;
extern const struct gpu_batch_kernels cuda_batch_f32, cuda_batch_f64, cuda_batch_c32,
    cuda_batch_c64;
extern const struct gpu_blas cuda_blas;
extern const struct factorizer cudss_factorizer;
extern const struct gpu_tuning cuda_tuning;
extern const struct gpu_panel_factorization cuda_panel_factorization;

/* The solve of struct gpu_blas, for a small triangle. Returns false if this one is too large. */
bool cuda_substitute(struct gpu_queue *queue, hoist_type type, bool from_right,
                     struct triangle triangle, struct block a, struct block b);

/* Opens libNAME.so.VERSION from the loader's path, then from `folder` unless that is empty, then
 * from the toolkit that Hoist was built with. If it returns NULL, dlerror says why. */
void *cuda_open_library(const char *name, int version, const char *folder);

void cuda_close_libraries(struct gpu_queue *queue);

#ifdef __cplusplus
}
#endif

#endif
