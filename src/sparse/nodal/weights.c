/* Block Jacobi weights, W_i = A_ii^-1, which take no communication, and the spectral radius of
 * W A by the power method. */
#include "sparse/nodal/level.h"

#include "gpu/kernels/nodal/table.h"
#include "sparse/matrix/row_weights.h"

#include <math.h>

/* The share of its terms below which a sum over many aggregates may be nothing but rounding. */
static double noise_level(hoist_type type)
{
    return pow(scalar_epsilon(type), 0.8);
}

void drop_lost_rows(const struct bsr_matrix *a, const void *sizes)
{
    GPU_RUN_NODAL(a->owners->queue, a->type, drop_lost_rows, .m = a->csr, .sizes = sizes,
                  .n = a->nodes, .tolerance = noise_level(a->type), .block = a->height);
}

void *invert_blocks(const struct bsr_matrix *model, struct csr m, int block, const void *sizes,
                    bool regular, struct scope *scope)
{
    void *weights = scope_device(scope, model->nodes * block * block, scalar_bytes(model->type));
    GPU_RUN_NODAL(model->owners->queue, model->type, invert_blocks, .m = m, .sizes = sizes,
                  .weights = weights, .n = model->nodes, .tolerance = noise_level(model->type),
                  .block = block, .regular = regular);
    return weights;
}

/* A coarse node's block is singular where its aggregate is too small for all the modes, or floats
 * freely. Those directions need no smoothing, unlike any of the finest level's.
 *
 * Without a definite matrix, or if the estimate shows that some block is far too small, each node
 * is damped by its own row, so that a few bad rows do not slow the smoother everywhere. */
bool find_node_weights(struct nodal_level *level, const struct linear_operator *packed,
                       struct scope *scope)
{
    const double largest_sound_radius = 30, margin = 1.1;
    const struct bsr_matrix *a = level->matrix;
    const void *sizes = level->modes.sizes;
    void *weights = invert_blocks(a, a->csr, a->height, sizes, !sizes, scope);
    level->weights = weights;
    if (level->hermitian) {
        level->radius = margin * estimate_operator_radius(packed, weights);
        if (level->radius > 0 && level->radius <= largest_sound_radius)
            return true;
    }
    GPU_RUN_NODAL(a->owners->queue, a->type, damp_weights, .m = a->csr, .weights = weights,
                  .n = a->nodes, .block = a->height, .lanes = sparse_lanes(a->graph, 2));
    level->radius =
        fmax(1, (level->hermitian ? margin : 1) * estimate_operator_radius(packed, weights));
    return level->hermitian;
}
