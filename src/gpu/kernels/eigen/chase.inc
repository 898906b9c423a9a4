/* One step of Householder bulge chasing, which reduces a Hermitian band to tridiagonal form, as
 * LAPACK's hb2st. A thread block takes b rows: the square B left of the diagonal, and the square D
 * on it. With G the reflector of the sweep's last step:
 *
 *   B = B G          fills B, which is the bulge
 *   H = I - v v^H    is chosen to clear B's first column below its top
 *   B = H B
 *   D = H D H
 *
 * A sweep's first step has only its own column as B, and no G. Each square passes through shared
 * memory, and is read and written once. In most phases a row or column of it is split among
 * CHASE_PARTS threads. */

enum {
    CHASE_WIDTH = WIDEST_BAND(sizeof(scalar)),
    CHASE_PARTS = BLOCK_THREADS / CHASE_WIDTH,
    CHASE_SHARE = CHASE_WIDTH / CHASE_PARTS
};

struct chase_step_memory {
    scalar square[CHASE_WIDTH][CHASE_WIDTH + 1]; /* by columns, padded against bank conflicts */
    scalar partial[CHASE_PARTS][CHASE_WIDTH];
    scalar last[CHASE_WIDTH], v[CHASE_WIDTH], x[CHASE_WIDTH], y[CHASE_WIDTH];
    scalar top; /* what the reflector leaves of the column */
};

struct chase {
    struct chase_step_memory *m;
    scalar *left, *diagonal, *carried, *kept;
    int rows, columns, leading;
    bool starts;
};

BODY scalar add_parts(const struct chase *c, int line)
{
    scalar sum = c->m->partial[0][line];
    UNROLL
    for (int part = 1; part < CHASE_PARTS; part++)
        sum = sum + c->m->partial[part][line];
    return sum;
}

/* The k-th column, or in project_bulge row, of an item's share. */
BODY int shared_line(int item, int k)
{
    return item / CHASE_WIDTH + k * CHASE_PARTS;
}

/* An item's entries of a square, in the columns before `end`. All the loads come before any use,
 * so that they are in flight together. */
BODY void load_share(const struct chase *c, const scalar *square, int item, int end,
                     scalar x[CHASE_SHARE])
{
    UNROLLED_FOR (k, 0, CHASE_SHARE) {
        const int j = shared_line(item, k);
        x[k] = j < end ? square[item % CHASE_WIDTH + j * c->leading] : from_real(0);
    }
}

/* Columns that the square lacks are stored as zeros, and so are the vectors past their ends. */
BODY void load_left(const struct chase *c, int item)
{
    const int i = item % CHASE_WIDTH;
    const scalar last = item < c->columns && !c->starts ? c->carried[i] : from_real(0);
    if (i < c->rows) {
        scalar x[CHASE_SHARE];
        load_share(c, c->left, item, c->columns, x);
        UNROLLED_FOR (k, 0, CHASE_SHARE)
            c->m->square[shared_line(item, k)][i] = x[k];
    }
    if (item < CHASE_WIDTH) {
        c->m->last[i] = last;
        c->m->v[i] = c->m->y[i] = from_real(0);
    }
}

/* Partial sums of square * vector. */
BODY void multiply_square(const struct chase *c, int item, const scalar *vector)
{
    const int i = item % CHASE_WIDTH;
    scalar sums[2] = {from_real(0), from_real(0)};
    if (i >= c->rows)
        return;
    UNROLLED_FOR (k, 0, CHASE_SHARE) {
        const int j = shared_line(item, k);
        sums[k % 2] = sums[k % 2] + c->m->square[j][i] * vector[j];
    }
    c->m->partial[item / CHASE_WIDTH][i] = sums[0] + sums[1];
}

/* The real part of x^H y from entry `first` on, in several sums that do not wait for each other. */
BODY double real_product(const scalar *x, const scalar *y, int first)
{
    struct number sums[4] = {{0, 0}, {0, 0}, {0, 0}, {0, 0}};
    UNROLLED_FOR (k, first, CHASE_WIDTH)
        add_product(&sums[k % 4], x[k], y[k]);
    return (sums[0].re + sums[1].re) + (sums[2].re + sums[3].re);
}

BODY void multiply_by_last(const struct chase *c, int item)
{
    multiply_square(c, item, c->m->last);
}

/* The bulge is square - x last^H, and y is its first column. */
BODY void start_bulge(const struct chase *c, int i)
{
    c->m->x[i] = add_parts(c, i);
    c->m->y[i] = c->m->square[0][i] - c->m->x[i] * conjugate(c->m->last[0]);
}

BODY scalar times_wide(double factor, scalar x)
{
    return make_scalar((real)(factor * real_part(x)), (real)(factor * imaginary_part(x)));
}

/* x = size phase, where a size whose square could underflow is zero. */
struct polar {
    double size;
    scalar phase;
};

BODY struct polar polar_form(scalar x)
{
    struct number square = {0, 0};
    add_product(&square, x, x);
    struct polar p = {0, from_real(1)};
    if (square.re > 1e-300) {
        p.size = KERNEL_COMPLEX ? sqrt(square.re) : fabs((double)real_part(x));
        p.phase = KERNEL_COMPLEX ? times_wide(quick_inverse(p.size), x)
                                 : from_real(real_part(x) < 0 ? -1 : 1);
    }
    return p;
}

/* v is `scale` times the column y, but for its `head`, and the reflector leaves `top` of y. */
struct chase_reflector {
    double scale;
    scalar head, top;
};

/* v = (y + phase |y| e_0) / sqrt(|y| (|y| + |y_0|)), where phase = y_0 / |y_0|, and `tail` is the
 * square of y's other entries. The matrix is scaled to entries near 1, so parts whose squares could
 * underflow are negligible. */
BODY struct chase_reflector reflector_for(scalar first, double tail)
{
    struct chase_reflector h = {0, from_real(0), first};
    const struct polar y = polar_form(first);
    if (tail > 1e-280) {
        const double norm = sqrt(y.size * y.size + tail);
        h.scale = inverse_root(norm * (norm + y.size));
        h.head = times_wide(h.scale * (norm + y.size), y.phase);
        h.top = times_wide(-norm, y.phase);
    }
    return h;
}

BODY void find_reflector(const struct chase *c, int i)
{
    const scalar *y = c->m->y;
    const struct chase_reflector h = reflector_for(y[0], real_product(y, y, 1));
    const scalar v = i == 0 ? h.head : times_wide(h.scale, y[i]);
    c->m->v[i] = c->carried[i] = v;
    if (c->kept)
        c->kept[i] = v;
    if (i == 0)
        c->m->top = h.top;
}

BODY scalar bulge_entry(const struct chase *c, int i, int j)
{
    return c->m->square[j][i] - c->m->x[i] * conjugate(c->m->last[j]);
}

/* Partial sums of v^H bulge. */
BODY void project_bulge(const struct chase *c, int item)
{
    const int j = item % CHASE_WIDTH;
    scalar sums[2] = {from_real(0), from_real(0)};
    if (j >= c->columns)
        return;
    UNROLLED_FOR (k, 0, CHASE_SHARE) {
        const int i = shared_line(item, k);
        const scalar term = conjugate(c->m->v[i]) * bulge_entry(c, i, j);
        sums[k % 2] = sums[k % 2] + (i < c->rows ? term : from_real(0));
    }
    c->m->partial[item / CHASE_WIDTH][j] = sums[0] + sums[1];
}

BODY void sum_into_y(const struct chase *c, int line)
{
    c->m->y[line] = add_parts(c, line);
}

BODY void store_share(const struct chase *c, scalar *square, int item, int end,
                      const scalar x[CHASE_SHARE])
{
    UNROLLED_FOR (k, 0, CHASE_SHARE)
        if (shared_line(item, k) < end)
            square[item % CHASE_WIDTH + shared_line(item, k) * c->leading] = x[k];
}

BODY void store_left(const struct chase *c, int item)
{
    const int i = item % CHASE_WIDTH;
    scalar x[CHASE_SHARE];
    if (i >= c->rows)
        return;
    UNROLLED_FOR (k, 0, CHASE_SHARE) {
        const int j = shared_line(item, k);
        x[k] = bulge_entry(c, i, j) - c->m->v[i] * c->m->y[j];
    }
    if (item < CHASE_WIDTH)
        x[0] = i == 0 ? c->m->top : from_real(0);
    store_share(c, c->left, item, c->columns, x);
}

/* Past the last row the square keeps finite entries of the left one, which meet zeros of v. */
BODY void load_diagonal(const struct chase *c, int item)
{
    const int i = item % CHASE_WIDTH;
    scalar x[CHASE_SHARE];
    if (i >= c->rows)
        return;
    load_share(c, c->diagonal, item, i + 1, x);
    UNROLLED_FOR (k, 0, CHASE_SHARE) {
        const int j = shared_line(item, k);
        if (j < i)
            c->m->square[i][j] = conjugate(x[k]);
        if (j <= i)
            c->m->square[j][i] = i == j ? make_scalar(real_part(x[k]), 0) : x[k];
    }
}

BODY void multiply_by_v(const struct chase *c, int item)
{
    multiply_square(c, item, c->m->v);
}

/* With y = D v and x = y - v (v^H y) / 2, H D H is D - v x^H - x v^H. */
BODY void balance_update(const struct chase *c, int i)
{
    c->m->x[i] = c->m->y[i] - times_wide(real_product(c->m->v, c->m->y, 0) / 2, c->m->v[i]);
}

BODY void store_diagonal(const struct chase *c, int item)
{
    const int i = item % CHASE_WIDTH;
    const scalar *v = c->m->v, *x = c->m->x;
    scalar entries[CHASE_SHARE];
    if (i >= c->rows)
        return;
    UNROLLED_FOR (k, 0, CHASE_SHARE) {
        const int j = shared_line(item, k);
        entries[k] = c->m->square[j][i] - (v[i] * conjugate(x[j]) + x[i] * conjugate(v[j]));
    }
    store_share(c, c->diagonal, item, i + 1, entries);
}

/* Where this owner keeps the reflectors of a sweep, or NULL. */
BODY scalar *kept_sweep(void *kept, struct sweep_layout layout, int64_t sweep)
{
    const int group = (int)sweep / (int)layout.group, owners = (int)layout.owners;
    const int64_t first = group * layout.group;
    if (!kept || group % owners != layout.owner)
        return NULL;
    return (scalar *)kept + SWEEPS_BEFORE(layout, (int64_t)(group / owners)) +
           (sweep - first) * (layout.order - 1 - first);
}

BODY void chase_step_body(const struct chase_step_args *a, int64_t item,
                          struct chase_step_memory *memory)
{
    const int64_t width = a->layout.width, sweep = a->first + item, step = a->time - 2 * sweep;
    const int64_t top = sweep + 1 + step * width, below = a->layout.order - top;
    scalar *kept = kept_sweep(a->kept, a->layout, sweep);
    struct chase c;
    c.m = memory;
    c.starts = step == 0;
    c.rows = (int)(below < width ? below : width);
    c.columns = c.starts ? 1 : (int)width;
    c.leading = 2 * (int)width - 1;
    c.diagonal = (scalar *)a->band + top * 2 * width;
    c.left = c.diagonal - (int64_t)c.columns * c.leading;
    c.carried = (scalar *)a->carried + sweep % a->slots * width;
    c.kept = kept ? kept + step * width : NULL;

    PHASE(load_left, &c, BLOCK_THREADS);
    /* x = B last, so that B G = B - x last^H */
    PHASE(multiply_by_last, &c, BLOCK_THREADS);
    PHASE(start_bulge, &c, c.rows);
    /* H B G e_0 = top e_0 */
    PHASE(find_reflector, &c, c.rows);
    /* B = B G - v (v^H B G) */
    PHASE(project_bulge, &c, BLOCK_THREADS);
    PHASE(sum_into_y, &c, c.columns);
    PHASE(store_left, &c, BLOCK_THREADS);
    /* y = D v */
    PHASE(load_diagonal, &c, BLOCK_THREADS);
    PHASE(multiply_by_v, &c, BLOCK_THREADS);
    PHASE(sum_into_y, &c, c.rows);
    /* x = y - v (v^H y) / 2; D -= v x^H + x v^H */
    PHASE(balance_update, &c, c.rows);
    PHASE(store_diagonal, &c, BLOCK_THREADS);
}
