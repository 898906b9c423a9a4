/* The explicit inverse of a small matrix by Gauss-Jordan elimination, stored as a sparse matrix and
 * applied as one product.
 *
 * The first owner with rows gathers the matrix and inverts it on its device; the rows of the result
 * go back to where the matrix's were. A singular matrix gets a regular inverse, which solves every
 * consistent system: elimination pins one unknown for each null vector that it meets. */
#include "sparse/precond/inverse.h"

#include "gpu/kernels/sparse/table.h"
#include "sparse/precond/precond.h"

#include <math.h>

enum { LARGEST_ORDER = 4096 };

/* Inverts a matrix that lies on one owner. The result's columns are distributed as asked. */
static struct sparse_matrix *invert(const struct sparse_matrix *a, int sign, const void *sizes,
                                    struct partition *column_partition)
{
    struct sparse_matrix *x =
        a ? sparse_begin(a->op.range.owners, a->op.range.type, a->partition) : NULL;
    if (!x)
        return NULL;
    struct gpu_queue *queue = a->op.range.owners->queue;
    const hoist_type type = a->op.range.type;
    const struct gpu_sparse_kernels *kernels = queue->backend->sparse[type];
    const int64_t n = a->op.range.n;
    struct scope scratch = scope_open(a->op.scope.gpu);
    void *arrays[2] = {scope_zeros(&scratch, 2 * n * n, scalar_bytes(type)),
                       scope_device(&scratch, 2 * n * n, scalar_bytes(type))};
    struct gauss_jordan_args args = {.m = a->csr,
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
    /* [R A C | R] becomes [I | C^-1 A^-1] */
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
        sparse_identity(a->op.range.owners, a->op.range.type, single, a->partition);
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

struct linear_operator *inverse_create(const struct sparse_matrix *matrix, int sign,
                                       const void *sizes)
{
    struct owners *owners = matrix->op.range.owners;
    struct partition *single = partition_create(owners);
    struct sparse_matrix *inverse = NULL;
    bool spread_out = false;
    for (int rank = 0; single && rank <= owners->size; rank++) {
        single->starts[rank] = matrix->partition->starts[rank] > 0 ? sparse_global_rows(matrix) : 0;
        spread_out |= single->starts[rank] != matrix->partition->starts[rank];
    }
    if (owners_agree(owners))
        inverse = sparse_pack(spread_out ? invert_gathered(matrix, sign, single)
                                         : invert(matrix, sign, sizes, matrix->partition));
    partition_release(single);
    sparse_drop_csr(inverse);
    return sparse_operator(inverse);
}

static void check(const struct precond_input *input, struct precond_report *report)
{
    (void)report;
    const int64_t order = sparse_global_rows(input->matrix);
    if (order > LARGEST_ORDER)
        fault_set_verbatim(input->matrix->op.scope.fault, HOIST_ERROR_UNSUPPORTED,
                           "preconditioner=inverse takes orders up to %d, not %lld", LARGEST_ORDER,
                           (long long)order);
}

static struct linear_operator *create(const struct precond_input *input,
                                      const struct precond_config *config,
                                      struct precond_report *report)
{
    (void)config;
    (void)report;
    return inverse_create(input->applied, input->properties.sign, NULL);
}

const struct precond_type inverse_preconditioner = {check, .create = create};
