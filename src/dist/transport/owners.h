/* The ranks that drive devices, as algorithms see them: a communicator, a device, a channel for
 * device arrays, and reductions over all of them.
 *
 * An owner may have a fault that the others lack. It then goes through the same communication as
 * they do, with meaningless data. So owners branch only on what these calls return, which is the
 * same for all of them. */
#ifndef HOIST_DIST_TRANSPORT_OWNERS_H
#define HOIST_DIST_TRANSPORT_OWNERS_H

#include "dist/transport/transfer.h"

enum { OWNERS_MOST_SUMS = 1024 };

struct owners {
    MPI_Comm comm;
    int rank, size;
    /* The communicator has one rank, so nothing calls MPI. `size` may still be larger, in a copy
     * that estimates the memory for more owners. */
    bool alone;
    int context_rank; /* for error messages; -1 in a context of one rank */
    struct gpu gpu;
    struct gpu_queue *queue; /* the device's main queue */
    struct fault *fault;
    struct scope scope;
    struct channel channel; /* zeroed if alone */
    unsigned garbling;      /* bit i is set if transport i has failed its trial */
};

/* Takes over `comm`, and opens the device of `pattern`, which must be selected. The channel has the
 * default transport until transport_choose. */
void owners_open(struct owners *owners, MPI_Comm comm, int context_rank,
                 const struct gpu_queue *pattern, int64_t memory_limit);
void owners_close(struct owners *owners);

/* Goes before a blocking MPI collective on the owners' communicator; see channel_idle_barrier. */
void owners_idle_barrier(const struct owners *owners);

/* Shares any owner's fault with all, and returns whether there was none. */
bool owners_agree(struct owners *owners);

/* Sums up to OWNERS_MOST_SUMS numbers in device memory over all owners, in place. Kernels that do
 * not touch them may be launched between begin and end. One sum is in flight at a time. */
void owners_sum_begin(struct owners *owners, const struct number *numbers, int count);
void owners_sum_end(struct owners *owners, struct number *numbers, int count);
void owners_sum(struct owners *owners, struct number *numbers, int count);

/* Downloads data that is the same on every owner, and agrees. After a fault all get zeros. */
bool owners_fetch(struct owners *owners, void *host, const void *device, int64_t bytes);

/* All-reduces a host integer. */
int64_t owners_reduce(const struct owners *owners, int64_t value, MPI_Op op);

/* Copies host memory from the owner `root` to all others. */
void owners_broadcast(const struct owners *owners, int root, void *host, int64_t bytes);

/* Prepares a transfer, agrees, and runs one exchange. Returns false, on all owners, if there was a
 * fault. */
bool transfer_once(struct owners *owners, int64_t item_bytes, void *outgoing,
                   const struct peers *to, void *incoming, const struct peers *from);

#endif
