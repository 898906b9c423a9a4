/* Householder reflectors in LAPACK's form, made and applied by one group. Four at a time act on a
 * strip of columns, so that an entry is read twice and written once for all four. */

/* The rest of the crew waits for a panel, so its lanes load this many rows at once. */
enum { DEPTH = STRIP };

/* The first QUARTET columns of a matrix hold the reflectors' vectors, below the diagonal. */
struct quartet {
    scalar tau[QUARTET];
    scalar overlap[QUARTET][QUARTET]; /* v_k^H v_l, for l < k */
};
static_assert(sizeof(struct quartet) == QUARTET_ENTRIES * sizeof(scalar), "scratch_bytes");

/* Only rows near the `top` can reach the diagonal. */
BODY void load_vectors(const struct columns *v, int i, bool top, scalar row[QUARTET])
{
    EVERY (k, 0, QUARTET) {
        row[k] = IN_COLUMN(*v, i, k);
        row[k] = !top || i > k ? row[k] : from_real(i == k);
    }
}

/* Calls function(v, row, top, ...) for a lane's rows. */
#define DOWN_THE_VECTORS(g, function, v, ...)                                                      \
    do {                                                                                           \
        int row = (g).lane;                                                                        \
        ROLLED                                                                                     \
        for (; row < (v)->rows && row - (g).lane < QUARTET; row += (g).size)                       \
            function(v, row, true, __VA_ARGS__);                                                   \
        TWICE                                                                                      \
        for (; row < (v)->rows; row += (g).size)                                                   \
            function(v, row, false, __VA_ARGS__);                                                  \
    } while (false)

BODY void project_row(const struct columns *v, int i, bool top, const struct columns *x, scalar *w)
{
    scalar row[QUARTET];
    load_vectors(v, i, top, row);
    EVERY (k, 0, STRIP * QUARTET)
        w[k] = plus_product(w[k], conjugate(row[k % QUARTET]), IN_COLUMN(*x, i, k / QUARTET));
}

BODY void reflect_row(const struct columns *v, int i, bool top, const struct columns *x,
                      const scalar *w)
{
    scalar row[QUARTET], entries[STRIP];
    load_vectors(v, i, top, row);
    EVERY (j, 0, STRIP)
        entries[j] = IN_COLUMN(*x, i, j);
    EVERY (k, 0, STRIP * QUARTET)
        entries[k / QUARTET] = minus_product(entries[k / QUARTET], row[k % QUARTET], w[k]);
    EVERY (j, 0, STRIP)
        IN_COLUMN(*x, i, j) = entries[j];
}

/* Turns the products v_k^H x of one column into the multiples of v_k that it loses. */
BODY void weigh_products(const struct quartet *q, int count, bool adjoint, scalar w[QUARTET])
{
    EVERY (step, 0, QUARTET) {
        const int k = adjoint ? step : QUARTET - 1 - step;
        EVERY (l, adjoint ? 0 : k + 1, adjoint ? k : QUARTET)
            if (k < count && l < count)
                w[k] = w[k] - (adjoint ? q->overlap[k][l] : conjugate(q->overlap[l][k])) * w[l];
        w[k] = k < count ? conjugate_if(adjoint, q->tau[k]) * w[k] : from_real(0);
    }
}

/* Applies H_0 H_1 H_2 H_3, or its adjoint, to the first STRIP columns of the target. A column
 * that repeats gets the same entries twice. */
BODY void reflect_strip(struct group g, struct view vectors, const struct quartet *q, bool adjoint,
                        struct view target)
{
    const struct columns v = first_columns(vectors, QUARTET), x = first_columns(target, STRIP);
    scalar w[STRIP * QUARTET];
    EVERY (k, 0, STRIP * QUARTET)
        w[k] = from_real(0);
    DOWN_THE_VECTORS(g, project_row, &v, &x, w);
    group_sums(g, w, STRIP * QUARTET);
    const struct quartet own = *q;
    EVERY (j, 0, STRIP)
        weigh_products(&own, v.count, adjoint, &w[(ptrdiff_t)j * QUARTET]);
    DOWN_THE_VECTORS(g, reflect_row, &v, &x, w);
    group_sync(g);
}

/* Fills in the overlaps of reflectors that are made already. */
BODY void find_overlaps(struct group g, struct view vectors, struct quartet *q)
{
    enum { PAIRS = 8 }; /* six, rounded up for group_sums */
    const struct columns v = first_columns(vectors, QUARTET);
    scalar sums[PAIRS], row[QUARTET];
    EVERY (k, 0, PAIRS)
        sums[k] = from_real(0);
    ROLLED
    for (int i = g.lane; i < v.rows; i += g.size) {
        load_vectors(&v, i, true, row);
        EVERY (k, 1, QUARTET)
            EVERY (l, 0, k)
                sums[k * (k - 1) / 2 + l] =
                    plus_product(sums[k * (k - 1) / 2 + l], conjugate(row[k]), row[l]);
    }
    group_sums(g, sums, PAIRS);
    EVERY (k, 1, QUARTET)
        EVERY (l, 0, k)
            if (g.lane == 0)
                q->overlap[k][l] = sums[k * (k - 1) / 2 + l];
}

/* Brings the largest of a column's entries from row j on near 1, and returns its exponent. */
BODY int normalize_column(struct group g, const struct columns *a, scalar *x, int j)
{
    real largest = 0;
    ROLLED
    for (int i = j + g.lane; i < a->rows; i += g.size)
        largest = larger_part(x[i * a->down]) > largest ? larger_part(x[i * a->down]) : largest;
    largest = group_largest(g, largest);
    const int exponent = largest > 0 && isfinite(largest) ? ilogb((double)largest) : 0;
    group_sync(g);
    ROLLED
    for (int i = j + g.lane; i < a->rows; i += g.size)
        x[i * a->down] = times_power_of_two(x[i * a->down], -exponent);
    group_sync(g);
    return exponent;
}

/* Whether a column's products have stayed clear of overflow and underflow. */
BODY bool is_in_range(real tail, scalar alpha, scalar all_products)
{
    const bool single = sizeof(real) == sizeof(float);
    return tail > (real)(single ? 1e-12 : 1e-60) &&
           tail + squared(alpha) < (real)(single ? 1e28 : 1e280) &&
           isfinite(real_part(all_products) + imaginary_part(all_products));
}

/* The products of x with `width` columns, below row j. One of the columns is x itself, which is
 * scaled if they could have left the range. Returns the exponent that it was divided by. */
BODY int multiply_tails(struct group g, const struct columns *a, int width, scalar *x, int j,
                        scalar sums[QUARTET], real *tail)
{
    for (int exponent = 0, scaled = 0;; scaled = 1) {
        EVERY (k, 0, width)
            sums[k] = from_real(0);
        ROLLED
        for (int top = j + 1 + g.lane; top < a->rows; top += DEPTH * g.size) {
            EVERY (r, 0, DEPTH) {
                const int i = lesser(top + r * g.size, a->rows - 1);
                const scalar own = x[i * a->down];
                EVERY (k, 0, width)
                    sums[k] =
                        plus_product(sums[k], i < top + r * g.size ? from_real(0) : conjugate(own),
                                     IN_COLUMN(*a, i, k));
            }
        }
        if (width > 1)
            group_sums(g, sums, QUARTET);
        else
            group_sums(g, sums, 1);
        scalar all = from_real(0);
        EVERY (k, 0, width) {
            *tail = k == j ? real_part(sums[k]) : *tail;
            all = all + sums[k];
        }
        if (scaled || is_in_range(*tail, x[j * a->down], all))
            return exponent;
        exponent = normalize_column(g, a, x, j);
    }
}

/* v is `scale` times the column's tail, and beta is what is left of the column. */
struct reflection {
    scalar tau, scale, beta;
};

/* A panel waits for these, and in single precision they are much shorter. */
BODY real real_root(real x)
{
    return sizeof(real) == sizeof(float) ? (real)sqrtf((float)x) : (real)sqrt((double)x);
}

BODY real real_inverse(real x)
{
    return sizeof(real) == sizeof(float) ? 1 / x : (real)quick_inverse(x);
}

BODY struct reflection reflection_for(scalar alpha, real tail)
{
    struct reflection h = {from_real(0), from_real(0), alpha};
    const real re = real_part(alpha), im = imaginary_part(alpha);
    if (tail == 0 && im == 0)
        return h;
    const real norm = real_root(tail + re * re + im * im), beta = signbit(re) ? norm : -norm,
               gap = re - beta;
    const real over_beta = real_inverse(beta),
               over_gap = real_inverse(KERNEL_COMPLEX ? gap * gap + im * im : gap);
    h.beta = from_real(beta);
    h.tau = make_scalar(-gap * over_beta, -im * over_beta);
    h.scale = make_scalar(KERNEL_COMPLEX ? gap * over_gap : over_gap, -im * over_gap);
    return h;
}

/* Replaces DEPTH rows of x, which is column j, by v, and takes w v from the later columns. */
BODY void reflect_panel_rows(const struct columns *a, int width, scalar *x, int j,
                             struct reflection h, const scalar w[QUARTET], int top, int step)
{
    scalar rows[DEPTH][QUARTET];
    EVERY (r, 0, DEPTH) {
        const int i = top + r * step < a->rows ? top + r * step : top;
        rows[r][0] = x[i * a->down];
        EVERY (k, 1, width)
            rows[r][k] = IN_COLUMN(*a, i, k);
    }
    EVERY (r, 0, DEPTH) {
        const int i = top + r * step;
        const scalar v = i == j ? from_real(1) : h.scale * rows[r][0];
        if (i < a->rows)
            x[i * a->down] = i == j ? h.beta : v;
        EVERY (k, 1, width)
            if (i < a->rows && k > j && k < a->count)
                IN_COLUMN(*a, i, k) = minus_product(rows[r][k], v, w[k]);
    }
}

/* The QR of a panel's first columns, from column `done` on. `width` is 1 or QUARTET. */
BODY void make_reflectors(struct group g, struct view panel, int width, int done, struct quartet *q)
{
    const struct columns a = first_columns(panel, width);
    ROLLED
    for (int j = done; j < a.count; j++) {
        scalar *x = &ENTRY_OF(panel, 0, j), w[QUARTET];
        real tail = 0;
        const int exponent = multiply_tails(g, &a, width, x, j, w, &tail);
        const struct reflection h = reflection_for(x[j * a.down], tail);
        EVERY (k, 0, width)
            w[k] = plus_product(IN_COLUMN(a, j, k), conjugate(h.scale), w[k]);
        group_sync(g);
        EVERY (k, 0, width) {
            if (g.lane == 0)
                q->overlap[j][k] = w[k];
            w[k] = conjugate(h.tau) * w[k];
        }
        ROLLED
        for (int top = j + g.lane; top < a.rows; top += DEPTH * g.size)
            reflect_panel_rows(&a, width, x, j, h, w, top, g.size);
        if (g.lane == 0)
            q->tau[j] = h.tau;
        if (g.lane == 0 && exponent != 0)
            x[j * a.down] = times_power_of_two(h.beta, exponent);
        group_sync(g);
    }
}

/* A group can hold four columns of this many rows in its registers, and each lane its share. */
enum { HELD_ROWS = sizeof(scalar) > 8 ? 96 : 224, HELD_SHARE = HELD_ROWS / WARP };

/* One step of the same in registers. It does nothing and returns false if the column needs scaling.
 */
BODY bool reflect_held(struct group g, scalar x[HELD_SHARE][QUARTET], int j, struct quartet *q)
{
    scalar w[QUARTET], top[QUARTET];
    EVERY (k, 0, QUARTET) {
        w[k] = from_real(0);
        top[k] = group_read_scalar(g, x[j / WARP][k], j % WARP);
    }
    EVERY (r, 0, HELD_SHARE)
        EVERY (k, 0, QUARTET)
            if (r * WARP > j || g.lane + r * WARP > j)
                w[k] = plus_product(w[k], conjugate(x[r][j]), x[r][k]);
    group_sums(g, w, QUARTET);
    if (!is_in_range(real_part(w[j]), top[j], (w[0] + w[1]) + (w[2] + w[3])))
        return false;
    const struct reflection h = reflection_for(top[j], real_part(w[j]));
    EVERY (k, 0, QUARTET) {
        w[k] = plus_product(top[k], conjugate(h.scale), w[k]);
        if (g.lane == 0 && k < j)
            q->overlap[j][k] = w[k];
        w[k] = conjugate(h.tau) * w[k];
    }
    if (g.lane == 0)
        q->tau[j] = h.tau;
    EVERY (r, 0, HELD_SHARE) {
        const int depth = r * WARP > j ? 1 : g.lane + r * WARP - j;
        const scalar v = depth > 0 ? h.scale * x[r][j] : from_real(depth == 0);
        x[r][j] = depth > 0 ? v : (depth == 0 ? h.beta : x[r][j]);
        EVERY (k, j + 1, QUARTET)
            x[r][k] = minus_product(x[r][k], v, w[k]);
    }
    return true;
}

/* make_reflectors for a quartet, in registers for as long as that works. */
BODY void make_quartet(struct group g, struct view panel, struct quartet *q)
{
    int done = 0;
    if (panel.rows <= HELD_ROWS && panel.columns == QUARTET) {
        const struct columns a = first_columns(panel, QUARTET);
        scalar x[HELD_SHARE][QUARTET];
        EVERY (r, 0, HELD_SHARE)
            EVERY (k, 0, QUARTET)
                x[r][k] =
                    g.lane + r * WARP < a.rows ? IN_COLUMN(a, g.lane + r * WARP, k) : from_real(0);
        EVERY (j, 0, QUARTET)
            done += done == j && reflect_held(g, x, j, q);
        EVERY (r, 0, HELD_SHARE)
            EVERY (k, 0, QUARTET)
                if (g.lane + r * WARP < a.rows)
                    IN_COLUMN(a, g.lane + r * WARP, k) = x[r][k];
        group_sync(g);
    }
    make_reflectors(g, panel, QUARTET, done, q);
}
