/* What a halo's exchanges move, worked out on the host from the ghost indices.
 *
 * Each of the caller's two arrays has a buffer, whose items are grouped by peer. The ghosts' buffer
 * holds each distinct ghost once, ascending; the owned entries' buffer holds what each reader asks
 * for. An exchange packs one array, sends its buffer to the peers' other buffer, and unpacks that.
 */
#ifndef HOIST_HALO_PLAN_H
#define HOIST_HALO_PLAN_H

#include "halo/messages.h"

#include <hoist/halo.h>

enum side { OWNED, GHOSTS, SIDES };

/* The arguments of gather_items, for `rows` sums of `terms` items in all. */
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

/* Checks the layout, fills `plan`, and reserves the messages, with memory and the fault of `scope`.
 * Collective; returns false on all ranks if any has a fault. */
bool plan_halo(struct side_plan plan[SIDES], struct messages *messages, struct scope *scope,
               const hoist_halo_layout *layout);

/* As `agree`, over the ranks of the halo. */
bool agree_on_halo(const struct messages *messages, struct fault *fault, uint64_t hash,
                   const char *what);

#endif
