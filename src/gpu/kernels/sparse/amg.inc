/* The bodies of the kernels in amg.h: strength of connection, MIS-2 aggregation, and prolongators.
 */

BODY real real_at(const void *array, int64_t i)
{
    return real_part(((const scalar *)array)[i]);
}

/* The sign of the real part or, for a number that is all but imaginary, of the imaginary part. */
BODY real sign_of(scalar x)
{
    const bool imaginary = 100 * fabs((double)real_part(x)) < fabs((double)imaginary_part(x));
    return (imaginary ? imaginary_part(x) : real_part(x)) < 0 ? -1 : 1;
}

BODY real sign_at(const void *array, int64_t i)
{
    return sign_of(((const scalar *)array)[i]);
}

BODY scalar phase_at(const void *array, int64_t i)
{
    return phase_of(((const scalar *)array)[i]);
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

BODY void classify_rows_body(const struct classify_rows_args *a, int64_t i, struct number *sums)
{
    const scalar diagonal = entry_value(&a->m, find_entry(&a->m, i, (int32_t)i));
    scalar sum = from_real(0);
    double norm = 0;
    if (is_zero(diagonal))
        return;
    for (int64_t k = a->m.starts[i]; k < a->m.starts[i + 1]; k++) {
        sum = sum + entry_value(&a->m, k);
        norm += magnitude(entry_value(&a->m, k));
    }
    const double surplus = 2 - norm / magnitude(diagonal);
    const scalar z = a->magnetic && surplus > -0.001 ? from_real(surplus) : quotient(sum, diagonal);
    const double wave = -(double)real_part(z);
    const bool undamped = fabs((double)imaginary_part(z)) < 0.2 * wave;
    sums[ROWS_ELLIPTIC].re += magnitude(z) < 0.025;
    sums[ROWS_WAVE_NUMBER].re += undamped ? wave : 0;
}

BODY void find_dirichlet_rows_body(const struct dirichlet_args *a, int64_t i, struct number *sums)
{
    const int64_t position = find_entry(&a->m, i, (int32_t)i);
    const scalar diagonal = entry_value(&a->m, position);
    bool alone = !is_zero(diagonal);
    for (int64_t k = a->m.starts[i]; alone && k < a->m.starts[i + 1]; k++)
        alone = k == position || is_zero(entry_value(&a->m, k));
    ((scalar *)a->inverses)[i] = alone ? quotient(from_real(1), diagonal) : from_real(0);
    sums[0].re += alone || is_zero(diagonal) ? 0 : sign_of(diagonal);
}

BODY void split_dirichlet_rows_body(const struct dirichlet_args *a, int64_t i, struct group g)
{
    const scalar *inverses = (const scalar *)a->inverses;
    const bool fixed = !is_zero(inverses[i]);
    FOR_LANE (k, g, a->m.starts[i], a->m.starts[i + 1]) {
        const int32_t j = a->m.columns[k];
        const scalar value = entry_value(&a->m, k), inverse = inverses[j];
        ((scalar *)a->decoupled)[k] =
            is_zero(inverse) ? value : from_real(j == i ? a->sign * magnitude(value) : 0);
        ((scalar *)a->lifting)[k] = fixed ? from_real(0) : from_real(j == i) - value * inverse;
    }
}

BODY void solve_dirichlet_rows_body(const struct solve_dirichlet_rows_args *a, int64_t i)
{
    const scalar inverse = ((const scalar *)a->inverses)[i];
    if (is_zero(inverse))
        return;
    scalar *y = (scalar *)a->y + i;
    const scalar solved = a->b ? inverse * ((const scalar *)a->b)[i] : from_real(0);
    *y = a->adds ? *y + solved : solved;
}

/* An entry off the diagonal, in a row that is multiplied by `turn`. */
BODY scalar turned_entry(const struct coupling_args *a, scalar turn, int64_t k)
{
    const scalar value = turn * entry_value(&a->m, k);
    if (!KERNEL_COMPLEX || !a->magnetic)
        return value;
    const bool positive = real_part(value) > 0 && fabs((double)imaginary_part(value)) <=
                                                      a->positive_cone * real_part(value);
    return from_real(positive ? magnitude(value) : -magnitude(value));
}

BODY real coupling(const struct coupling_args *a, int64_t i, scalar turn, int64_t k)
{
    const int32_t j = a->m.columns[k];
    const real own = real_part(turned_entry(a, turn, k));
    if (j == i)
        return 0;
    if (a->symmetric)
        return -own;
    const scalar transposed = transposed_entry(&a->m, &a->remote, a->n, a->first, i, j);
    return -(own + real_part(phase_at(a->signs, j) * transposed)) / 2;
}

/* The highest of a few thresholds, up to 0.6, under which a row's links add up to at most twice its
 * positive entries. `strength` holds the couplings, in the units of `diagonal`. */
BODY float raised_threshold(const struct coupling_args *a, int64_t i, struct group g, float largest,
                            double diagonal)
{
    enum { RUNGS = 4 };
    const float rungs[RUNGS] = {0.3F, 0.38F, 0.47F, 0.6F};
    float positive = 0, below[RUNGS] = {0, 0, 0, 0}, threshold = (float)a->threshold;
    FOR_LANE (k, g, a->m.starts[i], a->m.starts[i + 1]) {
        const float strength = a->strength[k];
        positive += fmaxf(-strength, 0);
        UNROLLED_FOR (r, 0, RUNGS)
            below[r] += strength > 0 && strength < rungs[r] * largest ? strength : 0;
    }
    const double total = group_sum(g, (double)positive);
    const double cancelled = total > a->usual_positive * diagonal ? 2 * total : 0;
    UNROLLED_FOR (r, 0, RUNGS)
        if (group_sum(g, (double)below[r]) <= cancelled)
            threshold = fmaxf(threshold, rungs[r]);
    return threshold;
}

/* The inverse of a turned row's diagonal after lumping; `kept` is the size of its links. */
BODY scalar lumped_inverse(double diagonal, struct number dropped, double kept)
{
    struct number lumped = number_real(diagonal);
    if (10 * (diagonal + dropped.re) > diagonal)
        lumped = number_add(lumped, dropped);
    /* An indefinite matrix can leave a tiny diagonal, which would blow up the prolongator. */
    lumped.re = fmax(lumped.re, kept / 2);
    if (lumped.re == 0)
        return from_real(0);
    return lumped.im == 0 ? from_real(1 / lumped.re)
                          : from_number(number_divide(number_real(1), lumped));
}

BODY void filter_couplings_body(const struct coupling_args *a, int64_t i, struct group g)
{
    const scalar turn = phase_at(a->signs, i);
    const real weight = (real)magnitude(((const scalar *)a->signs)[i]);
    const int64_t begin = a->m.starts[i], end = a->m.starts[i + 1];
    float largest = 0, threshold = (float)a->threshold;
    double diagonal = 0, others = 0;
    FOR_LANE (k, g, begin, end) {
        const double size = magnitude(entry_value(&a->m, k));
        a->strength[k] = end - begin > a->longest ? 0 : (float)(weight * coupling(a, i, turn, k));
        largest = fmaxf(largest, a->strength[k]);
        diagonal += a->m.columns[k] == i ? size : 0;
        others += a->m.columns[k] == i ? 0 : size;
    }
    largest = (float)group_max(g, (real)largest);
    diagonal = group_sum(g, diagonal);
    const bool penalty_row = weight * group_sum(g, others) < PENALTY_RATIO;
    if (a->cancels)
        threshold = raised_threshold(a, i, g, largest, weight * diagonal);
    struct number dropped = number_real(0);
    double kept = 0;
    FOR_LANE (k, g, begin, end) {
        if (!penalty_row && a->strength[k] > 0 && a->strength[k] >= threshold * largest) {
            kept += magnitude(entry_value(&a->m, k));
            continue;
        }
        a->strength[k] = 0;
        const scalar value = a->m.columns[k] == i ? from_real(0) : turned_entry(a, turn, k);
        dropped = number_add(dropped, number_of(real_part(value), imaginary_part(value)));
    }
    dropped.re = group_sum(g, dropped.re);
    if (KERNEL_COMPLEX)
        dropped.im = group_sum(g, dropped.im);
    kept = group_sum(g, kept);
    if (g.lane == 0)
        ((scalar *)a->inverse_diagonal)[i] = turn * lumped_inverse(diagonal, dropped, kept);
}

BODY void count_oblique_rows_body(const struct coupling_args *a, int64_t i, struct number *sums)
{
    enum { SHORT_ROW = 9 };
    const int64_t begin = a->m.starts[i], end = a->m.starts[i + 1];
    const double diagonal = real_part(entry_value(&a->m, find_entry(&a->m, i, (int32_t)i)));
    const double ratio = diagonal * real_at(a->inverse_diagonal, i);
    double positive = 0;
    for (int64_t k = begin; end - begin <= SHORT_ROW && ratio > 0 && k < end; k++)
        positive += a->m.columns[k] == i ? 0 : fmax(real_at(a->m.values, k) / diagonal, 0.0);
    sums[0].re += (ratio > 0 && ratio < 0.95) || (positive > 0.1 && positive < 0.35);
}

BODY void smoothing_entries_body(const struct smoothing_entries_args *a, int64_t i, struct group g)
{
    const real sign = a->by_column ? sign_at(a->signs, i) : 1;
    const int64_t end = a->m.starts[i + 1];
    FOR_LANE (k, g, a->m.starts[i], end) {
        const int32_t j = a->m.columns[k];
        const scalar identity = from_real(j == i);
        const scalar scaled =
            a->strength[k] == 0
                ? identity
                : ((const scalar *)a->weights)[a->by_column ? j : i] * entry_value(&a->m, k);
        ((scalar *)a->values)[k] = sign * (identity - (real)a->omega * scaled);
    }
}

/* The entry of p in a column of its own numbering, and in a row that may be a ghost. */
BODY scalar prolongator_entry(const struct lower_energy_args *a, int32_t row, int32_t column)
{
    if (row < a->n)
        return entry_value(&a->p, find_entry(&a->p, row, column));
    const int64_t id =
        column < a->owned ? a->first_column + column : a->ghost_ids[column - a->owned];
    return remote_entry(&a->remote, row - a->n, id);
}

BODY void lower_energy_body(const struct lower_energy_args *a, int64_t i, struct group g)
{
    const int64_t begin = a->p.starts[i], end = a->p.starts[i + 1];
    scalar *values = (scalar *)a->values;
    double sum = 0;
    FOR_LANE (at, g, begin, end) {
        const int32_t column = a->p.columns[at];
        real gradient = 0;
        for (int64_t k = a->m.starts[i]; k < a->m.starts[i + 1]; k++)
            gradient +=
                real_at(a->m.values, k) * real_part(prolongator_entry(a, a->m.columns[k], column));
        values[at] = from_real(gradient);
        sum += gradient;
    }
    sum = group_sum(g, sum);
    FOR_LANE (at, g, begin, end) {
        const double gradient = real_at(values, at) - sum / (double)(end - begin);
        const double now = real_at(a->p.values, at);
        const double step = a->older ? a->momentum * (now - real_at(a->older, at)) : 0;
        values[at] = from_real(now + step - a->gain * real_at(a->weights, i) * gradient);
    }
}

BODY void conjugate_values_body(const struct conjugate_values_args *a, int64_t i)
{
    ((scalar *)a->values)[i] = conjugate(((scalar *)a->values)[i]);
}

/* The own node that an entry links to, or -1. */
BODY int64_t linked_node(const struct aggregate_args *a, int64_t k)
{
    const int32_t node = a->m.columns[k];
    return a->strength[k] > 0 && node < a->n ? node : -1;
}

BODY uint32_t highest_linked(const struct aggregate_args *a, const uint32_t *values, int64_t i,
                             struct group g)
{
    const int64_t end = a->m.starts[i + 1];
    uint32_t highest = values[i];
    FOR_LANE (k, g, a->m.starts[i], end) {
        const int64_t j = linked_node(a, k);
        const uint32_t value = j < 0 ? NODE_OUT : values[j];
        highest = value > highest ? value : highest;
    }
    return group_max_uint(g, highest);
}

/* A node with no link at all, not even to another owner, is left to the smoother. */
BODY void roots_start_body(const struct aggregate_args *a, int64_t i, struct group g)
{
    const int64_t end = a->m.starts[i + 1];
    bool linked = false;
    for (int64_t k = a->m.starts[i] + g.lane; !linked && k < end; k += g.size)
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
    if (a->phases)
        ((scalar *)a->phases)[i] = from_real(1);
}

/* Among equally strong links the first wins. */
BODY void join_aggregates_body(const struct aggregate_args *a, int64_t i, struct group g)
{
    int32_t aggregate = a->from[i];
    if (aggregate >= 0) {
        a->to[i] = aggregate;
        return;
    }
    const int64_t begin = a->m.starts[i], end = a->m.starts[i + 1];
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
    if (earliness != earliest)
        return;
    a->to[i] = aggregate;
    if (KERNEL_COMPLEX && a->phases && aggregate >= 0) {
        scalar *phases = (scalar *)a->phases;
        const int64_t k = end - earliest;
        phases[i] = (real)-a->sign * phase_at(a->m.values, k) * phases[a->m.columns[k]];
    }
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
    ((scalar *)a->t.values)[a->t.starts[i]] =
        a->phases ? ((const scalar *)a->phases)[i] : from_real(1);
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
        const double r = magnitude(entry_value(&a->restriction, k));
        const double fine = magnitude(
            owned_or_ghost(a->fine_sizes, a->ghost_sizes, a->owned, a->restriction.columns[k]));
        size += r * (a->inverted && fine > 0 ? 1 / fine : fine);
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
