/* Eigenvectors from the tree of divide and conquer, held transposed, one to a row, until the end.
 * They are the product of all levels' factors, which is taken from the top down: the wanted columns
 * of the top merge are written out, and each level below multiplies them. So columns are
 * independent, and the work is in proportion to their number. A merge's U is made tile by tile as
 * GEMM needs it. The levels of small nodes are multiplied together first. */
#include "eigen/tridiagonal/tridiagonal.h"

#include "gpu/kernels/eigen/table.h"
#include "local/products.h"

/* A chunk of CHUNK_BLOCKS blocks is wide enough to hide the making of U. */
enum { CHUNK_BLOCKS = 4 };

static int64_t largest_node(int64_t order, int level)
{
    return ceil_div(order, (int64_t)1 << level);
}

struct vector_buffers reserve_vector_buffers(struct workspace_plan *plan,
                                             const struct eigen_tuning *tuning, hoist_type type,
                                             int64_t order, int64_t block, int64_t vectors)
{
    const int64_t size = scalar_bytes(scalar_real(type)), half = largest_node(order, 1);
    const int64_t width = smaller(CHUNK_BLOCKS * block, tuning->vector_chunk);
    struct vector_buffers buffers = {
        .chunk = smaller(width, vectors), .tile_width = smaller(width, half), .bottom_level = 1};
    while (largest_node(order, buffers.bottom_level) > tuning->bottom_order)
        buffers.bottom_level++;
    const int64_t small = largest_node(order, buffers.bottom_level);
    buffers.x = plan_reserve(plan, aligned_leading(buffers.chunk) * order, size);
    buffers.y = plan_reserve(plan, aligned_leading(larger(buffers.chunk, small)) * order, size);
    buffers.tile = plan_reserve(plan, aligned_leading(half) * buffers.tile_width, size);
    buffers.bottom = plan_reserve(plan, aligned_leading(small) * order, size);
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
                               .all = level >= d->buffers->bottom_level};
}

/* Takes the vectors from y, where a level's U has left them, to its children's positions in x. */
static void finish_level(const struct descent *d, int level)
{
    const struct gpu_eigen_kernels *kernels = d->queue->backend->eigen[d->type];
    struct merge_args args = level_args(d, level);
    gpu_launch(d->queue, kernels->merge_permute, &args);
    args.n = args.count << level;
    gpu_launch(d->queue, kernels->merge_rotate, &args);
}

/* y = U x for the positions of one merge that did not deflate. */
static void multiply_node(const struct descent *d, int level, int64_t node)
{
    const int64_t start = NODE_START(d->tree->order, level, node),
                  kept = d->tree->host_nodes[first_node(level) + node].kept;
    const struct merge_entry *entries = level_entries(d->tree, level);
    for (int64_t first = 0; first < kept; first += d->buffers->tile_width) {
        const struct block tile = {d->buffers->tile, kept,
                                   smaller(d->buffers->tile_width, kept - first),
                                   .leading = aligned_leading(kept)};
        GPU_RUN_EIGEN(d->queue, d->type, secular_vectors, tile.data,
                      advance_const(entries, start * (int64_t)sizeof *entries),
                      .n = kept * tile.columns, .count = kept, .leading = tile.leading,
                      .first = first, .kept = kept);
        block_multiply(d->queue, d->type, NUMBER(1), at_positions(d, d->x, start, kept), tile,
                       NUMBER(0), at_positions(d, d->y, start + first, tile.columns));
    }
}

static void descend(const struct descent *d, int from_level, int to_level)
{
    for (int level = from_level; level < to_level; level++) {
        const struct merge_args args = level_args(d, level);
        gpu_launch(d->queue, d->queue->backend->eigen[d->type]->merge_multiply, &args);
        for (int64_t node = 0; !args.all && node < (int64_t)1 << level; node++)
            multiply_node(d, level, node);
        finish_level(d, level);
    }
}

/* Leaves the finished vectors in y. */
static void form_chunk(const struct descent *d, const int64_t *list, struct block bottom)
{
    const int64_t n = d->tree->order;
    const int level = d->buffers->bottom_level;
    GPU_RUN_EIGEN(d->queue, d->type, secular_vectors, d->y.data, d->tree->entries, list,
                  .n = d->y.rows * n, .count = d->y.rows, .leading = d->y.leading,
                  .kept = d->tree->host_nodes[0].kept);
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
