/* Divides the ranks of one node into teams and gives each team a device and an owner. This is a
 * pure function of the topology. */
#ifndef HOIST_DIST_TEAM_BINDING_H
#define HOIST_DIST_TEAM_BINDING_H

#include <stdbool.h>
#include <stdint.h>

enum { NODE_DEVICE_LIMIT = 64 };

/* A rank is near a device if they share a NUMA node. */
struct node_rank {
    uint64_t numa_nodes; /* a set, one bit each */
    uint64_t visible;    /* bit d is set if the rank may use device d */
    int launcher_rank;   /* among all the job's ranks on the node */
};

struct node {
    int rank_count; /* one communicator's ranks on the node, in its order */
    const struct node_rank *ranks;
    int device_count; /* distinct devices that any of them sees */
    const uint64_t *device_numa_nodes;
    int launcher_size;  /* the job's ranks on the node, or 0 if that is unknown */
    bool devices_named; /* the option `devices` lists them, so use all if there are enough ranks */
};

struct assignment {
    int team;   /* the index in `ranks` of the team's first rank */
    int owner;  /* the index of its owner */
    int device; /* the index among the node's devices */
};

/* Fills one assignment for each rank. team_size 0 makes one team per device. Returns false if no
 * rank sees a device. */
bool bind_node(const struct node *node, int team_size, struct assignment *assignments);

#endif
