/* Finds the devices and the topology of each node, and gives every rank its team and device. */
#ifndef HOIST_DIST_TEAM_DISCOVERY_H
#define HOIST_DIST_TEAM_DISCOVERY_H

#include "core/options.h"
#include "dist/team/binding.h"
#include "gpu/backend.h"

#include <mpi.h>

struct placement {
    const struct gpu_backend *backend;
    struct assignment assignment; /* its indices are ranks of `node` */
    struct gpu_device device;     /* the team's, as its owner sees it */
};

/* Chooses the back end and this rank's team and device. `node` holds the ranks of `comm` that share
 * this rank's memory. Collective, and the ranks agree on failure. */
bool discover_placement(MPI_Comm comm, MPI_Comm node, const struct options *options,
                        struct placement *placement, struct fault *fault);

/* Whether one word of the option `devices` names a device: its index, or the start of its UUID. */
bool device_has_name(const struct gpu_device *device, const char *word, size_t length);

#endif
