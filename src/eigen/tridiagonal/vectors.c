/* Eigenvectors from the tree of divide and conquer, held transposed, one to a row, until the end.
 * They are the product of all levels' factors, which is taken from the top down: the wanted columns
 * of the top merge are written out, and each level below multiplies them. So columns are
 * independent, and the work is in proportion to their number. A merge's U is made tile by tile as
 * GEMM needs it. In a large merge only the tiles near the diagonal are, and the rest of U has low
 * rank, as in a fast multipole method of one level. The lower levels are multiplied together
 * first. */
#include "eigen/tridiagonal/tridiagonal.h"

#include "gpu/kernels/eigen/table.h"
#include "local/products.h"

/* A chunk of CHUNK_BLOCKS blocks is wide enough to hide the making of U. */
enum { CHUNK_BLOCKS = 4 };
/* With fewer clusters than this, too many of them are near. */
enum { FEWEST_CLUSTERS = 6, ROW_LANES = 32 };

static int64_t largest_node(int64_t order, int level)
{
    return ceil_div(order, (int64_t)1 << level);
}

static int first_level_within(int64_t order, int64_t most)
{
    int level = 1;
    while (largest_node(order, level) > most)
        level++;
    return level;
}

/* The clusters of a merge with so many roots, or 0 if it is to be multiplied whole. */
static int64_t count_clusters(const struct vector_buffers *buffers, hoist_type type, int64_t kept)
{
    const int64_t terms = FAR_TERMS(scalar_is_single(type));
    const int64_t clusters = smaller(kept / larger(buffers->cluster_order, terms), MOST_CLUSTERS);
    return clusters >= FEWEST_CLUSTERS ? clusters : 0;
}

struct vector_buffers reserve_vector_buffers(struct workspace_plan *plan,
                                             const struct eigen_tuning *tuning, hoist_type type,
                                             int64_t order, int64_t block, int64_t vectors)
{
    const int64_t size = scalar_bytes(scalar_real(type)), half = largest_node(order, 1);
    const int64_t width = smaller(CHUNK_BLOCKS * block, tuning->vector_chunk);
    /* The bottom's vectors cost as much as that many of those that are wanted. */
    const int64_t bottom = larger(tuning->bottom_order, smaller(width / 2, vectors / 16));
    struct vector_buffers buffers = {.chunk = smaller(width, vectors),
                                     .tile_width = smaller(width, half),
                                     .cluster_order = tuning->cluster_order,
                                     .bottom_level = first_level_within(order, bottom),
                                     .small_level = first_level_within(order, tuning->small_order)};
    const int64_t small = largest_node(order, buffers.bottom_level),
                  count = aligned_leading(larger(buffers.chunk, small));
    const int64_t clusters = count_clusters(&buffers, type, half),
                  terms = FAR_TERMS(scalar_is_single(type));
    buffers.x = plan_reserve(plan, aligned_leading(buffers.chunk) * order, size);
    buffers.y = plan_reserve(plan, count * order, size);
    buffers.tile = plan_reserve(plan, aligned_leading(half) * buffers.tile_width, size);
    buffers.bottom = plan_reserve(plan, aligned_leading(small) * order, size);
    buffers.basis = plan_reserve_if(plan, clusters > 0, aligned_leading(half) * terms, size);
    buffers.moments = plan_reserve_if(plan, clusters > 0, count * clusters * terms, size);
    return buffers;
}

/* A set of real vectors on its way down the tree, with room for a copy. */
struct descent {
    struct gpu_queue *queue;
    hoist_type type;
    const struct merge_tree *tree;
    const struct vector_buffers *buffers;
    struct block x, y;
};

static struct descent begin_descent(struct descent d, void *data, int64_t count)
{
    d.x = d.y = (struct block){data, count, d.tree->order, .leading = aligned_leading(count)};
    d.y.data = d.buffers->y;
    return d;
}

static struct block at_positions(const struct descent *d, struct block b, int64_t begin,
                                 int64_t count)
{
    return block_part(d->type, b, 0, b.rows, begin, begin + count);
}

static struct merge_args level_args(const struct descent *d, int level)
{
    return (struct merge_args){d->x.data,
                               d->y.data,
                               level_entries(d->tree, level),
                               ELEMENT(d->tree->nodes, first_node(level)),
                               .n = d->x.rows * d->x.columns,
                               .count = d->x.rows,
                               .leading = d->x.leading,
                               .order = d->tree->order,
                               .level = level,
                               .lanes = ROW_LANES};
}

/* Takes the vectors from y, where a level's U has left them, to its children's positions in x. */
static void finish_level(const struct descent *d, int level)
{
    const struct gpu_eigen_kernels *kernels = d->queue->backend->eigen[d->type];
    struct merge_args args = level_args(d, level);
    args.n = args.order;
    gpu_launch(d->queue, kernels->merge_permute, &args);
    args.n = args.count << level;
    gpu_launch(d->queue, kernels->merge_rotate, &args);
}

/* The positions of one merge that did not deflate. */
struct merge {
    const struct merge_entry *entries;
    const double *roots;
    struct block x, y;
    int64_t kept, clusters;
};

/* y_I = U(I, J) x_J + beta y_I, for the rows from `top` on and the roots from `left` up to `right`.
 */
static void multiply_tile(const struct descent *d, const struct merge *m, int64_t top, int64_t rows,
                          int64_t left, int64_t right, double beta)
{
    const struct block tile = {d->buffers->tile, right - left, rows,
                               .leading = aligned_leading(right - left)};
    GPU_RUN_EIGEN(d->queue, d->type, secular_vectors, tile.data, m->entries, .n = rows,
                  .count = tile.rows, .leading = tile.leading, .first = top, .left = left,
                  .kept = m->kept, .lanes = ROW_LANES);
    block_multiply(d->queue, d->type, NUMBER(1), at_positions(d, m->x, left, tile.rows), tile,
                   NUMBER(beta), at_positions(d, m->y, top, rows));
}

static int64_t cluster_start(const struct merge *m, int64_t cluster)
{
    return CLUSTER_START(m->kept, m->clusters, cluster);
}

/* moments = C x */
static struct block find_moments(const struct descent *d, const struct merge *m)
{
    const int64_t terms = FAR_TERMS(scalar_is_single(d->type));
    const struct block basis = {d->buffers->basis, m->kept, terms,
                                .leading = aligned_leading(m->kept)};
    const struct block moments = {d->buffers->moments, m->x.rows, m->clusters * terms,
                                  .leading = m->x.leading};
    GPU_RUN_EIGEN(d->queue, d->type, cluster_basis, basis.data, m->entries, .n = m->kept,
                  .leading = basis.leading, .kept = m->kept, .clusters = m->clusters);
    for (int64_t c = 0; c < m->clusters; c++) {
        const int64_t left = cluster_start(m, c), right = cluster_start(m, c + 1);
        block_multiply(d->queue, d->type, NUMBER(1), at_positions(d, m->x, left, right - left),
                       block_part(d->type, basis, left, right, 0, terms), NUMBER(0),
                       at_positions(d, moments, c * terms, terms));
    }
    return moments;
}

/* A bit for each cluster that is near some of these rows' poles, which lie between the roots. */
static uint64_t near_clusters(const struct merge *m, int64_t top, int64_t bottom)
{
    uint64_t near = 0;
    for (int64_t c = 0; c < m->clusters; c++) {
        const double low = m->roots[cluster_start(m, c)],
                     high = m->roots[cluster_start(m, c + 1) - 1];
        const double centre = (low + high) / 2, reach = FAR_RADII * (high - low) / 2;
        const bool far = centre - m->roots[bottom - 1] >= reach ||
                         (top > 0 && m->roots[top - 1] - centre >= reach);
        near |= (uint64_t)!far << c;
    }
    return near;
}

/* y_I = F(I, far) moments + U(I, near) x_near, with the rows I cut as the clusters are. */
static void multiply_by_clusters(const struct descent *d, const struct merge *m)
{
    const struct block moments = find_moments(d, m);
    for (int64_t top = 0, own = 0, bottom; top < m->kept; top = bottom) {
        own += top == cluster_start(m, own + 1);
        bottom = smaller(top + d->buffers->tile_width, cluster_start(m, own + 1));
        const uint64_t near = near_clusters(m, top, bottom);
        const struct block tile = {d->buffers->tile, moments.columns, bottom - top,
                                   .leading = aligned_leading(moments.columns)};
        GPU_RUN_EIGEN(d->queue, d->type, far_field, tile.data, m->entries,
                      .n = tile.columns * m->clusters, .leading = tile.leading, .first = top,
                      .kept = m->kept, .clusters = m->clusters, .near = near);
        block_multiply(d->queue, d->type, NUMBER(1), moments, tile, NUMBER(0),
                       at_positions(d, m->y, top, tile.columns));
        for (int64_t c = 0, end; c < m->clusters; c = end + 1) {
            for (end = c; end < m->clusters && near >> end & 1;)
                end++;
            if (end > c)
                multiply_tile(d, m, top, tile.columns, cluster_start(m, c), cluster_start(m, end),
                              1);
        }
    }
}

/* y = U x */
static void multiply_node(const struct descent *d, int level, int64_t node)
{
    const int64_t n = d->tree->order, start = NODE_START(n, level, node),
                  kept = d->tree->host_nodes[first_node(level) + node].kept;
    const struct merge m = {ELEMENT(level_entries(d->tree, level), start),
                            d->tree->roots + level * n + start,
                            at_positions(d, d->x, start, kept),
                            at_positions(d, d->y, start, kept),
                            kept,
                            count_clusters(d->buffers, d->type, kept)};
    if (m.clusters > 0)
        multiply_by_clusters(d, &m);
    for (int64_t top = 0; m.clusters == 0 && top < kept; top += d->buffers->tile_width)
        multiply_tile(d, &m, top, smaller(d->buffers->tile_width, kept - top), 0, kept, 0);
}

static void descend(const struct descent *d, int from_level, int to_level)
{
    const struct gpu_eigen_kernels *kernels = d->queue->backend->eigen[d->type];
    for (int level = from_level; level < to_level; level++) {
        struct merge_args args = level_args(d, level);
        const bool small = level >= d->buffers->small_level;
        if (small)
            gpu_launch(d->queue, kernels->merge_multiply, &args);
        for (int64_t node = 0; !small && node < (int64_t)1 << level; node++)
            multiply_node(d, level, node);
        args.n = args.order;
        gpu_launch(d->queue, kernels->merge_border, &args);
        finish_level(d, level);
    }
}

/* Leaves the finished vectors in y. */
static void form_chunk(const struct descent *d, const int64_t *list, struct block bottom)
{
    const int64_t n = d->tree->order;
    const int level = d->buffers->bottom_level;
    GPU_RUN_EIGEN(d->queue, d->type, secular_vectors, d->y.data, d->tree->entries, list, .n = n,
                  .count = d->y.rows, .leading = d->y.leading, .kept = d->tree->host_nodes[0].kept,
                  .lanes = ROW_LANES);
    finish_level(d, 0);
    descend(d, 1, level);
    /* y = diag(the bottom nodes' vectors) x */
    for (int64_t node = 0; node < (int64_t)1 << level; node++) {
        const int64_t start = NODE_START(n, level, node),
                      size = NODE_START(n, level, node + 1) - start;
        block_multiply(d->queue, d->type, NUMBER(1), at_positions(d, d->x, start, size),
                       block_part(d->type, bottom, 0, size, start, start + size), NUMBER(0),
                       at_positions(d, d->y, start, size));
    }
}

void form_vectors(struct gpu_queue *queue, hoist_type type, const struct merge_tree *tree,
                  const struct vector_buffers *buffers, const int64_t *list, struct block x)
{
    if (x.columns == 0)
        return;
    const struct descent common = {queue, scalar_real(type), tree, .buffers = buffers};
    const struct descent bottom =
        begin_descent(common, buffers->bottom, largest_node(tree->order, buffers->bottom_level));
    const struct merge_args args = level_args(&bottom, buffers->bottom_level);
    gpu_launch(queue, queue->backend->eigen[common.type]->stack_identities, &args);
    descend(&bottom, buffers->bottom_level, tree->levels);
    for (int64_t left = 0; left < x.columns; left += buffers->chunk) {
        const int64_t count = smaller(buffers->chunk, x.columns - left);
        const struct descent d = begin_descent(common, buffers->x, count);
        form_chunk(&d, advance_const(list, left * (int64_t)sizeof *list), bottom.x);
        /* X = diag(phases) y^T */
        GPU_RUN_EIGEN(queue, type, place_vectors,
                      block_part(type, x, 0, x.rows, left, left + count).data, d.y.data,
                      tree->phases, .n = patch_items(x.rows, count), .rows = x.rows,
                      .columns = count, .leading = x.leading, .real_leading = d.y.leading);
    }
}
