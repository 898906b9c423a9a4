/* The Hermitian or definite eigenproblem of one member by a thread block, as LAPACK's heevd and
 * hegvd, in the memory of A and O(n) scratch:
 *
 *   B = L L^H, A = L^-1 A L^-H or L^H A L    if there is a B
 *   A = Q T Q^H                              unblocked Householder reduction, on both triangles
 *   T = Z diag(values) Z^T                   divide and conquer, which multiplies Z into Q
 *   X = L^-H Q Z or L Q Z                    if there is a B */

struct eigh {
    const struct thread_block *c;
    struct view a, from;
    int exponent;
    bool swap, from_upper;
};

/* Fills both triangles from the lower one or, if `from_upper`, the upper; or with `swap` replaces
 * the matrix by its adjoint. */
BODY void mirror_column(const struct eigh *e, int j, int lane)
{
    for (int i = j + lane; i < e->a.rows; i += LANES) {
        scalar x = e->from_upper ? conjugate(ENTRY_OF(e->from, j, i)) : ENTRY_OF(e->from, i, j);
        x = i == j && !e->swap ? make_scalar(real_part(x), 0) : x;
        x = times_power_of_two(x, -e->exponent);
        ENTRY_OF(e->a, i, j) =
            e->swap ? times_power_of_two(conjugate(ENTRY_OF(e->a, j, i)), -e->exponent) : x;
        ENTRY_OF(e->a, j, i) = conjugate(x);
    }
}

/* The same, dividing by the power of two at `largest`. Returns its exponent. */
BODY int mirror_scaled(struct eigh *e, double largest, bool swap)
{
    e->exponent = largest > 0 ? ilogb(largest) : 0;
    e->swap = swap;
    LANE_PHASE(mirror_column, e, e->a.columns);
    e->from = e->a;
    e->from_upper = false;
    return e->exponent;
}

/* With p = tau A v and w = p - v (tau p^H v) / 2, H^H A H is A - v w^H - w v^H. That update is put
 * off until the next column's reflector is known, so one pass does it and forms the next p. */
struct reduction {
    struct view a;
    struct merge_state *result;
    struct wy_factor *wy;
    scalar *tau, *v, *next, *w, *p; /* the last four by rows of A, from row j on */
    scalar *column;                 /* a copy of column j, since A may be in global memory */
    int j;
};

BODY void clear_update(const struct reduction *r, int i)
{
    r->v[i] = r->p[i] = from_real(0);
    r->column[i] = ENTRY_OF(r->a, i, 0);
}

/* A warp can hold a column of this many rows in its registers. */
enum { HELD_COLUMN = 128, LANE_ENTRIES = HELD_COLUMN / WARP };

/* reduce_column in registers, since the rest of the block waits for it. It does nothing and returns
 * false if the column needs scaling. */
BODY bool reduce_held_column(const struct reduction *r, struct group g)
{
    const int j = r->j, rows = r->a.rows - j, entries = WARP > 1 ? LANE_ENTRIES : rows;
    scalar v[LANE_ENTRIES], w[LANE_ENTRIES], x[LANE_ENTRIES], sum = from_real(0), tail = sum;
    UNROLLED_FOR (q, 0, entries) {
        const int i = g.lane + q * WARP;
        v[q] = i < rows ? r->v[j + i] : from_real(0);
        w[q] = i < rows ? r->p[j + i] : from_real(0);
        x[q] = i < rows ? r->column[j + i] : from_real(0);
        sum = plus_product(sum, conjugate(w[q]), v[q]);
    }
    const scalar tau = j > 0 ? r->tau[j - 1] : from_real(0), v_j = r->v[j], p_j = r->p[j];
    group_sums(g, &sum, 1);
    const real factor = real_part(tau * sum) / 2;
    UNROLLED_FOR (q, 0, entries) {
        w[q] = w[q] - factor * v[q];
        x[q] = minus_product(minus_product(x[q], v[q], conjugate(p_j - factor * v_j)), w[q],
                             conjugate(v_j));
        tail = g.lane + q * WARP > 1 ? make_scalar(real_part(tail) + squared(x[q]), 0) : tail;
    }
    const scalar alpha = group_read_scalar(g, x[1 / WARP], 1 % WARP);
    group_sums(g, &tail, 1);
    if (!is_in_range(real_part(tail), alpha, alpha))
        return false;
    const struct reflection h = reflection_for(alpha, real_part(tail));
    UNROLLED_FOR (q, 0, entries) {
        const int i = g.lane + q * WARP;
        const scalar below = h.scale * x[q];
        if (i >= rows)
            continue;
        ENTRY_OF(r->a, j + i, j) = i > 1 ? below : (i == 1 ? h.beta : x[q]);
        r->next[j + i] = i > 1 ? below : from_real(1);
        r->w[j + i] = w[q];
    }
    if (g.lane == 0)
        r->tau[j] = h.tau;
    return true;
}

/* On one warp: w = p - v (tau p^H v) / 2; column j of A -= v w^H + w v^H; and the `next` reflector
 * from that column. */
BODY void reduce_column(const struct reduction *r, int item, struct group g)
{
    const int j = r->j, n = r->a.rows;
    scalar sum = from_real(0);
    (void)item;
    if (n - j > 2 && n - j <= HELD_COLUMN && reduce_held_column(r, g))
        return;
    UNROLL_2
    for (int i = j + g.lane; i < n; i += g.size)
        sum = plus_product(sum, conjugate(r->p[i]), r->v[i]);
    group_sums(g, &sum, 1);
    const real factor = j > 0 ? real_part(r->tau[j - 1] * sum) / 2 : 0;
    const scalar v_j = conjugate(r->v[j]), w_j = conjugate(r->p[j] - factor * r->v[j]);
    NO_UNROLL
    for (int i = j + g.lane; i < n; i += g.size) {
        const scalar v = r->v[i], w = r->p[i] - factor * v;
        r->column[i] = minus_product(minus_product(r->column[i], v, w_j), w, v_j);
        r->w[i] = w;
    }
    group_sync(g);
    const struct view below = {r->column + j + 1, 1, n, n - j - 1, 1};
    if (j + 1 < n)
        make_reflectors(g, below, 1, 0, r->wy);
    UNROLL_2
    for (int i = j + g.lane; i < n; i += g.size) {
        const scalar x = r->column[i];
        ENTRY_OF(r->a, i, j) = x;
        r->next[i] = i == j + 1 ? from_real(1) : x;
    }
    if (g.lane == 0 && j + 1 < n)
        r->tau[j] = r->wy->tau[0];
}

/* A -= v w^H + w v^H and p = tau A next, on a tile of the trailing columns. */
BODY void update_tile(const struct reduction *r, int tile, struct group g)
{
    const int first = r->j + 1 + tile * TILE_COLUMNS;
    const struct columns a = first_columns(trailing(r->a, 0, first), TILE_COLUMNS);
    scalar v_k[TILE_COLUMNS], w_k[TILE_COLUMNS], sums[TILE_COLUMNS], row[TILE_COLUMNS];
    UNROLLED_FOR (k, 0, TILE_COLUMNS) {
        v_k[k] = conjugate(r->v[first + min_int(k, a.count - 1)]);
        w_k[k] = conjugate(r->w[first + min_int(k, a.count - 1)]);
        sums[k] = from_real(0);
    }
    NO_UNROLL
    for (int i = r->j + 1 + g.lane; i < a.rows; i += g.size) {
        const scalar v = r->v[i], w = r->w[i], next = r->next[i];
        UNROLLED_FOR (k, 0, TILE_COLUMNS)
            row[k] = IN_COLUMN(a, i, k);
        UNROLLED_FOR (k, 0, TILE_COLUMNS) {
            row[k] = minus_product(minus_product(row[k], v, w_k[k]), w, v_k[k]);
            sums[k] = plus_product(sums[k], conjugate(row[k]), next);
            if (k < a.count)
                IN_COLUMN(a, i, k) = row[k];
        }
        if (tile == 0)
            r->column[i] = row[0];
    }
    const scalar tau = r->tau[r->j];
    scatter_sums(g, sums, TILE_COLUMNS);
    UNROLLED_FOR (k, 0, WARP > 1 ? 1 : TILE_COLUMNS) {
        const int column = k + g.lane * TILE_COLUMNS / WARP;
        if (g.lane * TILE_COLUMNS % WARP == 0 && column < a.count)
            r->p[first + column] = tau * sums[k];
    }
}

BODY void copy_tridiagonal(const struct reduction *r, int j)
{
    r->result->level.merged[j].value = real_part(ENTRY_OF(r->a, j, j));
    r->result->below[j] = j + 1 < r->a.rows ? real_part(ENTRY_OF(r->a, j + 1, j)) : 0;
}

BODY void tridiagonalize(struct reduction *r)
{
    const int n = r->a.rows;
    PHASE(clear_update, r, n);
    for (r->j = 0; r->j < n; r->j++) {
        GROUP_PHASE(reduce_column, r, 1);
        GROUP_PHASE(update_tile, r, count_tiles(n - r->j - 1));
        scalar *const old_v = r->v;
        r->v = r->next;
        r->next = old_v;
    }
    PHASE(copy_tridiagonal, r, n);
}

/* A copy of the reflectors from number j on, in the room of the reduction's four vectors. */
BODY struct view saved_reflectors(const struct reduction *r)
{
    const int rows = r->a.rows - r->j - 1;
    const struct view v = {r->tau + r->a.rows, 1, rows, rows, min_int(WY_WIDTH, rows)};
    return v;
}

/* Saves row i of the reflectors. The columns of Q that they reach first start as the identity's. */
BODY void save_reflector_row(const struct reduction *r, int i)
{
    const struct view v = saved_reflectors(r);
    for (int k = 0; i > r->j && k < v.columns; k++)
        ENTRY_OF(v, i - r->j - 1, k) = ENTRY_OF(r->a, i, r->j + k);
    for (int k = r->j == 0 ? 0 : r->j + 1; k <= r->j + v.columns; k++)
        ENTRY_OF(r->a, i, k) = from_real(i == k);
    if (i < v.columns)
        r->wy->tau[i] = r->tau[r->j + i];
}

BODY void form_wy_factor(const struct reduction *r, int item, struct group g)
{
    (void)item;
    find_overlaps(g, saved_reflectors(r), r->wy);
}

/* Q = (I - V T V^H) Q */
BODY void accumulate_q_tile(const struct reduction *r, int tile, struct group g)
{
    reflect_tile(g, saved_reflectors(r), r->wy, false,
                 trailing(r->a, r->j + 1, r->j + 1 + tile * TILE_COLUMNS));
}

/* Q = H_0 H_1 ..., accumulated backwards in the place of the reflectors, as ungtr. */
BODY void form_q(struct reduction *r)
{
    const int n = r->a.rows;
    for (r->j = (n - 2) / WY_WIDTH * WY_WIDTH; r->j >= 0; r->j -= WY_WIDTH) {
        PHASE(save_reflector_row, r, n);
        GROUP_PHASE(form_wy_factor, r, 1);
        GROUP_PHASE(accumulate_q_tile, r, count_tiles(n - r->j - 1));
    }
}

struct spectrum {
    const struct eigh *e;
    const struct merge_state *m;
};

BODY void write_value(const struct spectrum *s, int i)
{
    LISTED(real, s->e->c->args, s->e->c->k, s->m->places[i]) =
        (real)ldexp(s->m->level.merged[i].value, s->e->exponent);
}

/* The reduction keeps its vectors where the merges' row panel will be, and its WY factor in their
 * entries. Returns whether it converged. */
BODY bool solve_standard(const struct eigh *e)
{
    const int64_t n = e->a.rows;
    struct merge_state m = lay_out_merge_state(e->c->scratch, e->a, &e->c->memory->mark);
    scalar *tau = (scalar *)m.row_panel;
    struct reduction r = {e->a,
                          &m,
                          (struct wy_factor *)m.level.entries,
                          tau,
                          tau + n,
                          tau + 2 * n,
                          tau + 3 * n,
                          tau + 4 * n,
                          tau + 5 * n,
                          0};
    const struct spectrum s = {e, &m};
    tridiagonalize(&r);
    if (e->c->args->vectors)
        form_q(&r);
    else
        m.q.rows = 0;
    divide_and_conquer(&m);
    PHASE(write_value, &s, e->a.rows);
    return read_and_clear_mark(e->c) == 0;
}

/* Stages, factors and stores B. `c` is a copy, so its shared memory is free again afterwards. */
BODY int64_t factor_definite(struct thread_block c, struct view b)
{
    const struct view lower = named_triangle(c.args, b);
    struct view l;
    int exponent;
    if (!stage_scaled(&c, lower, REGION_LOWER, &l, &exponent))
        return HOIST_INFO_NOT_FINITE;
    const int info = factor_cholesky(lanes_of_block(NULL), l);
    scale_entries(l, REGION_LOWER, exponent / 2, false);
    copy_region(lower, l, REGION_LOWER);
    return info;
}

/* L^-1, for a Cholesky factor in either triangle. */
BODY struct triangular inverse_factor(const struct batch_args *a, struct view factor, struct view x)
{
    const struct triangular l = {named_triangle(a, factor), x, true, a->upper, true};
    return l;
}

/* The standard form is F A F^H = F (F A)^H, where F is L^-1 or L^H. Returns false if it overflows.
 */
BODY bool reduce_to_standard(struct eigh *e, struct view factor, int *exponent)
{
    struct triangular f = inverse_factor(e->c->args, factor, e->a);
    f.inverse = e->c->args->pencil == HOIST_AX_BX;
    for (int pass = 0; pass < 2; pass++) {
        apply_triangle(f.inverse ? f : transposed_triangle(f, true));
        const double largest = largest_part(e->c, e->a, REGION_ALL);
        if (!isfinite(largest))
            return false;
        *exponent += mirror_scaled(e, largest, pass == 0);
    }
    return true;
}

BATCHED_ROUTINE(batched_eigh)
{
    const struct batch_args *a = c->args;
    const double largest = largest_part(c, named_triangle(a, m->views[0]), REGION_LOWER);
    if (!isfinite(largest))
        return HOIST_INFO_NOT_FINITE;
    const int64_t info = a->operands > 1 ? factor_definite(*c, m->views[1]) : 0;
    if (info != 0)
        return info;
    struct eigh e = {c, reserve_shared(c, m->views[0]), m->views[0], 0, false, a->upper};
    int exponent = mirror_scaled(&e, largest, false);
    if (a->operands > 1 && !reduce_to_standard(&e, m->views[1], &exponent))
        return HOIST_INFO_NOT_CONVERGED;
    e.exponent = exponent;
    if (!solve_standard(&e))
        return HOIST_INFO_NOT_CONVERGED;
    if (!a->vectors)
        return 0;
    if (a->operands > 1) {
        struct triangular l = inverse_factor(a, m->views[1], e.a);
        l.inverse = a->pencil != HOIST_BAX;
        apply_triangle(l.inverse ? transposed_triangle(l, true) : l);
    }
    copy_region(m->views[0], e.a, REGION_ALL);
    return 0;
}

DEFINE_BATCHED_BODY(batched_eigh)
