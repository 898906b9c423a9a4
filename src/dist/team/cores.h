/* Whether the ranks leave cores for the owners' background threads. */
#ifndef HOIST_DIST_TEAM_CORES_H
#define HOIST_DIST_TEAM_CORES_H

#include <mpi.h>
#include <sched.h>
#include <stdbool.h>

/* Where an owner may run threads while its guests sleep: on the cores of all its team's ranks. */
struct team_cores {
    cpu_set_t allowed;
    int threads; /* at least 1, the owner's own included */
};

/* Collective on `comm`, whose ranks on this host are `node`. True on all ranks if every owner may
 * run on enough cores for a second busy thread, while each rank keeps one busy. */
bool owners_have_spare_cores(MPI_Comm comm, MPI_Comm node, bool is_owner);

#endif
