/* The cores that a team lends to its owner, on two ranks of one host that bind themselves. */
#include "harness.h"

#include "dist/team/cores.h"

#include <stdlib.h>

/* Binds rank 0 and rank 1 to sets of the first two cores that rank 0 may use, one bit each. */
static struct team_cores cores_when_bound(unsigned first, unsigned second, MPI_Comm team,
                                          MPI_Comm node)
{
    cpu_set_t before, usable, bound;
    CHECK(sched_getaffinity(0, sizeof before, &before) == 0);
    MPI_Allreduce(&before, &usable, sizeof usable, MPI_BYTE, MPI_BOR, MPI_COMM_WORLD);
    if (CPU_COUNT(&usable) < 2)
        skip("the ranks have only one core");
    CPU_ZERO(&bound);
    unsigned bits = is_first_rank() ? first : second;
    for (size_t core = 0; bits; core++)
        if (CPU_ISSET(core, &usable)) {
            if (bits & 1)
                CPU_SET(core, &bound);
            bits >>= 1;
        }
    CHECK(sched_setaffinity(0, sizeof bound, &bound) == 0);
    const struct team_cores cores = find_team_cores(team, node);
    CHECK(sched_setaffinity(0, sizeof before, &before) == 0);
    CPU_AND(&usable, &bound, &cores.allowed);
    CHECK(CPU_EQUAL(&usable, &bound));
    return cores;
}

static void launch_as(const char *ranks_on_node)
{
    setenv("OMPI_COMM_WORLD_LOCAL_RANK", "0", true);
    setenv("OMPI_COMM_WORLD_LOCAL_SIZE", ranks_on_node, true);
}

static void guests_lend_their_cores(void)
{
    launch_as("2");
    const struct team_cores apart = cores_when_bound(1, 2, MPI_COMM_WORLD, MPI_COMM_WORLD);
    CHECK(apart.threads == 2 && CPU_COUNT(&apart.allowed) == 2);
    const struct team_cores together = cores_when_bound(1, 1, MPI_COMM_WORLD, MPI_COMM_WORLD);
    CHECK(together.threads == 1 && CPU_COUNT(&together.allowed) == 1);
}

static void teams_divide_the_cores_that_they_share(void)
{
    launch_as("2");
    const struct team_cores shared = cores_when_bound(3, 3, MPI_COMM_SELF, MPI_COMM_WORLD);
    CHECK(shared.threads == 1 && CPU_COUNT(&shared.allowed) == 2);
    CHECK(cores_when_bound(1, 1, MPI_COMM_SELF, MPI_COMM_WORLD).threads == 1);
}

static void contexts_leave_cores_to_the_rest_of_the_job(void)
{
    launch_as("1");
    CHECK(cores_when_bound(3, 3, MPI_COMM_SELF, MPI_COMM_SELF).threads == 2);
    launch_as("1024");
    CHECK(cores_when_bound(3, 3, MPI_COMM_SELF, MPI_COMM_SELF).threads == 1);
    CHECK(cores_when_bound(1, 2, MPI_COMM_WORLD, MPI_COMM_WORLD).threads == 2);
}

const struct plain_test cores_tests[] = {TEST(guests_lend_their_cores),
                                         TEST(teams_divide_the_cores_that_they_share),
                                         TEST(contexts_leave_cores_to_the_rest_of_the_job),
                                         {0}};
