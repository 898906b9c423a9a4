/* The explicit inverse of a small matrix, applied as one product.
 *
 * The first owner with rows gathers the matrix and inverts it on its device; the rows of the result
 * go back to where the matrix's were. A singular matrix gets a regular inverse, which solves every
 * consistent system: elimination pins one unknown for each null vector that it meets. */
#include "sparse/precond/precond.h"

#include "gpu/run.h"

#include <math.h>

struct inverse {
    struct precond base;
    struct sparse_matrix *matrix;
};

static void apply(void *self, const void *x, void *y)
{
    sparse_apply(((const struct inverse *)self)->matrix, x, y);
}

static void release(struct precond *self)
{
    sparse_release(((struct inverse *)self)->matrix);
}

/* Inverts a matrix that lies on one owner. The result's columns are distributed as asked. */
static struct sparse_matrix *invert(const struct sparse_matrix *a, int sign, const void *sizes,
                                    struct partition *column_partition)
{
    struct sparse_matrix *x = a ? sparse_begin(a->range.owners, a->range.type, a->partition) : NULL;
    if (!x)
        return NULL;
    struct gpu_queue *queue = a->range.owners->queue;
    const hoist_type type = a->range.type;
    const struct gpu_sparse_kernels *kernels = queue->backend->sparse[type];
    const int64_t n = a->range.n;
    struct scope scratch = scope_open(a->scope.gpu);
    void *arrays[2] = {scope_zeros(&scratch, 2 * n * n, scalar_bytes(type)),
                       scope_device(&scratch, 2 * n * n, scalar_bytes(type))};
    struct dense_args args = {.m = a->csr,
                              .sizes = sizes,
                              .to = arrays[0],
                              .scales = scope_device(&scratch, n, sizeof(double)),
                              .noise = scope_device(&scratch, 2 * n, sizeof(double)),
                              .pivots = scope_zeros(&scratch, n, sizeof(int64_t)),
                              .skipped = scope_zeros(&scratch, n, sizeof(bool)),
                              .n = n,
                              .order = n,
                              .tiny = pow(scalar_epsilon(type), 0.7),
                              .sign = sign};
    gpu_launch(queue, kernels->dense_row_scales, &args);
    gpu_launch(queue, kernels->dense_scatter, &args);
    for (args.n = 2 * n * n; args.step < n; args.step++) {
        args.from = arrays[args.step % 2];
        args.to = arrays[1 - args.step % 2];
        gpu_launch(queue, kernels->dense_eliminate, &args);
    }

    GPU_RUN_UNTYPED(queue, sequence, .to = x->csr.starts, .n = n, .first = n);
    sparse_reserve(x);
    args.inverse = (struct global_csr){.columns = scope_device(&scratch, n * n, sizeof(int64_t)),
                                       .values = x->csr.values};
    args.from = args.to;
    args.n = n * n;
    gpu_launch(queue, kernels->dense_to_rows, &args);
    x = sparse_localize(x, column_partition, args.inverse.columns);
    scope_close(&scratch);
    return x;
}

/* With G the identity from the matrix's owners to one: G^T (G A G^T)^-1 G. */
static struct sparse_matrix *invert_gathered(const struct sparse_matrix *a, int sign,
                                             struct partition *single)
{
    struct sparse_matrix *gather =
        sparse_identity(a->range.owners, a->range.type, single, a->partition);
    struct sparse_matrix *spread = sparse_transpose(gather);
    struct sparse_matrix *half = sparse_multiply(a, spread, false);
    struct sparse_matrix *whole = sparse_multiply(gather, half, true);
    struct sparse_matrix *inverse = invert(whole, sign, NULL, a->partition);
    struct sparse_matrix *result = sparse_multiply(spread, inverse, true);
    struct sparse_matrix *const used[] = {gather, spread, half, whole, inverse};
    for (size_t i = 0; i < sizeof used / sizeof(void *); i++)
        sparse_release(used[i]);
    return result;
}

struct precond *inverse_create(const struct sparse_matrix *matrix, int sign, const void *sizes)
{
    struct owners *owners = matrix->range.owners;
    struct inverse *inverse = precond_begin(owners, sizeof *inverse,
                                            (struct precond){.apply = apply, .release = release});
    if (!inverse)
        return NULL;
    struct partition *single = partition_create(owners);
    bool spread_out = false;
    for (int rank = 0; single && rank <= owners->size; rank++) {
        single->starts[rank] = matrix->partition->starts[rank] > 0 ? sparse_global_rows(matrix) : 0;
        spread_out |= single->starts[rank] != matrix->partition->starts[rank];
    }
    if (owners_agree(owners))
        inverse->matrix = sparse_pack(spread_out ? invert_gathered(matrix, sign, single)
                                                 : invert(matrix, sign, sizes, matrix->partition));
    partition_release(single);
    sparse_drop_csr(inverse->matrix);
    return precond_finish(owners, &inverse->base);
}
