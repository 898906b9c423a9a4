/* The process's rank on its node, and the job's number of ranks there, from the launcher. */
#ifndef HOIST_DIST_TEAM_LAUNCHER_H
#define HOIST_DIST_TEAM_LAUNCHER_H

/* Both are 0 if the launcher is not known. */
struct launch {
    int rank, size;
};

struct launch read_launcher(void);

/* One node's entry in a list of task counts such as Slurm's "16(x2),4", or 0. */
long tasks_on_node(const char *list, long node);

#endif
