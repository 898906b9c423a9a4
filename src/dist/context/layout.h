/* The distribution of a vector's rows over the ranks, and over the owners once teams have gathered
 * them.
 *
 * An owner holds the rows of its team's ranks one after another. If a team's ranks are not
 * consecutive, that order differs from the caller's, and the owners renumber the rows. Only then
 * does an owner keep a table with an entry for each rank. A guest keeps no table at all. */
#ifndef HOIST_DIST_CONTEXT_LAYOUT_H
#define HOIST_DIST_CONTEXT_LAYOUT_H

#include "dist/context/context.h"
#include "dist/transport/partition.h"

struct layout {
    hoist_context *context;
    hoist_type type;
    int64_t rows, order; /* this rank's, and all */
    uint64_t hash;       /* of the type and every rank's rows */
    /* The rest is the owner's. */
    int64_t owned;
    struct partition *partition;
    int64_t *team_starts;   /* each team rank's first row within the owner's, then `owned` */
    int64_t *caller_starts; /* the same rows in the caller's numbering */
    int64_t runs;           /* the caller's rows from run_starts[r] on begin at run_targets[r] */
    int64_t *run_starts, *run_targets;
};

/* Collective on the context, which agrees on the result. The tables belong to `scope`, but the
 * caller releases the partition, also after a failure. */
bool layout_create(struct layout *layout, hoist_context *context, struct scope *scope,
                   hoist_type type, int64_t rows);

/* The caller's number, from 0, for one of the owner's rows. */
int64_t layout_caller_row(const struct layout *layout, int64_t row);

/* Sets the fault unless `array` can be this rank's part of a vector. */
void layout_check_vector(const struct layout *layout, const char *name, const void *array,
                         hoist_memory memory);

/* Move a vector between the ranks' arrays and the owner's `vector`. Collective on the team. */
void layout_gather(const struct layout *layout, void *vector, const void *array,
                   hoist_memory memory);
void layout_scatter(const struct layout *layout, const void *vector, void *array,
                    hoist_memory memory);

#endif
