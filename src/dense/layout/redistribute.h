/* Copies a matrix between any two layouts, in chunks of bounded size: ScaLAPACK's p?gemr2d. */
#ifndef HOIST_DENSE_LAYOUT_REDISTRIBUTE_H
#define HOIST_DENSE_LAYOUT_REDISTRIBUTE_H

#include "dense/layout/operands.h"
#include "dist/transport/transfer.h"

/* `count` indices of one axis, from `start` on, that pass between the same two processes. */
struct link {
    int source, target;
    int64_t start, count;
};

/* The indices of one axis of a chunk that this team may send or receive, grouped into links. */
struct route {
    struct link *links; /* by source, then by target; their starts are positions in the lists */
    int64_t link_count;
    int64_t *on_host, *on_device; /* each index's local number at its source, then at its target */
    int64_t length;
    bool trivial; /* one process on each side, so no lists */
};

/* A grid position, by the rows and columns of the matrix that is meant. */
struct position {
    int at[2];
    struct holder holder;
};

/* The positions that this team's ranks have in one layout. */
struct team_positions {
    struct position *list;
    int count;
};

struct redistributor {
    const struct operands *operands;
    struct gpu_queue *queue;
    int64_t capacity;          /* entries of each buffer */
    void *from_team, *to_team; /* what this owner gets from its team's ranks, and has for them */
    void *outgoing, *incoming; /* its messages to and from other owners */
    struct route routes[2];
    struct team_positions sources, targets;
    int64_t *cursors, *rank_offsets;
    struct transfer transfer;
};

/* The entries that a buffer should hold, for these operands and the bytes that are available. */
int64_t redistributor_capacity(const struct operands *operands, int64_t available);

/* The device memory that a redistributor takes. */
int64_t redistributor_bytes(const struct operands *operands, int64_t capacity);

/* Allocates for the operands and for any matrix on the owners. The owners must then agree. */
struct redistributor redistributor_create(const struct operands *operands, struct scope *scope,
                                          struct gpu_queue *queue, int64_t capacity);

/* Collective on the owners, and ordered on the redistributor's queue. The shapes must be equal. */
void redistribute(struct redistributor *r, const struct tiles *to, const struct tiles *from);

#endif
