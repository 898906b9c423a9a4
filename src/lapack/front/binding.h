/* Finds the routine that a call would have reached without the drop-in. A process may hold several
 * LAPACKs, even with integers of different widths, so that depends on the caller. */
#ifndef HOIST_LAPACK_BINDING_H
#define HOIST_LAPACK_BINDING_H

#include "../../preload/symbols.h"
#include "call.h"

/* For a call from the code at `caller`. Takes no lock after the first from there. If no library has
 * the routine, it ends the process as the dynamic linker would. */
any_function bind_routine(const struct invocation *call, const void *caller);

/* The same for any other routine, such as "dgeev". Each has a list of its own, which starts as
 * NULL. */
typedef _Atomic(struct site *) call_sites;
any_function bind_name(const char *name, call_sites *list, const void *caller);

#endif
