/* What the public eigensolvers check alike. */
#ifndef HOIST_EIGEN_API_EIGEN_API_H
#define HOIST_EIGEN_API_EIGEN_API_H

#include "dense/api/call.h"
#include "eigen/driver/plan.h"

struct eigen_arguments {
    const hoist_dense *a, *b, *z;
    const double *values;
    const hoist_eigen_result *result;
};

/* As dense_enter, and then sets the fault if the arguments make no eigenproblem. A request that is
 * missing or bad is replaced by the one for all pairs. */
bool enter_eigenproblem(struct dense_call *d, const char *function, struct eigen_arguments given,
                        const hoist_eigen_request **request, struct eigenproblem *problem);

#endif
