/* Entries of the transport table, for transports without collectives of their own. */
#ifndef HOIST_DIST_TRANSPORT_COLLECTIVES_H
#define HOIST_DIST_TRANSPORT_COLLECTIVES_H

#include "dist/transport/transfer.h"

/* Binomial trees of the transport's own pipelined exchanges. */
void binomial_broadcast(struct transfer *transfer, struct gpu_queue *queue,
                        const struct rank_group *group, int root, void *data, int64_t bytes);
void binomial_reduce(struct transfer *transfer, struct gpu_queue *queue,
                     const struct rank_group *group, const struct transfer_sum *sum);

/* MPI_Allreduce on a copy in host memory. The sums are a few words, and MPI libraries differ in
 * which of their collectives take device pointers. */
void host_sum_begin(const struct channel *channel, const struct number *numbers, int count);
void host_sum_end(const struct channel *channel, struct number *numbers, int count);

#endif
