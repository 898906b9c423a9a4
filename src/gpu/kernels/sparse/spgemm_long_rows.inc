/* The body of the kernel spgemm_long_rows: Gustavson's product with a thread block for each row.
 *
 * The block marks the row's columns in a bitmap. The number of bits before a column is then its
 * place in the sorted row. Groups of lanes take the entries of A's row in turns, each adding to a
 * copy of the row that is its own, and the copies are added up in order. So no sum depends on
 * timing. On the host a block is one thread. */

/* A thread block, and the memory that it shares. */
struct row_block {
    struct group warp;
    int thread, threads;
    int32_t *bits, *bits_before; /* for each word of the bitmap */
    int *warp_totals;
    scalar *sums;
    int64_t room; /* of `sums` */
    bool filling;
};

/* The sum of `value` over the block. *before is the sum over the earlier threads. */
BODY int block_scan(struct row_block b, int value, int *before)
{
    int running = value, total = 0;
    for (int distance = 1; distance < WARP; distance *= 2) {
        const int earlier = group_read_int(b.warp, running, (b.warp.lane - distance) & (WARP - 1));
        running += b.warp.lane >= distance ? earlier : 0;
    }
    block_sync();
    if (b.warp.lane == WARP - 1)
        b.warp_totals[b.thread / WARP] = running;
    block_sync();
    *before = running - value;
    for (int warp = 0; warp < b.threads / WARP; warp++) {
        *before += warp < b.thread / WARP ? b.warp_totals[warp] : 0;
        total += b.warp_totals[warp];
    }
    return total;
}

/* The products that a row takes, or less if they are very many. */
BODY int count_terms(const struct spgemm_args *a, struct row_block b, int64_t begin, int64_t end)
{
    enum { MOST_EACH = 1 << 20 };
    int64_t terms = 0;
    int before = 0;
    for (int64_t k = begin + b.thread; k < end; k += b.threads)
        terms += abs(find_summand(a, k, true).length);
    return block_scan(b, (int)(terms < MOST_EACH ? terms : MOST_EACH), &before);
}

/* How a block shares out a row of A: among `groups` groups of `lanes`. */
struct row_shares {
    int lanes, groups;
};

/* A lane takes about two entries of a row of B. If only `most` groups can work, they get more. */
BODY struct row_shares share_row(struct row_block b, int terms, int64_t length, int64_t most)
{
    struct row_shares shares = {WARP < 4 ? WARP : 4, 0};
    while (shares.lanes < WARP &&
           (terms > 2 * length * shares.lanes || b.threads / shares.lanes > most))
        shares.lanes *= 2;
    shares.groups = (int)(b.threads / shares.lanes < most ? b.threads / shares.lanes : most);
    return shares;
}

BODY void mark_column(struct row_block b, int32_t column)
{
    const uint32_t bit = 1U << (column & 31);
    for (int32_t seen = 0; !((uint32_t)seen & bit);)
        seen = group_compare_and_swap(b.warp, &b.bits[column >> 5], seen,
                                      (int32_t)((uint32_t)seen | bit));
}

BODY int place_of_column(struct row_block b, int32_t column)
{
    const uint32_t earlier = (uint32_t)b.bits[column >> 5] & ((1U << (column & 31)) - 1);
    return b.bits_before[column >> 5] + (int)count_bits(earlier);
}

/* A group marks the columns of a summand or, if it `adds`, adds its terms to `sums`. */
BODY void take_summand(const struct spgemm_args *a, struct row_block b, struct group g,
                       struct summand s, bool adds, scalar *sums)
{
    enum { BATCH = 4 };
    NO_UNROLL
    for (int first = g.lane; first < abs(s.length); first += BATCH * g.size) {
        int32_t columns[BATCH];
        scalar values[BATCH];
        UNROLLED_FOR (j, 0, BATCH) {
            const int k = first + j * g.size;
            columns[j] = k < abs(s.length) ? summand_column(a, s, k) : -1;
            values[j] = k < abs(s.length) && adds ? summand_value(a, s, k) : from_real(0);
        }
        UNROLLED_FOR (j, 0, BATCH) {
            if (columns[j] < 0)
                break;
            if (adds) {
                scalar *sum = sums + place_of_column(b, columns[j]);
                *sum = *sum + s.factor * values[j];
            } else {
                mark_column(b, columns[j]);
            }
        }
    }
}

/* All summands of a row. A group's copy of it is `length` after that of the group before. */
BODY void take_summands(const struct spgemm_args *a, struct row_block b, struct row_shares shares,
                        int64_t row, bool adds, int64_t length)
{
    struct group g = b.warp;
    g.size = shares.lanes;
    g.lane &= g.size - 1;
    const int number = b.thread / g.size;
    const int64_t begin = a->a.starts[row], end = number < shares.groups ? a->a.starts[row + 1] : 0;
    scalar *sums = adds && number < shares.groups ? b.sums + number * length : NULL;
    for (int64_t batch = begin + number; warp_any(g, batch < end);
         batch += (int64_t)g.size * shares.groups) {
        const int64_t k = batch + (int64_t)g.lane * shares.groups;
        const struct summand own = find_summand(a, k, k < end);
        NO_UNROLL
        for (int u = 0; u < g.size && warp_any(g, batch + (int64_t)u * shares.groups < end); u++) {
            const struct summand s = {group_read_position(g, own.start, u),
                                      group_read_int(g, own.length, u),
                                      adds ? group_read_scalar(g, own.factor, u) : own.factor};
            take_summand(a, b, g, s, adds, sums);
            group_sync(g);
        }
    }
    block_sync();
}

/* Returns the number of marked columns. When filling, it numbers them and lists them in C. */
BODY int number_columns(const struct spgemm_args *a, struct row_block b, int64_t row)
{
    /* An odd share spreads the threads over the banks. */
    const int share = (((int)a->words + b.threads - 1) / b.threads) | 1, first = b.thread * share;
    const int last = first + share < a->words ? first + share : (int)a->words;
    int own = 0, place = 0;
    for (int word = first; word < last; word++)
        own += (int)count_bits((uint32_t)b.bits[word]);
    const int total = block_scan(b, own, &place);
    for (int word = first; b.filling && own > 0 && word < last; word++) {
        b.bits_before[word] = place;
        for (uint32_t bits = (uint32_t)b.bits[word]; bits; bits &= bits - 1)
            a->c.columns[a->c.starts[row] + place++] =
                32 * word + (int32_t)count_bits((bits - 1) & ~bits);
    }
    return total;
}

/* A row that is longer than the room has its one copy in C itself. */
BODY void fill_long_row(const struct spgemm_args *a, struct row_block b, struct row_shares shares,
                        int64_t row, int64_t length)
{
    scalar *values = (scalar *)a->c.values + a->c.starts[row];
    if (length > b.room)
        b.sums = values;
    for (int64_t k = b.thread; k < length * shares.groups; k += b.threads)
        b.sums[k] = from_real(0);
    block_sync();
    take_summands(a, b, shares, row, true, length);
    for (int64_t k = b.thread; k < length; k += b.threads) {
        scalar sum = b.sums[k];
        for (int copy = 1; copy < shares.groups; copy++)
            sum = sum + b.sums[copy * length + k];
        values[k] = sum;
    }
}

BODY void multiply_long_row(const struct spgemm_args *a, struct row_block b, int64_t item)
{
    enum { MOST_TERMS_EACH = 48 };
    const int64_t row = a->list ? a->list[item] : item;
    const int64_t begin = a->a.starts[row], end = a->a.starts[row + 1];
    const int64_t length = b.filling ? a->c.starts[row + 1] - a->c.starts[row] : 0;
    const int64_t copies = length == 0 ? b.threads : (length > b.room ? 1 : b.room / length);
    for (int64_t word = b.thread; word < a->words; word += b.threads)
        b.bits[word] = 0;
    const int terms = count_terms(a, b, begin, end);
    const struct row_shares adding = share_row(b, terms, end - begin, copies);
    if (a->overflow && terms > MOST_TERMS_EACH * adding.groups * adding.lanes) {
        if (b.thread == 0)
            a->overflow[atomic_increment(a->overflow_count)] = (int32_t)row;
        return;
    }
    take_summands(a, b, share_row(b, terms, end - begin, b.threads), row, false, 0);
    const int total = number_columns(a, b, row);
    if (b.filling)
        fill_long_row(a, b, adding, row, length);
    else if (b.thread == 0)
        a->c.starts[row] = total;
}
