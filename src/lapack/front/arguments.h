/* What LAPACK documents of its routines' arguments, and what a call costs. */
#ifndef HOIST_LAPACK_ARGUMENTS_H
#define HOIST_LAPACK_ARGUMENTS_H

#include "../../preload/offload.h"
#include "call.h"

/* Whether LAPACK would accept all but the lengths of the work arrays. */
bool are_legal(const struct invocation *call);

struct offload_cost cost_of(const struct invocation *call);

#endif
