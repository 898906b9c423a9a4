/* The cores on which owners may run threads of their own. */
#ifndef HOIST_DIST_TEAM_CORES_H
#define HOIST_DIST_TEAM_CORES_H

#include <mpi.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>

/* Where an owner may run threads while its guests sleep: on the cores of all its team's ranks. */
struct team_cores {
    cpu_set_t allowed;
    int threads; /* at least 1, the owner's own included */
};

/* Collective on `node`, a context's ranks on this host, of which `team` is a part. The teams of a
 * node get no more threads than it has cores, unless there are more teams than that. */
struct team_cores find_team_cores(MPI_Comm team, MPI_Comm node);

/* Collective on `comm`, whose ranks on this host are `node`. True on all ranks if every owner may
 * run on enough cores for a second busy thread, while each rank keeps one busy. */
bool owners_have_spare_cores(MPI_Comm comm, MPI_Comm node, bool is_owner);

/* Starts a thread that may run on `allowed` or, if that is refused, where the caller may. It takes
 * none of the program's signals. Returns whether it runs. */
bool cores_start_thread(const cpu_set_t *allowed, pthread_t *thread, void *(*run)(void *),
                        void *argument);

#endif
