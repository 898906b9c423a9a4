/* Nested dissection as a tree of tasks on the host's threads, without communication.
 *
 * Dense rows go to the root's separator, and the rest is aggregated once. On the way down each part
 * is split by the best of a few trials, which run side by side where parts are still few. A leaf
 * is ordered by minimum fill. On the way up the separators are eliminated symbolically, which
 * counts the factor. Seeds and numbers of trials follow from the part alone, and tasks share
 * nothing that they write, so threads change only the time. */
#include "sparse/ordering/dissection.h"

#include "sparse/ordering/minimum_fill.h"
#include "sparse/ordering/separator.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

enum { MOST_TRIALS = 8, MOST_THREADS = 32 };
/* Parts of 1 / LEAVES of the graph hold few of its flops, and minimum fill does as well on them. */
enum { LEAVES = 256, LEAST_LEAF_SIZE = 120, MOST_LEAF_SIZE = 4000 };

struct run {
    int32_t begin, count;
};

struct dissector {
    struct part sparse; /* all but the dense rows */
    const struct aggregation *aggregation;
    int levels;
    int32_t leaf_size;
    struct run *runs; /* of the tree's nodes, as they are listed */
    struct contribution total;
};

/* A part on its way down and up. Below the result's tree, `index` is 0. */
struct subtree {
    struct dissector *dissector;
    struct subtree *parent;
    enum side side;
    int depth;
    int32_t index; /* within its level */
    struct part part, separator;
    struct job job;
    atomic_int pending; /* trials, and then children */
    uint8_t *trial_sides[MOST_TRIALS];
    double trial_ratios[MOST_TRIALS];
    struct contribution children[2];
};

static int32_t end_of(const struct part *part)
{
    return part->begin + part->count;
}

static bool is_leaf(const struct subtree *tree)
{
    enum { SMALLEST_SPLIT = 8 };
    const struct dissector *d = tree->dissector;
    return tree->part.count <= (tree->depth < d->levels - 1 ? SMALLEST_SPLIT : d->leaf_size);
}

/* A node of the result holds a separator, or all of a subtree that it does not split. */
static void record_node(const struct subtree *tree)
{
    const struct dissector *d = tree->dissector;
    if (tree->depth >= d->levels)
        return;
    const bool whole = tree->depth == d->levels - 1 || is_leaf(tree);
    const int32_t begin = whole ? tree->part.begin : tree->separator.begin;
    d->runs[(1 << d->levels) - (2 << tree->depth) + tree->index] =
        (struct run){begin, end_of(&tree->separator) - begin};
}

/* Eliminates the separator of a subtree whose children are done, and of each ancestor for which
 * it was the last. */
static void climb(struct worker *worker, struct subtree *tree)
{
    while (tree) {
        struct subtree *parent = tree->parent;
        worker_rewind(worker, 0);
        *(parent ? &parent->children[tree->side] : &tree->dissector->total) =
            eliminate_separator(worker, &tree->separator, tree->children);
        record_node(tree);
        worker_free(worker, tree);
        tree = parent && atomic_fetch_sub(&parent->pending, 1) == 1 ? parent : NULL;
    }
}

static void run_leaf(struct worker *worker, void *argument, int32_t index)
{
    (void)index;
    struct subtree *tree = argument;
    tree->children[LEFT] = eliminate_leaf(worker, &tree->part);
    climb(worker, tree);
}

static void run_trial(struct worker *worker, void *argument, int32_t trial);

/* Each of the first levels has about a dozen trials in all. Without aggregates a trial needs
 * several copies of its part, so there are fewer. */
static int32_t count_trials(const struct subtree *tree)
{
    const struct dissector *d = tree->dissector;
    const int64_t per_level = d->aggregation ? 12 : 4;
    const int64_t share = per_level * tree->part.count / larger(d->sparse.count, 1);
    return (int32_t)smaller(larger(share, 1), MOST_TRIALS);
}

/* The separator starts with the `dense` vertices that follow the part. */
static void submit_subtree(struct worker *worker, const struct subtree *pattern, int32_t dense)
{
    struct subtree *tree = worker_allocate(worker, 1, sizeof *tree);
    memcpy(tree, pattern, sizeof *tree);
    tree->separator = tree->part;
    tree->separator.begin = end_of(&tree->part);
    tree->separator.count = dense;
    const int32_t trials = count_trials(tree);
    atomic_init(&tree->pending, trials);
    tree->job = is_leaf(tree) ? (struct job){.run = run_leaf, .argument = tree, .count = 1}
                              : (struct job){.run = run_trial, .argument = tree, .count = trials};
    worker_submit(worker, &tree->job);
}

/* Sorts the part by side, stably, and counts each side's vertices. */
static void sort_by_side(struct worker *worker, const struct part *part, const uint8_t *sides,
                         int32_t counts[3])
{
    int32_t *vertices = worker_scratch(worker, part->count, sizeof *vertices);
    memcpy(vertices, part->order + part->begin, (size_t)part->count * sizeof *vertices);
    int32_t left = 0, right = 0;
    for (int32_t i = 0; i < part->count; i++) {
        left += sides[i] == LEFT;
        right += sides[i] == RIGHT;
    }
    int32_t next[3] = {0, left, left + right};
    for (int32_t i = 0; i < part->count; i++)
        part_place(part, next[sides[i]]++, vertices[i]);
    counts[LEFT] = left;
    counts[RIGHT] = right;
    counts[SEPARATOR] = part->count - left - right;
}

static void split(struct worker *worker, struct subtree *tree)
{
    int32_t best = 0, counts[3];
    for (int32_t trial = 1; trial < tree->job.count; trial++)
        best = tree->trial_ratios[trial] < tree->trial_ratios[best] ? trial : best;
    sort_by_side(worker, &tree->part, tree->trial_sides[best], counts);
    for (int32_t trial = 0; trial < tree->job.count; trial++)
        worker_free(worker, tree->trial_sides[trial]);
    tree->separator.begin -= counts[SEPARATOR];
    tree->separator.count += counts[SEPARATOR];
    atomic_store(&tree->pending, 2);
    for (enum side side = LEFT; side <= RIGHT; side++) {
        struct subtree child = {.dissector = tree->dissector,
                                .parent = tree,
                                .side = side,
                                .depth = tree->depth + 1,
                                .part = tree->part};
        child.index = child.depth < tree->dissector->levels ? 2 * tree->index + (int32_t)side : 0;
        child.part.begin += side == RIGHT ? counts[LEFT] : 0;
        child.part.count = counts[side];
        submit_subtree(worker, &child, 0);
    }
}

static void run_trial(struct worker *worker, void *argument, int32_t trial)
{
    struct subtree *tree = argument;
    const struct part *part = &tree->part;
    const uint32_t seed =
        scramble(scramble((uint32_t)(part->begin + tree->depth)) + (uint32_t)trial);
    tree->trial_sides[trial] = worker_allocate(worker, part->count, sizeof(uint8_t));
    tree->trial_ratios[trial] =
        find_separator(worker, part, tree->dissector->aggregation, seed, tree->trial_sides[trial]);
    worker_rewind(worker, 0);
    if (atomic_fetch_sub(&tree->pending, 1) == 1)
        split(worker, tree);
}

static void run_root(struct worker *worker, void *argument, int32_t index)
{
    (void)index;
    struct dissector *d = argument;
    const struct subtree root = {.dissector = d, .part = d->sparse};
    submit_subtree(worker, &root, d->sparse.graph->n - d->sparse.count);
}

/* A row is dense if it has more than 10 sqrt(n) entries, as in AMD. */
static void put_dense_rows_last(struct part *part)
{
    const struct graph *graph = part->graph;
    const int64_t limit = (int64_t)(10 * sqrt(graph->n));
    for (int32_t v = 0, last = graph->n; v < graph->n; v++)
        part_place(part, graph->starts[v + 1] - graph->starts[v] > limit ? --last : part->count++,
                   v);
}

static void order_graph(struct dissector *d, const struct team_cores *cores, struct fault *fault)
{
    enum { ENTRIES_PER_THREAD = 10000, LEAST_AGGREGATED = 2000 };
    const struct graph *graph = d->sparse.graph;
    const int64_t useful = 1 + (graph->n + graph->starts[graph->n]) / ENTRIES_PER_THREAD;
    const int threads = (int)larger(smaller(smaller(cores->threads, useful), MOST_THREADS), 1);
    struct workers *workers = workers_start(threads, &cores->allowed, (int64_t)graph->n + 1, fault);
    if (!workers)
        return;
    put_dense_rows_last(&d->sparse);
    struct aggregation aggregation;
    /* Aggregates that keep half of the edges, as in graphs that are no meshes, hide good cuts. */
    if (d->sparse.count >= LEAST_AGGREGATED && aggregate(workers, &d->sparse, &aggregation) &&
        aggregation.graph.starts[aggregation.graph.n] < graph->starts[graph->n] / 2)
        d->aggregation = &aggregation;
    workers_run(workers, (struct job){.run = run_root, .argument = d, .count = 1});
    d->aggregation = NULL;
    workers_stop(workers);
}

/* Going by levels is another topological order of the same elimination tree. */
static void list_by_levels(const struct dissector *d, struct dissection *result)
{
    const int32_t *weights = d->sparse.graph->weights;
    for (int32_t node = 0, at = 0; node < (1 << d->levels) - 1; node++)
        for (int32_t i = 0; i < d->runs[node].count; i++) {
            const int32_t v = result->order[at++] = d->sparse.order[d->runs[node].begin + i];
            result->sizes[node] += weights[v];
        }
    result->entries = d->total.entries;
    result->flops = d->total.flops;
}

struct dissection dissect(const struct graph *graph, int levels, const struct team_cores *cores,
                          struct scope *scope)
{
    const int32_t n = graph->n, nodes = (1 << levels) - 1;
    struct dissection result = {.levels = levels};
    result.sizes = scope_host(scope, nodes, sizeof *result.sizes);
    result.order = scope_host(scope, n, sizeof *result.order);
    struct scope work = {.fault = scope->fault};
    struct dissector d = {.sparse.graph = graph, .levels = levels};
    d.leaf_size = (int32_t)smaller(larger(n / LEAVES, LEAST_LEAF_SIZE), MOST_LEAF_SIZE);
    d.sparse.order = scope_host(&work, n, sizeof(int32_t));
    d.sparse.positions = scope_host(&work, n, sizeof(int32_t));
    d.runs = scope_host(&work, nodes, sizeof *d.runs);
    if (n > 0 && !faulted(work.fault))
        order_graph(&d, cores, work.fault);
    if (!faulted(work.fault))
        list_by_levels(&d, &result);
    scope_close(&work);
    return result;
}
