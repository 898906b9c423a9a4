/* The bodies of the kernels in spgemm.h: Gustavson's row-wise product.
 *
 * The kernel `spgemm` has a hash table for each row. The groups of a warp go in step, so a loop
 * with a group operation in it lasts as long as any of them needs. */

/* One row of a matrix product, in a hash table with linear probing. */
struct row_table {
    int32_t *columns;
    scalar *values;
    uint32_t slots;
    bool filling; /* false while counting, when there are no values */
};

#define EMPTY_SLOT INT32_MAX

/* Adds a term to its column's slot, claiming that if it is new. A column that finds none near its
 * place takes the table for full, and makes *claimed negative for good. */
BODY void add_term(struct group g, struct row_table table, int32_t column, scalar term,
                   int *claimed)
{
    enum { MOST_PROBES = 32 };
    uint32_t slot = (uint32_t)((uint64_t)((uint32_t)column * 0x9e3779b1U) * table.slots >> 32);
    int32_t found = group_compare_and_swap(g, &table.columns[slot], EMPTY_SLOT, column);
    NO_UNROLL
    for (uint32_t left = MOST_PROBES + table.slots / 16; found != EMPTY_SLOT && found != column;
         left--) {
        if (left == 0) {
            *claimed = INT32_MIN;
            return;
        }
        slot = (slot + 1) & (table.slots - 1);
        found = group_compare_and_swap(g, &table.columns[slot], EMPTY_SLOT, column);
    }
    *claimed += found == EMPTY_SLOT;
    if (table.filling)
        table.values[slot] = table.values[slot] + term;
}

/* An entry of A and its row of B. A negative length stands for a row of b_tail. */
struct summand {
    int64_t start;
    int length;
    scalar factor;
};

BODY struct summand find_summand(const struct spgemm_args *a, int64_t k, bool exists)
{
    struct summand s = {0, 0, entry_value(&a->a, exists ? k : -1)};
    const int32_t j = exists ? a->a.columns[k] : 0;
    if (!is_zero(s.factor)) {
        const int64_t *bounds = j < a->split ? a->b.starts + j : a->b_tail.starts + (j - a->split);
        s.start = bounds[0];
        s.length = (int)(j < a->split ? bounds[1] - s.start : s.start - bounds[1]);
    }
    return s;
}

BODY int32_t summand_column(const struct spgemm_args *a, struct summand s, int k)
{
    return (s.length < 0 ? a->b_tail.columns : a->b.columns)[s.start + k];
}

BODY scalar summand_value(const struct spgemm_args *a, struct summand s, int k)
{
    return ((const scalar *)(s.length < 0 ? a->b_tail.values : a->b.values))[s.start + k];
}

/* Adds the summands of the lanes from `first` on, a few of them, whose first entries are all loaded
 * before any is added. The lanes share one row of B at a time, whose columns differ, so every sum
 * follows the order of A's row. */
enum { SUMMANDS_AT_ONCE = 4 };

BODY void add_summands(const struct spgemm_args *a, struct group g, struct row_table table,
                       struct summand own, int first, int *claimed)
{
    struct summand s[SUMMANDS_AT_ONCE];
    int32_t columns[SUMMANDS_AT_ONCE];
    scalar values[SUMMANDS_AT_ONCE];
    const int count = g.size < SUMMANDS_AT_ONCE ? g.size : SUMMANDS_AT_ONCE;
    UNROLLED_FOR (u, 0, count) {
        s[u].length = group_read_int(g, own.length, first + u);
        s[u].start = group_read_position(g, own.start, first + u);
        const bool has_entry = g.lane < abs(s[u].length);
        columns[u] = has_entry ? summand_column(a, s[u], g.lane) : EMPTY_SLOT;
        values[u] = has_entry && table.filling ? summand_value(a, s[u], g.lane) : from_real(0);
    }
    UNROLLED_FOR (u, 0, count) {
        const scalar factor =
            table.filling ? group_read_scalar(g, own.factor, first + u) : own.factor;
        NO_UNROLL
        for (int k = g.lane + g.size; columns[u] != EMPTY_SLOT; k += g.size) {
            const int32_t column = columns[u];
            const scalar term = factor * values[u];
            const bool more = k < abs(s[u].length) && *claimed >= 0;
            columns[u] = more ? summand_column(a, s[u], k) : EMPTY_SLOT;
            if (more && table.filling)
                values[u] = summand_value(a, s[u], k);
            add_term(g, table, column, term, claimed);
        }
        group_sync(g);
    }
}

/* Adds up the entries of A from `begin` to `end` times their rows of B. Returns how many slots this
 * lane claimed or, if the table filled up, a negative number on every lane. */
BODY int gather_row(const struct spgemm_args *a, struct group g, struct row_table table,
                    int64_t begin, int64_t end)
{
    int claimed = 0;
    for (int64_t batch = begin; warp_any(g, batch < end); batch += g.size) {
        const struct summand own = find_summand(a, batch + g.lane, batch + g.lane < end);
        NO_UNROLL
        for (int first = 0; first < g.size && warp_any(g, batch + first < end);
             first += SUMMANDS_AT_ONCE)
            add_summands(a, g, table, own, first, &claimed);
        if (group_vote(g, claimed < 0)) {
            claimed = INT32_MIN;
            end = batch;
        }
    }
    return claimed;
}

/* Copies the taken slots, if they are `wanted`, to the front of two arrays, which may be the
 * table's own. */
BODY void compact_table(struct group g, struct row_table table, bool wanted, int32_t *columns,
                        scalar *values)
{
    uint32_t kept = 0;
    for (uint32_t first = 0; first < table.slots; first += (uint32_t)g.size) {
        const uint32_t slot = first + (uint32_t)g.lane;
        const int32_t column = wanted ? table.columns[slot] : EMPTY_SLOT;
        const scalar value = table.values[slot];
        const uint32_t taken = group_vote(g, column != EMPTY_SLOT);
        group_sync(g);
        if (column != EMPTY_SLOT) {
            const uint32_t to = kept + count_bits(taken & ((1U << g.lane) - 1));
            columns[to] = column;
            values[to] = value;
        }
        kept += count_bits(taken);
    }
    group_sync(g);
}

/* A bitonic sort of the first `length` slots. Every comparison points upwards, so the slots past
 * the end can be left out as if they held infinity. */
BODY void sort_table(struct group g, struct row_table table, uint32_t length)
{
    for (uint32_t half = 1; warp_any(g, half < length); half *= 2) {
        for (uint32_t stride = half; stride > 0; stride /= 2) {
            for (uint32_t pair = (uint32_t)g.lane;; pair += (uint32_t)g.size) {
                const uint32_t low = 2 * pair - (pair & (stride - 1));
                const uint32_t high = stride == half ? low ^ (2 * half - 1) : low + stride;
                if (low >= length)
                    break;
                if (high < length && table.columns[low] > table.columns[high]) {
                    const int32_t column = table.columns[low];
                    const scalar value = table.values[low];
                    table.columns[low] = table.columns[high];
                    table.values[low] = table.values[high];
                    table.columns[high] = column;
                    table.values[high] = value;
                }
            }
            group_sync(g);
        }
    }
}

BODY void store_row(const struct spgemm_args *a, struct group g, struct row_table table,
                    int64_t start, uint32_t length)
{
    int32_t *columns = a->c.columns + start;
    scalar *values = (scalar *)a->c.values + start;
    if (!a->sorted) {
        compact_table(g, table, length > 0, columns, values);
        return;
    }
    compact_table(g, table, length > 0, table.columns, table.values);
    sort_table(g, table, length);
    for (uint32_t k = (uint32_t)g.lane; k < length; k += (uint32_t)g.size) {
        columns[k] = table.columns[k];
        values[k] = table.values[k];
    }
}

BODY void multiply_row(const struct spgemm_args *a, struct group g, struct row_table table,
                       int64_t item)
{
    const int64_t row = a->list ? a->list[item] : item;
    const int64_t begin = a->a.starts[row], end = a->a.starts[row + 1];
    const int64_t start = table.filling ? a->c.starts[row] : 0;
    const int64_t length = table.filling ? a->c.starts[row + 1] - start : 0;
    for (uint32_t slot = (uint32_t)g.lane; slot < table.slots; slot += (uint32_t)g.size) {
        table.columns[slot] = EMPTY_SLOT;
        if (table.filling)
            table.values[slot] = from_real(0);
    }
    group_sync(g);
    const bool may_fit = 8 * length <= 7 * (int64_t)table.slots && end - begin <= a->longest;
    const int claimed = gather_row(a, g, table, begin, may_fit ? end : begin);
    const bool fits = may_fit && claimed >= 0;
    if (!fits && g.lane == 0)
        a->overflow[atomic_increment(a->overflow_count)] = (int32_t)row;
    if (table.filling) {
        store_row(a, g, table, start, fits ? (uint32_t)length : 0);
    } else {
        const int total = group_sum_int(g, fits ? claimed : 0);
        if (fits && g.lane == 0)
            a->c.starts[row] = total;
    }
    group_sync(g);
}

/* The kernel spgemm_long_rows has a thread block for each row.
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
