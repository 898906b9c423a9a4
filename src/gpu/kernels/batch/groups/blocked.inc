/* LU, Cholesky and their solves for one large member by a thread block, in place. The
 * factorizations are right-looking. A panel is factored in shared memory, and from there updates
 * the trailing matrix through tiles in registers: an entry of that is read and written once for
 * each panel. Its terms come in the same order for any width of panel.
 *
 * LU does not swap rows in the trailing matrix, but reads them from where they were. The columns on
 * the left are permuted once, at the end. */

/* A warp is 8 by 4 lanes, and each has 4 by TILE_WIDTH entries. */
enum {
    LANES_DOWN = 8,
    LANES_ACROSS = WARP_THREADS / LANES_DOWN,
    TILE_HEIGHT = PRODUCT_ROWS / LANES_DOWN,
    TILE_WIDTH = sizeof(scalar) > 8 ? 4 : 8,
    PRODUCT_COLUMNS = TILE_WIDTH * LANES_ACROSS
};

/* C -= L U, where row i of C is read from row sources[i] - u.rows. Without sources it is
 * C -= L conj(U), in the lower triangle. */
struct trailing_update {
    struct view c, l, u;
    const int *sources;
    bool hermitian;
};

BODY void update_lane_tile(const struct trailing_update *p, int top, int left)
{
    scalar x[TILE_HEIGHT][TILE_WIDTH], column[TILE_HEIGHT];
    int ends[TILE_HEIGHT];
    UNROLLED_FOR (r, 0, TILE_HEIGHT) {
        const int i = top + r * LANES_DOWN;
        const int source = i >= p->c.rows ? 0 : (p->hermitian ? i : p->sources[i] - p->u.rows);
        ends[r] = i >= p->c.rows ? 0 : (p->hermitian ? i + 1 : p->c.columns) - left;
        UNROLLED_FOR (q, 0, TILE_WIDTH)
            x[r][q] = q * LANES_ACROSS < ends[r] ? ENTRY_OF(p->c, source, left + q * LANES_ACROSS)
                                                 : from_real(0);
    }
    UNROLL_2
    for (int k = 0; k < p->u.rows; k++) {
        UNROLLED_FOR (r, 0, TILE_HEIGHT)
            column[r] = ENTRY_OF(p->l, top + r * LANES_DOWN, k);
        UNROLLED_FOR (q, 0, TILE_WIDTH) {
            const scalar factor =
                conjugate_if(p->hermitian, ENTRY_OF(p->u, k, left + q * LANES_ACROSS));
            UNROLLED_FOR (r, 0, TILE_HEIGHT)
                x[r][q] = minus_product(x[r][q], column[r], factor);
        }
    }
    UNROLLED_FOR (r, 0, TILE_HEIGHT)
        UNROLLED_FOR (q, 0, TILE_WIDTH)
            if (q * LANES_ACROSS < ends[r])
                ENTRY_OF(p->c, top + r * LANES_DOWN, left + q * LANES_ACROSS) = x[r][q];
}

/* The warps take tiles in turn, column by column. It ends in a barrier. */
BODY void update_trailing(struct lanes t, const struct trailing_update *p)
{
    const int tiles_down = (p->c.rows + PRODUCT_ROWS - 1) / PRODUCT_ROWS;
    int tile = t.lane / WARP;
    NO_UNROLL
    for (int left = 0; left < p->c.columns; left += PRODUCT_COLUMNS) {
        NO_UNROLL
        for (tile += p->hermitian ? left / PRODUCT_ROWS : 0; tile < tiles_down;
             tile += t.size / WARP) {
            NO_UNROLL
            for (int lane = t.group.lane; lane < WARP_THREADS; lane += WARP)
                update_lane_tile(p, tile * PRODUCT_ROWS + lane % LANES_DOWN,
                                 left + lane / LANES_DOWN);
        }
        tile -= tiles_down;
    }
    lanes_sync(t);
}

/* Only a member that has all of a multiprocessor's shared memory can get less than USUAL_PANEL, or
 * 0 if not even STEP_COLUMNS fit. Cholesky of one that has half or more is bound by the traffic of
 * its trailing matrix, and takes wider panels. Both depend on the member's size class alone. */
BODY int panel_width(const struct batch_args *a, int rows)
{
    enum { WIDE_PANEL = 48, WIDE_FROM_ROWS = 160 };
    const bool wide = a->routine == BATCH_CHOLESKY && rows >= WIDE_FROM_ROWS &&
                      a->launch.threads >= MAX_BLOCK_THREADS / 2;
    int width = wide ? (int)WIDE_PANEL : (int)USUAL_PANEL;
    while (width > 0 &&
           panel_bytes(a->routine, sizeof(scalar), rows, width) > a->launch.shared_bytes)
        width -= STEP_COLUMNS;
    return width;
}

BODY int64_t blocked_cholesky_routine(struct lanes t, const struct batch_args *args, int64_t k,
                                      const struct member *m, char *shared)
{
    struct view a = named_triangle(args, m->views[0]);
    const struct scaling s = scale_into_range(t, &a, REGION_LOWER);
    const bool staged = panel_width(args, a.rows) > 0;
    int info = staged ? 0 : factor_cholesky(t, a);
    (void)k;
    NO_UNROLL
    for (int left = 0, width = 0; staged && left < a.rows; left += width) {
        width = panel_width(args, a.rows - left);
        const struct view rest = trailing(a, left, left),
                          l = shared_view((scalar *)shared, rest.rows, min_int(width, rest.rows));
        /* (A11; A21) = (L11; L21) L11^H */
        load_region(t, l, rest, REGION_LOWER);
        const int failed = factor_cholesky(t, l);
        store_region(t, l, rest, REGION_LOWER);
        info = failed > 0 ? left + failed : 0;
        if (failed > 0 || l.columns == rest.rows)
            break;
        /* A22 -= L21 L21^H */
        const struct view l21 = trailing(l, width, 0);
        const struct trailing_update p = {trailing(rest, width, width), l21, transposed(l21), NULL,
                                          true};
        update_trailing(t, &p);
    }
    scale_region(t, a, REGION_LOWER, s.exponent / 2, false);
    return s.finite ? (int64_t)info : (int64_t)HOIST_INFO_NOT_FINITE;
}

struct blocked_lu {
    const struct batch_args *args;
    int64_t k;
    struct view a;
    int *pivots, *sources;
    scalar *room;
    int width, room_entries;
};

/* Follows the rows from `left` on back through the swaps of the panel there, to where they were
 * before. Positions count from `origin`. Rows from `traced` on have come through later panels. */
BODY void trace_rows(struct lanes t, const struct blocked_lu *f, int left, int origin, int traced)
{
    const int count = min_int(f->width, min_int(f->a.rows, f->a.columns) - left);
    for (int j = t.lane; j < count; j += t.size)
        f->pivots[j] = (int)LISTED(int64_t, f->args, f->k, left + j) - 1 - origin;
    lanes_sync(t);
    NO_UNROLL
    for (int i = left - origin + t.lane; i < f->a.rows - origin; i += t.size) {
        int row = i < traced - origin ? i : f->sources[i];
        UNROLL_4
        for (int j = count - 1; j >= 0; j--) {
            const int own = left - origin + j, pivot = f->pivots[j];
            row = row == own ? pivot : (row == pivot ? own : row);
        }
        f->sources[i] = row;
    }
    lanes_sync(t);
}

/* staged(i, :) = own(sources[i], :) */
BODY void gather_rows(struct lanes t, struct view staged, struct view own, const int *sources)
{
    const struct lane_grid grid = spread_lanes(t, staged.rows);
    NO_UNROLL
    for (int i = grid.row; i < staged.rows; i += grid.row_step) {
        const int source = sources[i];
        UNROLL_2
        for (int j = grid.column; j < staged.columns; j += grid.column_step)
            copy_to_shared(&ENTRY_OF(staged, i, j), &ENTRY_OF(own, source, j));
    }
    await_shared_copies();
    lanes_sync(t);
}

/* U12 = L11^-1 (P A)12 and A22 = (P A)22 - L21 U12, in as many columns at a time as there is room
 * for. A row that a swap moves down comes from A12, so U12 is stored last. */
BODY void update_right_columns(struct lanes t, const struct blocked_lu *f, struct view l,
                               struct view rest)
{
    const int taken = (int)shared_entries(l.rows, l.columns),
              most = (f->room_entries - taken) / (l.columns | 1) / PRODUCT_ROWS * PRODUCT_ROWS;
    NO_UNROLL
    for (int j = l.columns; j < rest.columns; j += most) {
        const struct view u = shared_view(f->room + taken, l.columns,
                                          min_int(most, rest.columns - j)),
                          part = leading_part(trailing(rest, 0, j), rest.rows, u.columns);
        gather_rows(t, u, part, f->sources);
        NO_UNROLL
        for (int top = 0; top < u.rows; top += STEP_COLUMNS)
            substitution_step(t, l, true, false, u, top, 2);
        const struct trailing_update p = {trailing(part, u.rows, 0), trailing(l, u.rows, 0), u,
                                          f->sources + u.rows, false};
        update_trailing(t, &p);
        store_region(t, u, part, REGION_ALL);
    }
}

BODY int factor_by_panels(struct lanes t, const struct blocked_lu *f)
{
    const int steps = min_int(f->a.rows, f->a.columns);
    int info = 0, left = 0;
    NO_UNROLL
    for (; left < steps; left += f->width) {
        const struct view rest = trailing(f->a, left, left),
                          l = shared_view(f->room, rest.rows, min_int(f->width, steps - left));
        /* P (A11; A21) = (L11; L21) U11 */
        load_region(t, l, rest, REGION_ALL);
        const int zero = factor_lu(t, f->args, f->k, l, left);
        info = info == 0 && zero > 0 ? left + zero : info;
        store_region(t, l, rest, REGION_ALL);
        trace_rows(t, f, left, left, f->a.rows);
        update_right_columns(t, f, l, rest);
    }
    /* Each panel of L takes the swaps of all later ones. */
    NO_UNROLL
    for (int traced = f->a.rows; (left -= f->width) > 0; traced = left) {
        const struct view panel = trailing(f->a, 0, left - f->width),
                          l = shared_view(f->room, f->a.rows - left, f->width);
        trace_rows(t, f, left, 0, traced);
        gather_rows(t, l, panel, f->sources + left);
        store_region(t, l, trailing(panel, left, 0), REGION_ALL);
    }
    return info;
}

BODY int64_t blocked_lu_routine(struct lanes t, const struct batch_args *args, int64_t k,
                                const struct member *m, char *shared)
{
    struct view a = m->views[0];
    const struct scaling s = scale_into_range(t, &a, REGION_ALL);
    const int width = panel_width(args, a.rows),
              first = width > 0 ? (int)permutation_bytes(a.rows) : 0;
    const struct blocked_lu f = {args,
                                 k,
                                 a,
                                 (int *)shared,
                                 (int *)shared + USUAL_PANEL,
                                 (scalar *)(shared + first),
                                 width,
                                 (int)((args->launch.shared_bytes - first) / (int)sizeof(scalar))};
    const int info = width > 0 ? factor_by_panels(t, &f) : factor_lu(t, args, k, a, 0);
    /* Only U has the matrix's scale. */
    scale_region(t, a, REGION_UPPER, s.exponent, false);
    return s.finite ? (int64_t)info : (int64_t)HOIST_INFO_NOT_FINITE;
}

/* NaN or infinity in the factors always reaches X. So if B is staged, they are searched only when X
 * is not finite, and are otherwise read once. */
BODY int64_t blocked_solve_routine(struct lanes t, const struct batch_args *args, int64_t k,
                                   const struct member *m, char *shared)
{
    const bool staged = args->launch.staged;
    const enum region region = args->routine == BATCH_LU_SOLVE ? REGION_ALL : REGION_LOWER;
    const struct view factors = named_triangle(args, m->views[0]), b = m->views[1],
                      x = staged ? shared_view((scalar *)shared, b.rows, b.columns) : b;
    if (staged)
        load_region(t, x, b, REGION_ALL);
    const int largest = largest_exponent(t, x, REGION_ALL);
    int64_t info = check_factors(t, args, k, factors);
    info = info == 0 && largest == NOT_FINITE ? (int64_t)HOIST_INFO_NOT_FINITE : info;
    const bool hopeful = staged && info == 0 && x.columns > 0;
    if (!hopeful && largest_exponent(t, factors, region) == NOT_FINITE)
        return HOIST_INFO_NOT_FINITE;
    if (info != 0)
        return info;
    solve_with_factors(t, args, k, factors, x, largest);
    if (hopeful && largest_exponent(t, x, REGION_ALL) == NOT_FINITE &&
        largest_exponent(t, factors, region) == NOT_FINITE)
        return HOIST_INFO_NOT_FINITE;
    if (staged)
        store_region(t, x, b, REGION_ALL);
    return 0;
}

BODY bool is_in_blocked_class(const struct batch_args *a, const struct member *m)
{
    const int64_t bytes = blocked_footprint(a, sizeof(scalar), m->extents);
    return longest_side(m->extents) > GROUP_SIDE && bytes > a->launch.above &&
           bytes <= a->launch.up_to;
}

/* Block number `first` loops over the members with the grid's stride. */
#define DEFINE_BLOCKED_BODY(name)                                                                  \
    BODY void name##_body(const struct batch_args *a, int64_t first, struct warp_results *results, \
                          char *shared)                                                            \
    {                                                                                              \
        const struct lanes t = lanes_of_block(results);                                            \
        for (int64_t k = first; k < a->count; k += a->launch.blocks) {                             \
            const struct member m = find_member(a, k);                                             \
            if (!m.bad && !is_in_blocked_class(a, &m))                                             \
                continue;                                                                          \
            const int64_t info =                                                                   \
                m.bad ? (int64_t)HOIST_INFO_BAD_MEMBER : name##_routine(t, a, k, &m, shared);      \
            if (t.lane == 0)                                                                       \
                a->info[k] = info;                                                                 \
            lanes_sync(t);                                                                         \
        }                                                                                          \
    }

DEFINE_BLOCKED_BODY(blocked_lu)
DEFINE_BLOCKED_BODY(blocked_cholesky)
DEFINE_BLOCKED_BODY(blocked_solve)
