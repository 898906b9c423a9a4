/* Binding, on made-up nodes. */
#include "support.h"

#include "dist/team/discovery.h"
#include "launcher/launcher.h"

enum { SOCKET_0 = 1, SOCKET_1 = 2, ALL_FOUR = 15 };

static const uint64_t in_order[] = {SOCKET_0, SOCKET_0, SOCKET_1, SOCKET_1};
static const uint64_t reversed[] = {SOCKET_1, SOCKET_1, SOCKET_0, SOCKET_0};

/* A communicator of the launcher's ranks first, first + stride, ..., which fill socket 0 first. */
static struct node_rank *ranks_of(int count, int first, int stride, int job)
{
    struct node_rank *ranks = scratch(count, sizeof *ranks);
    for (int i = 0, rank = first; i < count; i++, rank += stride)
        ranks[i] = (struct node_rank){2 * rank < job ? SOCKET_0 : SOCKET_1, ALL_FOUR, rank};
    return ranks;
}

/* Binds, checks what must always hold, and counts the ranks and the owners on each device. */
struct tally {
    struct assignment *assignments;
    int ranks[4], owners[4];
};

static struct tally bind(struct node node, int team_size)
{
    struct tally tally = {.assignments = scratch(node.rank_count, sizeof(struct assignment))};
    CHECK(bind_node(&node, team_size, tally.assignments));
    for (int i = 0; i < node.rank_count; i++) {
        const struct assignment assignment = tally.assignments[i];
        CHECK(assignment.owner >= 0 &&
              memcmp(&assignment, &tally.assignments[assignment.owner], sizeof assignment) == 0);
        CHECK(memcmp(&assignment, &tally.assignments[assignment.team], sizeof assignment) == 0);
        CHECK(node.ranks[assignment.owner].visible >> assignment.device & 1);
        tally.ranks[assignment.device]++;
        tally.owners[assignment.device] += assignment.owner == i;
        CHECK(team_size > 0 || tally.owners[assignment.device] <= 1);
    }
    return tally;
}

static void forty_ranks_on_four_gpus(void)
{
    for (int variant = 0; variant < 4; variant++) {
        const uint64_t *places = variant % 2 ? reversed : in_order;
        const bool dealt_round = variant >= 2;
        struct node_rank *ranks = ranks_of(40, 0, 1, 40);
        for (int i = 0; dealt_round && i < 40; i++)
            ranks[i].numa_nodes = i % 2 ? SOCKET_1 : SOCKET_0;
        const struct tally tally =
            bind((struct node){40, ranks, 4, places, .launcher_size = 40}, 0);
        for (int i = 0; i < 40; i++) {
            const struct assignment assignment = tally.assignments[i];
            CHECK(assignment.team == i / 10 * 10 && tally.ranks[assignment.device] == 10);
            CHECK(ranks[dealt_round ? assignment.owner : i].numa_nodes ==
                  places[assignment.device]);
        }
    }
}

static void any_count_of_ranks_is_spread_evenly(void)
{
    for (int count = 1; count <= 43; count++) {
        describe("%d ranks", count);
        const struct node node = {count, ranks_of(count, 0, 1, count), 4, reversed,
                                  .launcher_size = count};
        struct tally tally = bind(node, 0);
        for (int d = 0; d < 4; d++)
            CHECK(tally.ranks[d] == count / 4 || tally.ranks[d] == (count + 3) / 4);
        CHECK(reversed[tally.assignments[0].device] == SOCKET_0);
        for (int size = 1; size <= 3; size++) {
            const int teams = (count + size - 1) / size;
            tally = bind(node, size);
            for (int i = 0; i < count; i++)
                CHECK(tally.assignments[i].team == i / size * size);
            for (int d = 0; d < 4; d++)
                CHECK(tally.owners[d] == teams / 4 || tally.owners[d] == (teams + 3) / 4);
        }
    }
}

static void ranks_keep_to_what_they_see(void)
{
    /* Slurm shows each task one card, as index 0; discovery has told the cards apart by UUID. */
    struct node_rank *ranks = ranks_of(8, 0, 1, 8);
    const struct node node = {8, ranks, 4, in_order, .launcher_size = 8};
    for (int i = 0; i < 8; i++)
        ranks[i].visible = 1U << (3 - i % 4);
    struct tally tally = bind(node, 0);
    for (int i = 0; i < 8; i++)
        CHECK(tally.assignments[i].device == 3 - i % 4 && tally.assignments[i].team == i % 4);

    for (int i = 0; i < 8; i++)
        ranks[i].visible = i == 2 ? 1 : (i == 5 ? 8 : 0);
    for (int size = 0; size <= 1; size++) {
        tally = bind(node, size);
        CHECK(tally.ranks[0] == 5 && tally.ranks[3] == 3 && tally.assignments[0].owner == 2);
    }

    struct assignment assignments[8];
    ranks[2].visible = ranks[5].visible = 0;
    CHECK(!bind_node(&(struct node){8, ranks, 0, NULL, .launcher_size = 8}, 0, assignments));

    for (int round = 0; round < 500; round++) {
        for (int i = 0; i < 8; i++)
            ranks[i].visible = (uint64_t)(8 * (uniform() + 1)) | (i == round % 8);
        tally = bind(node, round % 3);
        for (int i = 0; i < 8; i++)
            CHECK(!ranks[i].visible || ranks[i].visible >> tally.assignments[i].device & 1);
    }
}

static void sub_communicators_land_on_different_gpus(void)
{
    /* Ranks of each, stride, step between their first ranks, and the job's ranks. */
    static const int splits[][4] = {{10, 1, 10, 40}, {10, 4, 1, 40},  {1, 1, 1, 4},
                                    {1, 1, 1, 40},   {20, 1, 20, 40}, {4, 2, 1, 8}};
    for (int s = 0; s < COUNT(splits); s++) {
        const int count = splits[s][0], job = splits[s][3];
        int ranks[4] = {0}, owners = 0;
        describe("split %d", s);
        for (int part = 0; part < job / count; part++) {
            const struct node_rank *members =
                ranks_of(count, part * splits[s][2], splits[s][1], job);
            const struct tally tally =
                bind((struct node){count, members, 4, reversed, .launcher_size = job}, 0);
            for (int d = 0; d < 4; d++) {
                ranks[d] += tally.ranks[d];
                owners += tally.owners[d];
            }
            CHECK(splits[s][1] > 1 ||
                  reversed[tally.assignments[0].device] == members[0].numa_nodes);
        }
        CHECK(owners == (job / count > 4 ? job / count : 4));
        for (int d = 0; d < 4; d++)
            CHECK(ranks[d] == job / 4);
    }
    /* Two ranks of four that name two GPUs get both. */
    struct node_rank *pair = ranks_of(2, 2, 1, 4);
    pair[0].visible = pair[1].visible = 12;
    CHECK(bind((struct node){2, pair, 4, in_order, 4, true}, 0).owners[2] == 1);
    CHECK(tasks_on_node("16(x2),4", 1) == 16 && tasks_on_node("16(x2),4", 2) == 4);
    CHECK(tasks_on_node("8", 0) == 8 && tasks_on_node("8", 1) == 0);
    /* All ranks but one still use every GPU. */
    const struct tally tally =
        bind((struct node){39, ranks_of(39, 1, 1, 40), 4, in_order, .launcher_size = 40}, 0);
    CHECK(tally.owners[0] + tally.owners[1] + tally.owners[2] + tally.owners[3] == 4);
}

static void devices_have_names(void)
{
    const struct gpu_device device = {.index = 1, .uuid = "GPU-1a2b3c4d-0000"};
    CHECK(device_has_name(&device, "1,2", 1) && device_has_name(&device, "gpu-1A2B,0", 8));
    CHECK(!device_has_name(&device, "10", 2) && !device_has_name(&device, "GPU-", 4));
    CHECK(!device_has_name(&device, "GPU-1a2c", 8) && !device_has_name(&device, ",1", 0));
}

static const struct plain_test tests[] = {
    TEST(forty_ranks_on_four_gpus),    TEST(any_count_of_ranks_is_spread_evenly),
    TEST(ranks_keep_to_what_they_see), TEST(sub_communicators_land_on_different_gpus),
    TEST(devices_have_names),          {0}};
static const struct suite all[] = {{"binding", tests}, {0}};

int main(int argc, char **argv)
{
    run_plain_tests(all, read_selection(argc - 1, argv + 1));
    return 0;
}
