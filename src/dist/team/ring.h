/* The memory that a team shares: for each member a few slots, which the owner has pinned, and
 * counters that say which are full. Waiting ranks sleep on the counters. */
#ifndef HOIST_DIST_TEAM_RING_H
#define HOIST_DIST_TEAM_RING_H

#include "core/fault.h"

#include <mpi.h>
#include <stdatomic.h>

enum { RING_SLOTS = 4, RING_SMALLEST_SLOT = 4096 };

/* Chunks that have gone one way between a member and its owner. Chunk c is in slot c % RING_SLOTS.
 * Only one way is in use at a time, so the two share the slots. */
struct fifo {
    _Alignas(64) _Atomic uint32_t filled;
    _Alignas(64) _Atomic uint32_t drained;
};

struct fifo_pair {
    struct fifo up, down;
};

struct ring {
    MPI_Comm comm; /* the team's */
    MPI_Win window;
    int members;
    int64_t slot_bytes;
    char *slots; /* page-aligned */
    struct fifo_pair *fifos;
    bool spares_mpi; /* the thread that waits may not call it */
};

/* The slot size for teams of up to `members`, when `ranks` on the node have `available` bytes of
 * shared memory between them, or 0 if even the smallest would not fit. */
int64_t ring_slot_bytes(int members, int ranks, int64_t available);

/* Collective on `comm`. A team of one needs no shared memory. */
void ring_open(struct ring *ring, MPI_Comm comm, int owner, int64_t slot_bytes,
               struct fault *fault);
void ring_close(struct ring *ring);

static inline int64_t ring_bytes(const struct ring *ring)
{
    return ring->slot_bytes * RING_SLOTS * ring->members;
}

static inline char *ring_slot(const struct ring *ring, int member, uint32_t chunk)
{
    return ring->slots + ring->slot_bytes * (member * RING_SLOTS + (int)(chunk % RING_SLOTS));
}

/* Counts one chunk and wakes the other side. */
void ring_advance(_Atomic uint32_t *counter);

/* Sleep until the fifo has a free slot, or a full one, and return that slot. */
char *ring_await_space(const struct ring *ring, int member, struct fifo *fifo);
char *ring_await_chunk(const struct ring *ring, int member, struct fifo *fifo);

#endif
