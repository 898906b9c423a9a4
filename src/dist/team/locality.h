/* Which NUMA nodes the ranks and the devices of a node are near, according to hwloc. */
#ifndef HOIST_DIST_TEAM_LOCALITY_H
#define HOIST_DIST_TEAM_LOCALITY_H

#include "dist/team/binding.h"
#include "gpu/backend.h"

#include <sched.h>

/* Sets each rank's and each device's set of NUMA nodes. Without an answer from hwloc the sets stay
 * empty, and locality plays no part. */
void find_numa_nodes(const cpu_set_t *const *ranks_cpus, struct node_rank *ranks, int rank_count,
                     const struct gpu_device *const *devices, uint64_t *device_numa_nodes,
                     int device_count);

#endif
