/* A team's shared memory: for each rank a ring buffer of a few slots, which the owner has pinned.
 * Each is a single-producer, single-consumer queue of chunks, and a rank that must wait sleeps on
 * its counters with a futex. */
#ifndef HOIST_DIST_TEAM_RING_H
#define HOIST_DIST_TEAM_RING_H

#include "core/fault.h"

#include <mpi.h>
#include <stdatomic.h>

enum { RING_SLOTS = 4, RING_SMALLEST_SLOT = 4096 };

/* Counts the chunks written and read in one direction between a rank and its owner. Chunk c is in
 * slot c % RING_SLOTS. Only one direction is in use at a time, so the two share the slots. */
struct fifo {
    _Alignas(64) _Atomic uint32_t filled;
    _Alignas(64) _Atomic uint32_t drained;
};

struct fifo_pair {
    struct fifo to_owner, from_owner;
};

struct ring {
    MPI_Comm comm; /* the team's */
    MPI_Win window;
    int team_size;
    int64_t slot_bytes;
    char *slots; /* page-aligned */
    struct fifo_pair *fifos;
    bool avoids_mpi; /* the waiting thread is not allowed to call MPI */
};

/* The slot size for teams of up to `team_size` ranks, when the node's `ranks` have `available`
 * bytes of shared memory between them, or 0 if even the smallest would not fit. */
int64_t ring_slot_bytes(int team_size, int ranks, int64_t available);

/* Collective on `comm`. A team of one needs no shared memory. */
void ring_open(struct ring *ring, MPI_Comm comm, int owner, int64_t slot_bytes,
               struct fault *fault);
void ring_close(struct ring *ring);

static inline int64_t ring_bytes(const struct ring *ring)
{
    return ring->slot_bytes * RING_SLOTS * ring->team_size;
}

static inline char *ring_slot(const struct ring *ring, int rank, uint32_t chunk)
{
    return ring->slots + ring->slot_bytes * (rank * RING_SLOTS + (int)(chunk % RING_SLOTS));
}

/* Copies to a slot that the device will read. It passes by the caches where it can, since the
 * device reads lines slowly that a core has just written. */
void ring_write(void *to, const void *from, int64_t bytes);

/* Increments `filled` or `drained`, and wakes the rank that sleeps on it. */
void ring_advance(_Atomic uint32_t *counter);

/* Sleep until the fifo has a free slot, or a full one, and return that slot. */
char *ring_await_space(const struct ring *ring, int rank, struct fifo *fifo);
char *ring_await_chunk(const struct ring *ring, int rank, struct fifo *fifo);

#endif
