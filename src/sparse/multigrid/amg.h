/* Algebraic multigrid, set up on the devices. Its type is amg_preconditioner. */
#ifndef HOIST_SPARSE_MULTIGRID_AMG_H
#define HOIST_SPARSE_MULTIGRID_AMG_H

#include "sparse/precond/precond.h"

/* The children of its configuration. Without them it smooths with a polynomial, and solves the
 * coarsest level with its dense inverse. */
enum { AMG_SMOOTHER, AMG_COARSE_SOLVER };

/* Levels may be rounded if the largest row is at most 2^this times the smallest. */
enum { WIDEST_ROUNDED_SPREAD = 20 };

/* Whether a matrix looks like a Laplacian, with at most a small mass term or well damped waves.
 * Collective. */
bool amg_finds_elliptic(const struct precond_input *input);

/* Its `create`, for the rows as they are scaled. */
struct linear_operator *amg_create_hierarchy(const struct precond_input *input,
                                             const struct precond_config *config,
                                             struct precond_report *report);

#endif
