/* Chooses the transport from the option, from what the machine supports, and by trials. */
#ifndef HOIST_DIST_TRANSPORT_CHOICE_H
#define HOIST_DIST_TRANSPORT_CHOICE_H

#include "core/options.h"
#include "dist/transport/owners.h"

#include <hoist/transports.h>

/* The trials need device memory for two arrays of this size. */
enum { PROBE_BYTES = 1 << 16 };

/* Sets the transport of the owners' channel. If the requested one cannot be used, it sets the fault
 * and leaves the default. Collective; the ranks must agree on the fault afterwards. */
void transport_choose(struct owners *owners, enum transport_choice choice);

/* The same choice among those ranks of `comm` that pass a `queue`, whose device must be selected.
 * The others pass NULL, and get the default. Collective on `comm`. */
const struct transport *transport_choose_among(MPI_Comm comm, const struct gpu_queue *queue,
                                               enum transport_choice choice);

/* The name of the owners' transport, or "none" for a single owner. */
const char *transport_name(const struct owners *owners);

/* The transport of that name, or the default if there is none. */
const struct transport *transport_named(const char *name);

/* Times the transports between two or more owners, for hoist_context_measure_transports.
 * Collective. */
hoist_transports transports_measure(struct owners *owners, enum transport_choice choice);

#endif
