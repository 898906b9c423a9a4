/* The bodies of the kernels in spmv.h: conversion from CSR to sliced ELL, and products with it. */

/* The lanes of a slice that one thread stands for: its own on a GPU, and all on the host. */
enum { LANES_EACH = SLICE / WARP };

/* What is left of each such lane's row. */
struct slice_rows {
    int64_t row[LANES_EACH], at[LANES_EACH], end[LANES_EACH];
};

/* The row of a slice's lane, which may be past the last. */
BODY int64_t slice_row(const struct slices *m, int64_t rows, int lane_bits, int64_t slice, int lane)
{
    const int64_t position = (slice * SLICE + lane) >> lane_bits;
    return m->order && position < rows ? m->order[position] : position;
}

BODY void open_slice(const struct pack_args *a, int64_t slice, struct group g, struct slice_rows *s)
{
    UNROLLED_FOR (j, 0, LANES_EACH) {
        const int64_t row = s->row[j] = slice_row(&a->to, a->rows, a->lane_bits, slice, g.lane + j);
        s->at[j] = row < a->rows ? a->from.starts[row] : 0;
        s->end[j] = row < a->rows ? a->from.starts[row + 1] : 0;
    }
}

/* A number that falls as the offset of a row's next entry rises, to 0 at the row's end. */
BODY uint32_t offset_key(const struct pack_args *a, const struct slice_rows *s, int j)
{
    return s->at[j] < s->end[j] ? (uint32_t)(INT32_MAX + s->row[j] - a->from.columns[s->at[j]]) : 0;
}

/* Moves every row past the lowest diagonal that is left, and returns that; it has no lanes if none
 * was left. */
BODY struct diagonal next_diagonal(const struct pack_args *a, struct group g, struct slice_rows *s)
{
    uint32_t keys[LANES_EACH], highest = 0;
    UNROLLED_FOR (j, 0, LANES_EACH) {
        keys[j] = offset_key(a, s, j);
        highest = keys[j] > highest ? keys[j] : highest;
    }
    highest = group_max_uint(g, highest);
    struct diagonal diagonal = {highest ? (int32_t)(INT32_MAX - (int64_t)highest) : 0, 0};
    UNROLLED_FOR (j, 0, LANES_EACH) {
        const bool on_it = highest > 0 && keys[j] == highest;
        s->at[j] += on_it;
        diagonal.lanes |= group_vote(g, on_it) << j;
    }
    return diagonal;
}

BODY int64_t steps_for(const struct pack_args *a, int64_t entries)
{
    return (entries + (1 << a->lane_bits) - 1) >> a->lane_bits;
}

/* A stable sort by counting: a row's position is the number of those that go before it. */
BODY void order_rows_body(const struct pack_args *a, int64_t i)
{
    const int own = (int)(i % SORTING_WINDOW);
    const int64_t first = i - own, *starts = a->from.starts + first;
    const int count = a->rows - first < SORTING_WINDOW ? (int)(a->rows - first) : SORTING_WINDOW;
    const int steps = (int)steps_for(a, starts[own + 1] - starts[own]);
    int position = 0;
    for (int j = 0; j < count; j++)
        position += (int)steps_for(a, starts[j + 1] - starts[j]) > steps - (j < own);
    a->to.order[first + position] = (int32_t)i;
}

BODY void measure_slices_body(const struct pack_args *a, int64_t slice, struct group g)
{
    struct slice_rows s;
    uint32_t longest = 0;
    bool has_ghost = false;
    open_slice(a, slice, g, &s);
    UNROLLED_FOR (j, 0, LANES_EACH) {
        const uint32_t length = (uint32_t)(s.end[j] - s.at[j]);
        longest = length > longest ? length : longest;
        /* Rows are sorted, so a ghost column would be the last. */
        if (a->to.boundary_before && length > 0 && a->from.columns[s.end[j] - 1] >= a->owned)
            has_ghost = true;
    }
    has_ghost = group_vote(g, has_ghost) != 0;
    const int64_t steps = steps_for(a, group_max_uint(g, longest));
    /* With more diagonals than this, their zeros would outweigh the columns. */
    const int64_t most = (steps + 2 * steps / 5) << a->lane_bits;
    int64_t diagonals = a->seeks_diagonals ? 0 : most + 1;
    while (diagonals <= most && next_diagonal(a, g, &s).lanes)
        diagonals++;
    if (g.lane > 0)
        return;
    const int64_t taken = diagonals <= most ? steps_for(a, diagonals) : steps;
    a->to.starts[slice] = SLICE * taken;
    a->to.column_starts[slice] = diagonals <= most ? 2 * taken << a->lane_bits : SLICE * taken;
    if (a->to.boundary_before)
        a->to.boundary_before[slice] = has_ghost;
}

BODY bool is_boundary_slice(const struct slices *m, int64_t slice)
{
    return m->boundary_before && m->boundary_before[slice + 1] > m->boundary_before[slice];
}

/* Where a slice lies in the two arrays. */
struct slice_place {
    int64_t values, columns, steps;
    bool by_diagonals;
};

BODY struct slice_place place_of_slice(const struct slices *m, int64_t slice)
{
    const int64_t values = m->starts[slice], size = m->starts[slice + 1] - values;
    const int64_t columns = m->column_starts[slice];
    const struct slice_place place = {values, columns, (int64_t)((uint64_t)size / SLICE),
                                      m->column_starts[slice + 1] - columns < size};
    return place;
}

/* Packs entry k, or a zero if k is negative. */
BODY void pack_value(const struct pack_args *a, int64_t to, int64_t k)
{
    const scalar value = entry_value(&a->from, k);
    if (a->single)
        ((float *)a->to.values)[to] = (float)real_part(value);
    else
        ((scalar *)a->to.values)[to] = value;
}

BODY void fill_by_diagonals(const struct pack_args *a, struct slice_place place, struct group g,
                            struct slice_rows *s)
{
    const int last_lane = (1 << a->lane_bits) - 1;
    struct diagonal *diagonals = (struct diagonal *)(a->to.columns + place.columns);
    for (int64_t turn = 0; turn < place.steps << a->lane_bits; turn++) {
        const struct diagonal diagonal = a->lays_out ? next_diagonal(a, g, s) : diagonals[turn];
        if (a->lays_out && g.lane == 0)
            diagonals[turn] = diagonal;
        UNROLLED_FOR (j, 0, LANES_EACH) {
            const int lane = g.lane + j;
            const bool on_it = diagonal.lanes >> lane & 1;
            s->at[j] += on_it && !a->lays_out;
            if (a->to.values && (lane & last_lane) == (turn & last_lane))
                pack_value(a, place.values + (turn >> a->lane_bits) * SLICE + lane,
                           on_it ? s->at[j] - 1 : -1);
        }
    }
}

BODY void fill_by_columns(const struct pack_args *a, struct slice_place place, struct group g,
                          const struct slice_rows *s)
{
    const int lanes = 1 << a->lane_bits;
    UNROLLED_FOR (j, 0, LANES_EACH) {
        const int lane = g.lane + j;
        int64_t k = s->at[j] + (lane & (lanes - 1));
        for (int64_t to = lane; to < place.steps * SLICE; to += SLICE, k += lanes) {
            const int32_t column = a->lays_out && k < s->end[j] ? a->from.columns[k] : -1;
            if (a->to.values)
                pack_value(a, place.values + to, k < s->end[j] ? k : -1);
            if (a->lays_out)
                a->to.columns[place.columns + to] = column;
        }
    }
}

BODY void fill_slices_body(const struct pack_args *a, int64_t slice, struct group g)
{
    const struct slice_place place = place_of_slice(&a->to, slice);
    struct slice_rows s;
    open_slice(a, slice, g, &s);
    if (place.by_diagonals)
        fill_by_diagonals(a, place, g, &s);
    else
        fill_by_columns(a, place, g, &s);
    if (a->lays_out && g.lane == 0 && is_boundary_slice(&a->to, slice))
        a->to.boundary[a->to.boundary_before[slice]] = (int32_t)slice;
}

BODY void round_values_body(const struct round_values_args *a, int64_t i)
{
    a->to[i] = (float)real_part(((const scalar *)a->from)[i]);
}

/* The slice that an item of `spmv` stands for, or -1 if the other pass does it. */
BODY int64_t spmv_slice(const struct spmv_args *a, int64_t item)
{
    if (a->on_boundary)
        return a->m.boundary[item];
    return is_boundary_slice(&a->m, item) ? -1 : item;
}

/* The column of a lane's entry at a step, or -1. */
BODY int32_t packed_column(const struct spmv_args *a, const int32_t *columns, bool by_diagonals,
                           int32_t row, int lane, int step)
{
    if (!by_diagonals)
        return load_index_once(columns + (int64_t)step * SLICE);
    const struct diagonal diagonal = ((const struct diagonal *)columns)[step << a->lane_bits];
    return diagonal.lanes >> lane & 1 ? row + diagonal.offset : -1;
}

/* Loads come in batches, so that many are in flight. */
BODY scalar sum_steps(const struct spmv_args *a, struct slice_place place, bool by_diagonals,
                      int32_t row, int lane, bool with_ghosts, bool single)
{
    enum { BATCH = 4 };
    const int32_t *columns = a->m.columns + place.columns +
                             (by_diagonals ? 2 * (lane & ((1 << a->lane_bits) - 1)) : lane);
    scalar sum = from_real(0);
    int64_t first = place.values + lane;
    NO_UNROLL
    for (int left = (int)place.steps; left > 0; left -= BATCH) {
        int32_t column[BATCH];
        float rounded[BATCH];
        scalar value[BATCH], x[BATCH];
        UNROLLED_FOR (j, 0, BATCH) {
            const int64_t at = first + (int64_t)j * SLICE;
            column[j] = j < left ? packed_column(a, columns, by_diagonals, row, lane, j) : -1;
            rounded[j] = j < left && single ? load_float_once((const float *)a->m.values + at) : 0;
            value[j] =
                j < left && !single ? load_once((const scalar *)a->m.values + at) : from_real(0);
        }
        UNROLLED_FOR (j, 0, BATCH)
            x[j] = column[j] < 0 ? from_real(0)
                   : with_ghosts ? owned_or_ghost(a->x, a->ghosts, a->owned, column[j])
                                 : ((const scalar *)a->x)[column[j]];
        UNROLLED_FOR (j, 0, BATCH)
            sum = sum + (single ? (real)rounded[j] * x[j] : value[j] * x[j]);
        first += (int64_t)BATCH * SLICE;
        columns += by_diagonals ? 2 * BATCH << a->lane_bits : BATCH * SLICE;
    }
    return sum;
}

/* One lane's share of A x. Each kind of slice gets a loop of its own. */
BODY scalar spmv_lane(const struct spmv_args *a, int64_t slice, int lane, bool with_ghosts,
                      bool single)
{
    const struct slice_place place = place_of_slice(&a->m, slice);
    const int32_t row = (int32_t)((slice * SLICE + lane) >> a->lane_bits);
    if (place.by_diagonals)
        return sum_steps(a, place, true, row, lane, with_ghosts, single);
    return sum_steps(a, place, false, row, lane, with_ghosts, single);
}

/* A row's y is factor * (start + A x) + base. These are loaded first, to be in flight with A. */
struct row_terms {
    scalar start, factor, base;
};

BODY struct row_terms spmv_terms(const struct spmv_args *a, int64_t row)
{
    const scalar b = a->b ? load_once((const scalar *)a->b + row) : from_real(0);
    const scalar weight = a->weights ? load_once((const scalar *)a->weights + row) : from_real(1);
    const scalar x = a->of_x != 0 ? ((const scalar *)a->x)[row] : from_real(0);
    const scalar other = a->other ? ((const scalar *)a->other)[row] : from_real(0);
    const struct row_terms terms = {from_real(0) - b, (real)a->of_product * weight,
                                    (real)a->of_x * x + (real)a->of_other * other};
    return terms;
}

/* Writes y for a row whose start and lanes add up to `sum`, and returns it. */
BODY scalar spmv_finish(const struct spmv_args *a, int64_t row, struct row_terms terms, scalar sum)
{
    const scalar y = terms.factor * sum + terms.base;
    ((scalar *)a->y)[row] = y;
    return y;
}

/* The columns of `spmm` for which a lane keeps sums in registers. */
enum { LANE_COLUMNS = 4 };

/* What `spmv` would be given for column j, but for the ghosts. */
BODY struct spmv_args spmm_column(const struct spmm_args *a, int j)
{
    const struct spmv_args column = {
        a->m,        a->y[j],     a->x[j],      NULL,           a->b[j],  a->weights,
        a->other[j], NULL,        a->n,         a->rows,        a->owned, a->of_product,
        a->of_x,     a->of_other, a->lane_bits, a->on_boundary, a->single};
    return column;
}

/* One lane's share of A x_j, for the LANE_COLUMNS columns from `first` on. The last column stands
 * in for those past the end. The matrix stays in the cache, for the lanes of other columns. */
BODY void spmm_lane(const struct spmm_args *a, int64_t slice, int lane, int first, bool with_ghosts,
                    bool single, scalar *sums)
{
    enum { BATCH = sizeof(scalar) > sizeof(double) ? 2 : 4 };
    const struct spmv_args shared = spmm_column(a, 0);
    const struct slice_place place = place_of_slice(&a->m, slice);
    const int32_t row = (int32_t)((slice * SLICE + lane) >> a->lane_bits);
    const int32_t *columns = a->m.columns + place.columns +
                             (place.by_diagonals ? 2 * (lane & ((1 << a->lane_bits) - 1)) : lane);
    const scalar *owned[LANE_COLUMNS];
    int index[LANE_COLUMNS];
    UNROLLED_FOR (c, 0, LANE_COLUMNS) {
        index[c] = first + c < a->count ? first + c : a->count - 1;
        owned[c] = (const scalar *)a->x[index[c]];
        sums[c] = from_real(0);
    }
    NO_UNROLL
    for (int step = 0; step < (int)place.steps; step += BATCH) {
        int32_t column[BATCH];
        scalar value[BATCH], x[BATCH][LANE_COLUMNS];
        UNROLLED_FOR (j, 0, BATCH) {
            const int64_t at = place.values + lane + (int64_t)(step + j) * SLICE;
            const bool present = step + j < (int)place.steps;
            column[j] =
                present ? packed_column(&shared, columns, place.by_diagonals, row, lane, step + j)
                        : -1;
            value[j] = !present ? from_real(0)
                       : single ? from_real(((const float *)a->m.values)[at])
                                : ((const scalar *)a->m.values)[at];
        }
        UNROLLED_FOR (j, 0, BATCH)
            UNROLLED_FOR (c, 0, LANE_COLUMNS)
                x[j][c] =
                    column[j] < 0 ? from_real(0)
                    : with_ghosts && column[j] >= a->owned
                        ? ((const scalar *)a->ghosts)[a->count * (column[j] - a->owned) + index[c]]
                        : owned[c][column[j]];
        UNROLLED_FOR (j, 0, BATCH)
            UNROLLED_FOR (c, 0, LANE_COLUMNS)
                sums[c] = sums[c] + value[j] * x[j][c];
    }
}

BODY void rounding_scale_body(const struct rounding_scale_args *a, int64_t i, struct number *sums)
{
    double sum = magnitude(((const scalar *)a->b)[i]);
    for (int64_t k = a->m.starts[i]; k < a->m.starts[i + 1]; k++)
        sum += magnitude(entry_value(&a->m, k)) *
               magnitude(owned_or_ghost(a->x, a->ghosts, a->n, a->m.columns[k]));
    sum *= magnitude(((const scalar *)a->weights)[i]);
    sums[0].re += sum * sum;
}
