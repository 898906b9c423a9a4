/* Greedy assignment of ranks to devices. Ranks that see the same devices form a class, which is cut
 * into teams of consecutive ranks. Each team takes the device with the fewest teams so far and,
 * among those, the one that is near most of its ranks. A communicator that is only part of the job
 * uses only its share of the devices, so that the job's other communicators get the rest. */
#include "dist/team/binding.h"

#include "core/scalar.h"

struct binder {
    const struct node *node;
    struct assignment *assignments;
    int team_size;
    int load[NODE_DEVICE_LIMIT];                     /* teams on each device */
    struct assignment first_team[NODE_DEVICE_LIMIT]; /* on each device */
};

static bool has(uint64_t set, int bit)
{
    return set >> bit & 1;
}

/* The set of devices that defines a rank's class. A rank that sees none can still be a guest, and
 * joins the last rank before it that sees some, or else the first after it. */
static uint64_t class_of(const struct node *node, int rank)
{
    for (int i = rank; i >= 0; i--)
        if (node->ranks[i].visible)
            return node->ranks[i].visible;
    for (int i = rank + 1; i < node->rank_count; i++)
        if (node->ranks[i].visible)
            return node->ranks[i].visible;
    return 0;
}

/* The device's index within the set, sorted by NUMA nodes and then by number. */
static int position_of(const struct node *node, uint64_t devices, int device)
{
    const uint64_t *numa = node->device_numa_nodes;
    int position = 0;
    for (int d = 0; d < node->device_count; d++)
        position +=
            has(devices, d) && (numa[d] < numa[device] || (numa[d] == numa[device] && d < device));
    return position;
}

/* This communicator's share of the devices. It assumes that the node's other ranks are in sibling
 * communicators of the same shape, split from the job in blocks or round-robin. */
static uint64_t share_of(const struct node *node, uint64_t devices)
{
    const int count = node->rank_count, siblings = (node->launcher_size + count / 2) / count;
    if (siblings <= 1 || (node->devices_named && count >= __builtin_popcountll(devices)))
        return devices;
    int first = INT32_MAX, second = INT32_MAX;
    for (int i = 0; i < count; i++) {
        const int rank = node->ranks[i].launcher_rank;
        second = (int)smaller(second, larger(first, rank));
        first = (int)smaller(first, rank);
    }
    const int64_t stride = count > 1 ? larger(1, second - first) : 1;
    const int64_t block = (first / stride + count / 2) / count;
    const int64_t sibling = smaller(block * stride + first % stride, siblings - 1);
    const int64_t total = __builtin_popcountll(devices), begin = sibling * total / siblings;
    const int64_t end = larger(begin + 1, (sibling + 1) * total / siblings);
    uint64_t share = 0;
    for (int d = 0; d < node->device_count; d++) {
        const int position = position_of(node, devices, d);
        if (has(devices, d) && position >= begin && position < end)
            share |= (uint64_t)1 << d;
    }
    return share;
}

static bool is_near(const struct node *node, int rank, int device)
{
    return (node->ranks[rank].numa_nodes & node->device_numa_nodes[device]) != 0;
}

static int choose_device(const struct binder *binder, uint64_t devices, int team)
{
    const struct node *node = binder->node;
    int best = 0;
    int64_t best_score = INT64_MIN;
    for (int d = 0; d < node->device_count; d++) {
        int64_t score = -(int64_t)binder->load[d] * (node->rank_count + 1);
        for (int i = team; i < node->rank_count; i++)
            score += binder->assignments[i].team == team && is_near(node, i, d);
        if (has(devices, d) && score > best_score) {
            best = d;
            best_score = score;
        }
    }
    return best;
}

/* The team's first rank that sees the device and is near it, or else the first that sees it. */
static int choose_owner(const struct binder *binder, int device, int team)
{
    const struct node *node = binder->node;
    int owner = -1;
    for (int i = team; i < node->rank_count; i++) {
        if (binder->assignments[i].team != team || !has(node->ranks[i].visible, device))
            continue;
        if (is_near(node, i, device))
            return i;
        owner = owner < 0 ? i : owner;
    }
    return owner;
}

/* Gives a device and an owner to the ranks whose team is `team`. With one team per device, they
 * join the device's team if it has one already. */
static void assign_team(struct binder *binder, uint64_t devices, int team)
{
    const struct node *node = binder->node;
    struct assignment assignment = {.team = team, .device = choose_device(binder, devices, team)};
    assignment.owner = choose_owner(binder, assignment.device, team);
    if (binder->load[assignment.device] > 0 && binder->team_size == 0)
        assignment = binder->first_team[assignment.device];
    else if (binder->load[assignment.device]++ == 0)
        binder->first_team[assignment.device] = assignment;
    for (int i = team; i < node->rank_count; i++)
        if (binder->assignments[i].team == team)
            binder->assignments[i] = assignment;
}

/* Cuts the class of rank `first` into teams, and assigns each. */
static void assign_class(struct binder *binder, int first)
{
    const struct node *node = binder->node;
    const uint64_t visible = class_of(node, first), devices = share_of(node, visible);
    int64_t count = 0, seeing = 0;
    for (int i = first; i < node->rank_count; i++) {
        count += class_of(node, i) == visible;
        seeing += node->ranks[i].visible == visible;
    }
    /* Only ranks that see the devices count towards a team's size, so each team has an owner. */
    const int64_t teams = smaller(seeing, __builtin_popcountll(devices));
    int64_t seen = 0, current = 0;
    int team = first;
    for (int i = first; count > 0; i++) {
        if (class_of(node, i) != visible)
            continue;
        if (node->ranks[i].visible) {
            const int64_t wanted =
                binder->team_size ? seen / binder->team_size : seen * teams / larger(seeing, 1);
            if (wanted != current) {
                assign_team(binder, devices, team);
                team = i;
                current = wanted;
            }
            seen++;
        }
        binder->assignments[i].team = team;
        count--;
    }
    assign_team(binder, devices, team);
}

bool bind_node(const struct node *node, int team_size, struct assignment *assignments)
{
    if (class_of(node, 0) == 0)
        return false;
    struct binder binder = {.node = node, .assignments = assignments, .team_size = team_size};
    for (int i = 0; i < node->rank_count; i++)
        assignments[i].team = -1;
    for (int i = 0; i < node->rank_count; i++)
        if (assignments[i].team < 0)
            assign_class(&binder, i);
    return true;
}
