/* Householder reflectors H = I - tau v v^H in LAPACK's form, made and applied by one warp, as larfg
 * and larfb. Four at a time act on a tile of columns, in compact WY form, so that an entry is read
 * twice and written once for all four. */

/* The rest of the block waits for a panel, so its lanes load this many rows at once. */
enum { ROWS_IN_FLIGHT = TILE_COLUMNS };

/* What stands for T in I - V T V^H. V is the first WY_WIDTH columns of a matrix, below the
 * diagonal. */
struct wy_factor {
    scalar tau[WY_WIDTH];
    scalar overlap[WY_WIDTH][WY_WIDTH]; /* v_k^H v_l, for l < k */
};
static_assert(sizeof(struct wy_factor) == WY_ENTRIES * sizeof(scalar), "scratch_bytes");

/* Row i of V, with its implicit ones and zeros, which only rows near the `top` can have. */
BODY void load_vectors(const struct columns *v, int i, bool top, scalar row[WY_WIDTH])
{
    UNROLLED_FOR (k, 0, WY_WIDTH) {
        row[k] = IN_COLUMN(*v, i, k);
        row[k] = !top || i > k ? row[k] : from_real(i == k);
    }
}

/* Calls function(v, row, top, ...) for a lane's rows. */
#define FOR_LANE_ROWS(g, function, v, ...)                                                         \
    do {                                                                                           \
        int row = (g).lane;                                                                        \
        NO_UNROLL                                                                                  \
        for (; row < (v)->rows && row - (g).lane < WY_WIDTH; row += (g).size)                      \
            function(v, row, true, __VA_ARGS__);                                                   \
        UNROLL_2                                                                                   \
        for (; row < (v)->rows; row += (g).size)                                                   \
            function(v, row, false, __VA_ARGS__);                                                  \
    } while (false)

/* W += V(i, :)^H X(i, :) */
BODY void project_row(const struct columns *v, int i, bool top, const struct columns *x, scalar *w)
{
    scalar row[WY_WIDTH];
    load_vectors(v, i, top, row);
    UNROLLED_FOR (k, 0, TILE_COLUMNS * WY_WIDTH)
        w[k] = plus_product(w[k], conjugate(row[k % WY_WIDTH]), IN_COLUMN(*x, i, k / WY_WIDTH));
}

/* X(i, :) -= V(i, :) W */
BODY void reflect_row(const struct columns *v, int i, bool top, const struct columns *x,
                      const scalar *w)
{
    scalar row[WY_WIDTH], entries[TILE_COLUMNS];
    load_vectors(v, i, top, row);
    UNROLLED_FOR (j, 0, TILE_COLUMNS)
        entries[j] = IN_COLUMN(*x, i, j);
    UNROLLED_FOR (k, 0, TILE_COLUMNS * WY_WIDTH)
        entries[k / WY_WIDTH] = minus_product(entries[k / WY_WIDTH], row[k % WY_WIDTH], w[k]);
    UNROLLED_FOR (j, 0, TILE_COLUMNS)
        IN_COLUMN(*x, i, j) = entries[j];
}

/* w = T w or T^H w, by substitution with T^-1 = diag(1 / tau) + striu(V^H V). */
BODY void apply_wy_factor(const struct wy_factor *q, int count, bool adjoint, scalar w[WY_WIDTH])
{
    UNROLLED_FOR (step, 0, WY_WIDTH) {
        const int k = adjoint ? step : WY_WIDTH - 1 - step;
        UNROLLED_FOR (l, adjoint ? 0 : k + 1, adjoint ? k : WY_WIDTH)
            if (k < count && l < count)
                w[k] = w[k] - (adjoint ? q->overlap[k][l] : conjugate(q->overlap[l][k])) * w[l];
        w[k] = k < count ? conjugate_if(adjoint, q->tau[k]) * w[k] : from_real(0);
    }
}

/* X -= V T (V^H X), or the same with T^H, on the first TILE_COLUMNS columns of the target. A column
 * that repeats gets the same entries twice. */
BODY void reflect_tile(struct group g, struct view vectors, const struct wy_factor *q, bool adjoint,
                       struct view target)
{
    const struct columns v = first_columns(vectors, WY_WIDTH),
                         x = first_columns(target, TILE_COLUMNS);
    scalar w[TILE_COLUMNS * WY_WIDTH];
    UNROLLED_FOR (k, 0, TILE_COLUMNS * WY_WIDTH)
        w[k] = from_real(0);
    FOR_LANE_ROWS(g, project_row, &v, &x, w);
    group_sums(g, w, TILE_COLUMNS * WY_WIDTH);
    const struct wy_factor own = *q;
    UNROLLED_FOR (j, 0, TILE_COLUMNS)
        apply_wy_factor(&own, v.count, adjoint, &w[(ptrdiff_t)j * WY_WIDTH]);
    FOR_LANE_ROWS(g, reflect_row, &v, &x, w);
    group_sync(g);
}

/* overlap = V^H V below the diagonal, for reflectors that are made already. */
BODY void find_overlaps(struct group g, struct view vectors, struct wy_factor *q)
{
    enum { PAIRS = 8 }; /* six, rounded up for group_sums */
    const struct columns v = first_columns(vectors, WY_WIDTH);
    scalar sums[PAIRS], row[WY_WIDTH];
    UNROLLED_FOR (k, 0, PAIRS)
        sums[k] = from_real(0);
    NO_UNROLL
    for (int i = g.lane; i < v.rows; i += g.size) {
        load_vectors(&v, i, true, row);
        UNROLLED_FOR (k, 1, WY_WIDTH)
            UNROLLED_FOR (l, 0, k)
                sums[k * (k - 1) / 2 + l] =
                    plus_product(sums[k * (k - 1) / 2 + l], conjugate(row[k]), row[l]);
    }
    group_sums(g, sums, PAIRS);
    UNROLLED_FOR (k, 1, WY_WIDTH)
        UNROLLED_FOR (l, 0, k)
            if (g.lane == 0)
                q->overlap[k][l] = sums[k * (k - 1) / 2 + l];
}

/* Brings the largest of a column's entries from row j on near 1, and returns its exponent. */
BODY int normalize_column(struct group g, const struct columns *a, scalar *x, int j)
{
    real largest = 0;
    NO_UNROLL
    for (int i = j + g.lane; i < a->rows; i += g.size)
        largest = larger_part(x[i * a->down]) > largest ? larger_part(x[i * a->down]) : largest;
    largest = group_max(g, largest);
    const int exponent = largest > 0 && isfinite(largest) ? ilogb((double)largest) : 0;
    group_sync(g);
    NO_UNROLL
    for (int i = j + g.lane; i < a->rows; i += g.size)
        x[i * a->down] = times_power_of_two(x[i * a->down], -exponent);
    group_sync(g);
    return exponent;
}

/* The products of x with `width` columns, below row j. One of the columns is x itself, which is
 * scaled if they could have left the range. Returns the exponent that it was divided by. */
BODY int multiply_tails(struct group g, const struct columns *a, int width, scalar *x, int j,
                        scalar sums[WY_WIDTH], real *tail)
{
    for (int exponent = 0, scaled = 0;; scaled = 1) {
        UNROLLED_FOR (k, 0, width)
            sums[k] = from_real(0);
        NO_UNROLL
        for (int top = j + 1 + g.lane; top < a->rows; top += ROWS_IN_FLIGHT * g.size) {
            UNROLLED_FOR (r, 0, ROWS_IN_FLIGHT) {
                const int i = min_int(top + r * g.size, a->rows - 1);
                const scalar own = x[i * a->down];
                UNROLLED_FOR (k, 0, width)
                    sums[k] =
                        plus_product(sums[k], i < top + r * g.size ? from_real(0) : conjugate(own),
                                     IN_COLUMN(*a, i, k));
            }
        }
        if (width > 1)
            group_sums(g, sums, WY_WIDTH);
        else
            group_sums(g, sums, 1);
        scalar all = from_real(0);
        UNROLLED_FOR (k, 0, width) {
            *tail = k == j ? real_part(sums[k]) : *tail;
            all = all + sums[k];
        }
        if (scaled || is_in_range(*tail, x[j * a->down], all))
            return exponent;
        exponent = normalize_column(g, a, x, j);
    }
}

/* In ROWS_IN_FLIGHT rows, replaces x, which is column j, by v, and sets a_k -= v w_k for k > j. */
BODY void reflect_panel_rows(const struct columns *a, int width, scalar *x, int j,
                             struct reflection h, const scalar w[WY_WIDTH], int top, int step)
{
    scalar rows[ROWS_IN_FLIGHT][WY_WIDTH];
    UNROLLED_FOR (r, 0, ROWS_IN_FLIGHT) {
        const int i = top + r * step < a->rows ? top + r * step : top;
        rows[r][0] = x[i * a->down];
        UNROLLED_FOR (k, 1, width)
            rows[r][k] = IN_COLUMN(*a, i, k);
    }
    UNROLLED_FOR (r, 0, ROWS_IN_FLIGHT) {
        const int i = top + r * step;
        const scalar v = i == j ? from_real(1) : h.scale * rows[r][0];
        if (i < a->rows)
            x[i * a->down] = i == j ? h.beta : v;
        UNROLLED_FOR (k, 1, width)
            if (i < a->rows && k > j && k < a->count)
                IN_COLUMN(*a, i, k) = minus_product(rows[r][k], v, w[k]);
    }
}

/* geqr2 on a panel's first columns, from column `done` on. `width` is 1 or WY_WIDTH. One reduction
 * for each column gives its norm, its overlaps, and w_k = conj(tau) v^H a_k. */
BODY void make_reflectors(struct group g, struct view panel, int width, int done,
                          struct wy_factor *q)
{
    const struct columns a = first_columns(panel, width);
    NO_UNROLL
    for (int j = done; j < a.count; j++) {
        scalar *x = &ENTRY_OF(panel, 0, j), w[WY_WIDTH];
        real tail = 0;
        const int exponent = multiply_tails(g, &a, width, x, j, w, &tail);
        const struct reflection h = reflection_for(x[j * a.down], tail);
        UNROLLED_FOR (k, 0, width)
            w[k] = plus_product(IN_COLUMN(a, j, k), conjugate(h.scale), w[k]);
        group_sync(g);
        UNROLLED_FOR (k, 0, width) {
            if (g.lane == 0)
                q->overlap[j][k] = w[k];
            w[k] = conjugate(h.tau) * w[k];
        }
        NO_UNROLL
        for (int top = j + g.lane; top < a.rows; top += ROWS_IN_FLIGHT * g.size)
            reflect_panel_rows(&a, width, x, j, h, w, top, g.size);
        if (g.lane == 0)
            q->tau[j] = h.tau;
        if (g.lane == 0 && exponent != 0)
            x[j * a.down] = times_power_of_two(h.beta, exponent);
        group_sync(g);
    }
}

/* A warp can hold four columns of this many rows in its registers, and each lane its share. */
enum { REGISTER_ROWS = sizeof(scalar) > 8 ? 96 : 224, LANE_ROWS = REGISTER_ROWS / WARP };

/* One step of make_reflectors in registers. It does nothing and returns false if the column needs
 * scaling. */
BODY bool reflect_in_registers(struct group g, scalar x[LANE_ROWS][WY_WIDTH], int j,
                               struct wy_factor *q)
{
    scalar w[WY_WIDTH], top[WY_WIDTH];
    UNROLLED_FOR (k, 0, WY_WIDTH) {
        w[k] = from_real(0);
        top[k] = group_read_scalar(g, x[j / WARP][k], j % WARP);
    }
    UNROLLED_FOR (r, 0, LANE_ROWS)
        UNROLLED_FOR (k, 0, WY_WIDTH)
            if (r * WARP > j || g.lane + r * WARP > j)
                w[k] = plus_product(w[k], conjugate(x[r][j]), x[r][k]);
    group_sums(g, w, WY_WIDTH);
    if (!is_in_range(real_part(w[j]), top[j], (w[0] + w[1]) + (w[2] + w[3])))
        return false;
    const struct reflection h = reflection_for(top[j], real_part(w[j]));
    UNROLLED_FOR (k, 0, WY_WIDTH) {
        w[k] = plus_product(top[k], conjugate(h.scale), w[k]);
        if (g.lane == 0 && k < j)
            q->overlap[j][k] = w[k];
        w[k] = conjugate(h.tau) * w[k];
    }
    if (g.lane == 0)
        q->tau[j] = h.tau;
    UNROLLED_FOR (r, 0, LANE_ROWS) {
        const int depth = r * WARP > j ? 1 : g.lane + r * WARP - j;
        const scalar v = depth > 0 ? h.scale * x[r][j] : from_real(depth == 0);
        x[r][j] = depth > 0 ? v : (depth == 0 ? h.beta : x[r][j]);
        UNROLLED_FOR (k, j + 1, WY_WIDTH)
            x[r][k] = minus_product(x[r][k], v, w[k]);
    }
    return true;
}

/* make_reflectors for WY_WIDTH columns, in registers for as long as that works. */
BODY void factor_qr_panel(struct group g, struct view panel, struct wy_factor *q)
{
    int done = 0;
    if (panel.rows <= REGISTER_ROWS && panel.columns == WY_WIDTH) {
        const struct columns a = first_columns(panel, WY_WIDTH);
        scalar x[LANE_ROWS][WY_WIDTH];
        UNROLLED_FOR (r, 0, LANE_ROWS)
            UNROLLED_FOR (k, 0, WY_WIDTH)
                x[r][k] =
                    g.lane + r * WARP < a.rows ? IN_COLUMN(a, g.lane + r * WARP, k) : from_real(0);
        UNROLLED_FOR (j, 0, WY_WIDTH)
            done += done == j && reflect_in_registers(g, x, j, q);
        UNROLLED_FOR (r, 0, LANE_ROWS)
            UNROLLED_FOR (k, 0, WY_WIDTH)
                if (g.lane + r * WARP < a.rows)
                    IN_COLUMN(a, g.lane + r * WARP, k) = x[r][k];
        group_sync(g);
    }
    make_reflectors(g, panel, WY_WIDTH, done, q);
}
