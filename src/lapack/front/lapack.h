/* Calls of the program's own LAPACK. `routine` is its function for the call's routine and type. */
#ifndef HOIST_LAPACK_LAPACK_H
#define HOIST_LAPACK_LAPACK_H

#include "../../preload/symbols.h"
#include "call.h"

void lapack_call(any_function routine, const struct invocation *call);

/* Whether it takes 64-bit integers. This reads none of the call's arguments. */
bool lapack_has_wide_integers(any_function routine, const struct invocation *call);

/* Finishes ?gesv or ?posv from the factors, with the same library's ?getrs or ?potrs. */
void lapack_substitute(any_function routine, const struct invocation *call);

#endif
