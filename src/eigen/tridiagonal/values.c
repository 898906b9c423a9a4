/* Divide and conquer for the eigenvalues, which records its merges as a tree. Taking each
 * off-diagonal entry b out as b u u^T tears the matrix into single entries. Going up, a merge is a
 * diagonal matrix plus b z z^T, where z is the last row of the first child's eigenvectors beside
 * the first row of the second's. Only those two rows are carried along. The host sorts and
 * deflates, and the device solves a level's secular equations. */
#include "eigen/tridiagonal/tridiagonal.h"

#include "gpu/kernels/eigen/table.h"

#include <math.h>
#include <string.h>

struct merge_tree reserve_merge_tree(struct workspace_plan *plan, int64_t order)
{
    struct merge_tree tree = {.order = order, .levels = 1};
    while ((int64_t)1 << tree.levels < order)
        tree.levels++;
    tree.entries = plan_reserve(plan, tree.levels * order, sizeof *tree.entries);
    tree.nodes = plan_reserve(plan, first_node(tree.levels), sizeof *tree.nodes);
    tree.ends = plan_reserve(plan, 2 * order, sizeof *tree.ends);
    tree.phases = plan_reserve(plan, order, sizeof *tree.phases);
    if (plan->scope) {
        tree.host_nodes = scope_host(plan->scope, first_node(tree.levels), sizeof *tree.nodes);
        tree.roots = scope_host(plan->scope, tree.levels * order, sizeof *tree.roots);
        tree.positions = scope_host(plan->scope, order, sizeof *tree.positions);
    }
    return tree;
}

/* One level, in host memory. */
struct level {
    struct eigenpair_ends *ends;
    struct merge_entry *entries;
    struct candidate *candidates;
    int32_t *order, *spare;
    double *below; /* the couplings */
};

/* A stable merge sort. The values come in a few ascending runs, which cost it one pass. */
static void sort_positions(const struct level *l, int64_t begin, int64_t end)
{
    const int64_t middle = (begin + end) / 2;
    int64_t rising = begin + 1;
    while (rising < end && l->ends[rising - 1].value <= l->ends[rising].value)
        rising++;
    if (rising >= end) {
        for (int64_t i = begin; i < end; i++)
            l->order[i] = (int32_t)i;
        return;
    }
    sort_positions(l, begin, middle);
    sort_positions(l, middle, end);
    memcpy(l->spare + begin, l->order + begin, (size_t)(middle - begin) * sizeof *l->order);
    for (int64_t to = begin, i = begin, j = middle; i < middle; to++)
        l->order[to] = j < end && l->ends[l->order[j]].value < l->ends[l->spare[i]].value
                           ? l->order[j++]
                           : l->spare[i++];
}

/* Sorts and deflates one merge. */
static struct merge_node prepare_merge(const struct level *l, struct merge_span s)
{
    sort_positions(l, s.begin, s.end);
    for (int64_t i = s.begin; i < s.end; i++)
        l->candidates[i] = candidate_at(s, l->order[i], l->ends[l->order[i]]);
    const struct merge_node node = deflate(s, l->candidates);
    int64_t next[] = {s.begin, s.begin + node.kept, s.begin + node.kept + node.rotated};
    for (const struct candidate *c = l->candidates + s.begin; c < l->candidates + s.end; c++) {
        l->ends[next[c->deflation]] = c->ends;
        l->entries[next[c->deflation]++] = entry_of(s, c);
    }
    return node;
}

/* Enough lanes for each root to fill the device. Fewer would share more of their loads. */
static int lanes_for_roots(int64_t order, int level)
{
    enum { ENOUGH_LANES = 1 << 18, FEWEST_TERMS = 4, MOST_LANES = 32 };
    int lanes = 1;
    while (lanes < MOST_LANES && lanes * order < ENOUGH_LANES &&
           (int64_t)lanes * FEWEST_TERMS < order >> level)
        lanes *= 2;
    return lanes;
}

static void merge_level(struct gpu_queue *queue, const struct merge_tree *tree, int level,
                        const struct level *l)
{
    const int64_t n = tree->order, nodes = (int64_t)1 << level;
    struct merge_node *host_nodes = tree->host_nodes + first_node(level);
    for (int64_t node = 0; node < nodes; node++)
        host_nodes[node] = prepare_merge(l, span_of_node(n, level, node, l->below));
    const struct gpu_eigen_kernels *kernels = queue->backend->eigen[HOIST_F64];
    void *device_nodes = ELEMENT(tree->nodes, first_node(level));
    const struct secular_args args = {level_entries(tree, level),
                                      device_nodes,
                                      tree->ends,
                                      ELEMENT(tree->ends, n),
                                      .n = n,
                                      .level = level,
                                      .lanes = lanes_for_roots(n, level)};
    gpu_copy(queue, args.entries, l->entries, n * (int64_t)sizeof *l->entries, GPU_UPLOAD);
    gpu_copy(queue, device_nodes, host_nodes, nodes * (int64_t)sizeof *host_nodes, GPU_UPLOAD);
    gpu_copy(queue, tree->ends, l->ends, n * (int64_t)sizeof *l->ends, GPU_UPLOAD);
    /* lambda_j solves the secular equation 1 + b sum_i z_i^2 / (d_i - lambda) = 0 */
    gpu_launch(queue, kernels->secular_roots, &args);
    /* z is recomputed from the roots by Loewner's formula, so that the vectors are orthogonal */
    gpu_launch(queue, kernels->secular_weights, &args);
    /* The first and last rows of diag(Q1, Q2) U, where u_j is (D - lambda_j)^-1 z, normalized */
    gpu_launch(queue, kernels->secular_ends, &args);
    gpu_download(queue, l->ends, args.merged, n * (int64_t)sizeof *l->ends);
    for (int64_t i = 0; i < n; i++)
        tree->roots[level * n + i] = l->ends[i].value;
}

/* Finds the magnitudes of the entries below the diagonal, and the phases that make them so. */
static void make_real(int64_t n, const struct number *pairs, double *below, struct number *phases)
{
    phases[0] = (struct number){1, 0};
    for (int64_t i = 0; i + 1 < n; i++) {
        const struct number p = phases[i], e = pairs[2 * i + 1];
        const double size = hypot(e.re, e.im);
        const struct number unit = size > 0 ? (struct number){e.re / size, e.im / size} : phases[0];
        const struct number next = {p.re * unit.re - p.im * unit.im,
                                    p.re * unit.im + p.im * unit.re};
        const double drift = hypot(next.re, next.im);
        phases[i + 1] = (struct number){next.re / drift, next.im / drift};
        below[i] = coupling_between(pairs[2 * i].re, size, pairs[2 * i + 2].re);
    }
    below[n - 1] = 0;
}

void find_eigenvalues(struct gpu *gpu, struct merge_tree *tree, const struct number *pairs,
                      double *values)
{
    const int64_t n = tree->order;
    struct scope scope = scope_open(gpu);
    struct number *phases = scope_host(&scope, n, sizeof *phases);
    struct level l;
    l.ends = scope_host(&scope, n, sizeof *l.ends);
    l.entries = scope_host(&scope, n, sizeof *l.entries);
    l.candidates = scope_host(&scope, n, sizeof *l.candidates);
    l.order = scope_host(&scope, n, sizeof *l.order);
    l.spare = scope_host(&scope, n, sizeof *l.spare);
    l.below = scope_host(&scope, n, sizeof *l.below);
    if (!faulted(scope.fault)) {
        make_real(n, pairs, l.below, phases);
        gpu_upload(&gpu->queue, tree->phases, phases, n * (int64_t)sizeof *phases);
        /* The leaves: d_i = t_ii - b_i - b_(i-1), with the vector 1 */
        for (int64_t i = 0; i < n; i++)
            l.ends[i] = (struct eigenpair_ends){
                pairs[2 * i].re - l.below[i] - (i > 0 ? l.below[i - 1] : 0), 1, 1};
        for (int level = tree->levels - 1; level >= 0; level--)
            merge_level(&gpu->queue, tree, level, &l);
        sort_positions(&l, 0, n);
        for (int64_t i = 0; i < n; i++) {
            values[i] = l.ends[l.order[i]].value;
            tree->positions[i] = l.order[i];
        }
    }
    scope_close(&scope);
}
