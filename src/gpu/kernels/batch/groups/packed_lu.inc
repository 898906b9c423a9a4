/* LU of square members of up to PACKED_ORDER that follow each other without gaps, by a thread for
 * each. A warp passes its members through shared memory, so that it reads and writes consecutive
 * entries. The arithmetic is that of held_lu, to the last bit. The order is a constant wherever
 * these are called. */

struct packed {
    scalar at[PACKED_ORDER][PACKED_ORDER];
};

/* Each pivot takes this many bits of a word. */
enum { PIVOT_BITS = 4 };

/* One step of getf2. Returns the pivot's row. */
BODY int eliminate_packed_column(struct packed *x, int order, int j)
{
    struct pivot_candidate best = {0, j};
    UNROLLED_FOR (i, j, order)
        consider_pivot(&best, x->at[i][j], i);
    UNROLLED_FOR (i, j + 1, order)
        UNROLLED_FOR (k, 0, order) {
            const scalar top = x->at[j][k], own = x->at[i][k];
            x->at[j][k] = i == best.row ? own : top;
            x->at[i][k] = i == best.row ? top : own;
        }
    const struct denominator d = denominator_of(is_zero(x->at[j][j]) ? from_real(1) : x->at[j][j]);
    UNROLLED_FOR (i, j + 1, order) {
        x->at[i][j] = divide_by(x->at[i][j], d);
        UNROLLED_FOR (k, j + 1, order)
            x->at[i][k] = minus_product(x->at[i][k], x->at[i][j], x->at[j][k]);
    }
    return best.row;
}

/* Factors a staged member, and returns its info. */
BODY int factor_packed(scalar *staged, int order, int *pivots)
{
    struct packed x;
    uint32_t word = 0;
    int info = 0;
    UNROLLED_FOR (j, 0, order)
        UNROLLED_FOR (i, 0, order) {
            x.at[i][j] = staged[i + j * order];
            word = larger_word(word, x.at[i][j]);
        }
    const int largest = exponent_of_word(word), exponent = excess_exponent(largest);
    if (largest == NOT_FINITE)
        return HOIST_INFO_NOT_FINITE;
    UNROLLED_FOR (i, 0, order)
        scale_row(x.at[i], order, 0, -exponent);
    UNROLLED_FOR (j, 0, order) {
        *pivots |= (eliminate_packed_column(&x, order, j) + 1) << PIVOT_BITS * j;
        info = info == 0 && is_zero(x.at[j][j]) ? j + 1 : info;
    }
    UNROLLED_FOR (i, 0, order)
        scale_row(x.at[i], order, i, exponent);
    UNROLLED_FOR (j, 0, order)
        UNROLLED_FOR (i, 0, order)
            staged[i + j * order] = x.at[i][j];
    return info;
}

/* In shared memory the members lie an odd number of entries apart. */
BODY void copy_packed(scalar *shared, scalar *data, int entries, int members, bool inward)
{
    UNROLLED_FOR (q, 0, entries) {
        const int at = warp_of_thread().lane + q * WARP;
        if (at < members * entries)
            copy_entry(shared + at + (entries % 2 ? 0 : at / entries), data + at, inward);
    }
}

/* One warp's work, on the members from `first` on. */
BODY void packed_lu_body(const struct batch_args *a, int64_t first, int order, scalar *shared)
{
    const struct group warp = warp_of_thread();
    const int entries = order * order,
              members = a->count - first < WARP ? (int)(a->count - first) : WARP;
    scalar *data = (scalar *)a->arrays[0].data + first * entries;
    int pivots = 0;
    copy_packed(shared, data, entries, members, true);
    await_shared_copies();
    group_sync(warp);
    if (warp.lane < members)
        a->info[first + warp.lane] =
            factor_packed(shared + (ptrdiff_t)warp.lane * (entries | 1), order, &pivots);
    group_sync(warp);
    copy_packed(shared, data, entries, members, false);
    UNROLLED_FOR (q, 0, order) {
        const int at = warp.lane + q * WARP, word = group_read_int(warp, pivots, at / order);
        if (word != 0)
            ((int64_t *)a->list)[first * order + at] =
                word >> PIVOT_BITS * (at % order) & ((1 << PIVOT_BITS) - 1);
    }
}
