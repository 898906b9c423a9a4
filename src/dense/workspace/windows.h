/* Streams the target through the work matrix, a window of columns at a time. A window is named by
 * its first column, `left`. If the work matrix is the target, nothing moves. All of these are
 * collective on the owners. */
#ifndef HOIST_DENSE_WORKSPACE_WINDOWS_H
#define HOIST_DENSE_WORKSPACE_WINDOWS_H

#include "dense/workspace/workspace.h"

static inline int64_t window_end(const struct dense_workspace *ws, int64_t left)
{
    return smaller(left + ws->window, tiles_columns(&ws->target));
}

/* The window, with all its rows. Those from `top` on are copied from the target; pass the number of
 * rows for none. window_store copies the same rows back. */
struct tiles window_load(struct dense_workspace *ws, int64_t left, int64_t top);
void window_store(struct dense_workspace *ws, int64_t left, int64_t top);

/* Says that the window's columns below `done` are finished, once the panel queue's work so far and
 * what that waits for have ended. They are written back now, beside the main queue's work, and the
 * next window's columns are prefetched from `next_top` on. The next load must be of that window,
 * with that top. */
void window_retire(struct dense_workspace *ws, int64_t left, int64_t top, int64_t next_top,
                   int64_t done);

/* Tells the progress callbacks that the target's columns up to `done` are factored. */
void report_columns(const struct dense_workspace *ws, int64_t done);

#endif
