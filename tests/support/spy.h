/* Counts what Hoist takes from the heap, the back end and MPI, and makes allocations fail. */
#ifndef HOIST_TESTS_SPY_H
#define HOIST_TESTS_SPY_H

#include "support.h"

/* The heap blocks that Hoist and the test hold. */
extern _Atomic int64_t heap_blocks;

/* The allocation that finds this at 0 fails, and leaves it negative. */
extern _Atomic int64_t heap_countdown;

#define SPY_DEVICE_ERROR "the imitated device has failed"

/* The real back end, with counts of what is live and allocations that can be made to fail. */
extern struct spy {
    struct gpu_backend backend;
    struct gpu_runtime runtime;
    const struct gpu_runtime *real;
    int64_t live, allocations_left;
    int64_t waits_left; /* counts down in the same way, to a wait that finds a device error */
    bool pinning_fails;
} spy;

/* A substitute for context_create. */
const struct gpu_backend *spy_on(const struct gpu_backend *backend);

/* MPI hands out the lowest free handle, so a leaked communicator moves the next one. */
MPI_Fint next_communicator(MPI_Comm comm);

#endif
