/* Wall time that any thread may read, which MPI_Wtime is not. */
#ifndef HOIST_CORE_CLOCK_H
#define HOIST_CORE_CLOCK_H

#include <time.h>

static inline double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#endif
