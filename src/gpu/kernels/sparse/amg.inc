/* The bodies of the kernels in amg.h: strength of connection, MIS-2 aggregation, and prolongators.
 */

BODY real real_at(const void *array, int64_t i)
{
    return real_part(((const scalar *)array)[i]);
}

BODY real sign_at(const void *array, int64_t i)
{
    return real_at(array, i) < 0 ? -1 : 1;
}

BODY double skew(double first, double second)
{
    return fmin(fabs(log2(first / second)), 24.0);
}

BODY void measure_skew_body(const struct measure_skew_args *a, int64_t i, struct number *sums)
{
    const scalar *weights = (const scalar *)a->weights;
    for (int64_t k = a->m.starts[i]; k < a->m.starts[i + 1]; k++) {
        const int32_t j = a->m.columns[k];
        const double own = magnitude(entry_value(&a->m, k));
        const double transposed =
            magnitude(transposed_entry(&a->m, &a->remote, a->n, a->first, i, j));
        if (j == i || transposed == 0)
            continue;
        sums[0].re += skew(own, transposed);
        sums[1].re += skew(own * magnitude(weights[i]), transposed * magnitude(weights[j]));
    }
}

BODY real coupling(const struct coupling_args *a, int64_t i, real sign, int64_t k)
{
    const int32_t j = a->m.columns[k];
    const real own = sign * real_at(a->m.values, k);
    if (j == i)
        return 0;
    if (a->symmetric)
        return -own;
    const scalar transposed = transposed_entry(&a->m, &a->remote, a->n, a->first, i, j);
    return -(own + sign_at(a->signs, j) * real_part(transposed)) / 2;
}

BODY void filter_couplings_body(const struct coupling_args *a, int64_t i, struct group g)
{
    const real sign = sign_at(a->signs, i), weight = sign * real_at(a->signs, i);
    const int64_t begin = a->m.starts[i], end = a->m.starts[i + 1];
    float largest = 0;
    double others = 0;
    FOR_LANE (k, g, begin, end) {
        a->strength[k] = end - begin > a->longest ? 0 : (float)(weight * coupling(a, i, sign, k));
        largest = fmaxf(largest, a->strength[k]);
        others += a->m.columns[k] == i ? 0 : magnitude(entry_value(&a->m, k));
    }
    largest = (float)group_max(g, (real)largest);
    const bool penalty_row = weight * group_sum(g, others) < PENALTY_RATIO;
    double diagonal = 0, dropped = 0, kept = 0;
    FOR_LANE (k, g, begin, end) {
        if (!penalty_row && a->strength[k] > 0 && a->strength[k] >= (float)a->threshold * largest) {
            kept += magnitude(entry_value(&a->m, k));
            continue;
        }
        a->strength[k] = 0;
        if (a->m.columns[k] == i)
            diagonal = real_at(a->m.values, k);
        else
            dropped += real_at(a->m.values, k);
    }
    diagonal = group_sum(g, diagonal);
    dropped = group_sum(g, dropped);
    kept = group_sum(g, kept);
    if (10 * sign * (diagonal + dropped) > sign * diagonal)
        diagonal += dropped;
    /* An indefinite matrix can leave a tiny diagonal, which would blow up the prolongator. */
    if (2 * sign * diagonal < kept)
        diagonal = sign * kept / 2;
    if (g.lane == 0)
        ((scalar *)a->inverse_diagonal)[i] = from_real(diagonal == 0 ? 0 : 1 / diagonal);
}

BODY void smoothing_entries_body(const struct smoothing_entries_args *a, int64_t i, struct group g)
{
    const real sign = a->by_column ? sign_at(a->signs, i) : 1;
    const int64_t end = a->m.starts[i + 1];
    FOR_LANE (k, g, a->m.starts[i], end) {
        const int32_t j = a->m.columns[k];
        real scaled = real_at(a->weights, a->by_column ? j : i) * real_at(a->m.values, k);
        if (a->strength && a->strength[k] == 0)
            scaled = (real)(j == i);
        ((scalar *)a->values)[k] = from_real(sign * ((real)(j == i) - (real)a->omega * scaled));
    }
}

/* The own node that an entry links to, or -1. */
BODY int64_t linked_node(const struct aggregate_args *a, int64_t k)
{
    const int32_t column = a->m.columns[k];
    const int32_t node = a->block == 1 ? column : column / a->block;
    return a->strength[k] > 0 && node < a->n ? node : -1;
}

BODY uint32_t highest_linked(const struct aggregate_args *a, const uint32_t *values, int64_t i,
                             struct group g)
{
    const int64_t end = a->m.starts[(i + 1) * a->block];
    uint32_t highest = values[i];
    FOR_LANE (k, g, a->m.starts[i * a->block], end) {
        const int64_t j = linked_node(a, k);
        const uint32_t value = j < 0 ? NODE_OUT : values[j];
        highest = value > highest ? value : highest;
    }
    return group_max_uint(g, highest);
}

/* A node with no link at all, not even to another owner, is left to the smoother. */
BODY void roots_start_body(const struct aggregate_args *a, int64_t i, struct group g)
{
    const int64_t end = a->m.starts[(i + 1) * a->block];
    bool linked = false;
    for (int64_t k = a->m.starts[i * a->block] + g.lane; !linked && k < end; k += g.size)
        linked = a->strength[k] > 0;
    linked = group_vote(g, linked) != 0;
    if (g.lane == 0)
        a->state[i] = a->nearby[i] = linked ? 1 + scramble((uint32_t)i) : NODE_OUT;
}

BODY void roots_spread_body(const struct aggregate_args *a, int64_t i, struct group g)
{
    if (a->nearby[i] == NODE_ROOT || a->nearby[i] == NODE_OUT)
        return;
    const uint32_t highest = highest_linked(a, a->state, i, g);
    if (g.lane == 0)
        a->nearby[i] = highest;
}

BODY void roots_decide_body(const struct aggregate_args *a, int64_t i, struct group g)
{
    const uint32_t state = a->state[i];
    if (state == NODE_ROOT || state == NODE_OUT)
        return;
    if (a->nearby[i] == NODE_ROOT) {
        a->state[i] = NODE_OUT;
        return;
    }
    const uint32_t highest = highest_linked(a, a->nearby, i, g);
    if (g.lane > 0)
        return;
    if (highest == NODE_ROOT)
        a->state[i] = NODE_OUT;
    else if (highest == state)
        a->state[i] = NODE_ROOT;
    else
        atomic_max(a->undecided, 1);
}

BODY void roots_flag_body(const struct aggregate_args *a, int64_t i)
{
    a->numbers[i] = a->state[i] == NODE_ROOT;
}

BODY void roots_number_body(const struct aggregate_args *a, int64_t i)
{
    a->to[i] = a->state[i] == NODE_ROOT ? (int32_t)a->numbers[i] : -1;
}

/* Among equally strong links the first wins. */
BODY void join_aggregates_body(const struct aggregate_args *a, int64_t i, struct group g)
{
    int32_t aggregate = a->from[i];
    if (aggregate >= 0) {
        a->to[i] = aggregate;
        return;
    }
    const int64_t begin = a->m.starts[i * a->block], end = a->m.starts[(i + 1) * a->block];
    float strongest = 0;
    uint32_t earliness = 0;
    FOR_LANE (k, g, begin, end) {
        const int64_t j = linked_node(a, k);
        if (j >= 0 && a->strength[k] > strongest && a->from[j] >= 0) {
            strongest = a->strength[k];
            earliness = (uint32_t)(end - k);
            aggregate = a->from[j];
        }
    }
    if (strongest < group_max(g, (real)strongest))
        earliness = 0;
    const uint32_t earliest = group_max_uint(g, earliness);
    if (earliness == earliest)
        a->to[i] = aggregate;
}

BODY void take_signs_body(const struct take_signs_args *a, int64_t i)
{
    ((scalar *)a->signs)[i] = from_real(sign_at(a->x, i));
}

BODY void tentative_lengths_body(const struct tentative_args *a, int64_t i)
{
    a->t.starts[i] = a->aggregates[i] >= 0;
}

BODY void tentative_entries_body(const struct tentative_args *a, int64_t i)
{
    if (a->aggregates[i] < 0)
        return;
    a->t.columns[a->t.starts[i]] = a->first_column + a->aggregates[i];
    ((scalar *)a->t.values)[a->t.starts[i]] = from_real(1);
}

BODY void count_product_terms_body(const struct count_product_terms_args *a, int64_t i,
                                   struct number *sums)
{
    sums[0].re += (double)(a->left[i + 1] - a->left[i]) * (double)(a->right[i + 1] - a->right[i]);
}

BODY void drop_null_rows_body(const struct drop_null_rows_args *a, int64_t i, struct group g)
{
    double size = 0;
    FOR_LANE (k, g, a->restriction.starts[i], a->restriction.starts[i + 1]) {
        const double r = real_at(a->restriction.values, k);
        const double fine = magnitude(
            owned_or_ghost(a->fine_sizes, a->ghost_sizes, a->owned, a->restriction.columns[k]));
        size += (a->orthonormal ? r * r : fabs(r)) * (a->inverted && fine > 0 ? 1 / fine : fine);
    }
    size = group_sum(g, size);
    if (g.lane > 0)
        return;
    ((scalar *)a->sizes)[i] = from_real(size);
    if (magnitude(entry_value(&a->coarse, find_entry(&a->coarse, i, (int32_t)i))) >
        CANCELLATION * REAL_EPSILON * size)
        return;
    for (int64_t k = a->coarse.starts[i]; k < a->coarse.starts[i + 1]; k++)
        ((scalar *)a->coarse.values)[k] = from_real(0);
}
