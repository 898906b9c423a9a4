/* What a halo's exchanges move, worked out on the host from the ghost indices.
 *
 * A halo has two sides, the caller's array of owned entries and its array of ghosts. Each side has
 * a buffer, whose items are grouped by peer. The ghosts' buffer holds each distinct ghost once,
 * ascending. The owned entries' buffer holds those that each other rank has as ghosts. An exchange
 * packs one side's array, sends its buffer to the peers' buffers of the other side, and unpacks
 * those. */
#ifndef HOIST_HALO_PLAN_H
#define HOIST_HALO_PLAN_H

#include "dist/transport/transfer.h"

#include <hoist/halo.h>

enum side { OWNED, GHOSTS, SIDES };

/* A sparse matrix of ones, for the kernel gather_items:
 *
 *     y[targets[r]] = sum of x[index[p]] for starts[r] <= p < starts[r + 1]
 *
 * It has `rows` rows and `terms` terms in all. NULL for `targets` or `starts` is the identity. */
struct item_map {
    int64_t rows, terms;
    const int64_t *targets, *starts, *index;
};

struct side_maps {
    struct item_map pack, unpack;
};

struct side_plan {
    int64_t entries; /* of the caller's array */
    struct peers peers;
    int64_t self_start, self_items; /* the part of the buffer whose peer is this rank */
    struct side_maps maps;
};

/* Checks the layout, and fills `plan`, with the memory and the fault of `scope`. `channel` is one
 * for host memory. Collective; returns false on all ranks if any has a fault. */
bool plan_halo(struct side_plan plan[SIDES], struct channel *channel, struct scope *scope,
               const hoist_halo_layout *layout);

/* As agree_on, with a hash of up to 63 bits that is compared exactly. */
bool agree_on_halo(MPI_Comm comm, struct fault *fault, uint64_t hash, const char *what);

#endif
