/* QR and least squares of one member by its crew. In each round one group brings the next four
 * columns up to date and factors them, while the others apply the last four reflectors. */

struct householder {
    const struct crew *c;
    struct view a, x; /* x takes the reflectors too, and may have no columns */
    struct quartet *quartets;
    int ring; /* quartet number p is at p & ring */
    int steps, left, items, groups;
};

BODY struct quartet *quartet_at(const struct householder *h, int left)
{
    return h->quartets + (left / QUARTET & h->ring);
}

/* The columns from `left` on that hold reflectors. */
BODY struct view panel_at(const struct householder *h, int left)
{
    struct view panel = corner(h->a, left, left);
    panel.columns = lesser(QUARTET, h->steps - left);
    return panel;
}

/* A panel takes as long as this many strips, so its group sits out the next turns. */
enum { PANEL_TURNS = 3 };

/* Item 0 has the next panel. Then come the strips of the columns after it, and those of x. */
BODY void advance_panel(const struct householder *h, int number, struct group g)
{
    int item = number;
    EVERY (turn, 1, PANEL_TURNS) {
        if (number == turn * h->groups)
            return;
        item -= number > turn * h->groups;
    }
    if (item >= h->items)
        return;
    const int next = lesser(h->left + QUARTET, h->steps), rest = lesser(next + QUARTET, h->steps);
    const int strips = strips_of(h->a.columns - rest);
    struct view part = item <= strips ? h->a : h->x;
    const int first =
        item == 0 ? next : (item <= strips ? rest : -strips * STRIP) + (item - 1) * STRIP;
    part.columns = item == 0 ? rest : lesser(first + STRIP, part.columns);
    ROLLED
    for (int j = first; h->left >= 0 && j < part.columns; j += STRIP)
        reflect_strip(g, panel_at(h, h->left), quartet_at(h, h->left), true,
                      corner(part, h->left, j));
    if (item > 0 || next == rest)
        return;
    struct quartet *q = quartet_at(h, next);
    make_quartet(g, panel_at(h, next), q);
    for (int k = g.lane; h->c->args->routine == BATCH_QR && k < rest - next; k += g.size)
        LISTED(scalar, h->c->args, h->c->k, next + k) = q->tau[k];
}

BODY scalar rank_part(const struct householder *h, int j, int lane)
{
    const real diagonal = real_part(ENTRY_OF(h->a, j, j));
    real ratio = diagonal == 0 ? (real)INFINITY : 0;
    ROLLED
    for (int i = lane; i <= j; i += LANES)
        ratio += squared(over_real(ENTRY_OF(h->a, i, j), diagonal));
    return make_scalar(ratio, 0);
}

BODY void rank_finish(const struct householder *h, int j, int lane, scalar ratio)
{
    const int longer = h->a.rows > h->a.columns ? h->a.rows : h->a.columns;
    const double tolerance = (longer > 8 ? longer : 8) * REAL_EPSILON;
    if (lane == 0 && !(real_part(ratio) * tolerance * tolerance < 1))
        mark_line(h->c, j);
}

/* Returns the position of the first dependent column. */
BODY int64_t factor_by_reflectors(struct householder *h)
{
    h->steps = lesser(h->a.rows, h->a.columns);
    h->groups = h->c->args->launch.threads / WARP_CREW;
    for (h->left = -QUARTET; h->left < h->steps; h->left += QUARTET) {
        const int rest = h->a.columns - lesser(h->left + 2 * QUARTET, h->steps);
        h->items = 1 + (h->left < 0 ? 0 : strips_of(rest) + strips_of(h->x.columns));
        GROUP_ROUND(advance_panel, h, h->items + PANEL_TURNS - 1);
    }
    SUM_ROUND(rank_part, rank_finish, h, h->steps);
    return take_marked_line(h->c);
}

MEMBER_ROUTINE(member_qr)
{
    struct householder h = {c, m->views[0], m->views[0], (struct quartet *)c->scratch, 1, 0, 0, 0,
                            0};
    int exponent;
    h.x.columns = 0;
    if (!stage_tamed(c, m->views[0], REGION_ALL, &h.a, &exponent))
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

BODY void apply_q_to_strip(const struct householder *h, int strip, struct group g)
{
    for (int left = (h->steps + QUARTET - 1) / QUARTET * QUARTET; (left -= QUARTET) >= 0;)
        reflect_strip(g, panel_at(h, left), quartet_at(h, left), false,
                      corner(h->x, left, strip * STRIP));
}

BODY void apply_adjoint_to_strip(const struct householder *h, int strip, struct group g)
{
    for (int left = 0; left < h->steps; left += QUARTET)
        reflect_strip(g, panel_at(h, left), quartet_at(h, left), true,
                      corner(h->x, left, strip * STRIP));
}

enum { HELD_ORDER = 128, HELD_UNKNOWNS = HELD_ORDER / WARP };

/* Back substitution for one column, which the group keeps in its registers. */
BODY void substitute_held(const struct householder *h, int column, struct group g)
{
    scalar x[HELD_UNKNOWNS];
    EVERY (r, 0, HELD_UNKNOWNS)
        x[r] =
            g.lane + r * WARP < h->steps ? ENTRY_OF(h->x, g.lane + r * WARP, column) : from_real(0);
    group_sync(g);
    EVERY (back, 0, HELD_UNKNOWNS) {
        const int part = HELD_UNKNOWNS - 1 - back;
        TWICE
        for (int j = lesser(h->steps, (part + 1) * WARP) - 1; j >= part * WARP; j--) {
            const scalar solved =
                quotient(group_read_scalar(g, x[part], j % WARP), ENTRY_OF(h->a, j, j));
            EVERY (r, 0, part + 1) {
                const int i = g.lane + r * WARP;
                const scalar less = minus_product(x[r], ENTRY_OF(h->a, lesser(i, j), j), solved);
                x[r] = r < part || i < j ? less : (i == j ? solved : x[r]);
            }
        }
    }
    EVERY (r, 0, HELD_UNKNOWNS)
        if (g.lane + r * WARP < h->steps)
            ENTRY_OF(h->x, g.lane + r * WARP, column) = x[r];
}

/* With a = Q R, x = R^-1 Q^H x or, if `wide`, Q R^-H x. Q^H may be `applied` already. */
BODY void solve_by_reflectors(const struct householder *h, bool wide, bool applied)
{
    const struct view rest = corner(h->x, h->steps, 0);
    const int strips = strips_of(h->x.columns);
    struct triangular r = {h->a, h->x, false, false, false, true};
    r.t.rows = h->steps;
    if (wide)
        LANE_ROUND(clear_column, &rest, rest.columns);
    else if (!applied)
        GROUP_ROUND(apply_adjoint_to_strip, h, strips);
    if (!wide && h->steps <= HELD_ORDER && h->x.columns <= STRIP)
        GROUP_ROUND(substitute_held, h, h->x.columns);
    else
        apply_triangle(wide ? turned_triangle(r, true) : r);
    if (wide)
        GROUP_ROUND(apply_q_to_strip, h, strips);
}

/* A wide A is the transpose of a tall one, and the conjugate of x solves that one's adjoint. B must
 * stay as it is until A's rank is known, so only a copy on chip takes the reflectors at once. */
MEMBER_ROUTINE(member_least_squares)
{
    const bool wide = m->views[0].rows < m->views[0].columns, staged = c->staged;
    const struct view tall = wide ? transposed(m->views[0]) : m->views[0], b = m->views[1];
    const struct view x = take_room(c, b);
    struct view given = b, top = x;
    struct householder h = {c, tall, x, (struct quartet *)c->scratch, -1, 0, 0, 0, 0};
    given.rows = top.rows = m->views[0].rows;
    copy_region(top, given, REGION_ALL);
    const double largest = survey(c, top, REGION_ALL);
    int exponent;
    if (!isfinite(largest) || !stage_tamed(c, tall, REGION_ALL, &h.a, &exponent))
        return HOIST_INFO_NOT_FINITE;
    if (staged)
        scale_entries(top, REGION_ALL, -taming(largest), wide);
    h.x.columns = staged && !wide ? x.columns : 0;
    const int64_t info = factor_by_reflectors(&h);
    if (info == 0) {
        if (!staged)
            scale_entries(top, REGION_ALL, -taming(largest), wide);
        h.x = x;
        solve_by_reflectors(&h, wide, staged);
        top.rows = m->views[0].columns;
        scale_entries(top, REGION_ALL, taming(largest) - exponent, wide);
        scale_entries(corner(x, top.rows, 0), REGION_ALL, taming(largest), false);
        copy_region(b, x, REGION_ALL);
    }
    store_factors(tall, h.a, exponent);
    return info;
}

DEFINE_MEMBER_BODY(member_qr)
DEFINE_MEMBER_BODY(member_least_squares)
