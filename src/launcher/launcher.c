/* Reads the environment variables of Open MPI, MVAPICH, Hydra, PALS and Slurm. Slurm's come last,
 * as mpirun inherits them from a batch script. */
#include "launcher.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static int clamp(long value, int least)
{
    return value < least ? least : value > INT16_MAX ? INT16_MAX : (int)value;
}

long tasks_on_node(const char *list, long node)
{
    for (char *end; list; list = strchr(end, ',') ? strchr(end, ',') + 1 : NULL) {
        const long tasks = strtol(list, &end, 10);
        node -= strncmp(end, "(x", 2) == 0 ? clamp(strtol(end + 2, NULL, 10), 1) : 1;
        if (node < 0)
            return tasks;
    }
    return 0;
}

struct launch read_launcher(void)
{
    static const char *const variables[][3] = {
        {"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
        {"MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE"},
        {"MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
        {"PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE"},
        {"SLURM_LOCALID", "SLURM_STEP_TASKS_PER_NODE", "SLURM_NODEID"}};
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        const char *rank = getenv(variables[i][0]), *size = getenv(variables[i][1]);
        if (rank && size) {
            const char *node = variables[i][2] ? getenv(variables[i][2]) : NULL;
            const long tasks = tasks_on_node(size, node ? clamp(strtol(node, NULL, 10), 0) : 0);
            return (struct launch){clamp(strtol(rank, NULL, 10), 0), clamp(tasks, 0)};
        }
    }
    return (struct launch){0};
}

long read_job_rank(void)
{
    static const char *const variables[] = {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK",
                                            "SLURM_PROCID"};
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        const char *rank = getenv(variables[i]);
        if (rank)
            return strtol(rank, NULL, 10);
    }
    return -1;
}
