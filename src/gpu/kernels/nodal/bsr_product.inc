/* The body of the kernel bsr_product: Gustavson's row-wise product on a known pattern.
 *
 * A warp keeps a window of a row of C in shared memory, and goes through the row of A. For each
 * A_ik its lanes take the columns of the blocks B_kj that reach the window: C_ij += A_ik B_kj. So
 * they read consecutive words of B, and all the same ones of A. */

/* Where these are constants, all loops over a block unroll. */
struct product_shape {
    int height, inner, width;
};

struct product_window {
    scalar *sums;           /* a->window for each row of the blocks from `top` on */
    const int32_t *columns; /* of its blocks */
    int blocks, count, top;
    int skipped; /* the columns of the first block that are not in it */
};

/* Some blocks of a row of B. A negative length stands for a fetched row. */
struct block_run {
    int64_t start;
    int length;
};

/* The number that C has for the column of a block of B, or -1. It rises along B's own rows. */
BODY int32_t product_column(const struct bsr_product_args *a, int64_t k, bool fetched)
{
    const int32_t column = fetched ? 0 : a->b.own.columns[k];
    if (!fetched && column < a->c_columns.owned)
        return column;
    return local_column(a->c_ghost_ids, a->c_columns,
                        fetched ? a->b.fetched.columns[k]
                                : a->b.ghost_ids[column - a->c_columns.owned]);
}

/* The first block in a stretch of B's own whose column is above `bound`. */
BODY int64_t first_block_above(const struct bsr_product_args *a, int64_t low, int64_t high,
                               int32_t bound)
{
    while (low < high) {
        const int64_t middle = low + (high - low) / 2;
        if (product_column(a, middle, false) <= bound)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The blocks of row j of B that may reach the window. */
BODY struct block_run find_run(const struct bsr_product_args *a, const struct product_window *w,
                               int32_t j)
{
    if (j >= a->split) {
        const int64_t *bounds = a->b.fetched.starts + (j - a->split);
        const struct block_run whole = {bounds[0], (int)(bounds[0] - bounds[1])};
        return whole;
    }
    const int64_t end = a->b.own.starts[j + 1];
    const int64_t start = first_block_above(a, a->b.own.starts[j], end, w->columns[0] - 1);
    const struct block_run run = {
        start, (int)(first_block_above(a, start, end, w->columns[w->blocks - 1]) - start)};
    return run;
}

/* The place in the window of one column of a block, or -1. */
BODY int place_in_window(const struct product_window *w, int32_t column, int width, int within)
{
    int block = 0;
    for (int left = w->blocks; left > 1; left -= left / 2)
        block += w->columns[block + left / 2] <= column ? left / 2 : 0;
    const int place = block * width + within - w->skipped;
    return w->columns[block] == column && place < w->count ? place : -1;
}

/* C_ij += A_ik B_kj for the blocks of a run, where A_ik is entry k. */
BODY void add_run(const struct bsr_product_args *a, struct product_shape shape, struct group g,
                  const struct product_window *w, int64_t k, struct block_run run)
{
    const scalar *left = (const scalar *)a->a.values + (k * shape.height + w->top) * shape.inner;
    const scalar *values = (const scalar *)(run.length < 0 ? a->b.fetched.values : a->b.own.values);
    NO_UNROLL
    for (int t = g.lane; t < abs(run.length) * shape.width; t += g.size) {
        const int64_t block = run.start + t / shape.width;
        const scalar *right = values + block * shape.inner * shape.width + t % shape.width;
        const int32_t column = product_column(a, block, run.length < 0);
        scalar terms[PRODUCT_ROWS];
        UNROLLED_FOR (r, 0, PRODUCT_ROWS)
            terms[r] = from_real(0);
        for (int s = 0; s < shape.inner; s++)
            UNROLLED_FOR (r, 0, PRODUCT_ROWS)
                if (w->top + r < shape.height)
                    terms[r] =
                        terms[r] + left[r * shape.inner + s] * right[(int64_t)s * shape.width];
        const int place = place_in_window(w, column, shape.width, t % shape.width);
        UNROLLED_FOR (r, 0, PRODUCT_ROWS)
            if (w->top + r < shape.height && place >= 0)
                w->sums[r * a->window + place] = w->sums[r * a->window + place] + terms[r];
    }
    group_sync(g);
}

BODY void sum_window(const struct bsr_product_args *a, struct product_shape shape, struct group g,
                     const struct product_window *w, int64_t i)
{
    const int64_t end = a->wanted && a->wanted[i] == a->wanted[i + 1] ? 0 : a->a.starts[i + 1];
    for (int64_t batch = a->a.starts[i]; batch < end; batch += g.size) {
        struct block_run own = {0, 0};
        if (batch + g.lane < end)
            own = find_run(a, w, a->a.columns[batch + g.lane]);
        for (uint32_t left = group_vote(g, own.length != 0); left; left &= left - 1) {
            const int lane = (int)count_bits((left - 1) & ~left);
            const struct block_run run = {group_read_position(g, own.start, lane),
                                          group_read_int(g, own.length, lane)};
            add_run(a, shape, g, w, batch + lane, run);
        }
    }
}

/* The window of row i that has `count` of C's columns from `first` on. */
BODY void multiply_window(const struct bsr_product_args *a, struct product_shape shape,
                          struct group g, scalar *sums, int64_t i, int64_t first, int count)
{
    const int64_t entry = first / shape.width;
    const int skipped = (int)(first % shape.width);
    scalar *values = (scalar *)a->c.values + entry * shape.height * shape.width;
    for (int top = 0; top < shape.height; top += PRODUCT_ROWS) {
        const struct product_window w = {
            sums,   a->c.columns + entry, (skipped + count - 1) / shape.width + 1, count, top,
            skipped};
        const int rows = shape.height - top < PRODUCT_ROWS ? shape.height - top : PRODUCT_ROWS;
        for (int place = g.lane; place < count; place += g.size)
            for (int r = 0; r < rows; r++)
                sums[r * a->window + place] = from_real(0);
        group_sync(g);
        sum_window(a, shape, g, &w, i);
        for (int t = g.lane; t < w.blocks * rows * shape.width; t += g.size) {
            const int block = t / (rows * shape.width), r = t / shape.width % rows;
            const int place = block * shape.width + t % shape.width - skipped;
            if (place >= 0 && place < count)
                values[((int64_t)block * shape.height + top + r) * shape.width + t % shape.width] =
                    sums[r * a->window + place];
        }
        group_sync(g);
    }
}

BODY void multiply_stretch(const struct bsr_product_args *a, struct product_shape shape,
                           struct group g, scalar *sums, int64_t item)
{
    const int64_t limit = (item + 1) * a->window < a->n ? (item + 1) * a->window : a->n;
    for (int64_t at = item * a->window; at < limit;) {
        const int64_t i = a->c_rows[at / shape.width];
        const int64_t begin = a->c.starts[i] * shape.width, end = a->c.starts[i + 1] * shape.width;
        const int64_t first = begin + (at - begin + a->window - 1) / a->window * a->window;
        at = first + a->window < end ? first + a->window : end;
        if (first < limit && first < end)
            multiply_window(a, shape, g, sums, i, first, (int)(at - first));
    }
}
