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

BODY void count_values_body(const struct values_args *a, int64_t i, struct group g)
{
    const int64_t begin = a->pattern.starts[i], end = a->pattern.starts[i + 1];
    int length = 0;
    uint32_t exponent = 0;
    FOR_LANE (k, g, begin, end) {
        const uint32_t own = (uint32_t)shifted_exponent(merged_value(a, begin, k, end));
        length += own > 0;
        exponent = own > exponent ? own : exponent;
    }
    length = group_sum_int(g, length);
    exponent = group_max_uint(g, exponent);
    if (g.lane > 0)
        return;
    a->to.starts[i] = length;
    if (exponent == EXPONENT_NOT_FINITE)
        mark_row(&a->range->not_finite_mark, i);
    if (exponent > 0) {
        atomic_max(&a->range->highest, exponent);
        atomic_max(&a->range->lowest, EXPONENT_NOT_FINITE - (int64_t)exponent);
    }
}

BODY void copy_values_body(const struct values_args *a, int64_t i, struct group g)
{
    const int64_t begin = a->pattern.starts[i], end = a->pattern.starts[i + 1];
    scalar *values = (scalar *)a->to.values;
    if (a->to.columns == a->pattern.columns) {
        FOR_LANE (k, g, begin, end)
            values[k] = times_power_of_two(raw_value(a, k), a->exponent);
        return;
    }
    int64_t filled = a->to.starts[i];
    for (int64_t k = begin + g.lane; warp_any(g, k < end); k += g.size) {
        const scalar value = k < end ? merged_value(a, begin, k, end) : from_real(0);
        const uint32_t kept = group_vote(g, !is_zero(value));
        if (!is_zero(value)) {
            const int64_t to = filled + count_bits(kept & ((1U << g.lane) - 1));
            a->to.columns[to] = a->pattern.columns[k];
            values[to] = times_power_of_two(value, a->exponent);
        }
        filled += count_bits(kept);
    }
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

BODY void count_properties_body(const struct count_properties_args *a, int64_t i,
                                struct number *sums)
{
    const int64_t begin = a->m.starts[i], end = a->m.starts[i + 1];
    scalar diagonal = from_real(0), sum = from_real(0);
    double norm = 0, asymmetry = 0, plain_asymmetry = 0, upstream = 0, skew = 0;
    int64_t others = 0;
    bool wide = false;
    for (int64_t k = begin; k < end; k++) {
        const int32_t column = a->m.columns[k];
        const scalar value = ((const scalar *)a->m.values)[k];
        const scalar transposed =
            column == i ? value : transposed_entry(&a->m, &a->remote, a->n, a->first, i, column);
        diagonal = column == i ? value : diagonal;
        wide |= column < a->n && (column > i + NARROW_BAND || column < i - NARROW_BAND);
        sum = sum + value;
        norm += magnitude(value);
        asymmetry = fmax(asymmetry, magnitude(value - conjugate(transposed)));
        if (column != i && larger_part(value + conjugate(transposed)) <=
                               (real)(1e3 * REAL_EPSILON) * larger_part(value))
            skew = fmax(skew, (double)larger_part(value));
        plain_asymmetry =
            KERNEL_COMPLEX ? fmax(plain_asymmetry, magnitude(value - transposed)) : asymmetry;
        upstream += fmax(magnitude(value) - magnitude(transposed), 0.0);
        others += column != i && !is_zero(value);
    }
    const double rounding = REAL_EPSILON * norm;
    sums[ROWS_POSITIVE].re += real_part(diagonal) > 0;
    sums[ROWS_NEGATIVE].re += real_part(diagonal) < 0;
    sums[ROWS_EMPTY].re += end == begin;
    sums[ROWS_UNSYMMETRIC].re += asymmetry > 64 * rounding;
    sums[ROWS_NONZERO_SUM].re += magnitude(sum) > sqrt((double)(end - begin)) * rounding;
    sums[ROWS_NOT_DOMINANT].re += 2.001 * magnitude(diagonal) < norm;
    sums[ROWS_FAR_FROM_DOMINANT].re += 2.8 * magnitude(diagonal) < norm;
    sums[ROWS_NOT_MIRRORED].re += plain_asymmetry > 64 * rounding;
    sums[ROWS_DIAGONAL].re += others == 0 && !is_zero(diagonal);
    sums[ROWS_CONVECTIVE].re += upstream > 0.002 * magnitude(diagonal);
    sums[ROWS_TRANSPORTED].re += upstream > 0.85 * magnitude(diagonal);
    sums[ROWS_BALANCED].re += 20 * magnitude(sum) < magnitude(diagonal);
    sums[ROWS_WIDE].re += wide;
    sums[ROWS_LEADING].re += end == begin || a->m.columns[begin] >= i;
    sums[ROWS_SMALL_DIAGONAL].re += !is_zero(diagonal) && 1000 * magnitude(diagonal) < norm;
    sums[ROWS_SKEW].re += skew > 1e4 * rounding;
    if (is_zero(diagonal))
        mark_row(&a->zero_marks[0], i);
    if (is_zero(diagonal) && end > begin)
        mark_row(&a->zero_marks[1], i);
}
