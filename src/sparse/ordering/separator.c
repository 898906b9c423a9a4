/* A separator in two steps, on one thread. A bisection of the part's aggregates says roughly where
 * it lies. A minimum vertex cut then finds the lightest one in a band of a few layers around that
 * place, so that the rest of the part's edges are never read. */
#include "sparse/ordering/separator.h"

#include "sparse/ordering/bisection.h"
#include "sparse/ordering/vertex_cut.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A part with fewer aggregates is bisected on its own vertices. */
enum { FEWEST_AGGREGATES = 25 };
/* Of the part's weight, what each side keeps out of the band's inner vertices. */
static const double least_share = 0.3;

struct split {
    const struct part *part;
    uint8_t *sides;
    int64_t weights[3]; /* of each side */
};

/* Inner vertices may change sides. Their other neighbours are the terminals. */
struct band {
    int32_t count;
    int32_t seeds;    /* the first members, from which it grew */
    int32_t *members; /* indices in the part */
    uint8_t *terminals;
    int32_t *codes;  /* by vertex: 0 outside the band, and else see code_of */
    int64_t room[2]; /* the weight of each side that may still become inner */
};

static int32_t weight_at(const struct part *part, int32_t i)
{
    return part->graph->weights[part_vertex(part, i)];
}

static double ratio_of(const int64_t *weights)
{
    return cut_ratio(weights[SEPARATOR], weights[LEFT], weights[RIGHT]);
}

static void set_side(struct split *split, int32_t i, uint8_t side)
{
    split->weights[split->sides[i]] -= weight_at(split->part, i);
    split->weights[side] += weight_at(split->part, i);
    split->sides[i] = side;
}

static bool touches_other_side(const struct split *split, int32_t i)
{
    const struct part *part = split->part;
    const int32_t v = part_vertex(part, i);
    for (int64_t k = part->graph->starts[v]; k < part->graph->starts[v + 1]; k++) {
        const int32_t j = part_index(part, part->graph->neighbours[k]);
        if (j < part->count && split->sides[j] != split->sides[i])
            return true;
    }
    return false;
}

/* Bisects the part, and lists the vertices at the ends of the cut edges. Returns their number. */
static int32_t cut_edges(struct worker *worker, struct split *split,
                         const struct aggregation *aggregation, uint32_t seed, int32_t *boundary)
{
    const struct part *part = split->part;
    const size_t used = worker_scratch_used(worker);
    int32_t *holders = boundary, count = 0;
    struct coarse_graph graph = {0};
    if (aggregation)
        graph = coarse_subgraph(worker, aggregation, part, holders);
    if (graph.n < FEWEST_AGGREGATES)
        graph = fine_subgraph(worker, part, holders);
    uint8_t *sides = worker_scratch(worker, graph.n, sizeof *sides);
    bool *at_cut = worker_zeros(worker, graph.n, sizeof *at_cut);
    bisect(worker, &graph, seed, sides);
    for (int32_t c = 0; c < graph.n; c++) {
        split->weights[sides[c]] += graph.weights[c];
        for (int64_t k = graph.starts[c]; k < graph.starts[c + 1]; k++)
            at_cut[c] |= sides[graph.neighbours[k]] != sides[c];
    }
    for (int32_t i = 0; i < part->count; i++)
        split->sides[i] = sides[holders[i]];
    for (int32_t i = 0; i < part->count; i++)
        if (at_cut[holders[i]] && touches_other_side(split, i))
            boundary[count++] = i;
    worker_rewind(worker, used);
    return count;
}

/* A member's number from 1, which is negated for a terminal. */
static int32_t code_of(int32_t member, bool inner)
{
    return inner ? member + 1 : -member - 1;
}

static void prefetch_row(const struct part *part, const struct band *band, int32_t b)
{
    enum { AHEAD = 4 };
    const struct graph *graph = part->graph;
    if (b + 2 * AHEAD >= band->count)
        return;
    __builtin_prefetch(&graph->starts[part_vertex(part, band->members[b + 2 * AHEAD])]);
    const int32_t *row =
        graph->neighbours + graph->starts[part_vertex(part, band->members[b + AHEAD])];
    __builtin_prefetch(row);
    __builtin_prefetch(row + 16);
}

static void add_to_band(struct band *band, const struct split *split, int32_t i, bool may_be_inner)
{
    const uint8_t side = split->sides[i];
    bool inner = side == SEPARATOR;
    if (!inner && may_be_inner && weight_at(split->part, i) <= band->room[side]) {
        band->room[side] -= weight_at(split->part, i);
        inner = true;
    }
    band->members[band->count] = i;
    band->terminals[band->count] = inner ? INNER : side;
    band->codes[part_vertex(split->part, i)] = code_of(band->count++, inner);
}

/* The band's first `count` members are given. Adds `layers` layers around them. */
static void grow_band(struct band *band, const struct split *split, int32_t count, int layers)
{
    const struct part *part = split->part;
    const struct graph *graph = part->graph;
    const int64_t total = split->weights[LEFT] + split->weights[RIGHT] + split->weights[SEPARATOR];
    for (int side = LEFT; side <= RIGHT; side++)
        band->room[side] = split->weights[side] - (int64_t)(least_share * (double)total);
    band->count = 0;
    band->seeds = count;
    for (int32_t b = 0; b < count; b++)
        add_to_band(band, split, band->members[b], true);
    for (int32_t layer = 1, b = 0; layer <= layers; layer++)
        for (const int32_t layer_end = band->count; b < layer_end; b++) {
            if (band->terminals[b] != INNER)
                continue;
            prefetch_row(part, band, b);
            const int32_t v = part_vertex(part, band->members[b]);
            for (int64_t k = graph->starts[v], end = graph->starts[v + 1]; k < end; k++) {
                const int32_t u = graph->neighbours[k];
                if (!band->codes[u] && part_index(part, u) < part->count)
                    add_to_band(band, split, part_index(part, u), layer < layers);
            }
        }
}

/* Lists the neighbours of member b in the band, and returns their number. It leaves out the edges
 * between terminals, which carry flow only from one seed to another. */
static int32_t list_neighbours(const struct band *band, const struct part *part, int32_t b,
                               int32_t *list)
{
    const int32_t v = part_vertex(part, band->members[b]), *codes = band->codes;
    const int32_t *row = part->graph->neighbours + part->graph->starts[v];
    const int64_t length = part->graph->starts[v + 1] - part->graph->starts[v];
    const int32_t terminals = b < band->seeds ? band->seeds : 0;
    const int32_t least = band->terminals[b] == INNER ? -band->count : -terminals;
    int32_t count = 0;
    for (int64_t k = 0; k < length; k++) {
        const int32_t code = codes[row[k]];
        list[count] = abs(code) - 1;
        count += (code != 0) & (code >= least);
    }
    return count;
}

static struct graph network_of(struct worker *worker, const struct band *band,
                               const struct part *part)
{
    const struct graph *graph = part->graph;
    int64_t *starts = worker_scratch(worker, band->count + 1, sizeof *starts), at = 1;
    int32_t *weights = worker_scratch(worker, band->count, sizeof *weights);
    for (int32_t b = 0; b < band->count; b++) {
        const int32_t v = part_vertex(part, band->members[b]);
        weights[b] = graph->weights[v];
        at += graph->starts[v + 1] - graph->starts[v];
    }
    int32_t *neighbours = worker_scratch(worker, at, sizeof *neighbours);
    starts[0] = 0;
    for (int32_t b = 0; b < band->count; b++) {
        prefetch_row(part, band, b);
        starts[b + 1] = starts[b] + list_neighbours(band, part, b, neighbours + starts[b]);
    }
    return (struct graph){band->count, starts, neighbours, weights};
}

/* In an expander, cut after cut would wear the lighter side away. */
static bool is_improvement(const int64_t *weights, const int64_t *before)
{
    const int64_t total = weights[LEFT] + weights[RIGHT] + weights[SEPARATOR];
    return ratio_of(weights) < ratio_of(before) &&
           (double)larger(weights[LEFT], weights[RIGHT]) <= (1 - least_share) * (double)total;
}

/* Takes the better balanced of two minimum cuts of the band, unless there is a separator that it
 * does not improve. Leaves the separator as the band's first members, and returns their number. */
static int32_t cut_band(struct worker *worker, struct split *split, struct band *band)
{
    const size_t used = worker_scratch_used(worker);
    uint8_t *const cuts[2] = {worker_scratch(worker, band->count, sizeof(uint8_t)),
                              worker_scratch(worker, band->count, sizeof(uint8_t))};
    const struct graph network = network_of(worker, band, split->part);
    minimum_vertex_cuts(worker, &network, band->terminals, cuts);
    int64_t weights[2][3];
    for (int k = 0; k < 2; k++) {
        memcpy(weights[k], split->weights, sizeof weights[k]);
        for (int32_t b = 0; b < band->count; b++) {
            weights[k][split->sides[band->members[b]]] -= network.weights[b];
            weights[k][cuts[k][b]] += network.weights[b];
        }
    }
    const int best = ratio_of(weights[RIGHT]) < ratio_of(weights[LEFT]);
    const bool taken =
        split->weights[SEPARATOR] == 0 || is_improvement(weights[best], split->weights);
    if (taken)
        memcpy(split->weights, weights[best], sizeof split->weights);
    int32_t count = 0;
    for (int32_t b = 0; b < band->count; b++) {
        const int32_t i = band->members[b];
        band->codes[part_vertex(split->part, i)] = 0;
        split->sides[i] = taken ? cuts[best][b] : split->sides[i];
        if (split->sides[i] == SEPARATOR)
            band->members[count++] = i;
    }
    worker_rewind(worker, used);
    return count;
}

/* The vertex whose late elimination adds least fill, to stand between unconnected sides. */
static int32_t least_connected(const struct part *part)
{
    int32_t best = 0;
    int64_t least = INT64_MAX;
    for (int32_t i = 0; i < part->count; i++) {
        const int32_t v = part_vertex(part, i);
        const int64_t degree = part->graph->starts[v + 1] - part->graph->starts[v];
        if ((degree + 1) * part->graph->weights[v] < least) {
            least = (degree + 1) * part->graph->weights[v];
            best = i;
        }
    }
    return best;
}

/* Cuts bands around the `count` first members. A layer of a sparser graph is thinner, so it needs
 * more. Another cut follows while the last one gained 1%, and while the separator's flops, about
 * the cube of its weight, outweigh the work on the part's edges. */
static void cut_bands(struct worker *worker, struct split *split, struct band *band, int32_t count)
{
    enum { MOST_CUTS = 16, FLOPS_PER_EDGE = 1500, EDGES_PER_VERTEX = 8 }; /* of equal cost */
    const struct part *part = split->part;
    const int64_t degree = part->graph->starts[part->graph->n] / part->graph->n;
    const int layers = 1 + (degree < 16) + (degree < 8);
    double before = INFINITY;
    for (int cuts = 0; cuts < MOST_CUTS && count > 0; cuts++) {
        grow_band(band, split, count, cuts == 0 ? layers : (layers + 1) / 2);
        count = cut_band(worker, split, band);
        const double weight = (double)split->weights[SEPARATOR];
        if (weight > 0.99 * before ||
            weight * weight * weight <
                (double)(FLOPS_PER_EDGE * (degree + EDGES_PER_VERTEX) * part->count))
            break;
        before = weight;
    }
}

double find_separator(struct worker *worker, const struct part *part,
                      const struct aggregation *aggregation, uint32_t seed, uint8_t *sides)
{
    struct split split = {.part = part, .sides = sides};
    struct band band = {.members = worker_scratch(worker, part->count, sizeof(int32_t))};
    const int32_t count = cut_edges(worker, &split, aggregation, seed, band.members);
    band.terminals = worker_scratch(worker, part->count, sizeof *band.terminals);
    band.codes = worker_marks(worker);
    cut_bands(worker, &split, &band, count);
    if (split.weights[SEPARATOR] == 0)
        set_side(&split, least_connected(part), SEPARATOR);
    return ratio_of(split.weights);
}
