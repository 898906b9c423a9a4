/* A separator in two steps, on one thread. A bisection of the part's aggregates says roughly where
 * it lies. A minimum vertex cut then finds the lightest one in a band of a few layers around that
 * place, so that the rest of the part's edges are never read. */
#include "sparse/ordering/separator.h"

#include "sparse/ordering/bisection.h"
#include "sparse/ordering/vertex_cut.h"

#include <string.h>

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
    int32_t *members; /* indices in the part */
    uint8_t *terminals;
    int32_t *numbers; /* of the part's vertices in the band, from 1, or 0 */
    int64_t room[2];  /* the weight of each side that may still become inner */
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
    if (graph.n < 60)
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
    band->numbers[i] = ++band->count;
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
    for (int32_t b = 0; b < count; b++)
        add_to_band(band, split, band->members[b], true);
    for (int32_t layer = 1, b = 0; layer <= layers; layer++)
        for (const int32_t layer_end = band->count; b < layer_end; b++) {
            if (band->terminals[b] != INNER)
                continue;
            const int32_t v = part_vertex(part, band->members[b]);
            for (int64_t k = graph->starts[v], end = graph->starts[v + 1]; k < end; k++) {
                const int32_t j = part_index(part, graph->neighbours[k]);
                if (j < part->count && !band->numbers[j])
                    add_to_band(band, split, j, layer < layers);
            }
        }
}

/* The band's graph, without the edges between terminals of one kind. */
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
    starts[0] = at = 0;
    for (int32_t b = 0; b < band->count; starts[++b] = at) {
        const int32_t v = part_vertex(part, band->members[b]);
        const int dropped = band->terminals[b] == INNER ? -1 : band->terminals[b];
        for (int64_t k = graph->starts[v], end = graph->starts[v + 1]; k < end; k++) {
            const int32_t j = part_index(part, graph->neighbours[k]);
            const int32_t number = band->numbers[j < part->count ? j : part->count];
            neighbours[at] = number - 1;
            at += (number > 0) & (band->terminals[number - (number > 0)] != dropped);
        }
    }
    return (struct graph){band->count, starts, neighbours, weights};
}

/* Takes the better balanced of two minimum cuts of the band. Leaves the separator as the band's
 * first members, and returns their number. */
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
    memcpy(split->weights, weights[best], sizeof split->weights);
    int32_t count = 0;
    for (int32_t b = 0; b < band->count; b++) {
        const int32_t i = band->members[b];
        band->numbers[i] = 0;
        split->sides[i] = cuts[best][b];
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

double find_separator(struct worker *worker, const struct part *part,
                      const struct aggregation *aggregation, uint32_t seed, uint8_t *sides)
{
    struct split split = {.part = part, .sides = sides};
    struct band band = {.members = worker_scratch(worker, part->count, sizeof(int32_t))};
    int32_t count = cut_edges(worker, &split, aggregation, seed, band.members);
    band.terminals = worker_scratch(worker, part->count, sizeof *band.terminals);
    band.numbers = worker_marks(worker);
    for (int round = 0; round < 1 && count > 0; round++) {
        grow_band(&band, &split, count, 2);
        count = cut_band(worker, &split, &band);
    }
    if (count == 0)
        set_side(&split, least_connected(part), SEPARATOR);
    return ratio_of(split.weights);
}
