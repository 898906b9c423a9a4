/* The distribution of rows over the owners, like PetscLayout. Its size grows with the number of
 * owners, so all matrices and halos with these rows share one, by reference count. */
#ifndef HOIST_DIST_TRANSPORT_PARTITION_H
#define HOIST_DIST_TRANSPORT_PARTITION_H

#include "dist/transport/owners.h"

struct partition {
    struct scope scope;
    int references;
    int64_t starts[]; /* owner r holds the rows from starts[r] up to starts[r + 1] */
};

/* All zeros, or NULL with the fault set. */
struct partition *partition_create(struct owners *owners);

/* Fills it from each owner's number of rows. Collective. */
void partition_gather(struct partition *partition, const struct owners *owners, int64_t rows);

/* These take NULL too. */
struct partition *partition_retain(struct partition *partition);
void partition_release(struct partition *partition);

#endif
