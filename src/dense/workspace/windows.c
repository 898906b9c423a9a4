/* Windows move by redistribution on the panel queue. Each entry comes in once and goes out once. */
#include "dense/workspace/windows.h"

static struct tiles window_at(const struct dense_workspace *ws, int64_t left)
{
    const int64_t first = ws->in_place ? left : 0;
    return tiles_part(ws->work, 0, tiles_rows(&ws->work), first,
                      first + window_end(ws, left) - left);
}

/* A triangle moves as a staircase of strips, each with a block's columns, or this many, for every
 * grid column. */
enum { WIDEST_STRIP = 512 };

/* Moves a window's columns from `begin` up to `end` or its last, on the panel queue. */
static void move_columns(struct dense_workspace *ws, int64_t left, int64_t top, int64_t begin,
                         int64_t end, bool load)
{
    const enum region triangle = ws->routine.triangle;
    const int64_t rows = tiles_rows(&ws->work),
                  width = triangle == REGION_ALL
                              ? ws->window
                              : smaller(ws->block, WIDEST_STRIP) * ws->work.axes[1].count;
    end = smaller(end, window_end(ws, left) - left);
    for (int64_t next; begin < end; begin = next) {
        const int64_t strip = begin - begin % width;
        const int64_t first = triangle == REGION_LOWER ? larger(top, left + strip) : top,
                      last = triangle == REGION_UPPER ? smaller(rows, left + strip + width) : rows;
        next = smaller(strip + width, end);
        const struct tiles window = tiles_part(window_at(ws, left), first, last, begin, next);
        const struct tiles part = tiles_part(ws->target, first, last, left + begin, left + next);
        redistribute(&ws->redistributor, load ? &window : &part, load ? &part : &window);
    }
}

static void move_rest(struct dense_workspace *ws, int64_t left, int64_t top, bool load)
{
    order_queues(ws, ws->main, ws->panel_queue);
    move_columns(ws, left, top, ws->retired, ws->window, load);
    wait_for_panel(ws);
}

struct tiles window_load(struct dense_workspace *ws, int64_t left, int64_t top)
{
    if (!ws->in_place && ws->loaded != left) {
        move_rest(ws, left, top, true);
        ws->loaded = top == 0 ? left : -1;
    }
    ws->retired = 0;
    return window_at(ws, left);
}

void window_store(struct dense_workspace *ws, int64_t left, int64_t top)
{
    if (!ws->in_place)
        move_rest(ws, left, top, false);
    ws->loaded = -1;
}

void window_retire(struct dense_workspace *ws, int64_t left, int64_t top, int64_t next_top,
                   int64_t done)
{
    /* A block for each grid column, so that all owners copy at once. */
    done -= done % (ws->block * ws->work.axes[1].count);
    if (ws->in_place || done <= ws->retired)
        return;
    move_columns(ws, left, top, ws->retired, done, false);
    move_columns(ws, left + ws->window, next_top, ws->retired, done, true);
    ws->retired = done;
}

void report_columns(const struct dense_workspace *ws, int64_t done)
{
    const double share = (double)done / (double)larger(1, smaller(tiles_rows(&ws->target),
                                                                  tiles_columns(&ws->target)));
    /* With one window the early columns carry most of the work; with several, the later ones. */
    const double left = 1 - share;
    operands_report(ws->operands, ws->window < tiles_columns(&ws->target)
                                      ? share * share * (3 - share) / 2
                                      : 1 - left * left * left);
}
