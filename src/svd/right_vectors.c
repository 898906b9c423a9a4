/* V is the product of the stages' eigenvectors, and their losses of orthogonality add up. One
 * Newton-Schulz step removes them:
 *
 *     E = I - V^H V,    V = V + V E / 2.
 *
 * It costs 3 n^3 flops in two products of block-cyclic matrices, and communicates as those do. */
#include "svd/right_vectors.h"

/* For a matrix from hoist_dense_create. */
static hoist_status set_identity(hoist_dense *x)
{
    struct dense_call d;
    if (!dense_enter(&d, __func__, "x", (const hoist_dense *const[]){x}))
        return HOIST_ERROR_ARGUMENT;
    const struct tiles *t = &d.operands.tiles[0];
    if (dense_start(&d))
        block_update(d.call.context->owners->queue, t->type, tiles_local(t),
                     (struct region_args){.places = {tiles_index_map(t, 0), tiles_index_map(t, 1)},
                                          .constant = 1});
    return dense_leave(&d);
}

void refine_right_vectors(struct svd_job *job)
{
    if (job->repeated_columns < ceil_div(job->n, 2))
        return;
    const union scalar_value half = scalar_value(job->type, NUMBER(0.5)),
                             one = scalar_value(job->type, NUMBER(1));
    hoist_dense *e = svd_matrix(job, job->n, job->n), *old = svd_matrix(job, job->n, job->n);
    STEP(job, set_identity(e));
    STEP(job, hoist_dense_rank_update(HOIST_LOWER, HOIST_CONJUGATE_TRANSPOSE, -1, job->v, 1, e));
    STEP(job, hoist_dense_copy(HOIST_NO_TRANSPOSE, job->v, old));
    STEP(job, hoist_dense_multiply_symmetric(HOIST_RIGHT, HOIST_LOWER, HOIST_CONJUGATE_TRANSPOSE,
                                             &half, e, old, &one, job->v));
    hoist_dense_destroy(old);
    hoist_dense_destroy(e);
}

void deliver_right_vectors(struct svd_job *job, hoist_transpose op, hoist_dense *target,
                           int64_t count)
{
    hoist_dense *first = svd_view(job, job->v, (hoist_range){0, 0, job->n, count});
    STEP(job, hoist_dense_copy(op, first, target));
    hoist_dense_destroy(first);
}
