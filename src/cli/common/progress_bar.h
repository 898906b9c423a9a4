/* A dense solver's progress as a bar on standard error, if that is a terminal. Not collective. */
#ifndef HOIST_CLI_COMMON_PROGRESS_BAR_H
#define HOIST_CLI_COMMON_PROGRESS_BAR_H

#include <hoist/context.h>

struct progress_bar {
    hoist_context *context; /* NULL if there is no bar */
    const char *label;
    int cells;
    int percent; /* as last drawn */
    int length;  /* of the text on the screen */
};

/* Follows the context's dense solvers until it is stopped. The bar borrows `label`. */
void progress_bar_start(struct progress_bar *bar, hoist_context *context, const char *label);

/* Leaves the line empty. Does nothing to a bar that is all zeros. */
void progress_bar_stop(struct progress_bar *bar);

#endif
