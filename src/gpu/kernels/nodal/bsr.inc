/* The bodies of the kernels in bsr.h: conversions, transposes, and the inverses of small blocks. */

BODY int64_t global_column(const int64_t *ghost_ids, struct numbering numbering, int32_t column)
{
    return column < numbering.owned ? numbering.first + column
                                    : ghost_ids[column - numbering.owned];
}

/* -1 for a column that is neither owned nor a ghost. */
BODY int32_t local_column(const int64_t *ghost_ids, struct numbering numbering, int64_t id)
{
    if (id >= numbering.first && id < numbering.first + numbering.owned)
        return (int32_t)(id - numbering.first);
    const int64_t k = lower_bound(ghost_ids, numbering.ghosts, id);
    return k < numbering.ghosts && ghost_ids[k] == id ? (int32_t)(numbering.owned + k) : -1;
}

BODY scalar weight_at(const void *weights, int64_t n, int block, int64_t i, int r, int s)
{
    return ((const scalar *)weights)[((int64_t)r * block + s) * n + i];
}

/* A number for the node of entry k that ascends along a row: own nodes come before ghosts. */
BODY int64_t node_key(const struct node_graph_args *a, int64_t k)
{
    const int32_t column = a->m.columns[k];
    return column < a->columns.owned ? column / a->block
                                     : a->n + a->ghost_ids[column - a->columns.owned] / a->block;
}

BODY bool row_has_node(const struct node_graph_args *a, int64_t row, int64_t key)
{
    int64_t low = a->m.starts[row], high = a->m.starts[row + 1];
    while (low < high) {
        const int64_t middle = low + (high - low) / 2, found = node_key(a, middle);
        if (found == key)
            return true;
        if (found < key)
            low = middle + 1;
        else
            high = middle;
    }
    return false;
}

/* Whether a row has the columns of the one before it, as the rows of a node mostly do. */
BODY bool repeats_columns(const struct node_graph_args *a, int64_t row, struct group g)
{
    const int64_t begin = a->m.starts[row], end = a->m.starts[row + 1];
    bool differs = end - begin != begin - a->m.starts[row - 1];
    FOR_LANE (k, g, begin, differs ? begin : end)
        differs = differs || a->m.columns[k] != a->m.columns[k - (end - begin)];
    return !group_vote(g, differs);
}

/* A node is listed by the first entry that links to it. */
BODY void node_graph_body(const struct node_graph_args *a, int64_t i, struct group g)
{
    const int64_t first_node = a->columns.first / a->block;
    int64_t next = a->to.columns ? a->to.starts[i] : 0;
    for (int64_t row = i * a->block; row < (i + 1) * a->block; row++) {
        if (row > i * a->block && repeats_columns(a, row, g))
            continue;
        const int64_t begin = a->m.starts[row], end = a->m.starts[row + 1];
        for (int64_t batch = begin; batch < end; batch += g.size) {
            const int64_t k = batch + g.lane, key = k < end ? node_key(a, k) : 0;
            bool lists = k < end && (k == begin || node_key(a, k - 1) != key);
            for (int64_t earlier = i * a->block; lists && earlier < row; earlier++)
                lists = !row_has_node(a, earlier, key);
            const uint32_t votes = group_vote(g, lists);
            if (lists && a->to.columns)
                a->to.columns[next + count_bits(votes & ((1U << g.lane) - 1))] =
                    key < a->n ? first_node + key : key - a->n;
            next += count_bits(votes);
        }
    }
    if (!a->to.columns && g.lane == 0)
        a->to.starts[i] = next;
}

BODY void index_entries_body(const struct index_entries_args *a, int64_t i, struct group g)
{
    FOR_LANE (k, g, a->graph.starts[i], a->graph.starts[i + 1]) {
        a->rows[k] = (int32_t)i;
        ((float *)a->graph.values)[k] = 1;
    }
}

BODY void fill_blocks_body(const struct fill_blocks_args *a, int64_t row, struct group g)
{
    const int32_t i = (int32_t)row / a->block, r = (int32_t)row % a->block;
    FOR_LANE (k, g, a->m.starts[row], a->m.starts[row + 1]) {
        const int32_t column = a->m.columns[k];
        int32_t j = column / a->block, s = column % a->block;
        if (column >= a->columns.owned) {
            const int64_t id = global_column(a->ghost_ids, a->columns, column);
            j = local_column(a->ghost_nodes, a->nodes, id / a->block);
            s = (int32_t)(id % a->block);
        }
        ((scalar *)a->to.values)[(find_entry(&a->to, i, j) * a->block + r) * a->block + s] =
            entry_value(&a->m, k);
    }
}

BODY void expanded_lengths_body(const struct expand_args *a, int64_t row)
{
    a->to.starts[row] = (a->m.starts[row / a->block + 1] - a->m.starts[row / a->block]) * a->block;
}

BODY void expand_blocks_body(const struct expand_args *a, int64_t row, struct group g)
{
    const int64_t begin = a->to.starts[row];
    FOR_LANE (to, g, begin, a->to.starts[row + 1]) {
        const int64_t k = a->m.starts[row / a->block] + (to - begin) / a->block;
        const int64_t s = (to - begin) % a->block;
        a->to.columns[to] = global_column(a->ghost_nodes, a->nodes, a->m.columns[k]) * a->block + s;
        ((scalar *)a->to.values)[to] =
            entry_value(&a->m, (k * a->block + row % a->block) * a->block + s);
    }
}

BODY void expand_ids_body(const struct expand_ids_args *a, int64_t i)
{
    a->to[i] = a->nodes[i / a->block] * a->block + i % a->block;
}

BODY void gather_blocks_body(const struct gather_blocks_args *a, int64_t i)
{
    ((scalar *)a->to)[i] = ((const scalar *)a->from)[a->index[i / a->size] * a->size + i % a->size];
}

/* The block of `size` scalars in a row and a column, given by both its numbers; or NULL. */
BODY const scalar *find_block(const struct bsr_rows *m, int64_t split, int64_t row, int32_t local,
                              int64_t id, int64_t size)
{
    if (row < split) {
        const int64_t k = find_entry(&m->own, row, local);
        return k < 0 ? NULL : (const scalar *)m->own.values + k * size;
    }
    const int64_t begin = m->fetched.starts[row - split], end = m->fetched.starts[row - split + 1];
    const int64_t k = begin + lower_bound(m->fetched.columns + begin, end - begin, id);
    return k < end && m->fetched.columns[k] == id ? (const scalar *)m->fetched.values + k * size
                                                  : NULL;
}

BODY void bsr_transpose_body(const struct bsr_transpose_args *a, int64_t item)
{
    const int size = a->height * a->width;
    const int64_t entry = item / size;
    const int place = (int)(item - entry * size), i = a->to_rows[entry];
    const scalar *from =
        find_block(&a->from, a->split, a->to.columns[entry], i, a->first_row + i, size);
    ((scalar *)a->to.values)[item] =
        conjugate_if(a->conjugates, from[place % a->width * a->height + place / a->width]);
}

BODY scalar *inverse_at(const struct invert_blocks_args *a, int64_t i, int r, int s)
{
    return (scalar *)a->weights + ((int64_t)r * a->block + s) * a->n + i;
}

/* One step of Gauss-Jordan elimination in place. A zero `inverse` clears the row and the column. */
BODY void eliminate(const struct invert_blocks_args *a, int64_t i, int p, scalar inverse)
{
    for (int s = 0; s < a->block; s++)
        *inverse_at(a, i, p, s) = s == p ? inverse : inverse * *inverse_at(a, i, p, s);
    for (int r = 0; r < a->block; r++) {
        const scalar factor = *inverse_at(a, i, r, p);
        for (int s = 0; r != p && s < a->block; s++)
            *inverse_at(a, i, r, s) = (s == p ? from_real(0) : *inverse_at(a, i, r, s)) -
                                      factor * *inverse_at(a, i, p, s);
    }
}

BODY scalar block_entry(const struct csr *m, int64_t k, int block, int r, int s)
{
    return entry_value(m, k < 0 ? -1 : (k * block + r) * block + s);
}

BODY void drop_lost_rows_body(const struct drop_lost_rows_args *a, int64_t i)
{
    const int block = a->block;
    const int64_t diagonal = find_entry(&a->m, i, (int32_t)i);
    scalar *values = (scalar *)a->m.values;
    for (int r = 0; diagonal >= 0 && r < block; r++) {
        if (magnitude(block_entry(&a->m, diagonal, block, r, r)) >
            a->tolerance * magnitude(((const scalar *)a->sizes)[i * block + r]))
            continue;
        for (int s = 0; s < block; s++) {
            values[(diagonal * block + s) * block + r] = from_real(0);
            for (int64_t k = a->m.starts[i]; k < a->m.starts[i + 1]; k++)
                values[(k * block + r) * block + s] = from_real(0);
        }
    }
}

BODY void invert_blocks_body(const struct invert_blocks_args *a, int64_t i)
{
    const int block = a->block;
    const int64_t k = a->m.starts ? find_entry(&a->m, i, (int32_t)i) : i;
    for (int r = 0; r < block; r++)
        for (int s = 0; s < block; s++)
            *inverse_at(a, i, r, s) = block_entry(&a->m, k, block, r, s);
    bool singular = false;
    for (int p = 0; p < block; p++) {
        const scalar pivot = *inverse_at(a, i, p, p);
        const double size = a->sizes ? magnitude(((const scalar *)a->sizes)[i * block + p]) : 0;
        const bool lost =
            !(magnitude(pivot) >
              a->tolerance * fmax(size, magnitude(block_entry(&a->m, k, block, p, p))));
        eliminate(a, i, p, lost ? from_real(0) : reciprocal(pivot));
        singular = singular || lost;
    }
    for (int r = 0; singular && a->regular && r < block; r++) {
        const scalar diagonal = block_entry(&a->m, k, block, r, r);
        for (int s = 0; s < block; s++)
            *inverse_at(a, i, r, s) =
                s == r && !is_zero(diagonal) ? reciprocal(diagonal) : from_real(0);
    }
}

/* Entry (r, s) of W_i times block k. */
BODY scalar weighted_entry(const struct damp_weights_args *a, int64_t i, int64_t k, int r, int s)
{
    scalar sum = from_real(0);
    for (int t = 0; t < a->block; t++)
        sum = sum + weight_at(a->weights, a->n, a->block, i, r, t) *
                        block_entry(&a->m, k, a->block, t, s);
    return sum;
}

BODY void damp_weights_body(const struct damp_weights_args *a, int64_t i, struct group g)
{
    double sum = 0;
    FOR_LANE (k, g, a->m.starts[i], a->m.starts[i + 1]) {
        scalar trace = from_real(0); /* of the square */
        for (int r = 0; r < a->block; r++)
            for (int s = 0; s <= r; s++)
                trace = trace + (real)(s < r ? 2 : 1) *
                                    (weighted_entry(a, i, k, r, s) * weighted_entry(a, i, k, s, r));
        sum += sqrt(magnitude(trace) / a->block);
    }
    sum = group_sum(g, sum);
    group_sync(g);
    FOR_LANE (place, g, 0, (int64_t)a->block * a->block) {
        scalar *weight = (scalar *)a->weights + place * a->n + i;
        *weight = over_real(*weight, (real)fmax(sum, 1.0));
    }
}
