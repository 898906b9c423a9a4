/* Blocked LU with partial pivoting of a block-cyclic matrix: right-looking inside a window, with
 * one panel of look-ahead, and left-looking from window to window.
 *
 * A panel is gathered on the owner of its top block, so pivoting is exact and costs no message per
 * column. Swaps reach the columns to the left only at the end, as one permutation for each block
 * column. On a P by Q grid an owner sends and receives about n^2 (1 / P + 1 / Q) entries. */
#include "dense/factor/lu.h"

#include "dense/blas/scaling.h"
#include "dense/blas/swaps.h"
#include "dense/blas/triangular.h"
#include "dense/workspace/panels.h"
#include "dense/workspace/windows.h"
#include "local/products.h"
#include "local/triangular.h"

struct lu {
    struct dense_workspace *ws;
    int64_t *pivots, info;
    int64_t steps; /* the number of pivots */
    bool scaled;
    struct swap_buffers swaps;
    void *gathered; /* a whole panel, if the grid has several rows */
};

static void reserve(struct workspace_plan *plan, struct dense_workspace *ws, void *buffers)
{
    struct lu *lu = buffers;
    const int64_t rows = tiles_rows(&ws->work);
    reserve_row_panels(plan, ws);
    lu->swaps = ws->one_panel ? (struct swap_buffers){0} : reserve_swaps(plan, ws);
    lu->gathered =
        plan_reserve_if(plan, ws->work.axes[0].count > 1, ws->block * rows, scalar_bytes(ws->type));
    reserve_workspace_factor(ws, FACTOR_LU, rows, ws->block);
}

/* The window with the last pivot gets all its swaps before it is stored. The others are stored as
 * they were factored, so their columns can leave early. */
static bool has_last_pivot(const struct lu *lu, int64_t left)
{
    return left + lu->ws->window >= lu->steps;
}

/* Gives each block column of a window the swaps that came after it. */
static void apply_later_swaps(const struct lu *lu, const struct tiles *window, int64_t left)
{
    const int64_t nb = lu->ws->block;
    for (int64_t k = 0; k < tiles_columns(window) && left + k + nb < lu->steps; k += nb) {
        const struct tiles column = tiles_part(*window, 0, tiles_rows(window), k, k + nb);
        swap_rows(lu->ws, &lu->swaps, &column, lu->pivots, left + k + nb, lu->steps, false);
    }
}

/* Factors a panel whose top is row `first` of the whole matrix, and shares its pivots. */
static void factor_panel(struct lu *lu, const struct tiles *panel, int64_t first)
{
    struct dense_workspace *ws = lu->ws;
    const int64_t rows = tiles_rows(panel), width = tiles_columns(panel);
    const bool root = owns(panel, 0, 0) && owns(panel, 1, 0), spread = panel->axes[0].count > 1;
    const struct tiles whole = spread ? gather_panel(ws, panel, lu->gathered) : *panel;
    int32_t info = 0;
    int64_t *pivots = lu->pivots + first;
    /* P [A11; A21] = [L11; L21] U11 */
    if (root) {
        workspace_factor(ws, FACTOR_LU, tiles_local(&whole), ws->factor.list);
        gpu_download(ws->panel_queue, &info, ws->factor.info, sizeof info);
        gpu_download(ws->panel_queue, pivots, ws->factor.list, width * (int64_t)sizeof *pivots);
    }
    share_from(ws, panel, 0, 0, &info, sizeof info);
    share_from(ws, panel, 0, 0, pivots, width * (int64_t)sizeof *pivots);
    if (spread)
        redistribute(&ws->redistributor, panel, &whole);
    /* After a fault the pivots mean nothing, but must still be rows. */
    for (int64_t i = 0; i < width; i++)
        pivots[i] = first + smaller(larger(pivots[i], i + 1), rows);
    if (lu->info == 0 && info > 0)
        lu->info = first + info;
}

/* Factors a window's panel at column k, and brings it to every grid column. `left` is the window's
 * first column in the whole matrix, and so also the row where its diagonal starts. */
static struct block next_panel(struct lu *lu, const struct tiles *window, int64_t left, int64_t k,
                               int64_t end)
{
    const struct tiles panel = tiles_part(*window, left + k, tiles_rows(window), k, end);
    factor_panel(lu, &panel, left + k);
    return fetch_panel(lu->ws, &panel, &panel, 0, lu->ws->panels[lu->ws->turn].column);
}

/* One step in a window: the panel's columns from `begin` up to `end`, as `l` has them. */
struct lu_step {
    const struct tiles *window;
    int64_t left, begin, end;
    struct block l;
};

static void swap_columns(const struct lu *lu, const struct lu_step *s, int64_t from, int64_t to,
                         int64_t most_blocks)
{
    const struct tiles columns = tiles_part(*s->window, 0, tiles_rows(s->window), from, to);
    struct swap_buffers buffers = lu->swaps;
    buffers.most_blocks = most_blocks;
    swap_rows(lu->ws, &buffers, &columns, lu->pivots, s->left + s->begin, s->left + s->end, false);
}

/* Updates the columns from `from` up to `to`, which have had their swaps. The panel queue may go on
 * once those before `needed` are done. */
static void update_columns(const struct lu *lu, struct gpu_queue *queue, const struct lu_step *s,
                           int64_t from, int64_t needed, int64_t to)
{
    struct dense_workspace *ws = lu->ws;
    const struct tiles u = tiles_part(*s->window, s->left + s->begin, s->left + s->end, from, to),
                       rest = tiles_part(*s->window, s->left + s->end, tiles_rows(s->window), from,
                                         to);
    const struct block c = tiles_local(&rest), l = s->l,
                       below = block_part(ws->type, l, l.rows - c.rows, l.rows, 0, l.columns);
    /* U12 = L11^-1 A12 */
    block_solve(ws->gpu, queue, ws->type, false, (struct triangle){true, true},
                block_part(ws->type, l, 0, l.rows - c.rows, 0, l.columns), tiles_local(&u));
    const struct block y = broadcast_rows(ws, &u, ws->panels[ws->turn].row);
    /* A22 -= L21 U12 */
    const int64_t cuts[] = {0, own_before(&rest, 1, needed - from), c.columns};
    for (int part = 0; part < 2; part++) {
        block_multiply(queue, ws->type, NUMBER(-1), below,
                       block_part(ws->type, y, 0, y.rows, cuts[part], cuts[part + 1]), NUMBER(1),
                       block_part(ws->type, c, 0, c.rows, cuts[part], cuts[part + 1]));
        if (part == 0 && needed > from)
            order_queues(ws, queue, ws->panel_queue);
    }
}

/* The next panel's columns, up to `next`, come first, so that it can be factored beside the rest.
 * One owner has no messages to save, and updates them on the panel queue. */
static void update_window(const struct lu *lu, const struct lu_step *s, int64_t next)
{
    struct dense_workspace *ws = lu->ws;
    const int64_t n = tiles_columns(s->window), ahead = ws->owners->size == 1 ? next : s->end;
    wait_for_panel(ws);
    /* A2 = P A2 */
    if (ahead > s->end) {
        swap_columns(lu, s, s->end, ahead, 0);
        order_queues(ws, ws->main, ws->panel_queue);
        update_columns(lu, ws->panel_queue, s, s->end, s->end, ahead);
    }
    /* L = P L, for the earlier panels in this one's block */
    swap_columns(lu, s, s->begin - s->begin % ws->block, s->begin, 0);
    /* Swaps are bound by memory, so a few thread blocks do them beside that update's product. */
    const struct dense_tuning *tuning = &ws->gpu->tuning.dense;
    swap_columns(lu, s, ahead, n,
                 ahead - s->end >= tuning->hidden_swap_width[ws->type] ? tuning->hidden_swap_blocks
                                                                       : 0);
    update_columns(lu, ws->main, s, ahead, next, n);
}

static void factor_window(struct lu *lu, const struct tiles *window, int64_t left)
{
    struct dense_workspace *ws = lu->ws;
    const struct panel_widths *widths = &ws->gpu->tuning.dense.lu_panels[ws->type];
    const int64_t steps = smaller(tiles_columns(window), tiles_rows(window) - left),
                  remaining = lu->steps - left;
    if (steps <= 0)
        return;
    struct lu_step s = {window, left, .end = panel_end(ws, widths, 0, steps, remaining)};
    next_panel_buffers(ws);
    order_queues(ws, ws->main, ws->panel_queue);
    s.l = next_panel(lu, window, left, 0, s.end);
    while (s.begin < steps) {
        const int64_t done = s.begin, next = panel_end(ws, widths, s.end, steps, remaining - s.end);
        update_window(lu, &s, next);
        report_columns(ws, left + s.end);
        next_panel_buffers(ws);
        s.begin = s.end;
        s.end = next;
        if (s.begin < steps)
            s.l = next_panel(lu, window, left, s.begin, s.end);
        window_retire(ws, left, 0, 0, lu->scaled || has_last_pivot(lu, left) ? 0 : done);
    }
    if (has_last_pivot(lu, left))
        apply_later_swaps(lu, window, left);
}

/* Each stored part of L has only the swaps up to its own, so those come just before it. */
static void apply_earlier_windows(struct lu *lu, const struct tiles *window, int64_t left)
{
    struct dense_workspace *ws = lu->ws;
    const int64_t m = tiles_rows(window);
    for (int64_t begin = 0, end; begin < smaller(left, m); begin = end) {
        end = has_last_pivot(lu, begin - begin % ws->window) ? m : begin + ws->block;
        const struct tiles l = tiles_part(ws->target, begin, m, begin, end),
                           b = tiles_part(*window, begin, m, 0, tiles_columns(window));
        /* A = P A, U1 = L11^-1 A1, A2 -= L21 U1 */
        swap_rows(ws, &lu->swaps, window, lu->pivots, begin, end, false);
        solve_triangular(ws, (struct triangle){true, true}, &l, &b);
    }
}

static void factor_windows(struct lu *lu, int exponent)
{
    struct dense_workspace *ws = lu->ws;
    lu->scaled = exponent != 0;
    for (int64_t left = 0; left < tiles_columns(&ws->target); left += ws->window) {
        const struct tiles window = window_load(ws, left, 0);
        rescale(ws, &window, REGION_ALL, -exponent);
        apply_earlier_windows(lu, &window, left);
        factor_window(lu, &window, left);
        rescale_upper(ws, &window, left, exponent);
        window_store(ws, left, 0);
    }
    /* L = P L, in the windows that were stored before all pivots were known */
    for (int64_t left = 0; !has_last_pivot(lu, left); left += ws->window) {
        const struct tiles window = window_load(ws, left, left + ws->block);
        apply_later_swaps(lu, &window, left);
        window_store(ws, left, left + ws->block);
    }
}

int64_t dense_lu(const struct operands *operands, struct tiles a, int64_t *pivots)
{
    const struct dense_tuning *tuning = dense_tuning(operands);
    struct dense_workspace ws;
    struct lu lu = {&ws, pivots, .steps = diagonal_length(&a)};
    const struct dense_routine routine = {reserve,
                                          &lu,
                                          .block =
                                              panel_block(&tuning->lu_panels[a.type], lu.steps),
                                          .widest_panel = larger(1, lu.steps),
                                          .vendor_columns = tuning->vendor_lu_order[a.type],
                                          .aligned = true,
                                          .own_panels = true};
    int exponent = 0;
    if (workspace_open(&ws, operands, a, routine) &&
        find_scaling(&ws, REGION_ALL, false, "the matrix", &exponent)) {
        factor_windows(&lu, exponent);
        operands_report(operands, 1);
    }
    workspace_close(&ws);
    return lu.info;
}
