/* Multilevel bisection (Hendrickson and Leland; Karypis and Kumar), on one thread.
 *
 * Heavy-edge matchings halve the graph until it is small. There a side is grown from each of a few
 * vertices. On the way back, Fiduccia and Mattheyses's method improves the best cut on each
 * level. */
#include "sparse/ordering/bisection.h"

#include "sparse/ordering/heap.h"

#include <math.h>
#include <string.h>

enum { NONE = -1, COARSEST = 48, STARTS = 4, PASSES = 4 };
/* A pass ends when its moves have visited about so many edges without a gain. */
enum { FRUITLESS_EDGES = 8000 };
/* Of the weight, the most that a move may bring to one side. */
static const double largest_share = 0.62;

static uint32_t next_random(uint32_t *state)
{
    return scramble(*state += 0x9e3779b9U);
}

static int64_t total_weight(const struct coarse_graph *graph)
{
    int64_t total = 0;
    for (int32_t v = 0; v < graph->n; v++)
        total += graph->weights[v];
    return total;
}

/* Coarsening */

/* The unmatched neighbour with the heaviest edge for its weight, or v itself. */
static int32_t best_mate(const struct coarse_graph *graph, const int32_t *mates, int32_t v,
                         int64_t heaviest)
{
    int32_t best = v;
    int64_t best_edge = 0, best_weight = 1;
    for (int64_t k = graph->starts[v]; k < graph->starts[v + 1]; k++) {
        const int32_t u = graph->neighbours[k];
        const int64_t edge = graph->edge_weights[k], weight = graph->weights[u] + graph->weights[v];
        const bool better =
            (mates[u] == NONE) & (weight <= heaviest) & (edge * best_weight > best_edge * weight);
        best = better ? u : best;
        best_edge = better ? edge : best_edge;
        best_weight = better ? weight : best_weight;
    }
    return best;
}

/* Around hubs a matching leaves most vertices single. This pairs those that have the same heaviest
 * edge's end, or no edge. */
static void match_two_hops(struct worker *worker, const struct coarse_graph *graph, int32_t *mates,
                           int64_t heaviest)
{
    int32_t *waiting = worker_scratch(worker, graph->n + 1, sizeof *waiting);
    memset(waiting, NONE, (size_t)(graph->n + 1) * sizeof *waiting);
    for (int32_t v = 0; v < graph->n; v++) {
        if (mates[v] != v || 2 * (int64_t)graph->weights[v] > heaviest)
            continue;
        int32_t hub = graph->n, edge = 0;
        for (int64_t k = graph->starts[v]; k < graph->starts[v + 1]; k++)
            if (graph->edge_weights[k] > edge) {
                edge = graph->edge_weights[k];
                hub = graph->neighbours[k];
            }
        const int32_t u = waiting[hub];
        waiting[hub] = u == NONE ? v : NONE;
        if (u != NONE) {
            mates[u] = v;
            mates[v] = u;
        }
    }
}

/* Visits the vertices in a random order within runs, which stay in the cache. */
static int32_t *match(struct worker *worker, const struct coarse_graph *graph, uint32_t *random)
{
    enum { RUN = 512 };
    const int64_t heaviest = 3 * total_weight(graph) / COARSEST;
    int32_t *mates = worker_scratch(worker, graph->n, sizeof *mates), singles = 0;
    memset(mates, NONE, (size_t)graph->n * sizeof *mates);
    for (int32_t first = 0; first < graph->n; first += RUN) {
        int32_t visits[RUN] = {0};
        const int32_t count = (int32_t)smaller(RUN, graph->n - first);
        for (int32_t i = 0; i < count; i++) {
            const uint64_t j = next_random(random) * (uint64_t)(i + 1) >> 32;
            visits[i] = visits[j];
            visits[j] = first + i;
        }
        for (int32_t i = 0; i < count; i++) {
            const int32_t v = visits[i];
            if (mates[v] != NONE)
                continue;
            mates[v] = best_mate(graph, mates, v, heaviest);
            mates[mates[v]] = v;
            singles += mates[v] == v;
        }
    }
    if (singles > graph->n / 4)
        match_two_hops(worker, graph, mates, heaviest);
    return mates;
}

static int32_t add_edges(const struct coarse_graph *graph, const int32_t *holders, int32_t v,
                         int32_t *sums, int32_t *row, int32_t length)
{
    for (int64_t k = graph->starts[v], end = graph->starts[v + 1]; k < end; k++) {
        const int32_t other = holders[graph->neighbours[k]];
        row[length] = other;
        length += sums[other] == 0;
        sums[other] += graph->edge_weights[k];
    }
    return length;
}

static struct coarse_graph contract(struct worker *worker, const struct coarse_graph *graph,
                                    const int32_t *mates, int32_t *holders)
{
    struct coarse_graph coarse = {0};
    for (int32_t v = 0; v < graph->n; v++)
        if (mates[v] >= v)
            holders[v] = holders[mates[v]] = coarse.n++;
    const int64_t entries = graph->starts[graph->n] + 1;
    coarse.starts = worker_scratch(worker, coarse.n + 1, sizeof *coarse.starts);
    coarse.weights = worker_scratch(worker, coarse.n, sizeof *coarse.weights);
    coarse.neighbours = worker_scratch(worker, entries, sizeof *coarse.neighbours);
    coarse.edge_weights = worker_scratch(worker, entries, sizeof *coarse.edge_weights);
    int32_t *sums = worker_marks(worker);
    int64_t at = coarse.starts[0] = 0;
    for (int32_t v = 0; v < graph->n; v++) {
        const int32_t u = mates[v], c = holders[v];
        if (u < v)
            continue;
        sums[c] = 1;
        int32_t length = add_edges(graph, holders, v, sums, coarse.neighbours + at, 0);
        if (u != v)
            length = add_edges(graph, holders, u, sums, coarse.neighbours + at, length);
        sums[c] = 0;
        for (; length > 0; length--, at++) {
            coarse.edge_weights[at] = sums[coarse.neighbours[at]];
            sums[coarse.neighbours[at]] = 0;
        }
        coarse.starts[c + 1] = at;
        coarse.weights[c] = graph->weights[v] + (u != v ? graph->weights[u] : 0);
    }
    return coarse;
}

/* Refinement */

struct cut {
    const struct coarse_graph *graph;
    uint8_t *sides;
    int64_t weight, side_weights[2], side_limit;
    int64_t *degrees, *external; /* the weight of a vertex's edges: all, and those that are cut */
    struct heap heaps[2];        /* each side's boundary, by the loss that a move brings */
    uint8_t *locked;
    int32_t *moves;
};

static struct cut open_cut(struct worker *worker, const struct coarse_graph *graph, uint8_t *sides)
{
    struct cut cut = {.graph = graph, .sides = sides};
    cut.side_limit = (int64_t)ceil(largest_share * (double)total_weight(graph));
    cut.degrees = worker_scratch(worker, graph->n, sizeof *cut.degrees);
    cut.external = worker_scratch(worker, graph->n, sizeof *cut.external);
    cut.locked = worker_zeros(worker, graph->n, sizeof *cut.locked);
    cut.moves = worker_scratch(worker, graph->n, sizeof *cut.moves);
    int32_t *slots = worker_zeros(worker, graph->n, sizeof *slots);
    for (int side = LEFT; side <= RIGHT; side++)
        cut.heaps[side] = (struct heap){
            worker_scratch(worker, graph->n + 1, sizeof(struct heap_entry)), slots, 0};
    return cut;
}

static void measure(struct cut *cut)
{
    const struct coarse_graph *graph = cut->graph;
    cut->weight = cut->side_weights[LEFT] = cut->side_weights[RIGHT] = 0;
    for (int32_t v = 0; v < graph->n; v++) {
        int64_t degree = 0, external = 0;
        for (int64_t k = graph->starts[v]; k < graph->starts[v + 1]; k++) {
            degree += graph->edge_weights[k];
            external +=
                graph->edge_weights[k] & -(cut->sides[graph->neighbours[k]] ^ cut->sides[v]);
        }
        cut->degrees[v] = degree;
        cut->external[v] = external;
        cut->weight += cut->sides[v] == LEFT ? external : 0;
        cut->side_weights[cut->sides[v]] += graph->weights[v];
    }
}

/* The ratio cut, which a side beyond its limit makes much worse. */
static double cost_of(const struct cut *cut)
{
    const int64_t left = cut->side_weights[LEFT], right = cut->side_weights[RIGHT];
    const double excess = (double)larger(larger(left, right) - cut->side_limit, 0);
    return cut_ratio(cut->weight, left, right) + excess;
}

static void offer(struct cut *cut, int32_t v)
{
    struct heap *heap = &cut->heaps[cut->sides[v]];
    if (cut->external[v] > 0)
        heap_set(heap, v, cut->degrees[v] - 2 * cut->external[v]);
    else
        heap_remove(heap, v);
}

static void move(struct cut *cut, int32_t v, bool offer_neighbours)
{
    const struct coarse_graph *graph = cut->graph;
    const uint8_t from = cut->sides[v];
    cut->sides[v] = !from;
    cut->side_weights[from] -= graph->weights[v];
    cut->side_weights[!from] += graph->weights[v];
    cut->weight += cut->degrees[v] - 2 * cut->external[v];
    cut->external[v] = cut->degrees[v] - cut->external[v];
    for (int64_t k = graph->starts[v]; k < graph->starts[v + 1]; k++) {
        const int32_t u = graph->neighbours[k];
        cut->external[u] +=
            cut->sides[u] == from ? graph->edge_weights[k] : -graph->edge_weights[k];
        if (offer_neighbours && !cut->locked[u])
            offer(cut, u);
    }
}

/* The side whose best vertex loses least, among those that the other side has room for. */
static int side_to_move_from(const struct cut *cut)
{
    int best = NONE;
    const int heavier = cut->side_weights[RIGHT] > cut->side_weights[LEFT];
    for (int k = 0, side = heavier; k < 2; k++, side = !side) {
        if (cut->heaps[side].count == 0)
            continue;
        const struct heap_entry top = heap_top(&cut->heaps[side]);
        const bool fits =
            side == heavier ||
            cut->side_weights[!side] + cut->graph->weights[top.item] <= cut->side_limit;
        if (fits && (best == NONE || top.key < heap_top(&cut->heaps[best]).key))
            best = side;
    }
    return best;
}

/* Moves each vertex at most once, and takes back what followed the best cut. */
static bool improve(struct cut *cut)
{
    for (int32_t v = 0; v < cut->graph->n; v++)
        if (cut->external[v] > 0)
            offer(cut, v);
    const int64_t boundary = cut->heaps[LEFT].count + cut->heaps[RIGHT].count;
    const int64_t degree = 1 + cut->graph->starts[cut->graph->n] / cut->graph->n;
    const int64_t patience = 8 + smaller(boundary / 2, FRUITLESS_EDGES / degree);
    double least = cost_of(cut);
    int32_t moved = 0, kept = 0;
    for (int side; moved - kept < patience && (side = side_to_move_from(cut)) != NONE;) {
        const int32_t v = cut->moves[moved++] = heap_pop(&cut->heaps[side]);
        cut->locked[v] = true;
        move(cut, v, true);
        if (cost_of(cut) < least) {
            least = cost_of(cut);
            kept = moved;
        }
    }
    heap_clear(&cut->heaps[LEFT]);
    heap_clear(&cut->heaps[RIGHT]);
    while (moved-- > 0) {
        cut->locked[cut->moves[moved]] = false;
        if (moved >= kept)
            move(cut, cut->moves[moved], false);
    }
    return kept > 0;
}

static void refine(struct cut *cut)
{
    for (int pass = 0; pass < PASSES && improve(cut); pass++)
        continue;
}

/* The first cut */

/* Labels each vertex with the first of its component, and returns the heaviest component. */
static int32_t find_components(struct worker *worker, const struct coarse_graph *graph,
                               int32_t *labels, int64_t *weights)
{
    int32_t *queue = worker_scratch(worker, graph->n, sizeof *queue), heaviest = 0;
    memset(labels, NONE, (size_t)graph->n * sizeof *labels);
    for (int32_t first = 0, head = 0, tail = 0; first < graph->n; first++) {
        if (labels[first] != NONE)
            continue;
        labels[queue[tail++] = first] = first;
        for (weights[first] = 0; head < tail; head++) {
            const int32_t v = queue[head];
            weights[first] += graph->weights[v];
            for (int64_t k = graph->starts[v]; k < graph->starts[v + 1]; k++)
                if (labels[graph->neighbours[k]] == NONE)
                    labels[queue[tail++] = graph->neighbours[k]] = first;
        }
        heaviest = weights[first] > weights[heaviest] ? first : heaviest;
    }
    return heaviest;
}

/* Deals whole components to the lighter side, unless one has nearly all the weight. */
static bool deal_components(struct worker *worker, const struct coarse_graph *graph, uint8_t *sides)
{
    int32_t *labels = worker_scratch(worker, graph->n, sizeof *labels);
    int64_t *weights = worker_scratch(worker, graph->n, sizeof *weights);
    const int32_t heaviest = find_components(worker, graph, labels, weights);
    if ((double)weights[heaviest] > 0.85 * (double)total_weight(graph))
        return false;
    int64_t side_weights[2] = {weights[heaviest], 0};
    for (int32_t v = 0; v < graph->n; v++) {
        if (labels[v] != v) {
            sides[v] = sides[labels[v]];
        } else if (v == heaviest) {
            sides[v] = LEFT;
        } else {
            sides[v] = side_weights[RIGHT] < side_weights[LEFT] ? RIGHT : LEFT;
            side_weights[sides[v]] += weights[v];
        }
    }
    return true;
}

/* Grows the left side from v, always by the vertex that loses least. */
static void grow(struct cut *cut, int32_t v)
{
    const int32_t n = cut->graph->n;
    memset(cut->sides, RIGHT, (size_t)n);
    measure(cut);
    for (int32_t next = v; cut->side_weights[LEFT] < cut->side_weights[RIGHT];) {
        while (cut->locked[next])
            next = (next + 1) % n;
        v = cut->heaps[RIGHT].count > 0 ? heap_pop(&cut->heaps[RIGHT]) : next;
        cut->locked[v] = true;
        move(cut, v, true);
    }
    heap_clear(&cut->heaps[RIGHT]);
    memset(cut->locked, false, (size_t)n);
}

static void bisect_coarsest(struct worker *worker, const struct coarse_graph *graph,
                            uint32_t *random, uint8_t *sides)
{
    if (deal_components(worker, graph, sides))
        return;
    struct cut cut = open_cut(worker, graph, worker_scratch(worker, graph->n, sizeof *sides));
    double least = INFINITY;
    for (int start = 0; start < STARTS; start++) {
        grow(&cut, (int32_t)(next_random(random) % (uint32_t)graph->n));
        refine(&cut);
        if (cost_of(&cut) < least) {
            least = cost_of(&cut);
            memcpy(sides, cut.sides, (size_t)graph->n);
        }
    }
}

static void bisect_levels(struct worker *worker, const struct coarse_graph *graph, uint32_t *random,
                          uint8_t *sides)
{
    if (graph->n <= COARSEST) {
        bisect_coarsest(worker, graph, random, sides);
        return;
    }
    const size_t used = worker_scratch_used(worker);
    int32_t *holders = worker_scratch(worker, graph->n, sizeof *holders);
    const struct coarse_graph coarse =
        contract(worker, graph, match(worker, graph, random), holders);
    uint8_t *coarse_sides = worker_scratch(worker, coarse.n, sizeof *coarse_sides);
    const bool stalled = coarse.n > graph->n - graph->n / 8;
    (stalled ? bisect_coarsest : bisect_levels)(worker, &coarse, random, coarse_sides);
    for (int32_t v = 0; v < graph->n; v++)
        sides[v] = coarse_sides[holders[v]];
    worker_rewind(worker, used);
    struct cut cut = open_cut(worker, graph, sides);
    measure(&cut);
    refine(&cut);
}

void bisect(struct worker *worker, const struct coarse_graph *graph, uint32_t seed, uint8_t *sides)
{
    const size_t used = worker_scratch_used(worker);
    bisect_levels(worker, graph, &seed, sides);
    worker_rewind(worker, used);
}
