/* Decides, alike on all ranks of a grid, which of its calls are offered to the service. */
#ifndef HOIST_SCALAPACK_GRIDS_H
#define HOIST_SCALAPACK_GRIDS_H

#include "cost.h"
#include "setup.h"

enum { MOST_PARTY_WORDS = 16 };

/* The ranks that make calls together, as one of them sees them: a BLACS grid, or ELPA's. */
struct party {
    struct setup *setup;
    any_communicator comm;
    int context; /* the BLACS', if it has one */
    int rank, ranks;
    /* In place, for up to MOST_PARTY_WORDS that are not negative. */
    void (*reduce_to_largest)(const struct party *party, int *words, int count);
};

/* As grid_refusal. If it `compares`, ranks whose costs or reasons differ all pass the call on. */
const char *party_refusal(const struct party *party, const struct offload_cost *cost, bool compares,
                          const char *own_reason);

/* Returns why the call is passed on, or NULL if all ranks have the service, with a context for the
 * grid. `own_reason` is NULL, or why this rank's arguments are nothing to serve.
 *
 * It is collective. A routine without INFO sends messages only in a grid's first call and in the
 * first that pays. */
const char *grid_refusal(struct setup *setup, const struct invocation *call, struct grid grid,
                         const struct offload_cost *cost, const char *own_reason);

#endif
