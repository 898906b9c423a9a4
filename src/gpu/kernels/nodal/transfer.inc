/* The bodies of the kernels in transfer.h: couplings, the tentative prolongator, and its
 * relaxation. */

BODY real diagonal_sign(const void *weights, int64_t n, int block, int64_t i, int r)
{
    return real_part(weight_at(weights, n, block, i, r, r)) < 0 ? -1 : 1;
}

BODY void condense_blocks_body(const struct condense_blocks_args *a, int64_t k, struct group g)
{
    const int64_t i = a->rows[k], j = a->m.columns[k];
    double sum = 0;
    for (int place = g.lane; place < a->block * a->block; place += g.size) {
        const int r = place / a->block, s = place % a->block;
        const scalar *left = (const scalar *)a->modes + (i * a->block + r) * a->width;
        const scalar *right = (const scalar *)a->modes + (j * a->block + s) * a->width;
        scalar overlap = from_real(0);
        for (int p = 0; p < a->width; p++)
            overlap = overlap + conjugate(left[p]) * right[p];
        const scalar turn = phase_of(weight_at(a->weights, a->nodes, a->block, i, r, r));
        sum -= real_part(turn * block_entry(&a->m, k, a->block, r, s) * overlap);
    }
    sum = group_sum(g, sum);
    if (g.lane == 0)
        a->couplings[k] = sum;
}

BODY real node_coupling(const struct filter_nodes_args *a, int64_t i, int64_t k)
{
    const int32_t j = a->m.columns[k];
    if (j == i)
        return 0;
    real sum = real_part(entry_value(&a->m, k));
    if (!a->symmetric)
        sum += real_part(transposed_entry(&a->m, &a->remote, a->n, a->first, i, j));
    return sum;
}

BODY void filter_nodes_body(const struct filter_nodes_args *a, int64_t i, struct group g)
{
    const double highest_raised = 0.55;
    const int64_t begin = a->m.starts[i], end = a->m.starts[i + 1];
    real largest = 0, opposed = 0;
    double total = 0;
    FOR_LANE (k, g, begin, end - begin > a->longest ? begin : end) {
        const real coupling = node_coupling(a, i, k);
        largest = coupling > largest ? coupling : largest;
        opposed = -coupling > opposed ? -coupling : opposed;
        total += coupling;
    }
    largest = group_max(g, largest);
    opposed = group_max(g, opposed);
    const bool by_size = group_sum(g, total) <= 0 || a->threshold == 0;
    if (by_size && opposed > largest)
        largest = opposed;
    const double raised = by_size ? 0 : fmin(highest_raised * largest, a->cancellation * opposed);
    const double least = fmax(a->threshold * largest, raised);
    FOR_LANE (k, g, begin, end) {
        const real given = node_coupling(a, i, k), coupling = by_size && given < 0 ? -given : given;
        const bool strong = largest > 0 && coupling >= least;
        a->strength[k] = strong ? (float)(coupling / largest) : 0;
        a->kept[k] = strong || a->m.columns[k] == i ? 1.0F : 0.0F;
    }
}

BODY void membership_lengths_body(const struct membership_args *a, int64_t i)
{
    a->to.starts[i] = a->aggregates[i] >= 0;
}

BODY void membership_entries_body(const struct membership_args *a, int64_t i)
{
    a->keys[i] = (int64_t)(a->aggregates[i] + 1) << 32 | i;
    if (a->aggregates[i] < 0)
        return;
    a->to.columns[a->to.starts[i]] = a->first_column + a->aggregates[i];
    ((float *)a->to.values)[a->to.starts[i]] = 1;
}

/* The rows of an aggregate. Each lane keeps to its own, so none waits for another's stores. */
struct aggregate_rows {
    const int64_t *keys;
    int count;
};

BODY int64_t aggregate_row(const struct orthonormalize_aggregates_args *a,
                           struct aggregate_rows rows, int at)
{
    return (rows.keys[at / a->block] & INT32_MAX) * a->block + at % a->block;
}

/* q_j = keep q_j - take q_k, and then returns q_next^H q_j. */
BODY scalar update_column(const struct orthonormalize_aggregates_args *a, struct group g,
                          struct aggregate_rows rows, int j, real keep, int k, scalar take,
                          int next)
{
    scalar dot = from_real(0);
    for (int at = g.lane; at < rows.count; at += g.size) {
        scalar *row = (scalar *)a->basis + aggregate_row(a, rows, at) * a->width;
        row[j] = keep * row[j] - take * row[k];
        dot = dot + conjugate(row[next]) * row[j];
    }
    return group_total(g, dot);
}

BODY double coarse_size(const struct orthonormalize_aggregates_args *a, struct group g,
                        struct aggregate_rows rows, int j)
{
    double sum = 0;
    for (int at = g.lane; at < rows.count; at += g.size) {
        const int32_t row = (int32_t)aggregate_row(a, rows, at), r = row % a->block;
        const double given =
            magnitude(a->sizes ? ((const scalar *)a->sizes)[row]
                               : weight_at(a->weights, a->nodes, a->block, row / a->block, r, r));
        sum += squared(((const scalar *)a->basis)[(int64_t)row * a->width + j]) *
               (a->sizes || given == 0 ? given : 1 / given);
    }
    return group_sum(g, sum);
}

/* Modified Gram-Schmidt, twice. Each pass subtracts one projection and finds the next. */
BODY void orthonormalize_aggregates_body(const struct orthonormalize_aggregates_args *a,
                                         int64_t aggregate, struct group g)
{
    const int64_t begin = a->starts[aggregate + 1];
    const struct aggregate_rows rows = {a->keys + begin,
                                        (int)(a->starts[aggregate + 2] - begin) * a->block};
    scalar *factor = (scalar *)a->coarse_modes + aggregate * a->width * a->width;
    for (int j = 0; j < a->width; j++) {
        scalar dot = update_column(a, g, rows, j, 1, j, from_real(0), 0);
        double removed = 0;
        for (int step = 0; step < 2 * j; step++) {
            const int k = step % j, next = step + 1 < 2 * j ? (step + 1) % j : j;
            removed += squared(dot);
            if (g.lane == 0)
                factor[k * a->width + j] = factor[k * a->width + j] + dot;
            dot = update_column(a, g, rows, j, 1, k, dot, next);
        }
        const double left = real_part(dot);
        const double norm = left > 1e4 * REAL_EPSILON * REAL_EPSILON * removed ? sqrt(left) : 0;
        update_column(a, g, rows, j, (real)(norm > 0 ? 1 / norm : 0), j, from_real(0), j);
        const double size = coarse_size(a, g, rows, j);
        if (g.lane == 0) {
            factor[j * a->width + j] = from_real(norm);
            ((scalar *)a->coarse_sizes)[aggregate * a->width + j] = from_real(size);
        }
    }
}

/* An item as entry (row, column) of one of a list of blocks. */
struct block_place {
    int64_t block;
    int row, column;
};

BODY struct block_place place_in_blocks(int64_t item, int height, int width)
{
    const int size = height * width;
    const int64_t block = item / size;
    const int within = (int)(item - block * size);
    const struct block_place place = {block, within / width, within % width};
    return place;
}

/* Entry (r, p) of node i's block in an array with the shape of B. */
BODY scalar mode_entry(const struct prolongator_args *a, const void *array, int64_t i, int r, int p)
{
    return ((const scalar *)array)[(i * a->block + r) * a->width + p];
}

BODY scalar signed_entry(const struct prolongator_args *a, const void *array, int64_t i, int r,
                         int p)
{
    return (a->adjoint ? diagonal_sign(a->weights, a->nodes, a->block, i, r) : 1) *
           mode_entry(a, array, i, r, p);
}

/* C_J for the column of entry k of P. */
BODY const scalar *coarse_block(const struct prolongator_args *a, int64_t k)
{
    return (const scalar *)a->coarse_modes + (int64_t)a->p.columns[k] * a->width * a->width;
}

BODY void mask_modes_body(const struct prolongator_args *a, int64_t item)
{
    const struct block_place at = place_in_blocks(item, a->block, a->width);
    ((scalar *)a->masked)[item] = a->aggregates[at.block] < 0
                                      ? from_real(0)
                                      : signed_entry(a, a->modes, at.block, at.row, at.column);
}

BODY void place_tentative_body(const struct prolongator_args *a, int64_t item)
{
    const struct block_place at = place_in_blocks(item, a->block, a->width);
    const int32_t i = a->p_rows[at.block];
    const int64_t id = global_column(a->p_ghost_ids, a->p_columns, a->p.columns[at.block]);
    const bool own = a->aggregates[i] >= 0 && id == a->first_column + a->aggregates[i];
    ((scalar *)a->p.values)[item] =
        own ? signed_entry(a, a->basis, i, at.row, at.column) : from_real(0);
}

BODY void constraint_grams_body(const struct prolongator_args *a, int64_t item)
{
    const struct block_place at = place_in_blocks(item, a->width, a->width);
    const int last = at.row < at.column ? at.row : at.column; /* C_J is upper triangular */
    scalar sum = from_real(0);
    for (int64_t k = a->p.starts[at.block]; k < a->p.starts[at.block + 1]; k++) {
        const scalar *c = coarse_block(a, k);
        for (int q = 0; q <= last; q++)
            sum = sum + conjugate(c[q * a->width + at.row]) * c[q * a->width + at.column];
    }
    ((scalar *)a->grams)[item] = sum;
}

BODY void constraint_defects_body(const struct prolongator_args *a, int64_t item)
{
    const struct block_place at = place_in_blocks(item, a->block, a->width);
    const int64_t begin = a->p.starts[at.block], end = a->p.starts[at.block + 1];
    scalar sum = from_real(0);
    for (int64_t k = begin; k < end; k++) {
        const scalar *c = coarse_block(a, k);
        for (int q = 0; q <= at.column; q++)
            sum = sum + mode_entry(a, a->update, k, at.row, q) * c[q * a->width + at.column];
    }
    if (a->masked && end > begin)
        for (int64_t k = a->a.starts[at.block]; k < a->a.starts[at.block + 1]; k++)
            for (int s = 0; s < a->block; s++)
                sum = sum - block_entry(&a->a, k, a->block, at.row, s) *
                                mode_entry(a, a->masked, a->a.columns[k], s, at.column);
    ((scalar *)a->defects)[item] = sum;
}

BODY void constraint_multipliers_body(const struct prolongator_args *a, int64_t item)
{
    const struct block_place at = place_in_blocks(item, a->block, a->width);
    scalar sum = from_real(0);
    for (int q = 0; q < a->width; q++)
        sum = sum + mode_entry(a, a->defects, at.block, at.row, q) *
                        weight_at(a->grams, a->nodes, a->width, at.block, q, at.column);
    ((scalar *)a->multipliers)[item] = sum;
}

BODY void relax_prolongator_body(const struct prolongator_args *a, int64_t item)
{
    const struct block_place at = place_in_blocks(item, a->block, a->width);
    const int32_t i = a->p_rows[at.block];
    const scalar *c = coarse_block(a, at.block) + (int64_t)at.column * a->width;
    scalar sum = from_real(0);
    for (int s = 0; s < a->block; s++) {
        scalar projected = mode_entry(a, a->update, at.block, s, at.column);
        for (int p = at.column; a->multipliers && p < a->width; p++)
            projected = projected - mode_entry(a, a->multipliers, i, s, p) * conjugate(c[p]);
        const scalar weight =
            a->adjoint ? conjugate(weight_at(a->weights, a->nodes, a->block, i, s, at.row))
                       : weight_at(a->weights, a->nodes, a->block, i, at.row, s);
        sum = sum + weight * projected;
    }
    scalar *value = (scalar *)a->p.values + item;
    *value = *value - (real)a->omega * sum;
}
