/* A team is the ranks that share one device: its owner, which drives it, and the guests. These
 * calls move data between the ranks and the device through shared memory, without MPI.
 *
 * All ranks of a team make the same calls in the same order. The calls always complete: after a
 * fault the bytes still move, but mean nothing. */
#ifndef HOIST_DIST_TEAM_TEAM_H
#define HOIST_DIST_TEAM_TEAM_H

#include "dist/team/cores.h"
#include "dist/team/ring.h"
#include "gpu/gpu.h"

/* Where one rank's bytes lie on the owner's device. */
struct team_part {
    void *at;
    int64_t bytes;
};

struct team {
    MPI_Comm comm;
    int size, rank, owner; /* of `comm` */
    struct ring ring;
    bool pinned;
    /* A queue on whichever device holds this rank's own arrays, opened when first needed. */
    struct gpu_queue array_queue;
    /* The rest is the owner's. */
    struct team_cores cores;
    struct gpu *gpu;
    struct gpu_queue *queue; /* the main one, unless a caller changes it */
    struct scope scope;
    struct team_part *parts; /* one per rank, to be set before a gather or scatter */
    struct team_pipeline *pipelines;
    int64_t bytes_in, bytes_out, bytes_through_host;
};

static inline bool team_is_owner(const struct team *team)
{
    return team->rank == team->owner;
}

/* Takes over `comm`. `pattern` names the back end and the fault; `gpu` is read only on the owner.
 * The ranks must agree on the fault before they use the team. */
void team_open(struct team *team, MPI_Comm comm, int owner, int64_t slot_bytes,
               const struct gpu_queue *pattern, struct gpu *gpu);
void team_close(struct team *team);

/* Sets the fault unless `array` can be `bytes` of the caller's in `memory`. */
void team_check_array(struct team *team, const char *name, const void *array, int64_t bytes,
                      hoist_memory memory);

/* Copy each rank's array to or from its part. The copies have ended when they return. */
void team_gather(struct team *team, const void *array, int64_t bytes, hoist_memory memory);
void team_scatter(struct team *team, void *array, int64_t bytes, hoist_memory memory);

/* A gather if `to_owner`, and else a scatter, of an array of `count` runs of `bytes` each that
 * start `pitch` bytes apart. */
void team_move_strided(struct team *team, bool to_owner, void *array, int64_t bytes, int64_t pitch,
                       int64_t count, hoist_memory memory);

/* Messages in host memory. A guest's team_send_to_owner matches the owner's team_receive_from for
 * that guest. team_broadcast copies the owner's message to all guests. */
void team_send_to_owner(struct team *team, const void *message, size_t bytes);
void team_receive_from(struct team *team, int guest, void *message, size_t bytes);
void team_broadcast(struct team *team, void *message, size_t bytes);

/* Gives the owner every rank's message, in rank order. */
void team_gather_messages(struct team *team, const void *message, size_t bytes, void *all);

#endif
