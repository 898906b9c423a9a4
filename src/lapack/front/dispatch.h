/* The function that every exported routine calls. */
#ifndef HOIST_LAPACK_DISPATCH_H
#define HOIST_LAPACK_DISPATCH_H

#include "call.h"

/* Has the call served by Hoist, or passes it on to the LAPACK of the code at `caller`. */
void dispatch(const struct invocation *call, const void *caller);

#endif
