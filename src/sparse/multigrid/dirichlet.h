/* Takes Dirichlet rows, which hold only their diagonal, out of a preconditioner's matrix. */
#ifndef HOIST_SPARSE_MULTIGRID_DIRICHLET_H
#define HOIST_SPARSE_MULTIGRID_DIRICHLET_H

#include "sparse/precond/precond.h"

/* Solves those rows exactly. `create` gets the matrix without their columns, and with their signs
 * made those of the other rows. Collective. */
struct linear_operator *dirichlet_create(const struct precond_input *input,
                                         const struct precond_config *config,
                                         struct precond_report *report,
                                         precond_constructor *create);

#endif
