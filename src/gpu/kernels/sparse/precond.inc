/* The bodies of the kernels in precond.h: row weights, colouring, ILU(0) and Gauss-Jordan
 * inversion. */

BODY void row_weights_body(const struct row_weights_args *a, int64_t i, struct group g)
{
    scalar diagonal = from_real(0), weight = from_real(0);
    double norm = 0;
    FOR_LANE (k, g, a->m.starts[i], a->m.starts[i + 1]) {
        const scalar value = entry_value(&a->m, k);
        diagonal = a->m.columns[k] == i ? value : diagonal;
        norm += magnitude(value);
    }
    norm = group_sum(g, norm);
    const uint32_t has_diagonal = group_vote(g, !is_zero(diagonal));
    if (has_diagonal ? is_zero(diagonal) : g.lane > 0)
        return;
    if (a->kind == WEIGHT_L1_PLAIN)
        weight = from_real(norm > 0 ? 1 / norm : 1);
    else if (has_diagonal)
        weight =
            (real)(a->kind == WEIGHT_L1 ? magnitude(diagonal) / norm : 1) * reciprocal(diagonal);
    ((scalar *)a->weights)[i] = weight;
}

/* Adds to *used the colours from `base` up to base + 64 of the neighbours that go before row i.
 * Returns false if one of them has no colour yet. */
BODY bool colours_before(const struct colour_rows_args *a, const struct csr *m, int64_t i,
                         int32_t base, uint64_t *used)
{
    for (int64_t k = m->starts[i]; k < m->starts[i + 1]; k++) {
        const int32_t j = m->columns[k];
        if (j >= a->n || scramble((uint32_t)j) <= scramble((uint32_t)i))
            continue;
        const int32_t colour = ((const volatile int32_t *)a->colours)[j];
        if (colour < 0)
            return false;
        if (colour >= base && colour < base + 64)
            *used |= (uint64_t)1 << (colour - base);
    }
    return true;
}

BODY void colour_rows_body(const struct colour_rows_args *a, int64_t i)
{
    for (int32_t colour = 0; a->colours[i] < 0; colour += 64) {
        uint64_t used = 0;
        if (!colours_before(a, &a->m, i, colour, &used) ||
            !colours_before(a, &a->transpose, i, colour, &used)) {
            atomic_max(&a->progress[0], 1);
            return;
        }
        if (used == UINT64_MAX)
            continue;
        for (; used & 1; used >>= 1)
            colour++;
        a->colours[i] = colour;
        atomic_max(&a->progress[1], colour + 1);
    }
}

BODY void colour_keys_body(const struct colour_args *a, int64_t i)
{
    a->keys[i] = (int64_t)a->colours[i] << 32 | i;
}

BODY void colour_order_body(const struct colour_args *a, int64_t i)
{
    const int32_t row = (int32_t)(a->keys[i] & INT32_MAX);
    a->order[i] = row;
    a->position[row] = (int32_t)i;
}

BODY void permuted_lengths_body(const struct permute_args *a, int64_t i)
{
    const int32_t row = a->order[i];
    int64_t length = 0;
    for (int64_t k = a->from.starts[row]; k < a->from.starts[row + 1]; k++)
        length += a->from.columns[k] < a->n;
    a->to.starts[i] = length;
}

BODY void permuted_rows_body(const struct permute_args *a, int64_t i)
{
    /* Rows are sorted, so the own columns come first. */
    int64_t k = a->from.starts[a->order[i]];
    for (int64_t to = a->to.starts[i]; to < a->to.starts[i + 1]; to++, k++) {
        a->to.columns[to] = a->position[a->from.columns[k]];
        ((scalar *)a->to.values)[to] = entry_value(&a->from, k);
    }
}

BODY void ilu_factor_body(const struct ilu_args *a, int64_t item)
{
    const int64_t i = a->first + item, diagonal = find_entry(&a->m, i, (int32_t)i);
    scalar *values = (scalar *)a->m.values;
    const double before = magnitude(values[diagonal]);
    for (int64_t k = a->m.starts[i]; k < diagonal; k++) {
        const int32_t j = a->m.columns[k];
        const scalar factor = values[k] * values[a->diagonals[j]];
        values[k] = factor;
        for (int64_t upper = a->diagonals[j] + 1; upper < a->m.starts[j + 1]; upper++) {
            const int64_t target = find_entry(&a->m, i, a->m.columns[upper]);
            if (target >= 0)
                values[target] = values[target] - factor * values[upper];
        }
    }
    const double pivot = magnitude(values[diagonal]);
    if (!(pivot > REAL_EPSILON * before && pivot <= DBL_MAX))
        mark_row(a->mark, a->order[i]);
    values[diagonal] = reciprocal(values[diagonal]);
    a->diagonals[i] = diagonal;
}

BODY scalar ilu_row_sum(const struct ilu_args *a, int64_t begin, int64_t end)
{
    scalar sum = from_real(0);
    for (int64_t k = begin; k < end; k++)
        sum = sum + entry_value(&a->m, k) * ((const scalar *)a->work)[a->m.columns[k]];
    return sum;
}

BODY void ilu_forward_body(const struct ilu_args *a, int64_t item)
{
    const int64_t i = a->first + item;
    ((scalar *)a->work)[i] =
        ((const scalar *)a->x)[a->order[i]] - ilu_row_sum(a, a->m.starts[i], a->diagonals[i]);
}

BODY void ilu_backward_body(const struct ilu_args *a, int64_t item)
{
    const int64_t i = a->first + item, diagonal = a->diagonals[i];
    scalar *work = (scalar *)a->work;
    work[i] =
        entry_value(&a->m, diagonal) * (work[i] - ilu_row_sum(a, diagonal + 1, a->m.starts[i + 1]));
    ((scalar *)a->y)[a->order[i]] = work[i];
}

BODY double dense_column_scale(const struct gauss_jordan_args *a, int64_t column)
{
    return a->sign ? a->scales[column] : 1;
}

/* Offers a row as the pivot of a step: the largest entry wins, then the lowest row. */
BODY void offer_pivot(const struct gauss_jordan_args *a, int64_t step, int64_t row, scalar value)
{
    const float size = (float)magnitude(value);
    uint32_t bits;
    memcpy(&bits, &size, sizeof bits);
    atomic_max(&a->pivots[step], (int64_t)(bits & INT32_MAX) << 32 | (INT32_MAX - row));
}

BODY void dense_row_scales_body(const struct gauss_jordan_args *a, int64_t i)
{
    double size = 0, norm = 0;
    for (int64_t k = a->m.starts[i]; k < a->m.starts[i + 1]; k++) {
        norm += magnitude(entry_value(&a->m, k));
        if (!a->sign || a->m.columns[k] == i)
            size = fmax(size, magnitude(entry_value(&a->m, k)));
    }
    a->scales[i] = size == 0 ? 1 : 1 / (a->sign ? sqrt(size) : size);
    a->noise[i] =
        REAL_EPSILON * a->scales[i] * (a->sizes ? magnitude(((const scalar *)a->sizes)[i]) : norm);
}

BODY void dense_scatter_body(const struct gauss_jordan_args *a, int64_t i)
{
    scalar *row = (scalar *)a->to + 2 * a->order * i;
    for (int64_t k = a->m.starts[i]; k < a->m.starts[i + 1]; k++) {
        const int32_t j = a->m.columns[k];
        row[j] = (real)dense_column_scale(a, j) * ((real)a->scales[i] * entry_value(&a->m, k));
    }
    /* An empty row pins its own unknown. */
    if (a->noise[i] == 0)
        row[i] = from_real(a->sign < 0 ? -1 : 1);
    row[a->order + i] = from_real(a->scales[i]);
    offer_pivot(a, 0, i, row[0]);
}

/* Row i's columns from `begin` up to `end`. A GPU's thread takes one entry, and the host a row. */
BODY void dense_eliminate_run(const struct gauss_jordan_args *a, int64_t i, int64_t begin,
                              int64_t end)
{
    const int64_t width = 2 * a->order, step = a->step;
    const scalar *from = (const scalar *)a->from;
    int64_t chosen = INT32_MAX - (a->pivots[step] & INT32_MAX);
    scalar pivot = from[chosen * width + step];
    const double *noise = a->noise + step % 2 * a->order;
    const bool singular = !(magnitude(pivot) > fmax(a->tiny, CANCELLATION * fabs(noise[chosen]) *
                                                                 dense_column_scale(a, step)));
    const bool skips = singular && !a->sign;
    if (singular) {
        chosen = step;
        pivot = from_real(a->sign < 0 ? -1 : 1);
    }
    const scalar *row = from + (i == chosen ? step : i) * width, inverse = reciprocal(pivot),
                 factor = skips ? from_real(0) : row[step];
    scalar *to = (scalar *)a->to + i * width;
    for (int64_t j = begin; j < end; j++) {
        const scalar lead = from[chosen * width + j] * inverse;
        to[j] = i == step ? lead : row[j] - factor * lead;
    }
    if (begin == 0)
        a->noise[(1 - step % 2) * a->order + i] =
            noise[i == chosen ? step : i] - real_part(factor * inverse) * noise[chosen];
    if (begin == 0 && i == step)
        a->skipped[i] = skips;
    if (step + 1 >= begin && step + 1 < end && step + 1 < a->order &&
        (i > step || (i == step ? skips : a->skipped[i])))
        offer_pivot(a, step + 1, i, to[step + 1]);
}

BODY void dense_to_rows_body(const struct gauss_jordan_args *a, int64_t item)
{
    const int64_t i = item / a->order, j = item % a->order;
    a->inverse.columns[item] = j;
    ((scalar *)a->inverse.values)[item] =
        (real)dense_column_scale(a, i) * ((const scalar *)a->from)[(2 * i + 1) * a->order + j];
}
