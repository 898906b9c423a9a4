/* Maxima over a member's lanes, and copying, searching and scaling a matrix or its triangle. */

/* The largest word of any lane. */
BODY uint32_t lanes_max(struct lanes t, uint32_t word)
{
    word = group_max_word(t.group, word);
    if (!t.whole_block || t.size == WARP)
        return word;
    if (t.group.lane == 0)
        t.results->keys[t.lane / WARP] = word;
    block_sync();
    word = t.group.lane < t.size / WARP ? (uint32_t)t.results->keys[t.group.lane] : 0;
    block_sync();
    return group_max_word(t.group, word);
}

/* The least of the lanes' positions from 1, where 0 stands for none. */
BODY int first_position(struct lanes t, int position)
{
    return (int)(0U - lanes_max(t, 0U - (uint32_t)position));
}

BODY enum region transposed_region(enum region region)
{
    return region == REGION_ALL ? region : (region == REGION_LOWER ? REGION_UPPER : REGION_LOWER);
}

/* A lane's first column in row i of a region, and the end of that row. */
BODY int first_in_row(struct lane_grid grid, enum region region, int i)
{
    return region == REGION_UPPER && grid.column < grid.column_step ? i + grid.column : grid.column;
}

BODY int end_of_row(struct view v, enum region region, int i)
{
    return region == REGION_LOWER ? min_int(i + 1, v.columns) : v.columns;
}

/* Whether neighbouring lanes should take neighbouring columns instead. */
BODY bool is_row_major(struct view v)
{
    return v.across < v.down;
}

/* Starts a copy to shared memory if `inward`, and otherwise copies back. */
BODY void copy_entry(scalar *staged, scalar *own, bool inward)
{
    if (inward)
        copy_to_shared(staged, own);
    else
        *own = *staged;
}

BODY void copy_by_lanes(struct lanes t, struct view staged, struct view own, enum region region,
                        bool inward)
{
    if (is_row_major(own)) {
        staged = transposed(staged);
        own = transposed(own);
        region = transposed_region(region);
    }
    const struct lane_grid grid = spread_lanes(t, staged.rows);
    NO_UNROLL
    for (int i = grid.row; i < staged.rows; i += grid.row_step) {
        UNROLL_2
        for (int j = first_in_row(grid, region, i); j < end_of_row(staged, region, i);
             j += grid.column_step)
            copy_entry(&ENTRY_OF(staged, i, j), &ENTRY_OF(own, i, j), inward);
    }
}

/* Both end in a barrier. */
BODY void load_region(struct lanes t, struct view staged, struct view own, enum region region)
{
    copy_by_lanes(t, staged, own, region, true);
    await_shared_copies();
    lanes_sync(t);
}

BODY void store_region(struct lanes t, struct view staged, struct view own, enum region region)
{
    copy_by_lanes(t, staged, own, region, false);
    lanes_sync(t);
}

/* The exponent of the largest part of any entry, which may be NOT_FINITE. */
BODY int largest_exponent(struct lanes t, struct view v, enum region region)
{
    if (t.whole_block && is_row_major(v)) {
        v = transposed(v);
        region = transposed_region(region);
    }
    const struct lane_grid grid = spread_lanes(t, v.rows);
    uint32_t word = 0;
    NO_UNROLL
    for (int i = grid.row; i < v.rows; i += grid.row_step) {
        const int end = end_of_row(v, region, i);
        NO_UNROLL
        for (int j = first_in_row(grid, region, i); j < end;) {
            /* Several loads are in flight, and more of them from global memory. */
            UNROLLED_FOR (k, 0, t.whole_block ? 8 : 4) {
                word = larger_word(word, j < end ? ENTRY_OF(v, i, j) : from_real(0));
                j += grid.column_step;
            }
        }
    }
    word = lanes_max(t, word);
    if (!t.whole_block || t.size == WARP)
        group_sync(t.group);
    return exponent_of_word(word);
}

BODY scalar scaled_by(scalar x, int exponent)
{
    return power_of_two(exponent - exponent / 2) * (power_of_two(exponent / 2) * x);
}

/* v = 2^exponent v, or its conjugate. */
BODY void scale_region(struct lanes t, struct view v, enum region region, int exponent,
                       bool conjugated)
{
    if (!any_member(t, exponent != 0 || (conjugated && KERNEL_COMPLEX)))
        return;
    NO_UNROLL
    for (int i = t.lane; i < v.rows; i += t.size) {
        NO_UNROLL
        for (int j = region == REGION_UPPER ? i : 0; j < end_of_row(v, region, i); j++)
            ENTRY_OF(v, i, j) = scaled_by(conjugate_if(conjugated, ENTRY_OF(v, i, j)), exponent);
    }
    lanes_sync(t);
}

/* A matrix that was divided by 2^exponent, or that is not finite and has become an empty view. */
struct scaling {
    int exponent;
    bool finite;
};

BODY struct scaling scale_into_range(struct lanes t, struct view *v, enum region region)
{
    const int largest = largest_exponent(t, *v, region);
    const bool finite = largest < NOT_FINITE;
    const struct scaling s = {
        finite && v->rows > 0 && v->columns > 0 ? excess_exponent(largest) : 0, finite};
    *v = finite ? *v : leading_part(*v, 0, 0);
    scale_region(t, *v, region, -s.exponent, false);
    return s;
}

BODY void swap_entries(scalar *x, scalar *y)
{
    const scalar first = *x, second = *y;
    *x = second;
    *y = first;
}
