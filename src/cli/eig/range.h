/* The eigenpairs that --index or --interval asks for. Not collective. */
#ifndef HOIST_CLI_EIG_RANGE_H
#define HOIST_CLI_EIG_RANGE_H

#include "common/arguments.h"

#include <hoist/eigen.h>

/* Makes the request, which is for all pairs if neither flag is given. */
bool eigen_range_parse(hoist_eigen_request *request, const struct arguments *arguments,
                       struct failure *failure);

/* Fails if the request's indices go past the order of the matrix. */
bool eigen_range_check(const hoist_eigen_request *request, const struct arguments *arguments,
                       int64_t order, struct failure *failure);

/* The most pairs that the request can yield. */
static inline int64_t eigen_range_most(const hoist_eigen_request *request, int64_t order)
{
    return request->subset == HOIST_BY_INDEX ? request->count : order;
}

#endif
