/* Counts a rank's communication through MPI's profiling interface. Linking traffic.c into a program
 * puts it in front of MPI's sends, receives and collectives. */
#ifndef HOIST_BENCH_TRAFFIC_H
#define HOIST_BENCH_TRAFFIC_H

#include <mpi.h>
#include <stdint.h>

/* Messages and their bytes are the larger of what a rank sent and what it received. A collective's
 * bytes are those of the rank's larger buffer; what MPI sends to carry it out is not counted. */
struct traffic {
    int64_t peers, messages, bytes, collectives, collective_bytes;
};

void traffic_reset(void);

/* Each count's maximum over the ranks, since the last reset, which this repeats. Collective. */
struct traffic traffic_most(MPI_Comm comm);

/* Runs `job` on the first `ranks` of MPI_COMM_WORLD, while the others sleep. */
void on_first_ranks(int ranks, void (*job)(MPI_Comm comm, void *user), void *user);

#endif
