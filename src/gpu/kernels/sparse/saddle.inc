/* The bodies of the kernels in saddle.h. */

BODY int block_of(double label)
{
    return (int)((int64_t)label % LABEL_BASE);
}

BODY int64_t number_in_block(double label)
{
    return (int64_t)label / LABEL_BASE;
}

BODY scalar group_sum_scalar(struct group g, scalar x)
{
    (void)g;
    const double re = group_sum(g, (double)real_part(x));
    const double im = KERNEL_COMPLEX ? group_sum(g, (double)imaginary_part(x)) : 0;
    return make_scalar((real)re, (real)im);
}

BODY scalar mirrored_entry(const struct constraint_args *a, int64_t i, int32_t j)
{
    return transposed_entry(&a->m, &a->remote, a->n, a->first, i, j);
}

/* Whether the entry at position k of row i is minus its mirror image, and more than rounding. */
BODY bool is_skew(const struct constraint_args *a, int64_t i, int64_t k)
{
    const scalar *weights = (const scalar *)a->weights, value = entry_value(&a->m, k);
    const int32_t j = a->m.columns[k];
    const double size = magnitude(value);
    return j != i && size * magnitude(weights[i]) * size * magnitude(weights[j]) > 1e-6 &&
           magnitude(value + conjugate(mirrored_entry(a, i, j))) <= 1e3 * REAL_EPSILON * size;
}

/* A diagonal entry this many times below what elimination adds to it counts as zero. */
enum { NEGLIGIBLE_DIAGONAL = 30 };

BODY void mark_constraints_body(const struct constraint_args *a, int64_t i, struct group g)
{
    const scalar *weights = (const scalar *)a->weights, weight = weights[i];
    const int64_t begin = a->m.starts[i], end = a->m.starts[i + 1];
    const bool searches = a->rule == RULE_SKEW || (a->rule == RULE_SIGN && a->seeks_negligible);
    double added = 0;
    bool skew = false;
    FOR_LANE (k, g, begin, searches ? end : begin) {
        const int32_t j = a->m.columns[k];
        if (!(magnitude(weights[j]) < magnitude(weight)))
            continue;
        if (a->rule == RULE_SKEW)
            skew = skew || is_skew(a, i, k);
        else if (NEGLIGIBLE_DIAGONAL * magnitude(weights[j]) < magnitude(weight))
            added += magnitude(entry_value(&a->m, k) * weights[j] * mirrored_entry(a, i, j));
    }
    added = group_sum(g, added);
    skew = group_vote(g, skew) != 0;
    if (g.lane > 0)
        return;
    const double field = a->fields ? a->fields[i] : 0;
    const bool ruled = skew || added * magnitude(weight) > NEGLIGIBLE_DIAGONAL ||
                       (a->rule == RULE_SIGN && a->sign * (double)real_part(weight) < 0) ||
                       (a->rule == RULE_FIELD && field == a->field);
    /* A row with nothing but its diagonal fixes its unknown, whichever field that is in. */
    const bool dual = is_zero(weight) || field < 0 ? end > begin : ruled && end - begin > 1;
    a->labels[i] = dual ? BLOCK_DUAL : BLOCK_PRIMAL;
}

/* Stores the estimates of a dual row, and returns its traits. */
BODY int32_t judge_dual_row(const struct constraint_args *a, int64_t i, scalar q, scalar dual_sum)
{
    const double weakest = 0.02, cap = 100;
    const scalar weight = ((const scalar *)a->weights)[i];
    const bool has_diagonal = !is_zero(weight), stands_in = a->fields && a->fields[i] < 0;
    const scalar c = has_diagonal && !stands_in ? reciprocal(weight) : from_real(0), d = c + q;
    const double strength = is_zero(c) ? cap : magnitude(q * weight);
    const bool cancels = real_part(q * weight) < 0 && strength < NEGLIGIBLE_DIAGONAL / 2.;
    const double root = sqrt(magnitude(d * weight));
    a->strengths[i] = fmin(strength, cap);
    ((scalar *)a->schur_weights)[i] = is_zero(d) ? d : reciprocal(d);
    ((scalar *)a->left)[i] = root > 0 ? over_real(d * weight, (real)root) : from_real(1);
    ((scalar *)a->right)[i] = from_real(root > 0 ? root : 1);
    return 1 << TRAIT_DUAL | is_zero(q) << TRAIT_UNCOUPLED |
           (cancels || strength < weakest) << TRAIT_UNSTABLE |
           ((double)real_part(dual_sum * weight) > 1.2) << TRAIT_MASS;
}

BODY void survey_constraints_body(const struct constraint_args *a, int64_t i, struct group g)
{
    const int64_t begin = a->m.starts[i], end = a->m.starts[i + 1];
    const bool dual = block_of(a->labels[i]) == BLOCK_DUAL, dense = end - begin > a->dense_length;
    scalar q = from_real(0), dual_sum = from_real(0);
    bool reaches_primal = false, skew = false;
    FOR_LANE (k, g, begin, !dense && (dual || a->rule == RULE_SKEW) ? end : begin) {
        const int32_t j = a->m.columns[k];
        const scalar value = entry_value(&a->m, k);
        const bool to_dual = block_of(a->labels[j]) == BLOCK_DUAL;
        skew = skew || (a->rule == RULE_SKEW && to_dual == dual && is_skew(a, i, k));
        reaches_primal = reaches_primal || !to_dual;
        if (to_dual && !is_zero(((const scalar *)a->weights)[j]))
            dual_sum = dual_sum + value;
        if (dual && !to_dual)
            q = q - value * ((const scalar *)a->weights)[j] * mirrored_entry(a, i, j);
    }
    q = group_sum_scalar(g, q);
    dual_sum = group_sum_scalar(g, dual_sum);
    reaches_primal = group_vote(g, reaches_primal) != 0;
    skew = group_vote(g, skew) != 0;
    if (g.lane > 0)
        return;
    int32_t traits = (dual || dense) << TRAIT_BORDER;
    if (dual && !dense && a->rule != RULE_BORDER &&
        (reaches_primal || !is_zero(((const scalar *)a->weights)[i])))
        traits = judge_dual_row(a, i, q, dual_sum);
    a->traits[i] = traits | skew << TRAIT_SKEW;
}

BODY void count_constraints_body(const struct constraint_args *a, int64_t i, struct number *sums)
{
    const int32_t traits = a->traits[i];
    UNROLLED_FOR (trait, 0, CONSTRAINT_STRENGTH) {
        sums[trait].re += traits >> trait & 1;
    }
    if (traits & 1 << TRAIT_DUAL)
        sums[CONSTRAINT_STRENGTH].re += a->strengths[i];
    if (traits & 1 << TRAIT_BORDER)
        a->labels[i] = BLOCK_BORDER;
}

BODY void flag_block_rows_body(const struct number_block_rows_args *a, int64_t i)
{
    a->places[i] = block_of(a->labels[i]) == (int)a->block;
}

BODY void number_block_rows_body(const struct number_block_rows_args *a, int64_t i)
{
    if (a->places[i + 1] == a->places[i])
        return;
    a->labels[i] = (double)(LABEL_BASE * (a->first + a->places[i]) + (int)a->block);
    a->rows[a->places[i]] = (int32_t)i;
}

BODY void component_keys_body(const struct component_args *a, int64_t item)
{
    const int32_t row = a->rows[item];
    a->keys[item] = (a->fields ? (int64_t)fmax(a->fields[row], 0.0) << 32 : 0) | row;
}

BODY void compare_components_body(const struct component_args *a, int64_t item, struct number *sums)
{
    const int64_t node = item * a->nodes / a->n, i = a->keys[node] & INT32_MAX;
    for (int c = 1; c < a->components; c++) {
        const int64_t j = a->keys[c * a->nodes + node] & INT32_MAX;
        const int64_t i_end = a->m.starts[i + 1], j_end = a->m.starts[j + 1];
        int64_t p = a->m.starts[i], q = a->m.starts[j];
        bool dual = false, primal = false;
        if (i_end - p < 2 || j_end - q < 2)
            continue;
        while (p < i_end && q < j_end) {
            const int32_t left = a->m.columns[p], right = a->m.columns[q];
            dual = dual || (left == right && block_of(a->labels[left]) == BLOCK_DUAL);
            primal = primal || (left == right && block_of(a->labels[left]) == BLOCK_PRIMAL);
            p += left <= right;
            q += right <= left;
        }
        sums[COMPONENTS_COMPARED].re += 1;
        sums[COMPONENTS_SHARE_DUAL].re += dual;
        sums[COMPONENTS_SHARE_PRIMAL].re += primal;
    }
}

BODY void interleave_components_body(const struct component_args *a, int64_t item)
{
    const int64_t row = a->keys[item % a->components * a->nodes + item / a->components] & INT32_MAX;
    a->rows[item] = (int32_t)row;
    a->labels[row] = (double)(LABEL_BASE * (a->first + item) + BLOCK_PRIMAL);
}

/* Whether the cosine between the values of two unknowns is over three quarters. */
BODY bool move_together(const struct drop_unrelated_links_args *a, int64_t i, int64_t j)
{
    double product = 0, left = 0, right = 0;
    UNROLLED_FOR (c, 0, COLUMNS_AT_ONCE) {
        if (c >= a->count)
            break;
        const scalar x = ((const scalar *)a->vectors[c])[i], y = ((const scalar *)a->vectors[c])[j];
        product += (double)real_part(x) * real_part(y);
        left += (double)real_part(x) * real_part(x);
        right += (double)real_part(y) * real_part(y);
    }
    return i == j || product > 0.75 * sqrt(left * right);
}

BODY void drop_unrelated_links_body(const struct drop_unrelated_links_args *a, int64_t i,
                                    struct number *sums)
{
    scalar sum = from_real(0);
    double norm = 0, dropped = 0;
    for (int64_t k = a->m.starts[i]; k < a->m.starts[i + 1]; k++) {
        const scalar value = entry_value(&a->m, k);
        const bool kept = move_together(a, i, a->m.columns[k]);
        norm += magnitude(value);
        dropped += kept ? 0 : magnitude(value);
        sum = kept ? sum : sum + value;
        if (a->values)
            ((scalar *)a->values)[k] = kept ? value : from_real(0);
    }
    sums[UNRELATED_SHARE].re += dropped > 0 ? dropped / norm : 0;
    sums[UNRELATED_BALANCED].re +=
        20 * dropped > norm && magnitude(sum) <= fmax(1e-10, 16 * REAL_EPSILON) * dropped;
}

/* Whether a row's own entries are copied, and whether a one takes their place. */
BODY bool is_copied(const struct block_entries_args *a, int64_t i)
{
    return !a->lifts || block_of(a->labels[i]) == BLOCK_PRIMAL;
}

BODY bool is_lifted(const struct block_entries_args *a, int64_t i)
{
    return a->lifts && block_of(a->labels[i]) == BLOCK_DUAL && !(a->fields && a->fields[i] < 0);
}

BODY bool is_in_columns(const struct block_entries_args *a, int64_t k)
{
    return a->columns == BLOCK_ALL || block_of(a->labels[a->from.columns[k]]) == (int)a->columns;
}

BODY void count_block_entries_body(const struct block_entries_args *a, int64_t item, struct group g)
{
    const int64_t i = a->rows ? a->rows[item] : item;
    const int64_t begin = a->from.starts[i], end = is_copied(a, i) ? a->from.starts[i + 1] : begin;
    int length = 0;
    FOR_LANE (k, g, begin, end)
        length += is_in_columns(a, k);
    length = group_sum_int(g, length);
    if (g.lane == 0)
        a->to.starts[item] = length + is_lifted(a, i);
}

BODY void copy_block_entry(const struct block_entries_args *a, int64_t i, int64_t k, int64_t to)
{
    const int32_t j = a->from.columns[k];
    scalar value = (real)a->factor * entry_value(&a->from, k);
    if (a->left)
        value = ((const scalar *)a->left)[i] * value;
    if (a->right)
        value = value * ((const scalar *)a->right)[j];
    ((scalar *)a->to.values)[to] = value;
    if (a->columns != BLOCK_ALL)
        a->to.columns[to] = number_in_block(a->labels[j]);
    else
        a->to.columns[to] = j < a->owned ? a->first + j : a->ghost_ids[j - a->owned];
}

BODY void copy_block_entries_body(const struct block_entries_args *a, int64_t item, struct group g)
{
    const int64_t i = a->rows ? a->rows[item] : item;
    const int64_t begin = a->from.starts[i], end = is_copied(a, i) ? a->from.starts[i + 1] : begin;
    int64_t filled = a->to.starts[item];
    if (g.lane == 0 && is_lifted(a, i)) {
        a->to.columns[filled] = number_in_block(a->labels[i]);
        ((scalar *)a->to.values)[filled] = from_real(1);
    }
    for (int64_t k = begin + g.lane; warp_any(g, k < end); k += g.size) {
        const bool keeps = k < end && is_in_columns(a, k);
        const uint32_t kept = group_vote(g, keeps);
        if (keeps)
            copy_block_entry(a, i, k, filled + count_bits(kept & ((1U << g.lane) - 1)));
        filled += count_bits(kept);
    }
}

/* Where row i lies in the primal or the dual part; NULL on the border. */
BODY scalar *place_in_part(const struct split_vector_args *a, double label)
{
    if (block_of(label) == BLOCK_BORDER)
        return NULL;
    return block_of(label) == BLOCK_PRIMAL
               ? (scalar *)a->primal + (number_in_block(label) - a->first_primal)
               : (scalar *)a->dual + (number_in_block(label) - a->first_dual);
}

BODY void split_vector_body(const struct split_vector_args *a, int64_t i)
{
    scalar *place = place_in_part(a, a->labels[i]);
    if (place)
        *place = ((const scalar *)a->x)[i];
}

BODY void merge_vector_body(const struct split_vector_args *a, int64_t i)
{
    const double label = a->labels[i];
    const scalar *place = place_in_part(a, label);
    const real factor = (real)(block_of(label) == BLOCK_PRIMAL ? a->of_primal : a->of_dual);
    ((scalar *)a->y)[i] = place ? factor * *place : from_real(0);
}

BODY void indicate_rows_body(const struct indicate_rows_args *a, int64_t i)
{
    const double label = a->labels[i];
    ((scalar *)a->y)[i] =
        from_real(a->label < 0 ? block_of(label) != BLOCK_BORDER : label == a->label);
}

BODY void invert_entries_body(const struct invert_entries_args *a, int64_t i)
{
    scalar *y = (scalar *)a->y + i;
    if (!is_zero(*y))
        *y = reciprocal(*y);
}

BODY void amplify_weights_body(const struct amplify_weights_args *a, int64_t i)
{
    scalar *weight = (scalar *)a->weights + a->rows[i];
    const double gain = magnitude(((const scalar *)a->gains)[i]);
    if (gain > 1 && gain <= DBL_MAX)
        *weight = (real)fmin(gain, 1 / sqrt(REAL_EPSILON)) * *weight;
}
