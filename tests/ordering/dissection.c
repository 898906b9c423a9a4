/* Nested dissection: its tree, its counts against a plain symbolic factorization, and its fill. */
#include "graphs.h"
#include "spy.h"

#include <math.h>
#include <signal.h>
#include <string.h>

static struct team_cores cores_for(int threads)
{
    struct team_cores cores = {.threads = threads};
    CHECK(sched_getaffinity(0, sizeof cores.allowed, &cores.allowed) == 0);
    return cores;
}

struct counts {
    int64_t entries;
    double flops;
};

/* Row i of the factor holds the paths from its earlier neighbours up the elimination tree. */
static struct counts factor_symbolically(const struct graph *graph, const int32_t *order)
{
    int32_t *parents = scratch(graph->n, sizeof *parents), *rows = scratch(graph->n, sizeof *rows);
    int64_t *below = scratch(graph->n, sizeof *below);
    for (int32_t i = 0; i < graph->n; i++) {
        const int32_t v = order[i];
        parents[v] = -1;
        rows[v] = i + 1;
        for (int64_t k = graph->starts[v]; k < graph->starts[v + 1]; k++)
            for (int32_t u = graph->neighbours[k]; rows[u] > 0 && rows[u] <= i; u = parents[u]) {
                rows[u] = i + 1;
                below[u] += graph->weights[v];
                parents[u] = parents[u] < 0 ? v : parents[u];
            }
    }
    struct counts counts = {0};
    for (int32_t v = 0; v < graph->n; v++)
        for (int64_t c = below[v] + 1; c <= below[v] + graph->weights[v]; c++) {
            counts.entries += c;
            counts.flops += (double)c * (double)c;
        }
    return counts;
}

/* Here the root is node 1, and the children of node k are 2k and 2k + 1. */
static void check_tree(const struct graph *graph, const struct dissection *result)
{
    int32_t *nodes = scratch(graph->n, sizeof *nodes), at = 0;
    const int32_t *size = result->sizes;
    bool *needed = scratch(1 << result->levels, sizeof *needed);
    for (int32_t first = 1 << (result->levels - 1); first > 0; first /= 2)
        for (int32_t node = first; node < 2 * first; node++, size++) {
            CHECK(*size > 0 || !needed[node]);
            needed[node / 2] |= *size > 0;
            int64_t weight = 0;
            for (; weight < *size; at++) {
                CHECK(at < graph->n);
                const int32_t v = result->order[at];
                CHECK(v >= 0 && v < graph->n && nodes[v] == 0);
                nodes[v] = node;
                weight += graph->weights[v];
            }
            CHECK(weight == *size);
        }
    CHECK(at == graph->n);
    for (int32_t v = 0; v < graph->n; v++)
        for (int64_t k = graph->starts[v]; k < graph->starts[v + 1]; k++) {
            const int32_t other = nodes[graph->neighbours[k]];
            int32_t ancestor = nodes[v];
            while (ancestor > other)
                ancestor /= 2;
            CHECK(other > nodes[v] || ancestor == other);
        }
}

struct summary {
    struct counts counts;
    int32_t root;
};

/* Checks all that holds for any graph, and that threads change nothing. */
static struct summary order_checked(const struct edges *edges, int32_t heaviest, int levels)
{
    const struct graph graph = graph_of(edges, heaviest);
    struct fault fault = {0};
    struct scope scope = {.fault = &fault};
    const struct team_cores one = cores_for(1), several = cores_for(5);
    const struct dissection result = dissect(&graph, levels, &one, &scope);
    const struct dissection again = dissect(&graph, levels, &several, &scope);
    CHECK_WITH(!faulted(&fault), fault.message);
    CHECK(result.levels == levels);
    check_tree(&graph, &result);
    const struct counts counts = factor_symbolically(&graph, result.order);
    CHECK(result.entries == counts.entries);
    AT_MOST(fabs(result.flops - counts.flops), 1e-12 * counts.flops);
    const size_t nodes = ((size_t)1 << levels) - 1;
    CHECK(memcmp(result.order, again.order, (size_t)graph.n * sizeof *result.order) == 0);
    CHECK(memcmp(result.sizes, again.sizes, nodes * sizeof *result.sizes) == 0);
    CHECK(result.entries == again.entries && result.flops == again.flops);
    const struct summary summary = {counts, result.sizes[nodes - 1]};
    scope_close(&scope);
    return summary;
}

static void small_graphs_of_every_density(void)
{
    for (int32_t n = 0; n < 150; n++) {
        describe("%d vertices", n);
        struct edges edges = {.n = n};
        for (int64_t count = draw(1 + n * (1 + draw(n % 3 ? 3 : n + 1))); count > 0; count--)
            add_edge(&edges, (int32_t)draw(n), (int32_t)draw(n));
        order_checked(&edges, n % 2 ? 1 : 9, 2 + n % 7);
    }
}

/* Appends a box of a grid in George's order: two halves, and then the plane between them. */
static int32_t *dissect_box(const int32_t *low, const int32_t *high, int32_t side, int32_t *order)
{
    int axis = 0;
    for (int k = 1; k < 3; k++)
        axis = high[k] - low[k] > high[axis] - low[axis] ? k : axis;
    if (high[0] == low[0] || high[1] == low[1] || high[2] == low[2])
        return order;
    if (high[axis] - low[axis] == 1) {
        *order = low[0] + side * (low[1] + side * low[2]);
        return order + 1;
    }
    const int32_t middle = (low[axis] + high[axis]) / 2;
    const int32_t pieces[3][2] = {
        {low[axis], middle}, {middle + 1, high[axis]}, {middle, middle + 1}};
    for (int k = 0; k < 3; k++) {
        int32_t from[3] = {low[0], low[1], low[2]}, to[3] = {high[0], high[1], high[2]};
        from[axis] = pieces[k][0];
        to[axis] = pieces[k][1];
        order = dissect_box(from, to, side, order);
    }
    return order;
}

static double flops_by_planes(const struct edges *grid, int32_t side, int32_t layers)
{
    const struct graph graph = graph_of(grid, 1);
    int32_t *order = scratch(graph.n, sizeof *order);
    dissect_box((int32_t[]){0, 0, 0}, (int32_t[]){side, side, layers}, side, order);
    return factor_symbolically(&graph, order).flops;
}

/* Planes are the best separators of a box stencil. A star stencil has lighter, oblique ones. */
static void grids_fill_as_with_planes(void)
{
    static const struct {
        int32_t side, layers;
        bool box;
        double limit;
    } cases[] = {
        {127, 1, true, 1.25}, {127, 1, false, 0.8}, {19, 19, true, 1.2}, {23, 23, false, 0.8}};
    for (int k = 0; k < COUNT(cases); k++) {
        describe("case %d", k);
        struct edges edges = {0};
        add_grid(&edges, cases[k].side, cases[k].side, cases[k].layers, cases[k].box);
        const double limit =
            cases[k].limit * flops_by_planes(&edges, cases[k].side, cases[k].layers);
        AT_MOST(order_checked(&edges, 1, 8).counts.flops, limit);
        shuffle_vertices(&edges);
        AT_MOST(order_checked(&edges, 1, 2).counts.flops, limit);
    }
}

static void trees_may_be_deeper_than_the_graph(void)
{
    struct edges edges = {0};
    add_grid(&edges, 30, 30, 3, true);
    order_checked(&edges, 6, 20);
}

static void dense_rows_go_to_the_root(void)
{
    struct edges edges = {0};
    add_grid(&edges, 70, 70, 1, true);
    const int32_t n = edges.n;
    const struct summary plain = order_checked(&edges, 1, 6);
    for (int k = 0; k < 3; k++)
        for (int32_t v = 0, multiplier = add_vertices(&edges, 1); v < n; v++)
            add_edge(&edges, v, multiplier);
    shuffle_vertices(&edges);
    const struct summary bordered = order_checked(&edges, 1, 6);
    AT_MOST(bordered.root, 1.1 * plain.root + 3);
    AT_MOST(bordered.counts.entries, 1.1 * (double)plain.counts.entries + 3 * n);
}

static void stars_paths_and_trees_fill_little(void)
{
    enum { N = 20000 };
    struct edges star = {.n = N}, stars = {.n = N}, path = {0}, tree = {0};
    for (int32_t v = 1; v < N; v++) {
        add_edge(&star, 0, v);
        add_edge(&stars, v % 1000 ? v - v % 1000 : v - 1000, v);
    }
    add_grid(&path, N, 1, 1, false);
    add_random(&tree, N, 1, 1);
    AT_MOST(order_checked(&star, 1, 8).counts.entries, 2.02 * N);
    AT_MOST(order_checked(&stars, 1, 8).counts.entries, 2.1 * N);
    AT_MOST(order_checked(&path, 1, 8).counts.entries, 3 * N);
    AT_MOST(order_checked(&tree, 1, 8).counts.entries, 2.2 * N);
}

static void cliques_do_not_fill(void)
{
    for (int32_t size = 40; size <= 360; size *= 3)
        for (int32_t copies = 1; copies <= 4; copies += 3) {
            describe("%d cliques of %d", copies, size);
            struct edges edges = {0};
            for (int32_t k = 0; k < copies; k++)
                add_clique(&edges, size);
            CHECK(order_checked(&edges, 1, 5).counts.entries == copies * size * (size + 1) / 2);
        }
}

static void components_are_ordered_apart(void)
{
    struct edges isolated = {.n = 10000}, triangles = {0}, mixed = {0};
    CHECK(order_checked(&isolated, 1, 7).counts.entries == isolated.n);
    for (int k = 0; k < 4000; k++)
        add_clique(&triangles, 3);
    shuffle_vertices(&triangles);
    CHECK(order_checked(&triangles, 1, 7).counts.entries == 2 * (int64_t)triangles.n);
    add_grid(&mixed, 15, 15, 15, true);
    const double alone = order_checked(&mixed, 1, 7).counts.flops;
    for (int k = 0; k < 3; k++) {
        describe("%d vertices", add_vertices(&mixed, 400 << 2 * k));
        shuffle_vertices(&mixed);
        AT_MOST(order_checked(&mixed, 1, 7).counts.flops, 1.2 * alone);
    }
}

/* Eliminating the latest vertex first is a fair order for these, since it has the least degree. */
static void graphs_without_small_separators(void)
{
    for (int skew = 1; skew <= 3; skew += 2) {
        describe("skew %d", skew);
        struct edges edges = {0};
        add_random(&edges, 4000, 2, skew);
        const struct graph graph = graph_of(&edges, 1);
        int32_t *order = scratch(graph.n, sizeof *order);
        for (int32_t i = 0; i < graph.n; i++)
            order[i] = graph.n - 1 - i;
        AT_MOST(order_checked(&edges, 1, 6).counts.flops, factor_symbolically(&graph, order).flops);
    }
}

/* Its small sets have small separators, but taking them off one by one would take quadratic
 * time. */
static void sparse_expanders_are_halved(void)
{
    struct edges edges = {.n = 12000};
    for (int k = 0; k < 3 * edges.n; k++)
        add_edge(&edges, (int32_t)draw(edges.n), (int32_t)draw(edges.n));
    const struct graph graph = graph_of(&edges, 1);
    struct fault fault = {0};
    struct scope scope = {.fault = &fault};
    const struct team_cores cores = cores_for(2);
    const struct dissection result = dissect(&graph, 2, &cores, &scope);
    CHECK(!faulted(&fault));
    check_tree(&graph, &result);
    AT_MOST(larger(result.sizes[0], result.sizes[1]), 0.7 * graph.n);
    scope_close(&scope);
}

/* Three fields that meet only in a coarser fourth, like velocities in a pressure. */
static void fields_are_cut_in_one_place(void)
{
    enum { SIDE = 65, COARSE = 33 };
    struct edges edges = {0};
    const int32_t pressure = add_vertices(&edges, COARSE * COARSE);
    for (int field = 0; field < 3; field++) {
        const int32_t first = add_grid(&edges, SIDE, SIDE, 1, true);
        for (int32_t v = 0; v < SIDE * SIDE; v++)
            for (int corner = 0; corner < 4; corner++)
                add_edge(&edges, first + v,
                         pressure + (v % SIDE + corner % 2) / 2 +
                             (v / SIDE + corner / 2) / 2 * COARSE);
    }
    AT_MOST(order_checked(&edges, 1, 7).root, 1.1 * (3 * SIDE + COARSE));
}

static void weights_may_differ_widely(void)
{
    struct edges edges = {0};
    add_grid(&edges, 50, 50, 1, false);
    order_checked(&edges, 300, 7);
}

static void callers_thread_is_left_as_it_was(void)
{
    struct edges edges = {0};
    add_grid(&edges, 60, 60, 1, true);
    const struct graph graph = graph_of(&edges, 1);
    struct fault fault = {0};
    struct scope scope = {.fault = &fault};
    const struct team_cores before = cores_for(1), none = {.threads = 3};
    const struct dissection result = dissect(&graph, 4, &none, &scope);
    CHECK(!faulted(&fault));
    check_tree(&graph, &result);
    scope_close(&scope);
    const struct team_cores after = cores_for(1);
    CHECK(CPU_EQUAL(&before.allowed, &after.allowed));
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    CHECK(!sigismember(&blocked, SIGINT));
}

static void lack_of_memory_is_a_fault_and_no_leak(void)
{
    struct edges edges = {0};
    add_grid(&edges, 48, 48, 1, true);
    const struct graph graph = graph_of(&edges, 1);
    const struct team_cores cores = cores_for(3);
    const int64_t blocks = heap_blocks;
    for (int64_t grants = 0, failed = true; failed; grants += 1 + grants / 16) {
        describe("%lld allocations granted", (long long)grants);
        struct fault fault = {0};
        struct scope scope = {.fault = &fault};
        heap_countdown = grants;
        const struct dissection result = dissect(&graph, 4, &cores, &scope);
        failed = heap_countdown < 0;
        heap_countdown = -1;
        CHECK(fault.status == (failed ? HOIST_ERROR_MEMORY : HOIST_OK));
        CHECK(failed || result.entries > graph.n);
        scope_close(&scope);
        CHECK(heap_blocks == blocks);
    }
}

const struct plain_test dissection_tests[] = {TEST(small_graphs_of_every_density),
                                              TEST(grids_fill_as_with_planes),
                                              TEST(trees_may_be_deeper_than_the_graph),
                                              TEST(dense_rows_go_to_the_root),
                                              TEST(stars_paths_and_trees_fill_little),
                                              TEST(cliques_do_not_fill),
                                              TEST(components_are_ordered_apart),
                                              TEST(graphs_without_small_separators),
                                              TEST(sparse_expanders_are_halved),
                                              TEST(fields_are_cut_in_one_place),
                                              TEST(weights_may_differ_widely),
                                              TEST(callers_thread_is_left_as_it_was),
                                              TEST(lack_of_memory_is_a_fault_and_no_leak),
                                              {0}};
