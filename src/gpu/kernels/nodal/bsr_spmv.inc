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
    int columns; /* of x that share each load of a block: 1 or SHARING_COLUMNS */
    int batch;   /* of a lane's blocks, whose loads are in flight together */
};

enum { SHARING_COLUMNS = KERNEL_COMPLEX ? 2 : 4 };

/* Adds block k times x_(j + c) to sums[c], for its rows from `top` on. The last column stands in
 * for those past the end. */
BODY void add_block(const struct bsr_spmv_args *a, struct block_shape shape, int64_t k,
                    int32_t node, int j, int top, scalar sums[][TALLEST_BLOCK])
{
    const int64_t lane = k & ((1 << a->lane_bits) - 1);
    const int64_t first = (k - lane) * shape.height * shape.width + lane;
    /* Padding is zeros, so the values need not wait for the column. */
    const int64_t column = (int64_t)node * shape.width;
    const bool is_ghost = column >= a->owned;
    UNROLLED_FOR (s, 0, shape.width) {
        scalar factors[SHARING_COLUMNS];
        UNROLLED_FOR (c, 0, SHARING_COLUMNS) {
            const int vector = c == 0 || j + c < a->count ? j + c : a->count - 1;
            const scalar *x = (const scalar *)(is_ghost ? a->ghosts : a->x[vector]);
            const int64_t start = is_ghost ? (column - a->owned) * a->count + vector : column;
            factors[c] = node < 0 || c >= shape.columns ? from_real(0)
                                                        : x[start + (is_ghost ? s * a->count : s)];
        }
        UNROLLED_FOR (r, 0, TALLEST_BLOCK) {
            const int64_t at = first + (((top + r) * shape.width + s) << a->lane_bits);
            if (top + r >= shape.height)
                continue;
            const scalar value = shape.single
                                     ? from_real(load_float_once((const float *)a->m.values + at))
                                     : load_once((const scalar *)a->m.values + at);
            UNROLLED_FOR (c, 0, SHARING_COLUMNS)
                if (c < shape.columns)
                    sums[c][r] = sums[c][r] + value * factors[c];
        }
    }
}

enum { LARGEST_BATCH = 2 };

/* Adds this lane's share of the blocks of node i. The columns are loaded a batch ahead. A batch
 * that runs past the end takes its first block again, times zero. */
BODY void add_blocks(const struct bsr_spmv_args *a, struct block_shape shape, struct group g,
                     int64_t i, int j, int top, scalar sums[][TALLEST_BLOCK])
{
    const int64_t end = a->m.starts[i + 1], step = g.size;
    int64_t k = a->m.starts[i] + g.lane;
    int32_t next[LARGEST_BATCH], nodes[LARGEST_BATCH];
    UNROLLED_FOR (u, 0, shape.batch)
        next[u] = k + u * step < end ? load_index_once(a->m.columns + k + u * step) : -1;
    NO_UNROLL
    for (; k < end; k += shape.batch * step) {
        UNROLLED_FOR (u, 0, shape.batch) {
            const int64_t ahead = k + (shape.batch + u) * step;
            nodes[u] = next[u];
            next[u] = ahead < end ? load_index_once(a->m.columns + ahead) : -1;
        }
        UNROLLED_FOR (u, 0, shape.batch)
            add_block(a, shape, k + u * step < end ? k + u * step : k, nodes[u], j, top, sums);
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

/* The rows of node i from `top` on, in shape.columns columns from j on. */
BODY void multiply_rows(const struct bsr_spmv_args *a, struct block_shape shape, struct group g,
                        int64_t i, int j, int top)
{
    const int64_t first_row = i * shape.height + top;
    scalar sums[SHARING_COLUMNS][TALLEST_BLOCK];
    UNROLLED_FOR (c, 0, SHARING_COLUMNS) {
        const bool subtracts = c < shape.columns && a->b[j + c] && g.lane == 0;
        UNROLLED_FOR (r, 0, TALLEST_BLOCK)
            sums[c][r] = subtracts && top + r < shape.height
                             ? from_real(0) - ((const scalar *)a->b[j + c])[first_row + r]
                             : from_real(0);
    }
    add_blocks(a, shape, g, i, j, top, sums);
    UNROLLED_FOR (c, 0, SHARING_COLUMNS) {
        if (c >= shape.columns || j + c >= a->count)
            continue;
        UNROLLED_FOR (r, 0, TALLEST_BLOCK)
            if (top + r < shape.height)
                sums[c][r] = group_total(g, sums[c][r]);
        for (int r = g.lane; r < TALLEST_BLOCK && top + r < shape.height; r += g.size)
            finish_row(a, j + c, first_row + r, weigh_sums(a, shape.height, i, r, sums[c]));
    }
}

BODY void multiply_node(const struct bsr_spmv_args *a, struct block_shape shape, int64_t item,
                        struct group g)
{
    const int64_t i = a->on_boundary ? a->m.boundary[item] : item;
    if (!a->on_boundary && is_boundary_node(&a->m, i))
        return;
    NO_UNROLL
    for (int j = 0; j < a->count; j += shape.columns)
        for (int top = 0; top < shape.height; top += TALLEST_BLOCK)
            multiply_rows(a, shape, g, i, j, top);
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
