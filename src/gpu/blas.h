/* The part of the device contract that BLAS and LAPACK, or their vendors' versions, supply. */
#ifndef HOIST_GPU_BLAS_H
#define HOIST_GPU_BLAS_H

#include "gpu/backend.h"

#include <stdalign.h>

/* A matrix in device memory, stored by columns. As an input, `op` may say that it stands for the
 * transpose of what is stored; `rows` and `columns` are then those of the transpose. */
struct block {
    void *data;
    int64_t rows, columns, leading;
    hoist_transpose op;
};

struct triangle {
    bool lower; /* of the block as it stands for, after its op */
    bool unit;
};

enum factorization {
    FACTOR_LU,
    FACTOR_CHOLESKY,
    FACTOR_QR,
    FACTOR_EIGENVALUES,
    FACTOR_EIGENVECTORS
};

/* What a factorization needs beside the block, all in device memory. */
struct factor_space {
    void *list; /* LU's pivots, as int64_t from 1, QR's tau, or real eigenvalues */
    int32_t *info;
    void *workspace;
    int64_t workspace_bytes;
};

/* No block is empty. */
struct gpu_blas {
    /* c = alpha a b + beta c */
    void (*multiply)(struct gpu_queue *queue, hoist_type type, struct number alpha, struct block a,
                     struct block b, struct number beta, struct block c);
    /* The same for `count` triples, a stride apart or, without strides, listed at each `data`. */
    void (*multiply_strided)(struct gpu_queue *queue, hoist_type type, struct number alpha,
                             const struct block blocks[3], struct number beta,
                             const int64_t strides[3], int64_t count);
    /* c = alpha a a^H + beta c, in one triangle. A complex a is not a plain transpose. */
    void (*rank_update)(struct gpu_queue *queue, hoist_type type, double alpha, struct block a,
                        double beta, struct block c, bool lower);
    /* b = a^-1 b, or b a^-1 */
    void (*solve)(struct gpu_queue *queue, hoist_type type, bool from_right,
                  struct triangle triangle, struct block a, struct block b);
    /* LAPACK's getrf, lower potrf, geqrf, or lower syevd or heevd. */
    void (*factor)(struct gpu_queue *queue, hoist_type type, enum factorization kind,
                   struct block a, struct factor_space space);
    /* The workspace that it needs for a block of this shape, whose data is not used. */
    int64_t (*factor_bytes)(struct gpu_queue *queue, hoist_type type, enum factorization kind,
                            struct block a);
    /* If not NULL, takes what the library needs of the memory that the pool draws on. A routine
     * calls it before it plans. */
    void (*prepare)(struct gpu_queue *queue);
    /* If not NULL, loads the library of `factor` and says whether it is tuning.h's NEWER_VENDOR. */
    bool (*is_newer_release)(void);
};

/* A back end has kernels of its own for triangular solves up to this order or, if complex, half of
 * it. */
enum { SMALL_TRIANGLE = 128 };

/* A number in the layout of a scalar type. */
union scalar_value {
    alignas(16) float single[2];
    double wide[2];
};

static inline union scalar_value scalar_value(hoist_type type, struct number x)
{
    if (scalar_is_single(type))
        return (union scalar_value){.single = {(float)x.re, (float)x.im}};
    return (union scalar_value){.wide = {x.re, x.im}};
}

#endif
