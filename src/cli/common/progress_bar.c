/* Draws the bar from the library's progress callback, and redraws it in place with a carriage
 * return. */
#include "common/progress_bar.h"

#include <hoist/factor.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { MOST_CELLS = 40 };

static void erase(struct progress_bar *bar)
{
    if (bar->length > 0)
        fprintf(stderr, "\r%*s\r", bar->length, "");
    bar->length = 0;
}

/* A full bar is erased at once, because the library may log a line before it returns. */
static void draw(void *user, double done)
{
    struct progress_bar *const bar = user;
    const int percent = (int)(100 * done);
    if (percent == bar->percent)
        return;
    char filled[MOST_CELLS + 1] = "";
    for (int cell = 0; cell < bar->cells && 100 * (cell + 1) <= percent * bar->cells; cell++)
        filled[cell] = '#';
    bar->percent = percent;
    bar->length = fprintf(stderr, "\r%s [%-*s] %3d%%", bar->label, bar->cells, filled, percent) - 1;
    if (percent == 100)
        erase(bar);
}

/* The bar must fit the terminal, since a line that wraps cannot be redrawn. */
static int count_cells(const char *label)
{
    struct winsize window = {0};
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) != 0 || window.ws_col == 0)
        return MOST_CELLS;
    const int room = window.ws_col - (int)(strlen(label) + sizeof " [] 100%");
    return room < MOST_CELLS ? room : MOST_CELLS;
}

void progress_bar_start(struct progress_bar *bar, hoist_context *context, const char *label)
{
    *bar = (struct progress_bar){.label = label, .cells = count_cells(label), .percent = -1};
    if (isatty(STDERR_FILENO) && bar->cells > 0 &&
        hoist_context_set_progress(context, draw, bar) == HOIST_OK) {
        bar->context = context;
        draw(bar, 0);
    }
}

void progress_bar_stop(struct progress_bar *bar)
{
    if (bar->context)
        hoist_context_set_progress(bar->context, NULL, NULL);
    erase(bar);
}
