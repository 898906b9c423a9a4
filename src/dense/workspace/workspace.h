/* What the dense algorithms run on: a block-cyclic work matrix on a grid of all owners, and every
 * buffer that they will need, allocated before anything is touched.
 *
 * The work matrix stands for the target, the one matrix that a routine writes. It is the target
 * itself if that is on the devices in a good layout. Otherwise it holds a copy of as many columns
 * as fit, a window, and the routine runs once for each window. Matrices that are only read are
 * never copied whole: their panels are fetched from wherever they lie.
 *
 * Updates run on the main queue. Panels are fetched, factored and broadcast on the panel queue,
 * into two sets of buffers in turn, so each panel overlaps the update before it. */
#ifndef HOIST_DENSE_WORKSPACE_WORKSPACE_H
#define HOIST_DENSE_WORKSPACE_WORKSPACE_H

#include "dense/layout/redistribute.h"

/* What a routine uses, beside column panels. */
enum workspace_need {
    NEED_ROW_PANELS = 1,
    NEED_SWAPS = 2,
    NEED_REFLECTORS = 4,
    NEED_SQUARE = 8,
    NEED_LU = 16,
    NEED_CHOLESKY = 32,
    NEED_QR = 64,
    NEED_LINE_SUMS = 128,
    NEED_ALIGNED = 256,        /* the diagonal must run through the corners of square blocks */
    NEED_ONE_WINDOW = 512,     /* with round blocks, and panels up to NARROW_PANEL */
    NEED_WHOLE_COLUMNS = 1024, /* a grid of one row */
    NEED_LEAN = 2048           /* no buffer may grow with the memory that happens to be free */
};

enum { LINE_PARTS = 32, USUAL_BLOCK = 512, NARROW_PANEL = 64 };

/* On a grid of this many rows, a narrow panel of QR is factored whole by one owner. Tall-skinny QR
 * would give each owner more work than that. */
enum { GATHERED_GRID_ROWS = 2 };

struct panel_buffers {
    void *column, *row; /* this owner's rows of a column panel, and columns of a row panel */
    void *square, *tau; /* for a block of reflectors */
};

struct dense_workspace {
    const struct operands *operands;
    struct owners *owners;
    struct gpu_queue *main, *panel_queue;
    struct scope scope;
    hoist_type type;
    unsigned needs;

    struct tiles target, work;
    bool in_place;
    int64_t block, window; /* the widths of a panel and of a window */
    int64_t last_panel;    /* Cholesky takes what is left as one panel, from this width down */
    int64_t longest;       /* no panel can be wider */
    int64_t chunk;         /* the redistributor's capacity */
    int64_t loaded;        /* the first column of the window that `work` holds whole, or -1 */
    int64_t retired; /* how many of the window's columns have made way for the next window's */

    struct redistributor redistributor;
    struct transfer transfer;
    struct panel_buffers buffers[2];
    int turn;
    struct gpu_event *used[2], *handed;
    void *square;     /* a block, for the main queue */
    void *partial[2]; /* what a sum receives, on the main queue and on the panel queue */
    void *gathered;   /* a whole panel, or the arrays of tall-skinny QR */
    void *swapped[2];
    int64_t swap_capacity, *swap_lists, *swap_plan;
    int64_t *word;
    double *line_sums; /* LINE_PARTS for each line of a block */
    struct factor_space factor;
};

/* Collective on the owners. Returns false, on all of them, after a fault. Close it in either case.
 */
bool workspace_open(struct dense_workspace *ws, const struct operands *operands,
                    struct tiles target, unsigned needs);
void workspace_close(struct dense_workspace *ws);

/* Gives `ws` the shape that it would have with windows of at most `blocks` blocks for each grid
 * column, allocates nothing, and returns the bytes that it would take. Collective on the owners. */
int64_t workspace_bytes(struct dense_workspace *ws, const struct operands *operands,
                        struct tiles target, unsigned needs, int64_t blocks);

/* The grid with the least perimeter per owner for a matrix of this shape. But a few owners form one
 * row unless it is tall: they send little more, and each panel and row swap then stays on one
 * device. */
void choose_grid(int owners, int64_t rows, int64_t columns, int grid[2]);

static inline int64_t default_block(const hoist_context *context)
{
    return context->options.block > 0 ? context->options.block : USUAL_BLOCK;
}

static inline int64_t window_end(const struct dense_workspace *ws, int64_t left)
{
    return smaller(left + ws->window, tiles_columns(&ws->target));
}

/* The window that starts at a column, with all its rows. Those from `top` on are copied from the
 * target; pass the number of rows for none. window_store copies the same rows back. */
struct tiles window_load(struct dense_workspace *ws, int64_t left, int64_t top);
void window_store(struct dense_workspace *ws, int64_t left, int64_t top);

/* Says that the window's columns below `done` are finished, also by what the panel queue follows on
 * the main one. They go back to the target now, beside the main queue's work, and the next window's
 * columns come in from `next_top` on. The next load must be of that window, with that top. */
void window_retire(struct dense_workspace *ws, int64_t left, int64_t top, int64_t next_top,
                   int64_t done);

/* Tells the callers that the columns up to `done` are factored. */
void report_columns(const struct dense_workspace *ws, int64_t done);

/* Holds back `later` until what is on `earlier` now has ended. */
void order_queues(struct dense_workspace *ws, struct gpu_queue *earlier, struct gpu_queue *later);

/* Turns to the other set of panel buffers, which the panel queue may fill once the main queue has
 * finished with it. wait_for_panel then lets the main queue use it. */
struct panel_buffers *next_panel_buffers(struct dense_workspace *ws);

static inline void wait_for_panel(struct dense_workspace *ws)
{
    order_queues(ws, ws->panel_queue, ws->main);
}

/* How many of a resident matrix's rows or columns below `index` this owner holds. */
static inline int64_t own_before(const struct tiles *t, int dim, int64_t index)
{
    return axis_before(&t->axes[dim], t->own[dim], index);
}

static inline bool owns(const struct tiles *t, int dim, int64_t index)
{
    return axis_holder(&t->axes[dim], index) == t->own[dim];
}

#endif
