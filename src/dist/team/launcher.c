/* Reads the environment variables of Open MPI, MVAPICH, Hydra, PALS and Slurm. */
#include "dist/team/launcher.h"

#include "core/scalar.h"

#include <stdlib.h>
#include <string.h>

long tasks_on_node(const char *list, long node)
{
    for (char *end; list; list = strchr(end, ',') ? strchr(end, ',') + 1 : NULL) {
        const long tasks = strtol(list, &end, 10);
        node -= strncmp(end, "(x", 2) == 0 ? larger(strtol(end + 2, NULL, 10), 1) : 1;
        if (node < 0)
            return tasks;
    }
    return 0;
}

struct launch read_launcher(void)
{
    struct launch launch = {0};
    static const char *const variables[][3] = {
        {"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
        {"MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE"},
        {"MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
        {"PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE"},
        {"SLURM_LOCALID", "SLURM_STEP_TASKS_PER_NODE", "SLURM_NODEID"}};
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        const char *rank = getenv(variables[i][0]), *size = getenv(variables[i][1]);
        if (rank && size) {
            launch.rank = (int)smaller(larger(strtol(rank, NULL, 10), 0), INT16_MAX);
            const char *node = variables[i][2] ? getenv(variables[i][2]) : NULL;
            launch.size = (int)smaller(
                tasks_on_node(size, node ? larger(strtol(node, NULL, 10), 0) : 0), INT16_MAX);
            break;
        }
    }
    return launch;
}
