/* The function that every exported routine calls. */
#ifndef HOIST_SCALAPACK_DISPATCH_H
#define HOIST_SCALAPACK_DISPATCH_H

#include "call.h"

/* Has the call served by Hoist, or passes it on to the real ScaLAPACK. */
void dispatch(const struct invocation *call);

/* The option, or OFFLOAD_AUTO. */
int64_t dispatch_offload_min(void);

#endif
