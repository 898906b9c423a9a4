/* The ranks that drive devices, as algorithms see them: a communicator, a device, and reductions.
 *
 * An owner may meet a fault alone, and then goes on through the same communication as the others
 * with meaningless data. So owners branch only on what these calls return, which is the same for
 * all of them. */
#ifndef HOIST_DIST_TRANSPORT_OWNERS_H
#define HOIST_DIST_TRANSPORT_OWNERS_H

#include "gpu/gpu.h"

#include <mpi.h>

enum { OWNERS_MOST_SUMS = 1024, OWNERS_EVENTS = 8 };

struct owners {
    MPI_Comm comm;
    int rank, size;
    bool alone;       /* so MPI is never called, whatever size a plan pretends */
    int context_rank; /* for messages; -1 in a context of one rank */
    struct gpu gpu;
    struct gpu_queue *queue;
    struct fault *fault;
    bool direct;  /* MPI takes device pointers */
    bool garbled; /* it said so, and failed the trial */
    int64_t messages_sent, bytes_sent;
    struct scope scope;
    struct number *sum_buffer;
    struct gpu_event *summed, *packed, *staged[OWNERS_EVENTS];
};

/* Takes over `comm`, and opens the device of `pattern`, which must be selected. */
void owners_open(struct owners *owners, MPI_Comm comm, int context_rank,
                 const struct gpu_queue *pattern, int64_t memory_limit);
void owners_close(struct owners *owners);

/* MPI's waits spin, and in the background that would starve the rank's own thread. So there these
 * sleep. The first goes before a collective call. The second is MPI_Waitany, and returns the
 * request's position. */
void owners_meet(const struct owners *owners);
int owners_await(const struct owners *owners, int count, MPI_Request *requests);

/* Shares any owner's fault with all, and returns whether there was none. */
bool owners_agree(struct owners *owners);

/* Adds numbers in device memory over all owners, in place. Kernels that do not touch them may be
 * launched between begin and end; one sum is in flight at a time. */
void owners_sum_begin(struct owners *owners, const struct number *numbers, int count);
void owners_sum_end(struct owners *owners, struct number *numbers, int count);
void owners_sum(struct owners *owners, struct number *numbers, int count);

/* Downloads what is the same on every owner, and agrees. After a fault all get zeros. */
bool owners_fetch(struct owners *owners, void *host, const void *device, int64_t bytes);

/* Reduces a host integer. */
int64_t owners_reduce(const struct owners *owners, int64_t value, MPI_Op op);

#endif
