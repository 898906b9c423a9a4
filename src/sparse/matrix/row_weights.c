/* Jacobi weights 1 / a_ii and l1 weights 1 / sum_j |a_ij|, which take no communication, and the
 * spectral radius of W A by the power method, which takes 15 products and two reductions. */
#include "sparse/matrix/row_weights.h"

#include "gpu/kernels/sparse/table.h"

void *row_weights(const struct sparse_matrix *matrix, struct scope *scope, enum row_weight kind)
{
    const struct vector_space *space = &matrix->op.range;
    void *weights = scope_device(scope, space->n + matrix->halo->ghosts, scalar_bytes(space->type));
    GPU_RUN_SPARSE(space->owners->queue, space->type, row_weights, .m = matrix->csr,
                   .weights = weights, .n = space->n, .kind = kind,
                   .lanes = sparse_lanes(matrix, 4));
    return weights;
}

double estimate_operator_radius(const struct linear_operator *matrix, const void *weights)
{
    enum { STEPS = 15 };
    const struct vector_space *space = &matrix->range;
    struct scope scratch = scope_open(matrix->scope.gpu);
    const struct multivector v[2] = {multivector_new(space, 1, &scratch),
                                     multivector_new(space, 1, &scratch)};
    vector_fill(space, v[0].column[0], 0, 1);
    /* v = W A v */
    for (int step = 0; step < STEPS; step++)
        matrix->multiply(matrix, &(struct spmm_terms){.y = &v[1 - step % 2],
                                                      .x = &v[step % 2],
                                                      .weights = weights,
                                                      .of_product = 1});
    const double after = vector_norm(space, v[STEPS % 2].column[0]);
    const double before = vector_norm(space, v[1 - STEPS % 2].column[0]);
    scope_close(&scratch);
    return after / before;
}

double estimate_jacobi_factor(const struct sparse_matrix *matrix, const void *weights, double gain,
                              int steps)
{
    const struct vector_space *space = &matrix->op.range;
    struct scope scratch = scope_open(matrix->op.scope.gpu);
    void *v[2] = {vector_new(space, &scratch), vector_new(space, &scratch)};
    vector_fill(space, v[0], 0, 1);
    for (int step = 0; step < steps; step++)
        sparse_spmv(matrix, (struct spmv_args){.y = v[1 - step % 2],
                                               .x = v[step % 2],
                                               .weights = weights,
                                               .of_product = -gain,
                                               .of_x = 1});
    const double after = vector_norm(space, v[steps % 2]);
    const double before = vector_norm(space, v[1 - steps % 2]);
    scope_close(&scratch);
    return after / before;
}
