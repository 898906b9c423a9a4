/* Which NUMA nodes the ranks and the devices of a node are near, according to hwloc. */
#ifndef HOIST_DIST_TEAM_LOCALITY_H
#define HOIST_DIST_TEAM_LOCALITY_H

#include "dist/team/binding.h"
#include "gpu/backend.h"

#include <sched.h>

/* Sets the ranks' `place`, and the devices' `places`. Without an answer from hwloc they stay empty,
 * and locality plays no part. */
void find_places(const cpu_set_t *const *ranks_cpus, struct node_rank *ranks, int rank_count,
                 const struct gpu_device *const *devices, uint64_t *places, int device_count);

#endif
