/* Aggregation around the roots of an independent set (Luby's method), in parallel over chunks.
 *
 * In each round a free vertex whose hash is the largest among its free neighbours becomes a root,
 * and takes them. What is left joins a neighbour's aggregate. A step reads only what earlier steps
 * wrote, or takes a maximum, so its result does not depend on the order of the tasks. */
#include "sparse/ordering/aggregation.h"

#include <stdatomic.h>
#include <string.h>

enum { ROUNDS = 3, CHUNKS = 64 };
enum { FREE = -1, OUTSIDE = -2 };
enum state { TAKEN, CANDIDATE, ROOT };

struct aggregator {
    const struct part *part;
    const struct graph *graph;
    struct aggregation *result;
    _Atomic int32_t *roots; /* of each vertex, or FREE or OUTSIDE */
    uint8_t *states;
    int32_t *member_starts, *members;
    struct coarse_graph pieces[CHUNKS]; /* each chunk's rows of the coarse graph */
};

static int32_t chunk_start(int32_t n, int32_t chunk)
{
    return (int32_t)((int64_t)n * chunk / CHUNKS);
}

static int32_t root_of(const struct aggregator *a, int32_t v)
{
    return atomic_load_explicit(&a->roots[v], memory_order_relaxed);
}

static void set_root(const struct aggregator *a, int32_t v, int32_t root)
{
    atomic_store_explicit(&a->roots[v], root, memory_order_relaxed);
}

static void allocate(struct worker *worker, void *argument, int32_t index)
{
    (void)index;
    struct aggregator *a = argument;
    a->roots = worker_allocate(worker, a->graph->n, sizeof *a->roots);
    a->states = worker_allocate(worker, a->graph->n, sizeof *a->states);
    a->result->aggregates = worker_allocate(worker, a->graph->n, sizeof(int32_t));
}

static void start_free(struct worker *worker, void *argument, int32_t chunk)
{
    (void)worker;
    struct aggregator *a = argument;
    const int32_t end = chunk_start(a->graph->n, chunk + 1);
    for (int32_t v = chunk_start(a->graph->n, chunk); v < end; v++) {
        const bool inside = part_index(a->part, v) < a->part->count;
        set_root(a, v, inside ? FREE : OUTSIDE);
        a->states[v] = inside ? CANDIDATE : TAKEN;
    }
}

/* A root needs half of its neighbours free, or its aggregate would be a splinter. */
static bool is_root(const struct aggregator *a, int32_t v)
{
    const uint32_t hash = scramble((uint32_t)v);
    int64_t surplus = 0;
    for (int64_t k = a->graph->starts[v]; k < a->graph->starts[v + 1]; k++) {
        const int32_t u = a->graph->neighbours[k], root = root_of(a, u);
        if ((root == FREE) & (scramble((uint32_t)u) > hash))
            return false;
        surplus += (root == FREE) - (root >= 0);
    }
    return surplus >= 0;
}

static void choose_roots(struct worker *worker, void *argument, int32_t chunk)
{
    (void)worker;
    struct aggregator *a = argument;
    const int32_t end = chunk_start(a->graph->n, chunk + 1);
    for (int32_t v = chunk_start(a->graph->n, chunk); v < end; v++)
        a->states[v] = root_of(a, v) != FREE ? TAKEN : is_root(a, v) ? ROOT : CANDIDATE;
}

static void take_neighbours(struct worker *worker, void *argument, int32_t chunk)
{
    (void)worker;
    struct aggregator *a = argument;
    const int32_t end = chunk_start(a->graph->n, chunk + 1);
    for (int32_t v = chunk_start(a->graph->n, chunk); v < end; v++) {
        if (a->states[v] != ROOT)
            continue;
        set_root(a, v, v);
        for (int64_t k = a->graph->starts[v]; k < a->graph->starts[v + 1]; k++) {
            const int32_t u = a->graph->neighbours[k];
            int32_t root = a->states[u] == CANDIDATE ? root_of(a, u) : v;
            while (root < v && !atomic_compare_exchange_weak(&a->roots[u], &root, v))
                continue;
        }
    }
}

/* The root that most neighbours of v have, by a vote in hashed slots, or else v itself. */
static int32_t commonest_root(const struct aggregator *a, int32_t v)
{
    enum { SLOT_BITS = 6 };
    uint8_t votes[1 << SLOT_BITS] = {0}, most = 0;
    int32_t best = v;
    for (int64_t k = a->graph->starts[v]; k < a->graph->starts[v + 1]; k++) {
        const int32_t root = root_of(a, a->graph->neighbours[k]);
        uint8_t *count = &votes[(uint32_t)root * 0x9e3779b9U >> (32 - SLOT_BITS)];
        *count = (uint8_t)(*count + (root >= 0));
        best = *count > most ? root : best;
        most = *count > most ? *count : most;
    }
    return best;
}

static void attach_leftovers(struct worker *worker, void *argument, int32_t chunk)
{
    (void)worker;
    struct aggregator *a = argument;
    const int32_t end = chunk_start(a->graph->n, chunk + 1);
    for (int32_t v = chunk_start(a->graph->n, chunk); v < end; v++)
        a->result->aggregates[v] = root_of(a, v) == FREE ? commonest_root(a, v) : root_of(a, v);
}

/* Numbers the aggregates in the order of their roots, and lists their members. The numbers take the
 * place of `roots`. */
static void list_members(struct worker *worker, void *argument, int32_t index)
{
    (void)index;
    struct aggregator *a = argument;
    struct coarse_graph *coarse = &a->result->graph;
    int32_t *aggregates = a->result->aggregates;
    for (int32_t v = 0; v < a->graph->n; v++) {
        set_root(a, v, coarse->n);
        coarse->n += aggregates[v] == v;
    }
    int32_t *starts = worker_allocate(worker, coarse->n + 2, sizeof *starts);
    memset(starts, 0, (size_t)(coarse->n + 2) * sizeof *starts);
    for (int32_t v = 0; v < a->graph->n; v++)
        if (aggregates[v] != OUTSIDE) {
            aggregates[v] = root_of(a, aggregates[v]);
            starts[aggregates[v] + 2]++;
        }
    for (int32_t c = 0; c < coarse->n; c++)
        starts[c + 2] += starts[c + 1];
    a->members = worker_allocate(worker, a->part->count, sizeof *a->members);
    for (int32_t v = 0; v < a->graph->n; v++)
        if (aggregates[v] != OUTSIDE)
            a->members[starts[aggregates[v] + 1]++] = v;
    a->member_starts = starts;
    coarse->starts = worker_allocate(worker, coarse->n + 1, sizeof *coarse->starts);
    coarse->weights = worker_allocate(worker, coarse->n, sizeof *coarse->weights);
}

/* Lists the neighbours of aggregate c, and counts its edges to each in `edges`. */
static int32_t gather_row(const struct aggregator *a, int32_t c, int32_t *edges, int32_t *row)
{
    const struct graph *graph = a->graph;
    const int32_t *aggregates = a->result->aggregates;
    int32_t length = 0, weight = 0;
    edges[c] = 1;
    for (int32_t m = a->member_starts[c]; m < a->member_starts[c + 1]; m++) {
        const int32_t v = a->members[m];
        weight += graph->weights[v];
        for (int64_t k = graph->starts[v], end = graph->starts[v + 1]; k < end; k++) {
            const int32_t other = aggregates[graph->neighbours[k]];
            if (other == OUTSIDE)
                continue;
            row[length] = other;
            length += edges[other]++ == 0;
        }
    }
    edges[c] = 0;
    a->result->graph.weights[c] = weight;
    return length;
}

static void contract_chunk(struct worker *worker, void *argument, int32_t chunk)
{
    struct aggregator *a = argument;
    struct coarse_graph *coarse = &a->result->graph, *piece = &a->pieces[chunk];
    const int32_t begin = chunk_start(coarse->n, chunk), end = chunk_start(coarse->n, chunk + 1);
    int64_t bound = 1, length = 0;
    for (int32_t m = a->member_starts[begin]; m < a->member_starts[end]; m++)
        bound += a->graph->starts[a->members[m] + 1] - a->graph->starts[a->members[m]];
    int32_t *neighbours = worker_scratch(worker, bound, sizeof *neighbours);
    int32_t *weights = worker_scratch(worker, bound, sizeof *weights);
    int32_t *edges = worker_marks(worker);
    for (int32_t c = begin; c < end; c++) {
        coarse->starts[c + 1] = gather_row(a, c, edges, neighbours + length);
        for (int64_t k = 0; k < coarse->starts[c + 1]; k++, length++) {
            weights[length] = edges[neighbours[length]];
            edges[neighbours[length]] = 0;
        }
    }
    piece->neighbours = worker_allocate(worker, length, sizeof *neighbours);
    piece->edge_weights = worker_allocate(worker, length, sizeof *weights);
    memcpy(piece->neighbours, neighbours, (size_t)length * sizeof *neighbours);
    memcpy(piece->edge_weights, weights, (size_t)length * sizeof *weights);
}

static void size_rows(struct worker *worker, void *argument, int32_t index)
{
    (void)index;
    struct aggregator *a = argument;
    struct coarse_graph *coarse = &a->result->graph;
    coarse->starts[0] = 0;
    for (int32_t c = 0; c < coarse->n; c++)
        coarse->starts[c + 1] += coarse->starts[c];
    coarse->neighbours = worker_allocate(worker, coarse->starts[coarse->n], sizeof(int32_t));
    coarse->edge_weights = worker_allocate(worker, coarse->starts[coarse->n], sizeof(int32_t));
}

static void copy_piece(struct worker *worker, void *argument, int32_t chunk)
{
    struct aggregator *a = argument;
    const struct coarse_graph *coarse = &a->result->graph, *piece = &a->pieces[chunk];
    const int64_t begin = coarse->starts[chunk_start(coarse->n, chunk)];
    const size_t length = (size_t)(coarse->starts[chunk_start(coarse->n, chunk + 1)] - begin);
    memcpy(coarse->neighbours + begin, piece->neighbours, length * sizeof(int32_t));
    memcpy(coarse->edge_weights + begin, piece->edge_weights, length * sizeof(int32_t));
    worker_free(worker, piece->neighbours);
    worker_free(worker, piece->edge_weights);
}

static bool run_step(struct workers *workers, struct aggregator *a,
                     void (*step)(struct worker *, void *, int32_t), int32_t tasks)
{
    return workers_run(workers, (struct job){.run = step, .argument = a, .count = tasks});
}

/* No step runs after one that has failed. */
bool aggregate(struct workers *workers, const struct part *part, struct aggregation *result)
{
    *result = (struct aggregation){0};
    struct aggregator a = {.part = part, .graph = part->graph, .result = result};
    run_step(workers, &a, allocate, 1);
    run_step(workers, &a, start_free, CHUNKS);
    for (int round = 0; round < ROUNDS; round++) {
        run_step(workers, &a, choose_roots, CHUNKS);
        run_step(workers, &a, take_neighbours, CHUNKS);
    }
    run_step(workers, &a, attach_leftovers, CHUNKS);
    run_step(workers, &a, list_members, 1);
    run_step(workers, &a, contract_chunk, CHUNKS);
    run_step(workers, &a, size_rows, 1);
    return run_step(workers, &a, copy_piece, CHUNKS);
}

static void allocate_rows(struct worker *worker, struct coarse_graph *graph, int64_t entries)
{
    graph->starts = worker_scratch(worker, graph->n + 1, sizeof *graph->starts);
    graph->neighbours = worker_scratch(worker, entries + 1, sizeof *graph->neighbours);
    graph->edge_weights = worker_scratch(worker, entries + 1, sizeof *graph->edge_weights);
    graph->starts[0] = 0;
}

/* An edge keeps the smaller of the fractions that its two aggregates have in the part. */
struct coarse_graph coarse_subgraph(struct worker *worker, const struct aggregation *aggregation,
                                    const struct part *part, int32_t *holders)
{
    const struct coarse_graph *whole = &aggregation->graph;
    const int64_t most = smaller(whole->n, part->count);
    struct coarse_graph graph = {.weights = worker_zeros(worker, most, sizeof(int32_t))};
    int32_t *present = worker_scratch(worker, most, sizeof *present);
    int32_t *numbers = worker_marks(worker); /* from 1 */
    int64_t entries = 0;
    for (int32_t i = 0; i < part->count; i++) {
        const int32_t v = part_vertex(part, i), c = aggregation->aggregates[v];
        if (!numbers[c]) {
            present[graph.n] = c;
            numbers[c] = ++graph.n;
            entries += whole->starts[c + 1] - whole->starts[c];
        }
        holders[i] = numbers[c] - 1;
        graph.weights[holders[i]] += part->graph->weights[v];
    }
    float *fractions = worker_scratch(worker, graph.n, sizeof *fractions);
    for (int32_t i = 0; i < graph.n; i++)
        fractions[i] = (float)graph.weights[i] / (float)whole->weights[present[i]];
    allocate_rows(worker, &graph, entries);
    int64_t at = 0;
    for (int32_t i = 0; i < graph.n; graph.starts[++i] = at)
        for (int64_t k = whole->starts[present[i]]; k < whole->starts[present[i] + 1]; k++) {
            const int32_t j = numbers[whole->neighbours[k]] - 1;
            if (j < 0)
                continue;
            const float fraction = fractions[i] < fractions[j] ? fractions[i] : fractions[j];
            graph.neighbours[at] = j;
            graph.edge_weights[at++] =
                1 + (int32_t)((float)(whole->edge_weights[k] - 1) * fraction);
        }
    for (int32_t i = 0; i < graph.n; i++)
        numbers[present[i]] = 0;
    return graph;
}

struct coarse_graph fine_subgraph(struct worker *worker, const struct part *part, int32_t *holders)
{
    const struct graph *whole = part->graph;
    struct coarse_graph graph = {.n = part->count};
    graph.weights = worker_scratch(worker, graph.n, sizeof *graph.weights);
    int64_t entries = 0, at = 0;
    for (int32_t i = 0; i < graph.n; i++) {
        const int32_t v = part_vertex(part, i);
        holders[i] = i;
        graph.weights[i] = whole->weights[v];
        entries += whole->starts[v + 1] - whole->starts[v];
    }
    allocate_rows(worker, &graph, entries);
    for (int32_t i = 0; i < graph.n; graph.starts[++i] = at) {
        const int32_t v = part_vertex(part, i);
        for (int64_t k = whole->starts[v]; k < whole->starts[v + 1]; k++) {
            graph.neighbours[at] = part_index(part, whole->neighbours[k]);
            graph.edge_weights[at] = 1;
            at += graph.neighbours[at] < graph.n;
        }
    }
    return graph;
}
