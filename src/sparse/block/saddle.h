/* The block preconditioner for saddle points. Its type is saddle_preconditioner, which refuses
 * any other matrix. */
#ifndef HOIST_SPARSE_BLOCK_SADDLE_H
#define HOIST_SPARSE_BLOCK_SADDLE_H

#include "sparse/precond/precond.h"

/* As the type's `create`, but the result is NULL without a fault if the matrix is no saddle point,
 * or its blocks do not suit. For a Hermitian matrix the operator has a definite form.
 * Collective. */
struct linear_operator *saddle_try(const struct precond_input *input, const struct options *options,
                                   struct precond_report *report);

#endif
