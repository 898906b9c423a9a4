/* Halos: the split-phase exchange of a distributed vector's ghost entries.
 *
 * Each rank of the context, guests too, owns a run of consecutive entries, possibly none, and the
 * runs follow rank order. An entry is `components` adjacent scalars. A rank's ghosts are the
 * entries that it names, and it keeps their values in a second array, in the order of naming.
 *
 * An exchange is a begin and an end. Every rank makes the same exchanges on a halo, in the same
 * directions and between the same collective calls; if not, ranks may wait for ever, as in MPI. But
 * only neighbours communicate, so the status of a begin or an end is the calling rank's own. A halo
 * has one exchange in flight at a time. Several halos may have one each, and end in any order. */
#ifndef HOIST_HALO_H
#define HOIST_HALO_H

#include <hoist/context.h>

typedef struct hoist_halo hoist_halo;

/* One rank's part. `type`, `components` and `index_base` are the same on every rank. */
typedef struct hoist_halo_layout {
    size_t size;
    hoist_type type;
    int components; /* at least 1 */
    int index_base; /* 0 or 1: the global index of the first entry */
    int64_t owned;  /* entries */
    int64_t ghosts; /* entries */
    /* The ghosts' global indices, in host memory. They may come in any order, repeat, and be this
     * rank's own. Unread if ghosts is 0. */
    const int64_t *ghost_indices;
} hoist_halo_layout;

/* Finds the neighbours and allocates all that exchanges need. A rank that will exchange device
 * arrays passes a queue of their device; others pass NULL, and open no device. The halo takes its
 * device memory from the queue and keeps the queue alive, so a wrapped stream must outlive both.
 * Each call on the halo is a use of the queue. Collective. A ghost that nobody owns gives
 * HOIST_ERROR_ARGUMENT, naming the rank and the index. On failure *halo is NULL. */
HOIST_API hoist_status hoist_halo_create(hoist_context *context, const hoist_halo_layout *layout,
                                         hoist_queue *queue, hoist_halo **halo);

/* These two start an exchange, and do not wait for its messages. Both arrays live in `memory`,
 * which may differ between ranks and between exchanges. They stay the caller's, must not overlap,
 * and must last until the end. One without entries may be NULL.
 *
 * Device arrays are used in the order of the queue, and a begin may wait for the work that is on
 * it. So launch the work that is to overlap the exchange after the begin.
 *
 * With an exchange in flight, a begin gives HOIST_ERROR_ARGUMENT and changes nothing. One that
 * fails in another way, as on a NULL array or on host memory passed as HOIST_DEVICE, still counts
 * as this rank's exchange: the ranks that expect its values fail in their end, and the rest
 * succeed. Its own end may be left out if the rank goes on to this halo's next begin, or destroys
 * it. Without a queue, device memory passed as HOIST_HOST is not detected. */

/* Sets each ghost to its owner's value. Until the end, `owned` may only be read, and `ghosts` must
 * be left alone. */
HOIST_API hoist_status hoist_halo_forward_begin(hoist_halo *halo, hoist_memory memory,
                                                const void *owned, void *ghosts);

/* Adds each ghost to its owner's value. A rank's repeats are summed in the order of naming, and the
 * owner adds those sums in rank order, so every run gives the same bits. Until the end, `ghosts`
 * may only be read. `owned` may be changed, since the end does the adding. */
HOIST_API hoist_status hoist_halo_reverse_begin(hoist_halo *halo, hoist_memory memory,
                                                const void *ghosts, void *owned);

/* Waits for the neighbours, and delivers: to a host array before it returns, and to a device array
 * as work on the queue. If the begin failed on this rank, or on one whose values it needs, it gives
 * that status and delivers nothing; the halo stays usable. Without a begin it gives
 * HOIST_ERROR_ARGUMENT. */
HOIST_API hoist_status hoist_halo_end(hoist_halo *halo);

/* Waits for the halo's queue, and frees the halo. Collective. NULL is allowed. If any rank has an
 * exchange in flight, or the ranks have begun different numbers of them, it gives
 * HOIST_ERROR_ARGUMENT and the halo stays. */
HOIST_API hoist_status hoist_halo_destroy(hoist_halo *halo);

#endif
