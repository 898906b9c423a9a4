/* Compares threads with cores. A rank's busy threads count as spread evenly over the cores of its
 * affinity mask, and a core's load is the sum of those fractions. */
#include "dist/team/cores.h"

#include "core/comm.h"
#include "core/scalar.h"
#include "launcher/launcher.h"

#include <math.h>
#include <signal.h>
#include <unistd.h>

static const double rounding = 1e-6;

/* Of this thread if `process` is 0. Empty if it cannot be read. */
static cpu_set_t affinity_of(pid_t process)
{
    cpu_set_t allowed;
    if (sched_getaffinity(process, sizeof allowed, &allowed) != 0)
        CPU_ZERO(&allowed);
    return allowed;
}

static void sum_loads(MPI_Comm comm, const cpu_set_t *allowed, double threads, double *loads)
{
    const int cores = CPU_COUNT(allowed);
    for (size_t core = 0; core < CPU_SETSIZE; core++)
        loads[core] = CPU_ISSET(core, allowed) ? threads / cores : 0;
    comm_allreduce(comm, loads, CPU_SETSIZE, MPI_DOUBLE, MPI_SUM);
}

/* The job's ranks outside the context do not tell their masks. So a team takes at most its ranks'
 * share of the job's cores, which are those of the team and of the process that started it. */
static double share_of_job(MPI_Comm team, MPI_Comm node, const cpu_set_t *allowed)
{
    const int team_ranks = comm_size(team), node_ranks = comm_size(node);
    const int job_ranks = read_launcher().size;
    if (job_ranks <= node_ranks)
        return CPU_SETSIZE;
    cpu_set_t job = affinity_of(getppid());
    CPU_OR(&job, &job, allowed);
    return fmax(team_ranks, (double)CPU_COUNT(&job) * team_ranks / job_ranks);
}

/* A team has of each core the fraction of its load that the team's ranks cause. */
struct team_cores find_team_cores(MPI_Comm team, MPI_Comm node)
{
    double team_loads[CPU_SETSIZE], node_loads[CPU_SETSIZE], share = 0;
    const cpu_set_t own = affinity_of(0);
    sum_loads(team, &own, 1, team_loads);
    sum_loads(node, &own, 1, node_loads);
    struct team_cores cores = {0};
    for (size_t core = 0; core < CPU_SETSIZE; core++)
        if (team_loads[core] > 0) {
            CPU_SET(core, &cores.allowed);
            share += team_loads[core] / node_loads[core];
        }
    share = fmin(share, share_of_job(team, node, &cores.allowed));
    cores.threads = (int)larger((int64_t)(share + rounding), 1);
    return cores;
}

/* Each rank has one busy thread and each owner a second. An owner has a spare core if the cores of
 * its mask then carry at most one thread each, on average. */
bool owners_have_spare_cores(MPI_Comm comm, MPI_Comm node, bool is_owner)
{
    double loads[CPU_SETSIZE], sum = 0;
    const cpu_set_t allowed = affinity_of(0);
    const int cores = CPU_COUNT(&allowed);
    sum_loads(node, &allowed, 1.0 + is_owner, loads);
    for (size_t core = 0; core < CPU_SETSIZE; core++)
        sum += CPU_ISSET(core, &allowed) ? loads[core] : 0;
    int spare = !is_owner || (cores > 0 && sum <= cores + rounding);
    comm_allreduce(comm, &spare, 1, MPI_INT, MPI_MIN);
    return spare;
}

bool cores_start_thread(const cpu_set_t *allowed, pthread_t *thread, void *(*run)(void *),
                        void *argument)
{
    pthread_attr_t attributes;
    sigset_t all, before;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    pthread_attr_setaffinity_np(&attributes, sizeof *allowed, allowed);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const bool started = pthread_create(thread, &attributes, run, argument) == 0 ||
                         pthread_create(thread, NULL, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}
