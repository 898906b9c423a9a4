/* Hoist uses none of the caller's workspace, but requires ScaLAPACK's sizes, so that whether a call
 * is legal does not depend on which library runs it. */
#ifndef HOIST_SCALAPACK_WORKSPACE_H
#define HOIST_SCALAPACK_WORKSPACE_H

#include "job.h"

struct workspace {
    double work, rwork, iwork; /* what a query returns; for IWORK, what it should */
    int info;                  /* the query's, the same on all ranks */
};

/* Collective. Has ScaLAPACK check the arguments, and report an illegal one, by a query. */
struct workspace query_workspace(const struct job *job);

bool has_enough_workspace(const struct job *job, struct workspace queried);

/* Leaves the sizes in the first entries of the work arrays, as ScaLAPACK does. */
void store_workspace_sizes(const struct invocation *call, struct workspace queried);

#endif
