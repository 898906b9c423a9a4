/* What the dense algorithms run on: a block-cyclic work matrix on a grid of all owners, and every
 * buffer that they will need, allocated before anything is touched.
 *
 * The work matrix stands for the target, a matrix that the routine writes. It is the target itself
 * if that is on the devices in a good layout. Otherwise it holds a copy of as many columns as fit,
 * a window, and the routine runs once for each window (out of core). Matrices that are only read
 * are never copied whole: their panels are fetched from wherever they lie. A routine that writes
 * several matrices opens a workspace for each, and can size them beforehand with workspace_bytes.
 *
 * Updates run on the main queue. Panels are fetched, factored and broadcast on the panel queue,
 * into two sets of buffers in turn, so each panel overlaps the update before it (look-ahead). */
#ifndef HOIST_DENSE_WORKSPACE_WORKSPACE_H
#define HOIST_DENSE_WORKSPACE_WORKSPACE_H

#include "dense/layout/redistribute.h"

struct dense_workspace;

/* What a routine asks of its workspace. Every field may be zero. */
struct dense_routine {
    /* Reserves the routine's own buffers, for the workspace's present shape, and notes them in
     * `buffers`. It is called to count each shape that is tried, and last to allocate. All owners
     * call it together, and must count the same bytes. */
    void (*reserve)(struct workspace_plan *plan, struct dense_workspace *ws, void *buffers);
    void *buffers;

    int64_t block;        /* on one owner, in place of the tuning table's usual one */
    int64_t widest_panel; /* if not the longest dimension of any operand */
    /* With fewer columns than these, one owner gives a tall target to the vendor as one panel. */
    const int64_t *vendor_columns;

    bool aligned;       /* the diagonal must run through the corners of square blocks */
    bool one_window;    /* the work matrix must hold the whole target */
    bool whole_columns; /* the grid must have one row */
    bool own_panels;    /* the routine reads no matrix but the target */
    bool small_chunks;  /* redistribution buffers must not grow with the memory that is free */

    /* The triangle of a square target, if the routine uses only that. Little of the other then
     * moves, and the rest of it is undefined in the work matrix. */
    enum region triangle;
    bool complex_diagonal; /* updates of a triangle do not make its diagonal real */
};

/* This owner's rows of a column panel, and its columns of a row panel. */
struct panel_buffers {
    void *column, *row;
};

struct dense_workspace {
    const struct operands *operands;
    struct dense_routine routine;
    struct owners *owners;
    struct gpu *gpu;
    struct gpu_queue *main, *panel_queue;
    struct scope scope;
    hoist_type type;

    /* The shape, from which a routine sizes its buffers. */
    struct tiles target, work;
    bool in_place;
    bool one_panel;                  /* the whole target is a single panel, for the vendor */
    bool panels_in_place;            /* panels are read where they lie, and have no buffers */
    int64_t block, window;           /* the widths of a panel and of a window */
    int64_t most_rows, most_columns; /* that any owner has of a window */
    int64_t chunk;                   /* the redistributor's capacity */

    /* Scratch space that routines share. Their `reserve` may raise these two sizes. */
    int64_t message_entries; /* of the longest message; at least a panel's */
    int64_t factor_bytes;    /* that workspace_factor needs */
    struct transfer transfer;
    struct factor_space factor;
    struct redistributor redistributor;
    int64_t *word; /* one integer on the device, for the result of a kernel */

    struct panel_buffers panels[2];
    int turn;                              /* the set of panel buffers that is in use */
    struct gpu_event *released[2], *order; /* the main queue's last use of each; order_queues's */

    int64_t loaded;  /* the first column of the window that `work` holds whole, or -1 */
    int64_t retired; /* how many of the window's columns have made way for the next window's */
};

/* Collective on the owners. Returns false, on all of them, after a fault. Close it in either case.
 */
bool workspace_open(struct dense_workspace *ws, const struct operands *operands,
                    struct tiles target, struct dense_routine routine);
void workspace_close(struct dense_workspace *ws);

/* Gives `ws` the shape that it would have with windows of at most `blocks` blocks for each grid
 * column, allocates nothing, and returns the bytes that it would take. Collective on the owners. */
int64_t workspace_bytes(struct dense_workspace *ws, const struct operands *operands,
                        struct tiles target, struct dense_routine routine, int64_t blocks);

static inline const struct dense_tuning *dense_tuning(const struct operands *operands)
{
    return &operands->context->owners->gpu.tuning.dense;
}

/* Holds back `later` until what is on `earlier` now has ended. */
void order_queues(struct dense_workspace *ws, struct gpu_queue *earlier, struct gpu_queue *later);

/* Turns to the other set of panel buffers, which the panel queue may fill once the main queue has
 * finished with it. wait_for_panel then lets the main queue use it. */
struct panel_buffers *next_panel_buffers(struct dense_workspace *ws);

static inline void wait_for_panel(struct dense_workspace *ws)
{
    order_queues(ws, ws->panel_queue, ws->main);
}

#endif
