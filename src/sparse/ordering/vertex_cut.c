/* A maximum preflow by Goldberg and Tarjan's push-relabel method, first in, first out, with global
 * relabelling, on one thread.
 *
 * Vertex v stands for two nodes: an arc of its weight leads from its inlet 2v to its outlet 2v + 1,
 * and unbounded arcs lead from there to its neighbours' inlets. That network is never built. Few
 * of the unbounded arcs carry flow, so each inlet keeps a list of those that do. */
#include "sparse/ordering/vertex_cut.h"

#include <string.h>

enum { NONE = -1, CUT_OFF = INT32_MAX - 1 };

struct arc {
    int32_t from, to, flow;
    int32_t next_in, next_out; /* in the lists of `to` and of `from` */
};

struct preflow {
    const struct graph *network;
    const uint8_t *terminals;
    /* Of each vertex. The lists of arcs out are valid only in a global relabelling. */
    int32_t *through, *first_in, *first_out;
    /* Of each inlet and outlet. A label is at most the distance to a sink, or CUT_OFF. */
    int32_t *labels[2], *excess[2];
    struct arc *arcs;
    int32_t arc_count, first_unused;
    /* A ring of the nodes with excess. Searches borrow it. */
    uint32_t *queue;
    int64_t head, tail, queue_size;
    int64_t work; /* since the last global relabelling */
};

enum end { INLET, OUTLET };

static void enqueue(struct preflow *p, int32_t v, enum end end)
{
    p->queue[p->tail] = 2 * (uint32_t)v + end;
    p->tail = p->tail + 1 == p->queue_size ? 0 : p->tail + 1;
}

static uint32_t dequeue(struct preflow *p)
{
    enum { AHEAD = 6 };
    const uint32_t node = p->queue[p->head];
    p->head = p->head + 1 == p->queue_size ? 0 : p->head + 1;
    if (p->head + AHEAD < p->tail) {
        const int32_t *row =
            p->network->neighbours + p->network->starts[p->queue[p->head + AHEAD] / 2];
        __builtin_prefetch(row);
        __builtin_prefetch(row + 16);
    }
    return node;
}

static void fill_outlet(struct preflow *p, int32_t v, int32_t amount)
{
    if (p->terminals[v] == SINK)
        return;
    if (p->excess[OUTLET][v] == 0)
        enqueue(p, v, OUTLET);
    p->excess[OUTLET][v] += amount;
}

static void add_flow(struct preflow *p, int32_t from, int32_t to, int32_t amount)
{
    int32_t a = p->first_in[to];
    for (; a != NONE && p->arcs[a].from != from; p->work++)
        a = p->arcs[a].next_in;
    if (a == NONE) {
        a = p->first_unused == NONE ? p->arc_count++ : p->first_unused;
        if (a == p->first_unused)
            p->first_unused = p->arcs[a].next_in;
        p->arcs[a] = (struct arc){.from = from, .to = to, .next_in = p->first_in[to]};
        p->first_in[to] = a;
    }
    p->arcs[a].flow += amount;
}

/* Pushes through the vertex, or back along the arc that comes from the lowest outlet. It ends with
 * a relabelling, which keeps other outlets from pushing to an inlet that has just become full. */
static void discharge_inlet(struct preflow *p, int32_t v)
{
    const int32_t *outlets = p->labels[OUTLET];
    for (int32_t *excess = &p->excess[INLET][v];;) {
        const int32_t room = p->network->weights[v] - p->through[v];
        int32_t lowest = room > 0 ? outlets[v] : CUT_OFF, *back = NULL;
        for (int32_t *link = &p->first_in[v]; *link != NONE && lowest >= p->labels[INLET][v];
             link = &p->arcs[*link].next_in, p->work++)
            if (outlets[p->arcs[*link].from] < lowest) {
                lowest = outlets[p->arcs[*link].from];
                back = link;
            }
        p->labels[INLET][v] = lowest == CUT_OFF ? CUT_OFF : lowest + 1;
        if (lowest == CUT_OFF || *excess == 0)
            return;
        struct arc *arc = back ? &p->arcs[*back] : NULL;
        const int32_t amount = (int32_t)smaller(*excess, arc ? arc->flow : room);
        *excess -= amount;
        fill_outlet(p, arc ? arc->from : v, amount);
        if (!arc) {
            p->through[v] += amount;
        } else if ((arc->flow -= amount) == 0) {
            const int32_t unused = *back;
            *back = arc->next_in;
            arc->next_in = p->first_unused;
            p->first_unused = unused;
        }
    }
}

/* Pushes all excess to the lowest neighbouring inlet, or back to the vertex's own, through which
 * it has come. That inlet passes it on at once. */
static void discharge_outlet(struct preflow *p, int32_t v)
{
    const int32_t *inlets = p->labels[INLET], *neighbours = p->network->neighbours;
    const int64_t begin = p->network->starts[v], end = p->network->starts[v + 1];
    /* A key is a label and then a vertex, so that the least is found without a branch. */
    int64_t best = (int64_t)inlets[v] << 32 | INT32_MAX;
    for (int64_t k = begin; k < end; k++)
        best = smaller(best, (int64_t)inlets[neighbours[k]] << 32 | neighbours[k]);
    p->work += end - begin;
    const int32_t lowest = (int32_t)(best >> 32), amount = p->excess[OUTLET][v];
    const int32_t target = (best & INT32_MAX) == INT32_MAX ? v : (int32_t)(best & INT32_MAX);
    p->labels[OUTLET][v] = lowest == CUT_OFF ? CUT_OFF : lowest + 1;
    if (lowest == CUT_OFF)
        return;
    if (target == v)
        p->through[v] -= amount;
    else
        add_flow(p, v, target, amount);
    p->excess[OUTLET][v] = 0;
    p->excess[INLET][target] += amount;
    discharge_inlet(p, target);
}

static void reach(struct preflow *p, int32_t v, enum end end, int32_t label)
{
    if (p->labels[end][v] != CUT_OFF)
        return;
    p->labels[end][v] = label;
    enqueue(p, v, end);
}

static void reach_neighbours(struct preflow *p, int32_t v, enum end end, int32_t label)
{
    const int32_t *neighbours = p->network->neighbours;
    int32_t *labels = p->labels[end];
    uint32_t *tail = p->queue + p->tail;
    for (int64_t k = p->network->starts[v], stop = p->network->starts[v + 1]; k < stop; k++) {
        *tail = 2 * (uint32_t)neighbours[k] + end;
        tail += labels[neighbours[k]] == CUT_OFF;
    }
    for (; p->queue + p->tail < tail; p->tail++)
        labels[p->queue[p->tail] / 2] = label;
}

static void start_search(struct preflow *p)
{
    p->head = p->tail = 0;
    for (int32_t v = 0; v < p->network->n; v++)
        p->labels[INLET][v] = p->labels[OUTLET][v] = CUT_OFF;
}

/* Sets each label to the distance to a sink in the residual network, and queues the nodes whose
 * excess can still get there. */
static void relabel_globally(struct preflow *p)
{
    const struct graph *network = p->network;
    memset(p->first_out, NONE, (size_t)network->n * sizeof *p->first_out);
    for (int32_t a = 0; a < p->arc_count; a++)
        if (p->arcs[a].flow > 0) {
            p->arcs[a].next_out = p->first_out[p->arcs[a].from];
            p->first_out[p->arcs[a].from] = a;
        }
    start_search(p);
    for (int32_t v = 0; v < network->n; v++)
        if (p->terminals[v] == SINK)
            reach(p, v, OUTLET, 0);
    int64_t active = 0;
    while (p->head < p->tail) {
        const uint32_t node = dequeue(p);
        const int32_t v = (int32_t)(node / 2), label = p->labels[node % 2][v] + 1;
        if (p->excess[node % 2][v] > 0)
            p->queue[active++] = node;
        if (node % 2 == INLET) {
            reach_neighbours(p, v, OUTLET, label);
            if (p->through[v] > 0)
                reach(p, v, OUTLET, label);
            continue;
        }
        if (p->through[v] < network->weights[v] && p->terminals[v] != SOURCE)
            reach(p, v, INLET, label);
        for (int32_t a = p->first_out[v]; a != NONE; a = p->arcs[a].next_out)
            reach(p, p->arcs[a].to, INLET, label);
    }
    p->head = p->work = 0;
    p->tail = active;
}

/* Labels with 0 what the residual network reaches from the sources and from any excess. */
static void search_from_sources(struct preflow *p)
{
    const struct graph *network = p->network;
    start_search(p);
    for (int32_t v = 0; v < network->n; v++) {
        if (p->terminals[v] == SOURCE || p->excess[INLET][v] > 0)
            reach(p, v, INLET, 0);
        if (p->excess[OUTLET][v] > 0)
            reach(p, v, OUTLET, 0);
    }
    while (p->head < p->tail) {
        const uint32_t node = dequeue(p);
        const int32_t v = (int32_t)(node / 2);
        if (node % 2 == OUTLET) {
            reach_neighbours(p, v, INLET, 0);
            if (p->through[v] > 0)
                reach(p, v, INLET, 0);
            continue;
        }
        if (p->through[v] < network->weights[v])
            reach(p, v, OUTLET, 0);
        for (int32_t a = p->first_in[v]; a != NONE; a = p->arcs[a].next_in)
            reach(p, p->arcs[a].from, OUTLET, 0);
    }
}

/* All that a source can pass starts at its outlet. */
static struct preflow start_preflow(struct worker *worker, const struct graph *network,
                                    const uint8_t *terminals)
{
    const int64_t n = network->n;
    struct preflow p = {.network = network, .terminals = terminals, .first_unused = NONE};
    p.through = worker_zeros(worker, n, sizeof(int32_t));
    p.first_in = worker_scratch(worker, n, sizeof(int32_t));
    p.first_out = worker_scratch(worker, n, sizeof(int32_t));
    for (int end = INLET; end <= OUTLET; end++) {
        p.labels[end] = worker_scratch(worker, n, sizeof(int32_t));
        p.excess[end] = worker_zeros(worker, n, sizeof(int32_t));
    }
    p.queue_size = 2 * n + 1;
    p.queue = worker_scratch(worker, p.queue_size, sizeof *p.queue);
    int64_t most_arcs = 0;
    for (int32_t v = 0; v < n; v++) {
        p.first_in[v] = NONE;
        most_arcs += smaller(network->weights[v], network->starts[v + 1] - network->starts[v]);
        if (terminals[v] == SOURCE)
            p.through[v] = p.excess[OUTLET][v] = network->weights[v];
    }
    p.arcs = worker_scratch(worker, most_arcs, sizeof *p.arcs);
    return p;
}

static uint8_t side_of(bool inlet_is_left, bool outlet_is_left)
{
    if (outlet_is_left)
        return LEFT;
    return inlet_is_left ? SEPARATOR : RIGHT;
}

void minimum_vertex_cuts(struct worker *worker, const struct graph *network,
                         const uint8_t *terminals, uint8_t *const cuts[2])
{
    enum { NODE_WORK = 8 }; /* in units of one neighbour looked at */
    struct preflow p = start_preflow(worker, network, terminals);
    const int64_t period = network->starts[network->n] + NODE_WORK * (int64_t)network->n;
    for (relabel_globally(&p); p.head != p.tail; relabel_globally(&p))
        for (; p.head != p.tail && p.work <= period; p.work += NODE_WORK) {
            const uint32_t node = dequeue(&p);
            if (node % 2 == INLET)
                discharge_inlet(&p, (int32_t)(node / 2));
            else
                discharge_outlet(&p, (int32_t)(node / 2));
        }
    for (int32_t v = 0; v < network->n; v++)
        cuts[RIGHT][v] = side_of(p.labels[INLET][v] == CUT_OFF, p.labels[OUTLET][v] == CUT_OFF);
    search_from_sources(&p);
    for (int32_t v = 0; v < network->n; v++)
        cuts[LEFT][v] = side_of(p.labels[INLET][v] == 0, p.labels[OUTLET][v] == 0);
}
