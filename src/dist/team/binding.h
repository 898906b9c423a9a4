/* Divides the ranks of one node into teams and gives each team a device and an owner. This is a
 * pure function of the topology. */
#ifndef HOIST_DIST_TEAM_BINDING_H
#define HOIST_DIST_TEAM_BINDING_H

#include <stdbool.h>
#include <stdint.h>

enum { NODE_DEVICE_LIMIT = 64 };

/* A place is a set of NUMA nodes, one bit each. A rank is near a device if their places meet. */
struct node_rank {
    uint64_t place;
    uint64_t visible;  /* bit d is set if the rank may use device d */
    int launcher_rank; /* among all the job's ranks on the node */
};

struct node {
    int rank_count; /* of one communicator, in its order */
    const struct node_rank *ranks;
    int device_count; /* distinct devices that any of them sees */
    const uint64_t *device_places;
    int launcher_size;  /* the job's ranks on the node, or 0 if that is unknown */
    bool devices_named; /* the user chose them, so use all if there are ranks enough */
};

struct seat {
    int team;   /* the position on the node of the team's first rank */
    int owner;  /* the position of its owner */
    int device; /* among the node's devices */
};

/* Fills a seat for each rank. team_size 0 makes one team per device. Returns false if no rank sees
 * a device. */
bool bind_node(const struct node *node, int team_size, struct seat *seats);

#endif
