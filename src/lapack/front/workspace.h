/* The work arrays. Hoist uses none of them, but asks for the lengths that LAPACK would, so that a
 * call can still be passed on. `routine` is LAPACK's, and the call's other arguments are legal. */
#ifndef HOIST_LAPACK_WORKSPACE_H
#define HOIST_LAPACK_WORKSPACE_H

#include "../../preload/symbols.h"
#include "call.h"

enum { WORK, RWORK, IWORK, WORK_ARRAYS };

struct lengths {
    double of[WORK_ARRAYS];
};

bool is_query(const struct invocation *call);

/* LAPACK's answer to a query for the call, and zeros for a routine without workspace. A length that
 * has overflowed LAPACK's integers is replaced by a small one, which will do for Hoist. */
struct lengths query_lengths(any_function routine, const struct invocation *call);

/* Writes them at the start of the work arrays. */
void store_lengths(const struct invocation *call, struct lengths lengths);

/* Whether each array has the documented length or the one that LAPACK has asked for. Where the
 * documented one does not fit an integer, any will do. */
bool has_enough_workspace(const struct invocation *call, struct lengths asked);

/* Whether the workspace that LAPACK needs has overflowed its integers, so that it would overrun it.
 */
bool is_too_large_for_lapack(any_function routine, const struct invocation *call);

#endif
