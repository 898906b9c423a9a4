/* The lanes that share one member: a few neighbours in a warp, or a whole thread block. On the host
 * there is one. No floating-point sum crosses lanes, so results do not depend on their number.
 *
 * The groups of a warp run in lockstep. A loop that synchronizes goes on while any of their members
 * needs it, and a member that has ended or failed takes part as an empty matrix. */

/* Elimination goes by this many columns, whose multipliers a lane keeps in registers. */
enum { STEP_COLUMNS = 4 };

/* What the warps of a block tell each other. */
struct warp_results {
    uint64_t keys[MAX_BLOCK_THREADS / WARP_THREADS];
    int places[MAX_BLOCK_THREADS / WARP_THREADS];
};

struct lanes {
    int lane, size;
    struct group group; /* those of them in this warp */
    bool whole_block;
    struct warp_results *results; /* of a whole block, if it is to find maxima */
};

BODY struct lanes lanes_of_group(struct group g)
{
    const struct lanes t = {g.lane, g.size, g, false, NULL};
    return t;
}

BODY struct lanes lanes_of_block(struct warp_results *results)
{
    const struct lanes t = {block_thread(), block_threads(), warp_of_thread(), true, results};
    return t;
}

BODY void lanes_sync(struct lanes t)
{
    if (t.whole_block)
        block_sync();
    else
        group_sync(t.group);
}

/* Whether `yes`, on which a member's lanes agree, holds for any member in lockstep. */
BODY bool any_member(struct lanes t, bool yes)
{
    return t.whole_block ? yes : warp_any(t.group, yes);
}

/* A lane's first row and column of a matrix, and its steps. */
struct lane_grid {
    int row, row_step, column, column_step;
};

/* Neighbours take neighbouring rows. If there are too few rows, they share out the columns too. */
BODY struct lane_grid spread_lanes(struct lanes t, int rows)
{
    const struct lane_grid by_rows = {t.lane, t.size, 0, 1};
    if (2 * rows > t.size)
        return by_rows;
    const int shift = bit_length(max_int(rows - 1, 0)), columns = t.size >> shift;
    const struct lane_grid grid = {t.lane & ((1 << shift) - 1), 1 << shift,
                                   t.lane >> shift < columns ? t.lane >> shift : INT32_MAX,
                                   columns};
    return grid;
}

/* Rows i[0..1] of C -= L U, in `together` columns from j on that lie `step` apart. Past the edge a
 * row or column repeats, and gets the same entries twice. */
BODY void subtract_from_tile(struct view c, const int i[2], scalar l[2][STEP_COLUMNS],
                             struct view u, int j, int step, int together, bool hermitian)
{
    const int columns[] = {j, j + step < c.columns ? j + step : j};
    scalar x[2][2];
    UNROLLED_FOR (q, 0, together) {
        UNROLLED_FOR (r, 0, 2)
            x[r][q] = ENTRY_OF(c, i[r], columns[q]);
        UNROLLED_FOR (k, 0, STEP_COLUMNS) {
            const scalar factor = conjugate_if(hermitian, ENTRY_OF(u, k, columns[q]));
            UNROLLED_FOR (r, 0, 2)
                x[r][q] = minus_product(x[r][q], l[r][k], factor);
        }
    }
    UNROLLED_FOR (q, 0, together)
        UNROLLED_FOR (r, 0, 2)
            if (!hermitian || columns[q] <= i[r])
                ENTRY_OF(c, i[r], columns[q]) = x[r][q];
}

/* C -= L U or conj(L) U, where L has STEP_COLUMNS columns. If `hermitian`, it is L conj(U), in the
 * lower triangle only. A lane takes one or two columns `together`. */
BODY void subtract_step(struct lanes t, struct view c, struct view l, bool conjugated,
                        struct view u, int together, bool hermitian)
{
    const struct lane_grid grid = spread_lanes(t, (c.rows + 1) / 2);
    NO_UNROLL
    for (int top = grid.row; top < c.rows && grid.column < c.columns; top += 2 * grid.row_step) {
        const int i[] = {top, top + grid.row_step < c.rows ? top + grid.row_step : top};
        const int end = hermitian ? min_int(i[1] + 1, c.columns) : c.columns;
        scalar multipliers[2][STEP_COLUMNS];
        UNROLLED_FOR (r, 0, 2)
            UNROLLED_FOR (k, 0, STEP_COLUMNS)
                multipliers[r][k] = conjugate_if(conjugated, ENTRY_OF(l, i[r], k));
        NO_UNROLL
        for (int j = grid.column; j < end; j += together * grid.column_step)
            subtract_from_tile(c, i, multipliers, u, j, grid.column_step, together, hermitian);
    }
}
