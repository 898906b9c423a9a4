/* The table of kernels for the auxiliary spaces of edge elements. Items are rows. */
#ifndef HOIST_GPU_KERNELS_CURL_TABLE_H
#define HOIST_GPU_KERNELS_CURL_TABLE_H

#include "gpu/kernels/sparse/csr.h"
#include "gpu/run.h"

#define CURL_KERNELS(EACH, ROWS)                                                                   \
    EACH(edge_averages)                                                                            \
    ROWS(find_free_edges)                                                                          \
    ROWS(galerkin_sizes)                                                                           \
    ROWS(denoise_galerkin)                                                                         \
    EACH(copy_nonzeros)

/* values_ij = |g_ij| / sum_k |g_ik|, on the gradient's pattern. A row whose sum is not zero has
 * lost a vertex to a boundary condition, and gets zeros. */
struct edge_averages_args {
    struct csr gradient;
    void *values;
    int64_t n;
};

/* Writes each row's 1-norm, and 1 to `is_free` unless the row is empty or its diagonal outweighs
 * the rest as a Dirichlet or penalty row's does. Such a row gets 0, and raises *found. */
struct find_free_edges_args {
    struct csr m;
    void *norms, *is_free;
    int64_t *found;
    int64_t n;
    int lanes;
};

/* sizes_i = sum_k |r_ik|^2 norms_k, which bounds the terms of row i of the product R A P. It is 0
 * instead where that row's diagonal entry is lost in their rounding, which raises *found. */
struct galerkin_sizes_args {
    struct csr restriction, product;
    const void *norms, *ghost_norms;
    void *sizes;
    int64_t *found;
    int64_t n, owned;
    int lanes;
};

/* Writes the product's values without what rounding has done to them: rows and columns of size 0
 * are zeroed, an entry that differs from its transposed partner by rounding becomes their mean, and
 * a row whose sum is rounding gets the diagonal entry that makes it zero. `sizes` goes on with the
 * ghosts'. Each row's number of nonzero values goes to `lengths`. */
struct denoise_galerkin_args {
    struct csr product;
    struct global_csr remote;
    const void *sizes;
    void *values;
    int64_t *lengths;
    int64_t n, first;
    int lanes;
};

struct copy_nonzeros_args {
    struct csr from, to;
    int64_t n;
};

struct gpu_curl_kernels {
    CURL_KERNELS(KERNEL_SLOT, KERNEL_SLOT)
};

#define GPU_RUN_CURL(queue, type, name, ...) GPU_RUN_FROM(curl, queue, type, name, __VA_ARGS__)

#endif
