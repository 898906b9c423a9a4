/* Blocked Householder QR and least squares of one member by a thread block, as LAPACK's geqrf and
 * gels. It looks ahead by one panel: in each phase one warp updates and factors the next four
 * columns, while the others apply the last four reflectors to the trailing matrix. So a panel costs
 * one barrier. */

struct householder {
    const struct thread_block *c;
    struct view a, x; /* x takes the reflectors too, and may have no columns */
    struct wy_factor *wy_factors;
    int ring; /* panel p's factor is at p & ring */
    int steps, left, items, groups;
};

BODY struct wy_factor *wy_at(const struct householder *h, int left)
{
    return h->wy_factors + (left / WY_WIDTH & h->ring);
}

/* The columns from `left` on that hold reflectors. */
BODY struct view panel_at(const struct householder *h, int left)
{
    struct view panel = trailing(h->a, left, left);
    panel.columns = min_int(WY_WIDTH, h->steps - left);
    return panel;
}

/* A panel takes as long as this many tiles, so its warp gets no tile in the next passes. */
enum { PANEL_COST = 3 };

/* X = (I - V T^H V^H) X for the panel at `left`. Item 0 has the next panel as X, and then factors
 * it. The other items have the tiles of the columns after that, and those of x. */
BODY void advance_panel(const struct householder *h, int number, struct group g)
{
    int item = number;
    UNROLLED_FOR (pass, 1, PANEL_COST) {
        if (number == pass * h->groups)
            return;
        item -= number > pass * h->groups;
    }
    if (item >= h->items)
        return;
    const int next = min_int(h->left + WY_WIDTH, h->steps),
              rest = min_int(next + WY_WIDTH, h->steps);
    const int tiles = count_tiles(h->a.columns - rest);
    struct view part = item <= tiles ? h->a : h->x;
    const int first =
        item == 0 ? next
                  : (item <= tiles ? rest : -tiles * TILE_COLUMNS) + (item - 1) * TILE_COLUMNS;
    part.columns = item == 0 ? rest : min_int(first + TILE_COLUMNS, part.columns);
    NO_UNROLL
    for (int j = first; h->left >= 0 && j < part.columns; j += TILE_COLUMNS)
        reflect_tile(g, panel_at(h, h->left), wy_at(h, h->left), true, trailing(part, h->left, j));
    if (item > 0 || next == rest)
        return;
    struct wy_factor *q = wy_at(h, next);
    factor_qr_panel(g, panel_at(h, next), q);
    for (int k = g.lane; h->c->args->routine == BATCH_QR && k < rest - next; k += g.size)
        LISTED(scalar, h->c->args, h->c->k, next + k) = q->tau[k];
}

/* A lane's part of |R(:, j)|^2 / r_jj^2. */
BODY scalar rank_part(const struct householder *h, int j, int lane)
{
    const real diagonal = real_part(ENTRY_OF(h->a, j, j));
    real ratio = diagonal == 0 ? (real)INFINITY : 0;
    NO_UNROLL
    for (int i = lane; i <= j; i += LANES)
        ratio += squared(over_real(ENTRY_OF(h->a, i, j), diagonal));
    return make_scalar(ratio, 0);
}

BODY void rank_finish(const struct householder *h, int j, int lane, scalar ratio)
{
    if (lane == 0 && is_dependent(real_part(ratio), h->a.rows, h->a.columns))
        mark_line(h->c, j);
}

/* A = Q R and x = Q^H x. Returns the position from 1 of the first dependent column, or 0. */
BODY int64_t factor_by_reflectors(struct householder *h)
{
    h->steps = min_int(h->a.rows, h->a.columns);
    h->groups = h->c->args->launch.threads / WARP_THREADS;
    for (h->left = -WY_WIDTH; h->left < h->steps; h->left += WY_WIDTH) {
        const int rest = h->a.columns - min_int(h->left + 2 * WY_WIDTH, h->steps);
        h->items = 1 + (h->left < 0 ? 0 : count_tiles(rest) + count_tiles(h->x.columns));
        GROUP_PHASE(advance_panel, h, h->items + PANEL_COST - 1);
    }
    SUM_PHASE(rank_part, rank_finish, h, h->steps);
    return first_marked_line(h->c);
}

/* Only R has the matrix's scale. */
BODY void store_factors(struct view v, struct view work, int exponent)
{
    scale_entries(work, REGION_UPPER, exponent, false);
    copy_region(v, work, REGION_ALL);
}

BATCHED_ROUTINE(batched_qr)
{
    struct householder h = {c, m->views[0], m->views[0], (struct wy_factor *)c->scratch, 1, 0, 0, 0,
                            0};
    int exponent;
    h.x.columns = 0;
    if (!stage_scaled(c, m->views[0], REGION_ALL, &h.a, &exponent))
        return HOIST_INFO_NOT_FINITE;
    const int64_t info = factor_by_reflectors(&h);
    store_factors(m->views[0], h.a, exponent);
    return info;
}

BODY void clear_column(const struct view *v, int j, int lane)
{
    for (int i = lane; i < v->rows; i += LANES)
        ENTRY_OF(*v, i, j) = from_real(0);
}

/* x = Q x */
BODY void apply_q_to_tile(const struct householder *h, int tile, struct group g)
{
    for (int left = (h->steps + WY_WIDTH - 1) / WY_WIDTH * WY_WIDTH; (left -= WY_WIDTH) >= 0;)
        reflect_tile(g, panel_at(h, left), wy_at(h, left), false,
                     trailing(h->x, left, tile * TILE_COLUMNS));
}

/* x = Q^H x */
BODY void apply_adjoint_to_tile(const struct householder *h, int tile, struct group g)
{
    for (int left = 0; left < h->steps; left += WY_WIDTH)
        reflect_tile(g, panel_at(h, left), wy_at(h, left), true,
                     trailing(h->x, left, tile * TILE_COLUMNS));
}

enum { REGISTER_ORDER = 128, LANE_UNKNOWNS = REGISTER_ORDER / WARP };

/* x = R^-1 x for one column, which the warp keeps in its registers. */
BODY void substitute_in_registers(const struct householder *h, int column, struct group g)
{
    scalar x[LANE_UNKNOWNS];
    UNROLLED_FOR (r, 0, LANE_UNKNOWNS)
        x[r] =
            g.lane + r * WARP < h->steps ? ENTRY_OF(h->x, g.lane + r * WARP, column) : from_real(0);
    group_sync(g);
    UNROLLED_FOR (back, 0, LANE_UNKNOWNS) {
        const int part = LANE_UNKNOWNS - 1 - back;
        UNROLL_2
        for (int j = min_int(h->steps, (part + 1) * WARP) - 1; j >= part * WARP; j--) {
            const scalar solved =
                quotient(group_read_scalar(g, x[part], j % WARP), ENTRY_OF(h->a, j, j));
            UNROLLED_FOR (r, 0, part + 1) {
                const int i = g.lane + r * WARP;
                const scalar less = minus_product(x[r], ENTRY_OF(h->a, min_int(i, j), j), solved);
                x[r] = r < part || i < j ? less : (i == j ? solved : x[r]);
            }
        }
    }
    UNROLLED_FOR (r, 0, LANE_UNKNOWNS)
        if (g.lane + r * WARP < h->steps)
            ENTRY_OF(h->x, g.lane + r * WARP, column) = x[r];
}

/* With a = Q R, x = R^-1 Q^H x or, if `wide`, Q R^-H x. Q^H may be `applied` already. */
BODY void solve_by_reflectors(const struct householder *h, bool wide, bool applied)
{
    const struct view rest = trailing(h->x, h->steps, 0);
    const int tiles = count_tiles(h->x.columns);
    struct triangular r = {h->a, h->x, false, false, true};
    r.t.rows = h->steps;
    if (wide)
        LANE_PHASE(clear_column, &rest, rest.columns);
    else if (!applied)
        GROUP_PHASE(apply_adjoint_to_tile, h, tiles);
    if (!wide && h->steps <= REGISTER_ORDER && h->x.columns <= TILE_COLUMNS)
        GROUP_PHASE(substitute_in_registers, h, h->x.columns);
    else
        apply_triangle(wide ? transposed_triangle(r, true) : r);
    if (wide)
        GROUP_PHASE(apply_q_to_tile, h, tiles);
}

/* min |A x - b| or, for a wide A, the solution of least norm. A wide A is the transpose of a tall
 * one, and the conjugate of x solves that one's adjoint. B must stay as it is until A's rank is
 * known, so only a staged copy takes the reflectors during the factorization. */
BATCHED_ROUTINE(batched_least_squares)
{
    const bool wide = m->views[0].rows < m->views[0].columns, staged = c->staged;
    const struct view tall = wide ? transposed(m->views[0]) : m->views[0], b = m->views[1];
    const struct view x = reserve_shared(c, b);
    struct view given = b, top = x;
    struct householder h = {c, tall, x, (struct wy_factor *)c->scratch, -1, 0, 0, 0, 0};
    given.rows = top.rows = m->views[0].rows;
    copy_region(top, given, REGION_ALL);
    const double largest = largest_part(c, top, REGION_ALL);
    int exponent;
    if (!isfinite(largest) || !stage_scaled(c, tall, REGION_ALL, &h.a, &exponent))
        return HOIST_INFO_NOT_FINITE;
    if (staged)
        scale_entries(top, REGION_ALL, -scaling_exponent(largest), wide);
    h.x.columns = staged && !wide ? x.columns : 0;
    const int64_t info = factor_by_reflectors(&h);
    if (info == 0) {
        if (!staged)
            scale_entries(top, REGION_ALL, -scaling_exponent(largest), wide);
        h.x = x;
        solve_by_reflectors(&h, wide, staged);
        top.rows = m->views[0].columns;
        scale_entries(top, REGION_ALL, scaling_exponent(largest) - exponent, wide);
        scale_entries(trailing(x, top.rows, 0), REGION_ALL, scaling_exponent(largest), false);
        copy_region(b, x, REGION_ALL);
    }
    store_factors(tall, h.a, exponent);
    return info;
}

DEFINE_BATCHED_BODY(batched_qr)
DEFINE_BATCHED_BODY(batched_least_squares)
