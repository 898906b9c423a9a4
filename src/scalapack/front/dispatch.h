/* The function that every exported routine calls. */
#ifndef HOIST_SCALAPACK_DISPATCH_H
#define HOIST_SCALAPACK_DISPATCH_H

#include "setup.h"

/* Has the call served by Hoist, or passes it on to the real ScaLAPACK. */
void dispatch(const struct invocation *call);

/* The process's set-up, which the first call starts. */
struct setup *started_setup(void);

#endif
