/* Ranks that see the same devices form a class, which is cut into teams of consecutive ranks. Each
 * team takes the least used device, then the nearest. A communicator that is only part of the job
 * keeps to its share of the devices, so that its siblings land on the others. */
#include "dist/team/binding.h"

#include "core/scalar.h"

struct binder {
    const struct node *node;
    struct seat *seats;
    int team_size;
    int load[NODE_DEVICE_LIMIT];           /* teams on each device */
    struct seat holder[NODE_DEVICE_LIMIT]; /* the first of them */
};

static bool has(uint64_t set, int bit)
{
    return set >> bit & 1;
}

/* A rank that sees nothing can still be a guest, of the nearest rank that does. */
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

/* The number of devices in the set that go before this one, by place and then by number. */
static int position_of(const struct node *node, uint64_t devices, int device)
{
    const uint64_t *places = node->device_places;
    int position = 0;
    for (int d = 0; d < node->device_count; d++)
        position += has(devices, d) &&
                    (places[d] < places[device] || (places[d] == places[device] && d < device));
    return position;
}

/* Supposes that the node's other ranks are in communicators shaped like this one, whether cut in
 * blocks or dealt round, and returns this one's part of the devices. */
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
    return (node->ranks[rank].place & node->device_places[device]) != 0;
}

static int choose_device(const struct binder *binder, uint64_t devices, int team)
{
    const struct node *node = binder->node;
    int best = 0;
    int64_t best_score = INT64_MIN;
    for (int d = 0; d < node->device_count; d++) {
        int64_t score = -(int64_t)binder->load[d] * (node->rank_count + 1);
        for (int i = team; i < node->rank_count; i++)
            score += binder->seats[i].team == team && is_near(node, i, d);
        if (has(devices, d) && score > best_score) {
            best = d;
            best_score = score;
        }
    }
    return best;
}

/* The first member that sees the device and is near it, else the first that sees it. */
static int choose_owner(const struct binder *binder, int device, int team)
{
    const struct node *node = binder->node;
    int owner = -1;
    for (int i = team; i < node->rank_count; i++) {
        if (binder->seats[i].team != team || !has(node->ranks[i].visible, device))
            continue;
        if (is_near(node, i, device))
            return i;
        owner = owner < 0 ? i : owner;
    }
    return owner;
}

/* Seats the ranks that are marked with `team`. If there is to be one owner per device and theirs
 * has one, they join it. */
static void seat_team(struct binder *binder, uint64_t devices, int team)
{
    const struct node *node = binder->node;
    struct seat seat = {.team = team, .device = choose_device(binder, devices, team)};
    seat.owner = choose_owner(binder, seat.device, team);
    if (binder->load[seat.device] > 0 && binder->team_size == 0)
        seat = binder->holder[seat.device];
    else if (binder->load[seat.device]++ == 0)
        binder->holder[seat.device] = seat;
    for (int i = team; i < node->rank_count; i++)
        if (binder->seats[i].team == team)
            binder->seats[i] = seat;
}

static void seat_class(struct binder *binder, int first)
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
                seat_team(binder, devices, team);
                team = i;
                current = wanted;
            }
            seen++;
        }
        binder->seats[i].team = team;
        count--;
    }
    seat_team(binder, devices, team);
}

bool bind_node(const struct node *node, int team_size, struct seat *seats)
{
    if (class_of(node, 0) == 0)
        return false;
    struct binder binder = {.node = node, .seats = seats, .team_size = team_size};
    for (int i = 0; i < node->rank_count; i++)
        seats[i].team = -1;
    for (int i = 0; i < node->rank_count; i++)
        if (seats[i].team < 0)
            seat_class(&binder, i);
    return true;
}
