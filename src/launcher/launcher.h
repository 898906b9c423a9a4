/* What the job's launcher says about this process. It needs only libc, and no running MPI. */
#ifndef HOIST_LAUNCHER_LAUNCHER_H
#define HOIST_LAUNCHER_LAUNCHER_H

/* The process's rank on its node, and the job's number of ranks there. Both are 0 if the launcher
 * is not known. */
struct launch {
    int rank, size;
};

struct launch read_launcher(void);

/* The process's rank in the whole job, or -1 if no launcher has given it one. */
long read_job_rank(void);

/* One node's entry in a list of task counts such as Slurm's "16(x2),4", or 0. */
long tasks_on_node(const char *list, long node);

#endif
