/* The bodies of the kernels in nodes.h. */

BODY int component_of(const int64_t *ghost_ids, struct numbering numbering, int32_t column,
                      int block)
{
    return (int)(global_column(ghost_ids, numbering, column) % block);
}

/* Whether translating each other component leaves a row in balance. */
BODY bool balances_translations(const struct try_block_sizes_args *a, int64_t row, int block)
{
    for (int other = 1; other < block; other++) {
        const int component = (int)((a->columns.first + row + other) % block);
        scalar sum = from_real(0);
        double size = 0;
        for (int64_t k = a->m.starts[row]; k < a->m.starts[row + 1]; k++) {
            if (component_of(a->ghost_ids, a->columns, a->m.columns[k], block) != component)
                continue;
            sum = sum + entry_value(&a->m, k);
            size += magnitude(entry_value(&a->m, k));
        }
        if (magnitude(sum) > a->tolerance * size)
            return false;
    }
    return true;
}

/* Stretched cells make a scalar stencil cancel too, but its entries do not line up in blocks.
 * Entries at the level of rounding are not counted, since their mirror images may be zeros. */
BODY bool has_mirrored_links(const struct try_block_sizes_args *a, int64_t first, int block)
{
    bool linked = false;
    for (int r = 0; r < block; r++) {
        const double noise =
            100 * REAL_EPSILON *
            magnitude(entry_value(&a->m, find_entry(&a->m, first + r, (int32_t)(first + r))));
        for (int64_t k = a->m.starts[first + r]; k < a->m.starts[first + r + 1]; k++) {
            const int64_t id = global_column(a->ghost_ids, a->columns, a->m.columns[k]);
            const int s = (int)(id % block);
            if (s == r || magnitude(entry_value(&a->m, k)) <= noise)
                continue;
            const int32_t mirror = local_column(a->ghost_ids, a->columns, id - s + r);
            if (find_entry(&a->m, first + s, mirror) < 0)
                return false;
            linked = true;
        }
    }
    return linked;
}

BODY void try_block_sizes_body(const struct try_block_sizes_args *a, int64_t item,
                               struct number *sums)
{
    enum { LONGEST_ROW = 2000 };
    const int block = 2 + (int)(item / a->samples);
    const int64_t somewhere = scramble((uint32_t)(item % a->samples)) % a->columns.owned;
    const int64_t first = somewhere - (a->columns.first + somewhere) % block;
    bool passes = first >= 0 && first + block <= a->columns.owned &&
                  a->m.starts[first + block] - a->m.starts[first] <= (int64_t)block * LONGEST_ROW;
    for (int r = 0; passes && r < block; r++)
        passes = balances_translations(a, first + r, block);
    passes = passes && has_mirrored_links(a, first, block);
    UNROLLED_FOR (candidate, 0, BLOCK_CANDIDATES)
        sums[candidate].re += passes && candidate + 2 == block;
}

BODY void find_coupled_components_body(const struct find_coupled_components_args *a, int64_t i,
                                       struct group g)
{
    const int own = (int)((a->columns.first + i) % a->block);
    FOR_LANE (k, g, a->m.starts[i], a->m.starts[i + 1]) {
        if (component_of(a->ghost_ids, a->columns, a->m.columns[k], a->block) != own) {
            atomic_max(a->found, 1);
            return;
        }
    }
}

BODY double centred(const struct rigid_mode_args *a, int64_t i, int dimension)
{
    return a->coordinates[dimension * a->n + i] - a->totals[dimension].re / (double)a->order;
}

BODY void rigid_mode_body(const struct rigid_mode_args *a, int64_t i)
{
    const int component = (int)((a->first + i) % a->block);
    double value = component == a->mode;
    if (a->mode >= a->block) {
        const int from = a->mode - a->block, to = (from + 1) % a->dimensions;
        value = component == from ? -centred(a, i, to) : component == to ? centred(a, i, from) : 0;
    }
    ((scalar *)a->vector)[i] = from_real(value);
}

BODY void interleave_modes_body(const struct interleave_modes_args *a, int64_t i, struct group g)
{
    const double penalty_ratio = 0.01;
    double excess = 0;
    FOR_LANE (k, g, a->m.starts[i], a->m.starts[i + 1])
        excess += (a->m.columns[k] == i ? -penalty_ratio : 1) * magnitude(entry_value(&a->m, k));
    const bool fixed = group_sum(g, excess) <= 0;
    FOR_LANE (p, g, 0, a->count)
        ((scalar *)a->to)[i * a->count + p] = fixed ? from_real(0)
                                              : a->vectors
                                                  ? ((const scalar *)a->vectors)[p * a->n + i]
                                                  : from_real(i % a->count == p);
}
