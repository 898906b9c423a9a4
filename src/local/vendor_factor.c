/* The vendor's factorizations, guarded against the ends of the range of numbers. */
#include "local/vendor_factor.h"

#include "gpu/kernels/dense/table.h"

#include <float.h>

bool below_vendor_threshold(const struct gpu_queue *queue, int64_t order,
                            const int64_t thresholds[VENDOR_RELEASES])
{
    const struct gpu_blas *blas = queue->backend->blas;
    const bool older = order < thresholds[OLDER_VENDOR], newer = order < thresholds[NEWER_VENDOR];
    return older != newer && blas->is_newer_release && blas->is_newer_release() ? newer : older;
}

int exponent_range(hoist_type type)
{
    return scalar_is_single(type) ? FLT_MAX_EXP : DBL_MAX_EXP;
}

int exponent_ceiling(hoist_type type, bool squares)
{
    enum { HEADROOM = 20 };
    return (squares ? exponent_range(type) / 2 : exponent_range(type)) - HEADROOM;
}

/* The columns' exponents lie before the vendor's own workspace. */
static int64_t exponent_bytes(enum factorization kind, struct block a)
{
    return kind == FACTOR_CHOLESKY ? 0
                                   : pool_block_bytes((a.columns + 1) * (int64_t)sizeof(int64_t));
}

int64_t vendor_factor_bytes(struct gpu_queue *queue, hoist_type type, enum factorization kind,
                            struct block a)
{
    return faulted(queue->fault)
               ? 0
               : exponent_bytes(kind, a) + queue->backend->blas->factor_bytes(queue, type, kind, a);
}

/* A vendor's LU may multiply by a pivot's reciprocal, and its QR may add plain squares, which tiny
 * entries take out of range. Scaling the columns by a diagonal D of powers of two changes neither L
 * nor Q. The device decides whether a block needs that; other blocks are only read once more. */
void vendor_factor(struct gpu_queue *queue, hoist_type type, enum factorization kind,
                   struct block a, struct factor_space space)
{
    enum { ROWS_PER_PART = 32 };
    const struct gpu_dense_kernels *kernels = queue->backend->dense[type];
    const int64_t bytes = exponent_bytes(kind, a), parts = ceil_div(a.rows, ROWS_PER_PART);
    const struct column_scaling_args args = {.a = a.data,
                                             .exponents = space.workspace,
                                             .info = kind == FACTOR_LU ? space.info : NULL,
                                             .n = parts * a.columns,
                                             .parts = parts,
                                             .rows = a.rows,
                                             .columns = a.columns,
                                             .leading = a.leading,
                                             .ceiling = exponent_ceiling(type, true)};
    /* A = A D */
    if (bytes > 0) {
        gpu_fill(queue, args.exponents, 0, bytes);
        gpu_launch(queue, kernels->column_exponents, &args);
        gpu_launch(queue, kernels->scale_columns_up, &args);
    }
    space.workspace = advance(space.workspace, bytes);
    space.workspace_bytes -= bytes;
    if (!faulted(queue->fault))
        queue->backend->blas->factor(queue, type, kind, a, space);
    /* U = U D^-1, or R = R D^-1 */
    if (bytes > 0)
        gpu_launch(queue, kernels->scale_columns_down, &args);
}
