/* The bodies of the kernels in structure.h: import, renumbering and transposition of CSR rows. */

/* A caller's index, counted from zero. */
BODY int64_t read_index(const struct import_args *a, const void *array, int64_t i)
{
    const int64_t index =
        a->index_bytes == 4 ? ((const int32_t *)array)[i] : ((const int64_t *)array)[i];
    return (int64_t)((uint64_t)index - (uint64_t)a->index_base);
}

BODY void import_lengths_body(const struct import_args *a, int64_t i)
{
    const int64_t begin = read_index(a, a->row_starts, i),
                  end = read_index(a, a->row_starts, i + 1);
    if (begin < 0 || end < begin || end > a->entries || (i == 0 && begin != 0) ||
        (i == a->n - 1 && end != a->entries))
        mark_row(a->mark, a->first_row + i);
    else
        a->cursors[a->first_row + i] += end - begin;
}

/* The owners' number for the column of a caller's entry, or -1 if it is out of range. */
BODY int64_t imported_column(const struct import_args *a, int64_t k)
{
    int64_t column = read_index(a, a->columns, k);
    if (a->column_map)
        column = column >= 0 && column < a->map_length ? read_index(a, a->column_map, column) : -1;
    else
        column = (int64_t)((uint64_t)column + (uint64_t)a->column_offset);
    if (column < 0 || column >= a->order)
        return -1;
    if (a->runs == 1)
        return column;
    const int64_t run = lower_bound(a->run_starts, a->runs, column + 1) - 1;
    return a->run_targets[run] + column - a->run_starts[run];
}

BODY void import_columns_body(const struct import_args *a, int64_t i, struct group g)
{
    const int64_t begin = read_index(a, a->row_starts, i),
                  end = read_index(a, a->row_starts, i + 1);
    const int64_t shift = a->cursors[a->first_row + i] - begin;
    FOR_LANE (k, g, begin, end) {
        const int64_t column = imported_column(a, k);
        if (column < 0)
            mark_row(a->mark, a->first_row + i);
        a->global_columns[shift + k] = column;
        a->sources[shift + k] = a->first_value + k;
    }
    group_sync(g);
    if (g.lane == 0)
        a->cursors[a->first_row + i] = shift + end;
}

BODY void find_permuted_values_body(const struct find_permuted_values_args *a, int64_t k)
{
    if (a->sources[k] != k)
        atomic_max(a->found, 1);
}

BODY scalar raw_value(const struct values_args *a, int64_t k)
{
    const int64_t *sources = (const int64_t *)a->pattern.values;
    return ((const scalar *)a->raw)[sources ? sources[k] : k];
}

/* The sum of the run of equal columns that starts at k, or zero if none starts there. */
BODY scalar merged_value(const struct values_args *a, int64_t begin, int64_t k, int64_t end)
{
    const int32_t *columns = a->pattern.columns;
    scalar sum = raw_value(a, k);
    if (k > begin && columns[k - 1] == columns[k])
        return from_real(0);
    NO_UNROLL
    for (int64_t next = k + 1; next < end && columns[next] == columns[k]; next++)
        sum = sum + raw_value(a, next);
    return sum;
}

/* Takes a row into the range, given the largest shifted exponent that each lane has seen. */
BODY void widen_range(const struct values_args *a, int64_t i, struct group g, uint32_t exponent)
{
    exponent = group_max_uint(g, exponent);
    if (g.lane > 0 || exponent == 0)
        return;
    if (exponent == EXPONENT_NOT_FINITE)
        mark_row(&a->range->not_finite_mark, i);
    atomic_max(&a->range->highest, exponent);
    atomic_max(&a->range->lowest, EXPONENT_NOT_FINITE - (int64_t)exponent);
}

BODY uint32_t higher_exponent(uint32_t exponent, scalar value)
{
    const uint32_t own = (uint32_t)shifted_exponent(value);
    return own > exponent ? own : exponent;
}

BODY void count_values_body(const struct values_args *a, int64_t i, struct group g)
{
    const int64_t begin = a->pattern.starts[i], end = a->pattern.starts[i + 1];
    int length = 0;
    uint32_t exponent = 0;
    FOR_LANE (k, g, begin, end) {
        const scalar value = merged_value(a, begin, k, end);
        length += !is_zero(value);
        exponent = higher_exponent(exponent, value);
    }
    length = group_sum_int(g, length);
    if (g.lane == 0)
        a->to.starts[i] = length;
    widen_range(a, i, g, exponent);
}

/* The next two copy a row, and return whether this lane found what `to` expects. In the first, that
 * is every entry of the pattern. */
BODY bool copy_all_values(const struct values_args *a, int64_t i, struct group g,
                          uint32_t *exponent)
{
    enum { BATCH = 4 };
    const int64_t end = a->pattern.starts[i + 1];
    bool expected = true;
    for (int64_t k = a->pattern.starts[i] + g.lane; k < end; k += (int64_t)BATCH * g.size) {
        scalar values[BATCH];
        UNROLLED_FOR (j, 0, BATCH)
            values[j] = raw_value(a, k + (int64_t)j * g.size < end ? k + (int64_t)j * g.size : k);
        UNROLLED_FOR (j, 0, BATCH) {
            if (k + (int64_t)j * g.size >= end)
                break;
            expected &= !is_zero(values[j]);
            *exponent = higher_exponent(*exponent, values[j]);
            ((scalar *)a->to.values)[k + (int64_t)j * g.size] =
                times_power_of_two(values[j], a->exponent);
        }
    }
    return expected;
}

BODY bool copy_some_values(const struct values_args *a, int64_t i, struct group g,
                           uint32_t *exponent)
{
    const int64_t begin = a->pattern.starts[i], end = a->pattern.starts[i + 1];
    const int64_t full = a->to.starts[i + 1];
    int64_t filled = a->to.starts[i];
    bool expected = true;
    for (int64_t k = begin + g.lane; warp_any(g, k < end); k += g.size) {
        const scalar value = k < end ? merged_value(a, begin, k, end) : from_real(0);
        const uint32_t kept = group_vote(g, !is_zero(value));
        const int64_t to = filled + count_bits(kept & ((1U << g.lane) - 1));
        if (!is_zero(value) && to < full) {
            if (a->range)
                expected &= a->to.columns[to] == a->pattern.columns[k];
            else
                a->to.columns[to] = a->pattern.columns[k];
            ((scalar *)a->to.values)[to] = times_power_of_two(value, a->exponent);
        }
        *exponent = higher_exponent(*exponent, value);
        filled += count_bits(kept);
    }
    return expected && filled == full;
}

BODY void copy_values_body(const struct values_args *a, int64_t i, struct group g)
{
    uint32_t exponent = 0;
    const bool expected = a->to.columns == a->pattern.columns
                              ? copy_all_values(a, i, g, &exponent)
                              : copy_some_values(a, i, g, &exponent);
    if (!a->range)
        return;
    if (!expected)
        atomic_max(&a->range->differs, 1);
    widen_range(a, i, g, exponent);
}

BODY void sequence_body(const struct sequence_args *a, int64_t i)
{
    a->to[i] = a->first + a->step * i;
}

BODY void list_foreign_body(const struct list_foreign_args *a, int64_t i)
{
    const int64_t id = a->global[i];
    if (id >= a->first && id < a->first + a->owned)
        return;
    const int64_t place = atomic_increment(a->count);
    if (a->foreign)
        a->foreign[place] = id;
}

BODY void list_distinct_body(const struct list_distinct_args *a, int64_t i)
{
    const bool first = i == 0 || a->sorted[i] != a->sorted[i - 1];
    if (!a->distinct)
        a->places[i] = first;
    else if (first)
        a->distinct[a->places[i]] = a->sorted[i];
}

BODY void localize_body(const struct localize_args *a, int64_t i)
{
    const int64_t id = a->global[i], own = id - a->first;
    a->local[i] =
        (int32_t)(own >= 0 && own < a->owned ? own
                                             : a->owned + lower_bound(a->ghost_ids, a->ghosts, id));
}

BODY void renumber_body(const struct renumber_args *a, int64_t i)
{
    const int32_t from = a->from[i];
    a->to[i] = from < a->kept ? from : a->map[from - a->kept];
}

/* Shell's sort: one pass over a sorted row, and well short of quadratic on any other. */
BODY void sort_rows_body(const struct sort_rows_args *a, int64_t i)
{
    const int64_t length = a->m.starts[i + 1] - a->m.starts[i];
    int32_t *columns = a->m.columns + a->m.starts[i];
    scalar *values = (scalar *)a->m.values + a->m.starts[i];
    int64_t sorted = 1, gap = 1;
    while (sorted < length && columns[sorted - 1] <= columns[sorted])
        sorted++;
    while (gap < length / 9)
        gap = 3 * gap + 1;
    for (; sorted < length && gap > 0; gap /= 3) {
        for (int64_t k = gap; k < length; k++) {
            const int32_t column = columns[k];
            const scalar value = values[k];
            int64_t to = k;
            for (; to >= gap && columns[to - gap] > column; to -= gap) {
                columns[to] = columns[to - gap];
                values[to] = values[to - gap];
            }
            columns[to] = column;
            values[to] = value;
        }
    }
}

BODY int64_t selected_row(const struct select_args *a, int64_t i)
{
    return a->list ? a->list[i] : a->first_row + i;
}

BODY void select_lengths_body(const struct select_args *a, int64_t i)
{
    const int64_t row = selected_row(a, i);
    a->to.starts[i] = a->from.starts[row + 1] - a->from.starts[row];
}

BODY void select_rows_body(const struct select_args *a, int64_t i)
{
    const int64_t row = selected_row(a, i);
    int64_t to = a->to.starts[i];
    /* Taking the lower ghosts first keeps a sorted row sorted in global numbers. */
    for (int pass = 0; pass < 2; pass++) {
        for (int64_t k = a->from.starts[row]; k < a->from.starts[row + 1]; k++) {
            const int32_t column = a->from.columns[k];
            const int64_t id =
                column < a->owned ? a->first_column + column : a->ghost_ids[column - a->owned];
            if ((id >= a->first_column) == pass) {
                a->to.columns[to] = id;
                for (int place = 0; place < a->size; place++)
                    ((scalar *)a->to.values)[to * a->size + place] =
                        entry_value(&a->from, k * a->size + place);
                to++;
            }
        }
    }
}

BODY void add_lengths_body(const struct append_args *a, int64_t i)
{
    a->cursors[a->targets ? a->targets[i] : i] += a->from.starts[i + 1] - a->from.starts[i];
}

BODY void append_rows_body(const struct append_args *a, int64_t i, struct group g)
{
    int64_t *cursor = &a->cursors[a->targets ? a->targets[i] : i];
    const int64_t begin = a->from.starts[i], end = a->from.starts[i + 1], shift = *cursor - begin;
    FOR_LANE (k, g, begin, end) {
        a->to.columns[k + shift] = a->from.columns[k];
        ((scalar *)a->to.values)[k + shift] = entry_value(&a->from, k);
    }
    group_sync(g);
    if (g.lane == 0)
        *cursor = end + shift;
}

BODY void transpose_keys_body(const struct transpose_args *a, int64_t i, struct group g)
{
    const int64_t end = a->from.starts[i + 1];
    FOR_LANE (k, g, a->from.starts[i], end)
        a->keys[k] = (int64_t)a->from.columns[k] << 32 | i;
}

BODY void key_starts_body(const struct key_starts_args *a, int64_t i)
{
    a->starts[i] = lower_bound(a->keys, a->count, i << 32);
}

BODY void transpose_entries_body(const struct transpose_args *a, int64_t k)
{
    const int32_t row = (int32_t)(a->keys[k] & INT32_MAX), column = (int32_t)(a->keys[k] >> 32);
    ((scalar *)a->to.values)[k] = entry_value(&a->from, find_entry(&a->from, row, column));
    a->to.columns[k] = row;
}

BODY void mark_inconsistent_rows_body(const struct mark_inconsistent_rows_args *a, int64_t i)
{
    if (a->m.starts[i] == a->m.starts[i + 1] && !is_zero(((const scalar *)a->b)[i]))
        mark_row(a->mark, i);
}

/* Entry (j, i), for entry k = (i, j), which is `back` places before the end of its row. In a
 * stencil the mirror image is as far from the start of its own. */
BODY scalar mirror_image(const struct find_row_properties_args *a, int64_t i, int64_t k,
                         int64_t back)
{
    const int32_t j = a->m.columns[k];
    if (j >= a->n)
        return remote_entry(&a->remote, j - a->n, a->first + i);
    const int64_t begin = a->m.starts[j], known = a->mirrors ? a->mirrors[k] : 0;
    if (known)
        return entry_value(&a->m, begin + known - 1);
    int64_t found = begin + back;
    if (found >= a->m.starts[j + 1] || a->m.columns[found] != i)
        found = find_entry(&a->m, j, (int32_t)i);
    if (a->mirrors && found >= 0 && found - begin < UINT8_MAX)
        a->mirrors[k] = (uint8_t)(found - begin + 1);
    return entry_value(&a->m, found);
}

/* The sums and maxima over a row, beside its column, from which its properties follow. */
struct row_survey {
    scalar diagonal, sum;
    double norm, upstream;
    real asymmetry, plain_asymmetry, skew;
    bool wide, linked;
};

BODY void survey_entry(const struct find_row_properties_args *a, int64_t i, int64_t k, int64_t back,
                       struct row_survey *row)
{
    const int32_t column = a->m.columns[k];
    const scalar value = ((const scalar *)a->m.values)[k];
    const scalar transposed = column == i ? value : mirror_image(a, i, k, back);
    row->diagonal = column == i ? value : row->diagonal;
    row->wide |= column < a->n && (column > i + NARROW_BAND || column < i - NARROW_BAND);
    row->linked |= column != i && !is_zero(value);
    row->sum = row->sum + value;
    row->norm += magnitude(value);
    row->upstream += fmax(magnitude(value) - magnitude(transposed), 0.0);
    row->asymmetry = (real)fmax((double)row->asymmetry, magnitude(value - conjugate(transposed)));
    if (KERNEL_COMPLEX)
        row->plain_asymmetry =
            (real)fmax((double)row->plain_asymmetry, magnitude(value - transposed));
    if (column != i && larger_part(value + conjugate(transposed)) <=
                           (real)(1e3 * REAL_EPSILON) * larger_part(value))
        row->skew = larger_part(value) > row->skew ? larger_part(value) : row->skew;
}

BODY uint32_t kind_if(enum row_property kind, bool has)
{
    return (uint32_t)has << kind;
}

BODY void find_row_properties_body(const struct find_row_properties_args *a, int64_t i,
                                   struct group g)
{
    static_assert(PROPERTY_COUNTS <= 16, "a row's kinds fit its word");
    const int64_t begin = a->m.starts[i], end = a->m.starts[i + 1];
    struct row_survey row = {from_real(0), from_real(0), 0, 0, 0, 0, 0, false, false};
    FOR_LANE (k, g, begin, end)
        survey_entry(a, i, k, end - 1 - k, &row);
    const scalar diagonal = group_total(g, row.diagonal);
    const double size = magnitude(diagonal), sum = magnitude(group_total(g, row.sum));
    const double norm = group_sum(g, row.norm), upstream = group_sum(g, row.upstream);
    const double rounding = REAL_EPSILON * norm;
    const bool unsymmetric = group_vote(g, row.asymmetry > 64 * rounding);
    const bool not_mirrored =
        KERNEL_COMPLEX ? group_vote(g, row.plain_asymmetry > 64 * rounding) != 0 : unsymmetric;
    const bool skewed = group_vote(g, row.skew > 1e4 * rounding);
    const bool wide = group_vote(g, row.wide), linked = group_vote(g, row.linked);
    if (g.lane > 0)
        return;
    a->kinds[i] =
        (uint16_t)(kind_if(ROWS_POSITIVE, real_part(diagonal) > 0) |
                   kind_if(ROWS_NEGATIVE, real_part(diagonal) < 0) |
                   kind_if(ROWS_EMPTY, end == begin) | kind_if(ROWS_UNSYMMETRIC, unsymmetric) |
                   kind_if(ROWS_NONZERO_SUM, sum > sqrt((double)(end - begin)) * rounding) |
                   kind_if(ROWS_NOT_DOMINANT, 2.001 * size < norm) |
                   kind_if(ROWS_FAR_FROM_DOMINANT, 2.8 * size < norm) |
                   kind_if(ROWS_NOT_MIRRORED, not_mirrored) |
                   kind_if(ROWS_DIAGONAL, !linked && size > 0) |
                   kind_if(ROWS_CONVECTIVE, upstream > 0.002 * size) |
                   kind_if(ROWS_TRANSPORTED, upstream > 0.85 * size) |
                   kind_if(ROWS_BALANCED, 20 * sum < size) | kind_if(ROWS_WIDE, wide) |
                   kind_if(ROWS_LEADING, end == begin || a->m.columns[begin] >= i) |
                   kind_if(ROWS_SMALL_DIAGONAL, size > 0 && 1000 * size < norm) |
                   kind_if(ROWS_SKEW, skewed));
    if (is_zero(diagonal))
        mark_row(&a->zero_marks[0], i);
    if (is_zero(diagonal) && end > begin)
        mark_row(&a->zero_marks[1], i);
}

BODY void count_properties_body(const struct count_properties_args *a, int64_t i,
                                struct number *sums)
{
    UNROLLED_FOR (kind, 0, PROPERTY_COUNTS)
        sums[kind].re += a->kinds[i] >> kind & 1 ? 1.0 : 0.0;
}
