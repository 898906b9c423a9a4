/* LU with partial pivoting: right-looking inside a slab, with one panel of look-ahead, and
 * left-looking from slab to slab.
 *
 * A panel is gathered on the owner of its top block, so pivoting is exact and costs no message per
 * column. Swaps reach the columns to the left only at the end, as one permutation for each block
 * column. An owner sends and receives about n^2 (1 / P + 1 / Q) entries. */
#include "dense/factor/algorithms.h"

struct lu {
    struct engine *e;
    int64_t *pivots, info;
    int64_t steps; /* the number of pivots */
    bool scaled;
};

/* The slab with the last pivot gets all its swaps before it is stored. The others are stored as
 * they were factored, so their columns can leave early. */
static bool has_last_pivot(const struct lu *lu, int64_t left)
{
    return left + lu->e->slab >= lu->steps;
}

/* Gives each block column of a slab the swaps that came after it. */
static void catch_up(const struct lu *lu, const struct tiles *slab, int64_t left)
{
    const int64_t nb = lu->e->block;
    for (int64_t k = 0; k < tiles_columns(slab) && left + k + nb < lu->steps; k += nb) {
        const struct tiles column = tiles_part(*slab, 0, tiles_rows(slab), k, k + nb);
        swap_rows(lu->e, &column, lu->pivots, left + k + nb, lu->steps, false);
    }
}

/* Factors a panel whose top is row `first` of the whole matrix, and shares its pivots. */
static void factor_panel(struct lu *lu, const struct tiles *panel, int64_t first)
{
    struct engine *e = lu->e;
    const int64_t rows = tiles_rows(panel), width = tiles_columns(panel);
    const bool root = owns(panel, 0, 0) && owns(panel, 1, 0), spread = panel->axes[0].count > 1;
    const struct tiles whole = spread ? gather_panel(e, panel) : *panel;
    int32_t info = 0;
    int64_t *pivots = lu->pivots + first;
    if (root) {
        block_factor(e, FACTOR_LU, tiles_local(&whole), e->factor.list);
        gpu_download(e->panel_queue, &info, e->factor.info, sizeof info);
        gpu_download(e->panel_queue, pivots, e->factor.list, width * (int64_t)sizeof *pivots);
    }
    share_from(e, panel, 0, 0, &info, sizeof info);
    share_from(e, panel, 0, 0, pivots, width * (int64_t)sizeof *pivots);
    if (spread)
        redistribute(&e->redistributor, panel, &whole);
    /* After a fault the pivots mean nothing, but must still be rows. */
    for (int64_t i = 0; i < width; i++)
        pivots[i] = first + smaller(larger(pivots[i], i + 1), rows);
    if (lu->info == 0 && info > 0)
        lu->info = first + info;
}

/* Factors a slab's panel at column k, and brings it to every grid column. `left` is the slab's
 * first column in the whole matrix, and so also the row where its diagonal starts. */
static struct block next_panel(struct lu *lu, const struct tiles *slab, int64_t left, int64_t k,
                               int64_t end)
{
    const struct tiles panel = tiles_part(*slab, left + k, tiles_rows(slab), k, end);
    factor_panel(lu, &panel, left + k);
    return fetch_panel(lu->e, &panel, &panel, 0, lu->e->buffers[lu->e->turn].column);
}

static void factor_slab(struct lu *lu, const struct tiles *slab, int64_t left)
{
    struct engine *e = lu->e;
    const int64_t m = tiles_rows(slab), n = tiles_columns(slab), steps = smaller(n, m - left),
                  nb = e->block;
    if (steps <= 0)
        return;
    engine_turn(e);
    engine_order(e, e->main, e->panel_queue);
    struct block l = next_panel(lu, slab, left, 0, smaller(nb, steps));
    for (int64_t k = 0; k < steps; k += nb) {
        const int64_t end = smaller(k + nb, steps), next = smaller(end + nb, steps);
        const struct tiles right = tiles_part(*slab, 0, m, end, n),
                           u = tiles_part(*slab, left + k, left + end, end, n);
        const struct tiles rest = tiles_part(*slab, left + end, m, end, n);
        const struct block c = tiles_local(&rest),
                           below = block_part(e->type, l, l.rows - c.rows, l.rows, 0, l.columns);
        engine_ready(e);
        swap_rows(e, &right, lu->pivots, left + k, left + end, false);
        block_solve(e->main, e->type, false, (struct triangle){true, true},
                    block_part(e->type, l, 0, l.rows - c.rows, 0, l.columns), tiles_local(&u));
        const struct block y = spread_rows(e, &u, e->buffers[e->turn].row);

        /* The next panel's columns go first, so that it can be factored beside the rest. */
        const int64_t cuts[] = {0, own_before(&rest, 1, next - end), c.columns};
        for (int part = 0; part < 2; part++) {
            block_multiply(e->main, e->type, NUMBER(-1), below,
                           block_part(e->type, y, 0, y.rows, cuts[part], cuts[part + 1]), NUMBER(1),
                           block_part(e->type, c, 0, c.rows, cuts[part], cuts[part + 1]));
            if (part == 0)
                engine_order(e, e->main, e->panel_queue);
        }
        report_columns(e, left + end);
        engine_turn(e);
        if (next > end)
            l = next_panel(lu, slab, left, end, next);
        engine_retire(e, left, 0, 0, lu->scaled || has_last_pivot(lu, left) ? 0 : k);
    }
    if (has_last_pivot(lu, left))
        catch_up(lu, slab, left);
}

/* Each stored part of L has only the swaps up to its own, so those come just before it. */
static void apply_earlier_slabs(struct lu *lu, const struct tiles *slab, int64_t left)
{
    struct engine *e = lu->e;
    const int64_t m = tiles_rows(slab);
    for (int64_t begin = 0, end; begin < smaller(left, m); begin = end) {
        end = has_last_pivot(lu, begin - begin % e->slab) ? m : begin + e->block;
        const struct tiles l = tiles_part(e->target, begin, m, begin, end),
                           b = tiles_part(*slab, begin, m, 0, tiles_columns(slab));
        swap_rows(e, slab, lu->pivots, begin, end, false);
        solve_triangular(e, (struct triangle){true, true}, &l, &b);
    }
}

int64_t factor_lu(struct engine *e, int exponent, int64_t *pivots)
{
    const int64_t m = tiles_rows(&e->target), n = tiles_columns(&e->target);
    struct lu lu = {e, pivots, 0, smaller(m, n), exponent != 0};
    for (int64_t left = 0; left < n; left += e->slab) {
        const struct tiles slab = engine_load(e, left, 0);
        rescale(e, &slab, REGION_ALL, -exponent);
        apply_earlier_slabs(&lu, &slab, left);
        factor_slab(&lu, &slab, left);
        rescale_upper(e, &slab, left, exponent);
        engine_store(e, left, 0);
    }
    for (int64_t left = 0; !has_last_pivot(&lu, left); left += e->slab) {
        const struct tiles slab = engine_load(e, left, left + e->block);
        catch_up(&lu, &slab, left);
        engine_store(e, left, left + e->block);
    }
    return lu.info;
}
