/* Algebraic multigrid by nodes, for vector problems and for those with near-null vectors. */
#ifndef HOIST_SPARSE_MULTIGRID_NODAL_H
#define HOIST_SPARSE_MULTIGRID_NODAL_H

#include "sparse/precond/precond.h"

/* Returns whether the matrix is such a problem, and if so puts its cycle in *cycle, as a `create`
 * would. Collective. */
bool nodal_create_hierarchy(const struct precond_input *input, const struct precond_config *config,
                            struct precond_report *report, struct linear_operator **cycle);

#endif
