/* Multigrid whose finest levels follow a structured grid, which it finds in the matrix. */
#ifndef HOIST_SPARSE_MULTIGRID_GRID_H
#define HOIST_SPARSE_MULTIGRID_GRID_H

#include "sparse/precond/precond.h"

/* Returns whether the matrix suits that, and if so puts its cycle in *cycle, as a `create` would.
 * `create_coarse` builds the levels below. Collective. */
bool grid_create_hierarchy(const struct precond_input *input, const struct precond_config *config,
                           struct precond_report *report, precond_constructor *create_coarse,
                           struct linear_operator **cycle);

#endif
