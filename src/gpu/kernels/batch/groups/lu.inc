/* Right-looking LU with partial pivoting by a member's lanes, as LAPACK's getrf, STEP_COLUMNS
 * columns at a time. A column takes two barriers, since its elimination also searches the next. */

/* A row, and the bits of its entry's |re| + |im|. That is LAPACK's measure, so the pivots are
 * LAPACK's. */
struct pivot_candidate {
    uint64_t key;
    int row;
};

BODY uint64_t pivot_key(scalar x)
{
    return magnitude_bits(KERNEL_COMPLEX ? (real)fabs((double)real_part(x)) +
                                               (real)fabs((double)imaginary_part(x))
                                         : real_part(x));
}

BODY void consider_pivot(struct pivot_candidate *best, scalar x, int row)
{
    const uint64_t key = pivot_key(x);
    best->row = key > best->key ? row : best->row;
    best->key = key > best->key ? key : best->key;
}

/* Whether this lane has the group's largest key, in the first row that does. The leading words
 * nearly always decide. */
BODY bool has_best_pivot(struct group g, struct pivot_candidate own)
{
    const uint32_t high = (uint32_t)(own.key >> 32), low = (uint32_t)own.key;
    bool best = high == group_max_word(g, high);
    if (!warp_any(g, count_bits(group_vote(g, best)) > 1))
        return best;
    NO_UNROLL
    for (int tie = 0; tie < 2; tie++) {
        const uint32_t word = best ? (tie == 0 ? low : ~(uint32_t)own.row) : 0;
        best &= word == group_max_word(g, word);
    }
    return best;
}

/* The pivot's row, on every lane. It includes a barrier. */
BODY int agree_on_pivot(struct lanes t, struct pivot_candidate own)
{
    if (t.whole_block) {
        const uint32_t votes = group_vote(t.group, has_best_pivot(t.group, own));
        if (t.group.lane == bit_length((int)votes) - 1) {
            t.results->keys[t.lane / WARP] = own.key;
            t.results->places[t.lane / WARP] = own.row;
        }
        block_sync();
        const bool is_warp = t.group.lane < t.size / WARP;
        own.key = is_warp ? t.results->keys[t.group.lane] : 0;
        own.row = is_warp ? t.results->places[t.group.lane] : INT32_MAX;
    } else {
        lanes_sync(t);
    }
    return (int)group_max_word(t.group, has_best_pivot(t.group, own) ? (uint32_t)own.row : 0);
}

/* l_ij = a_ij / a_jj and a_ik -= l_ij a_jk, for the `later` columns k of the step. Returns the
 * lane's candidate in the next column. */
BODY struct pivot_candidate eliminate_column(struct lanes t, struct view a, int j, int later)
{
    const scalar pivot = ENTRY_OF(a, j, j);
    const struct denominator d = denominator_of(is_zero(pivot) ? from_real(1) : pivot);
    struct pivot_candidate best = {0, j + 1};
    scalar u[STEP_COLUMNS - 1], x[STEP_COLUMNS - 1];
    UNROLLED_FOR (k, 0, STEP_COLUMNS - 1)
        u[k] = k < later ? ENTRY_OF(a, j, j + 1 + k) : from_real(0);
    NO_UNROLL
    for (int i = j + 1 + t.lane; i < a.rows; i += t.size) {
        UNROLLED_FOR (k, 0, STEP_COLUMNS - 1)
            x[k] = k < later ? ENTRY_OF(a, i, j + 1 + k) : from_real(0);
        const scalar l = divide_by(ENTRY_OF(a, i, j), d);
        ENTRY_OF(a, i, j) = l;
        UNROLLED_FOR (k, 0, STEP_COLUMNS - 1) {
            x[k] = minus_product(x[k], l, u[k]);
            if (k < later)
                ENTRY_OF(a, i, j + 1 + k) = x[k];
        }
        consider_pivot(&best, x[0], i);
    }
    return best;
}

/* P A = L U, where A is member k from row and column `first` on, or a panel of it. Returns the
 * position from 1 of A's first zero pivot, or 0. */
BODY int factor_lu(struct lanes t, const struct batch_args *args, int64_t k, struct view a,
                   int first)
{
    const int steps = min_int(a.rows, a.columns);
    int info = 0;
    NO_UNROLL
    for (int left = 0; any_member(t, left < steps); left += STEP_COLUMNS) {
        const int right = min_int(left + STEP_COLUMNS, steps);
        struct pivot_candidate best = {0, left};
        NO_UNROLL
        for (int i = left + t.lane; left < steps && i < a.rows; i += t.size)
            consider_pivot(&best, ENTRY_OF(a, i, left), i);
        /* P (A11; A21) = (L11; L21) U11 */
        NO_UNROLL
        for (int j = left; any_member(t, j < right); j++) {
            const int pivot = agree_on_pivot(t, best);
            NO_UNROLL
            for (int c = t.lane; j < right && c < a.columns; c += t.size)
                swap_entries(&ENTRY_OF(a, j, c), &ENTRY_OF(a, pivot, c));
            lanes_sync(t);
            if (j >= right)
                continue;
            if (t.lane == 0)
                LISTED(int64_t, args, k, first + j) = first + pivot + 1;
            info = info == 0 && is_zero(ENTRY_OF(a, j, j)) ? j + 1 : info;
            best = eliminate_column(t, a, j, right - j - 1);
        }
        lanes_sync(t);
        /* U12 = L11^-1 A12 and A22 -= L21 U12 */
        const bool more = left < steps && right < a.columns;
        substitution_step(t, a, true, false, more ? trailing(a, 0, right) : leading_part(a, 0, 0),
                          left, 2);
    }
    return info;
}
