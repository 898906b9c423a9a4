/* The bodies of the kernels in bsr_spmv.h: packing into chunks, and products with them. */

BODY void measure_chunks_body(const struct chunk_args *a, int64_t i)
{
    const int64_t begin = a->from.starts[i], end = a->from.starts[i + 1];
    a->to.starts[i] = (end - begin + (1 << a->lane_bits) - 1) >> a->lane_bits << a->lane_bits;
    /* Rows are sorted, so a ghost column would be the last. */
    if (a->to.boundary_before)
        a->to.boundary_before[i] = end > begin && a->from.columns[end - 1] >= a->owned;
}

BODY bool is_boundary_node(const struct chunks *m, int64_t i)
{
    return m->boundary_before && m->boundary_before[i + 1] > m->boundary_before[i];
}

BODY void fill_chunks_body(const struct chunk_args *a, int64_t i, struct group g)
{
    const int chunk = 1 << a->lane_bits;
    const int64_t end = a->from.starts[i + 1];
    for (int64_t first = a->from.starts[i], to = a->to.starts[i]; first < end;
         first += chunk, to += chunk) {
        for (int place = g.lane; place < chunk * a->size; place += g.size) {
            const int64_t k = first + (place & (chunk - 1));
            const scalar value =
                entry_value(&a->from, k < end ? k * a->size + (place >> a->lane_bits) : -1);
            if (a->single)
                ((float *)a->to.values)[to * a->size + place] = (float)real_part(value);
            else
                ((scalar *)a->to.values)[to * a->size + place] = value;
            if (place < chunk)
                a->to.columns[to + place] = k < end ? a->from.columns[k] : -1;
        }
    }
    if (g.lane == 0 && is_boundary_node(&a->to, i))
        a->to.boundary[a->to.boundary_before[i]] = (int32_t)i;
}

BODY scalar node_weight(const struct bsr_spmv_args *a, int height, int64_t i, int r, int s)
{
    return weight_at(a->weights, a->nodes, height, i, a->transposes_weights ? s : r,
                     a->transposes_weights ? r : s);
}

/* y = of_product * weighted + of_x * x + of_other * other */
BODY void finish_row(const struct bsr_spmv_args *a, int j, int64_t row, scalar weighted)
{
    const scalar x = a->of_x != 0 ? ((const scalar *)a->x[j])[row] : from_real(0);
    const scalar other = a->other[j] ? ((const scalar *)a->other[j])[row] : from_real(0);
    ((scalar *)a->y[j])[row] =
        (real)a->of_product * weighted + ((real)a->of_x * x + (real)a->of_other * other);
}

/* What one launch multiplies by. Where these are constants, all loops over a block unroll. */
struct block_shape {
    int height, width;
    bool single;
};

/* Adds this lane's share of A x_j to `sums`, for the rows of node i from `top` on. */
BODY void add_blocks(const struct bsr_spmv_args *a, struct block_shape shape, struct group g,
                     int64_t i, int j, int top, scalar *sums)
{
    const int chunk = 1 << a->lane_bits;
    const int64_t end = a->m.starts[i + 1];
    FOR_LANE (k, g, a->m.starts[i], end) {
        const int32_t node = load_index_once(a->m.columns + k);
        const int64_t lane = k & (chunk - 1);
        const int64_t first = (k - lane) * shape.height * shape.width + lane;
        /* Padding is zeros, so the values need not wait for the column. */
        const int64_t column = (int64_t)node * shape.width;
        const bool is_ghost = column >= a->owned;
        const scalar *x = (const scalar *)(is_ghost ? a->ghosts : a->x[j]);
        const int64_t start = is_ghost ? (column - a->owned) * a->count + j : column;
        UNROLLED_FOR (s, 0, shape.width) {
            const scalar factor =
                node < 0 ? from_real(0) : x[start + (is_ghost ? s * a->count : s)];
            UNROLLED_FOR (r, 0, TALLEST_BLOCK) {
                const int64_t at = first + (((top + r) * shape.width + s) << a->lane_bits);
                if (top + r < shape.height)
                    sums[r] = sums[r] +
                              (shape.single
                                   ? (real)load_float_once((const float *)a->m.values + at) * factor
                                   : load_once((const scalar *)a->m.values + at) * factor);
            }
        }
    }
}

/* Row r of W_i t, or of t without weights. */
BODY scalar weigh_sums(const struct bsr_spmv_args *a, int height, int64_t i, int r, const scalar *t)
{
    scalar weighted = from_real(0);
    UNROLLED_FOR (s, 0, TALLEST_BLOCK) {
        if (s < height && a->weights)
            weighted = weighted + node_weight(a, height, i, r, s) * t[s];
        else if (s < height && s == r)
            weighted = t[s];
    }
    return weighted;
}

BODY void multiply_node(const struct bsr_spmv_args *a, struct block_shape shape, int64_t item,
                        struct group g)
{
    const int64_t i = a->on_boundary ? a->m.boundary[item] : item;
    if (!a->on_boundary && is_boundary_node(&a->m, i))
        return;
    NO_UNROLL
    for (int j = 0; j < a->count; j++) {
        for (int top = 0; top < shape.height; top += TALLEST_BLOCK) {
            const int64_t first_row = i * shape.height + top;
            const bool subtracts = a->b[j] && g.lane == 0;
            scalar sums[TALLEST_BLOCK];
            UNROLLED_FOR (r, 0, TALLEST_BLOCK)
                sums[r] = subtracts && top + r < shape.height
                              ? from_real(0) - ((const scalar *)a->b[j])[first_row + r]
                              : from_real(0);
            add_blocks(a, shape, g, i, j, top, sums);
            UNROLLED_FOR (r, 0, TALLEST_BLOCK)
                if (top + r < shape.height)
                    sums[r] = group_total(g, sums[r]);
            for (int r = g.lane; r < TALLEST_BLOCK && top + r < shape.height; r += g.size)
                finish_row(a, j, first_row + r, weigh_sums(a, shape.height, i, r, sums));
        }
    }
}

BODY void weigh_nodes_body(const struct bsr_spmv_args *a, int64_t row)
{
    const int32_t i = (int32_t)row / a->height, r = (int32_t)row % a->height;
    UNROLLED_FOR (j, 0, COLUMNS_AT_ONCE) {
        if (j >= a->count)
            break;
        scalar weighted = from_real(0);
        NO_UNROLL
        for (int s = 0; s < a->height; s++)
            weighted = weighted -
                       node_weight(a, a->height, i, r, s) * ((const scalar *)a->b[j])[row - r + s];
        finish_row(a, j, row, weighted);
    }
}
