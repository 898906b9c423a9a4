/* What a call costs, from its sizes alone. */
#ifndef HOIST_SCALAPACK_COST_H
#define HOIST_SCALAPACK_COST_H

#include "../../preload/offload.h"
#include "call.h"

/* The order is the least of M, N and K, so it is negative if one of them is illegal. */
struct offload_cost cost_of(const struct invocation *call);

#endif
