/* Finds who exchanges entries of a distributed vector with whom, in memory that grows only with a
 * rank's neighbours. Both lists ascend by rank, belong to `scope`, and are empty after a fault. */
#ifndef HOIST_DIST_TRANSPORT_NEIGHBOURS_H
#define HOIST_DIST_TRANSPORT_NEIGHBOURS_H

#include "dist/transport/transfer.h"

/* The ranks that hold `count` ascending numbers. Rank r of `ranks` holds those from partition[r] up
 * to partition[r + 1]. */
struct peers find_sources(struct scope *scope, const int64_t *partition, int ranks,
                          const int64_t *ids, int64_t count);

/* The ranks that have this one among their sources. Collective. The ranks must agree on the fault
 * before they use the result, and before they call this again. */
struct peers find_readers(struct scope *scope, MPI_Comm comm, int ranks,
                          const struct peers *sources);

#endif
