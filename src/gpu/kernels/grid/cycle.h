/* Kernels of a multigrid cycle on a stencil. Each makes one pass over the fine level, and reads 16
 * bytes of the matrix for a cell. D is the diagonal, and b is taken times `sign`. P copies a coarse
 * cell's value to those of its fine cells that are not isolated. */
#ifndef HOIST_GPU_KERNELS_GRID_CYCLE_H
#define HOIST_GPU_KERNELS_GRID_CYCLE_H

#include "gpu/kernels/grid/cells.h"

#define GRID_CYCLE_KERNELS(EACH)                                                                   \
    EACH(relax_from_zero)                                                                          \
    EACH(relax)                                                                                    \
    EACH(correct_and_relax)                                                                        \
    EACH(restrict_residual)

/* An item of the three that relax is this many cells along z. */
enum { RELAXED_RUN = 4 };

/* y = u + gain D^-1 (b - A u), where u is
 *
 *     relax_from_zero      first_gain D^-1 b, and `ghosts` are b's;
 *     relax                x;
 *     correct_and_relax    x + P e.
 *
 * restrict_residual gives y = P^T (b - A x), and its items are coarse cells. */
struct relax_args {
    struct stencil_view m, coarse;
    void *y;
    const void *b, *x, *ghosts, *e, *coarse_ghosts;
    int64_t n;
    double gain, first_gain, sign;
    struct box_span span;
    struct halving halving;
    int32_t owned, coarse_owned;
};
#define relax_from_zero_args relax_args
#define correct_and_relax_args relax_args
#define restrict_residual_args relax_args

#endif
