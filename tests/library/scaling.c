/* What multigrid costs the busiest owner must not follow the number of owners. They form a chain
 * here, so that a few of them already have all the neighbours that any number would. */
#include "boxes.h"
#include "support.h"

enum { SIDE = 6, FEW = 8, COARSE_SIZE = 8 };

static void count_chain(MPI_Comm comm, void *cost)
{
    struct boxes boxes = {SIDE, {0, 1, 1}};
    char options[64];
    MPI_Comm_size(comm, &boxes.grid[0]);
    snprintf(options, sizeof options, "preconditioner=amg coarse_size=%d", COARSE_SIZE);
    *(struct multigrid_cost *)cost = count_multigrid(comm, boxes, options);
}

static void coarse_levels_gather(const hoist_preconditioner_info *info, int owners)
{
    CHECK(info->owners[0] == owners && info->owners[info->levels - 1] == 1);
    bool in_steps = false;
    for (int level = 1; level < info->levels; level++) {
        AT_MOST(info->owners[level], larger(1, info->rows[level] / COARSE_SIZE));
        in_steps |= info->owners[level] > 1 && info->owners[level] < owners;
    }
    CHECK(in_steps);
}

/* `rounds` is how many times as many levels, or levels in all cycles, the larger job has. */
static void grows_only_with_levels(struct traffic few, struct traffic many, double rounds)
{
    /* Two gatherings of four owners each, and the neighbours of both groups. */
    AT_MOST(many.peers, 12);
    AT_MOST(many.messages, 1.25 * rounds * (double)few.messages);
    AT_MOST(many.bytes, 1.25 * rounds * (double)few.bytes);
    AT_MOST(many.collectives, 1.25 * rounds * (double)few.collectives);
}

static void compare(const struct multigrid_cost *few, const struct multigrid_cost *many, int owners)
{
    const double levels = (double)many->info.levels / few->info.levels;
    describe("the context and the import");
    CHECK(many->context.messages == few->context.messages);
    CHECK(many->context.collectives == few->context.collectives);
    CHECK(many->import.peers == 2 && many->import.messages == few->import.messages);
    CHECK(many->import.bytes == few->import.bytes);
    /* One offset for each owner. */
    AT_MOST(many->import.collective_bytes - few->import.collective_bytes, 8 * (owners - FEW));
    describe("the set-up");
    coarse_levels_gather(&many->info, owners);
    grows_only_with_levels(few->setup, many->setup, levels);
    AT_MOST(many->device_bytes, 1.25 * (double)few->device_bytes);
    describe("the solve");
    AT_MOST(many->iterations, few->iterations + 2);
    grows_only_with_levels(few->solve, many->solve,
                           levels * (double)many->iterations / (double)few->iterations);
}

int main(int argc, char **argv)
{
    int rank, ranks;
    struct multigrid_cost few, many;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    CHECK(ranks > FEW);
    on_first_ranks(FEW, count_chain, &few);
    on_first_ranks(ranks, count_chain, &many);
    if (rank == 0) {
        printf("%d and %d owners: %lld and %lld peers, %lld and %lld messages in the solve\n", FEW,
               ranks, (long long)few.solve.peers, (long long)many.solve.peers,
               (long long)few.solve.messages, (long long)many.solve.messages);
        compare(&few, &many, ranks);
    }
    MPI_Finalize();
    return 0;
}
