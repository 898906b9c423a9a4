/* The bodies of the kernels in transfer.h. */

BODY void node_couplings_body(const struct node_couplings_args *a, int64_t i, struct group g)
{
    const int64_t first = i - i % a->block;
    const double weight = magnitude(((const scalar *)a->signs)[i]);
    float largest = 0;
    FOR_LANE (k, g, a->m.starts[i], a->m.starts[i + 1]) {
        const int32_t j = a->m.columns[k];
        const bool within = j >= first && j < first + a->block;
        a->strength[k] = within ? 0 : (float)(weight * magnitude(entry_value(&a->m, k)));
        largest = fmaxf(largest, a->strength[k]);
    }
    if (a->threshold == 0)
        return;
    largest = (float)group_max(g, (real)largest);
    FOR_LANE (k, g, a->m.starts[i], a->m.starts[i + 1])
        if (a->strength[k] < (float)a->threshold * largest)
            a->strength[k] = 0;
}

BODY void node_smoothing_body(const struct node_smoothing_args *a, int64_t i, struct group g)
{
    const scalar *weights = (const scalar *)a->weights;
    const real sign = a->by_column && real_part(weights[i]) < 0 ? -1 : 1;
    FOR_LANE (k, g, a->m.starts[i], a->m.starts[i + 1]) {
        const int32_t j = a->m.columns[k];
        const scalar scaled = weights[a->by_column ? j : i] * entry_value(&a->m, k);
        ((scalar *)a->values)[k] = sign * (from_real(j == i) - (real)a->omega * scaled);
    }
}

BODY void translations_body(const struct translations_args *a, int64_t item)
{
    ((scalar *)a->modes)[item] = from_real(item % a->block == item / a->rows);
}

BODY void mode_lengths_body(const struct mode_columns_args *a, int64_t i)
{
    a->t.starts[i] = a->aggregates[(int32_t)i / a->block] < 0 ? 0 : a->width;
}

BODY void mode_entries_body(const struct mode_columns_args *a, int64_t i)
{
    const int64_t aggregate = a->aggregates[(int32_t)i / a->block], start = a->t.starts[i];
    for (int j = 0; aggregate >= 0 && j < a->width; j++) {
        a->t.columns[start + j] = a->first_column + aggregate * a->width + j;
        ((scalar *)a->t.values)[start + j] =
            a->modes ? ((const scalar *)a->modes)[j * a->rows + i] : from_real(1);
    }
}

BODY void node_keys_body(const struct mode_columns_args *a, int64_t i)
{
    a->nodes[i] = (int64_t)(a->aggregates[i] + 1) << 32 | i;
}

/* Over an aggregate's rows, sets column j to keep * column j + add * column k, and returns the dot
 * product of the new column j with column k. */
BODY double update_column(const struct mode_columns_args *a, int64_t aggregate, int j, int k,
                          double keep, double add)
{
    double dot = 0;
    for (int64_t at = a->aggregate_starts[aggregate + 1]; at < a->aggregate_starts[aggregate + 2];
         at++) {
        scalar *row = (scalar *)a->t.values + a->t.starts[(a->nodes[at] & INT32_MAX) * a->block];
        for (int r = 0; r < a->block; r++, row += a->width) {
            if (keep != 1 || add != 0)
                row[j] = from_real(keep * real_part(row[j]) + add * real_part(row[k]));
            dot += (double)real_part(row[j]) * real_part(row[k]);
        }
    }
    return dot;
}

/* Modified Gram-Schmidt, twice. */
BODY void orthonormalize_aggregates_body(const struct mode_columns_args *a, int64_t aggregate)
{
    for (int j = 0; j < a->width; j++) {
        const double before = update_column(a, aggregate, j, j, 1, 0);
        for (int step = 0; step < 2 * j; step++)
            update_column(a, aggregate, j, step % j, 1,
                          -update_column(a, aggregate, j, step % j, 1, 0));
        const double after = update_column(a, aggregate, j, j, 1, 0);
        const bool independent = after > 1e4 * REAL_EPSILON * REAL_EPSILON * before;
        update_column(a, aggregate, j, j, independent ? 1 / sqrt(after) : 0, 0);
    }
}
