/* A system with a dense A of any shape, and the storage for its factors. Every call is collective.
 */
#ifndef HOIST_CLI_SOLVE_DENSE_SYSTEM_H
#define HOIST_CLI_SOLVE_DENSE_SYSTEM_H

#include "solve/problem.h"

struct dense_system {
    struct slab_matrix a, b; /* as read; they stay unchanged */
    struct slab_matrix x;
    struct slab_matrix work; /* has as many rows as B or X, whichever has more */
    /* Of A's shape. On the devices it has no `rows`. */
    struct slab_matrix factors;
    int64_t *pivots;
};

/* Reads the entries, unless the headers show that they will not fit. Without a file, B is A times
 * the vector of ones. The system is to be freed also if this fails. */
bool dense_system_read(struct dense_system *system, struct problem *problem,
                       struct failure *failure);

static inline bool factors_are_on_host(const struct dense_system *system)
{
    return system->factors.rows.values != NULL;
}

/* Allocates the factors on the devices. */
hoist_status dense_system_factors_on_devices(struct dense_system *system,
                                             const struct problem *problem);

/* Frees the factors on the devices, if they are there, and allocates them in host memory. */
bool dense_system_factors_on_host(struct dense_system *system, const struct problem *problem,
                                  struct failure *failure);

void dense_system_free(struct dense_system *system);

#endif
