/* Compares threads with cores. Each rank has one busy thread and each owner a second, spread evenly
 * over the cores of its affinity mask. An owner has a spare core if the cores of its mask then
 * carry at most one thread each, on average. */
#include "dist/team/cores.h"

#include <sched.h>

bool owners_have_spare_cores(MPI_Comm comm, MPI_Comm node, bool is_owner)
{
    const double rounding = 1e-6;
    double loads[CPU_SETSIZE], sum = 0;
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        CPU_ZERO(&allowed);
    const int cores = CPU_COUNT(&allowed);
    for (size_t core = 0; core < CPU_SETSIZE; core++)
        loads[core] = CPU_ISSET(core, &allowed) ? (1.0 + is_owner) / cores : 0;
    MPI_Allreduce(MPI_IN_PLACE, loads, CPU_SETSIZE, MPI_DOUBLE, MPI_SUM, node);
    for (size_t core = 0; core < CPU_SETSIZE; core++)
        sum += CPU_ISSET(core, &allowed) ? loads[core] : 0;
    int spare = !is_owner || (cores > 0 && sum <= cores + rounding);
    MPI_Allreduce(MPI_IN_PLACE, &spare, 1, MPI_INT, MPI_MIN, comm);
    return spare;
}
