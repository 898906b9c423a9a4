/* A Krylov solve as an operator, to serve as a smoother, a coarse solver or the solver of a block.
 */
#ifndef HOIST_SPARSE_SOLVER_NESTED_H
#define HOIST_SPARSE_SOLVER_NESTED_H

#include "sparse/precond/precond.h"

/* It solves from zero under its configuration's own options, and is preconditioned by the one child
 * of that, if there is any. Its result is the last iterate, converged or not. Its vectors are in
 * the outer solve's scale, so only relative tolerances have a meaning. */
extern const struct precond_type krylov_preconditioner;

#endif
