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
    int64_t work;
};

enum end { INLET, OUTLET };

static void enqueue(struct preflow *p, int32_t v, enum end end)
{
    p->queue[p->tail] = 2 * (uint32_t)v + end;
    p->tail = p->tail + 1 == p->queue_size ? 0 : p->tail + 1;
}

static uint32_t dequeue(struct preflow *p)
{
    const uint32_t node = p->queue[p->head];
    p->head = p->head + 1 == p->queue_size ? 0 : p->head + 1;
    return node;
}

static void receive(struct preflow *p, int32_t v, enum end end, int32_t amount)
{
    if (end == OUTLET && p->terminals[v] == SINK)
        return;
    if (p->excess[end][v] == 0)
        enqueue(p, v, end);
    p->excess[end][v] += amount;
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
    receive(p, to, INLET, amount);
}

/* Pushes to the lowest neighbouring inlet, or back through the vertex. */
static void discharge_outlet(struct preflow *p, int32_t v)
{
    const int32_t *inlets = p->labels[INLET], *neighbours = p->network->neighbours;
    const int32_t admissible = p->labels[OUTLET][v] - 1;
    const int64_t begin = p->network->starts[v], end = p->network->starts[v + 1];
    int32_t lowest = CUT_OFF, target = NONE;
    int64_t k = begin;
    for (; k < end; k++) {
        const int32_t u = neighbours[k];
        target = inlets[u] < lowest ? u : target;
        lowest = inlets[u] < lowest ? inlets[u] : lowest;
        if (lowest <= admissible)
            break;
    }
    p->work += k - begin;
    /* Only what has passed through the vertex can be in excess here, so all of it may go back. */
    const int32_t amount = p->excess[OUTLET][v];
    if (inlets[v] < lowest) {
        lowest = inlets[v];
        p->through[v] -= amount;
        receive(p, v, INLET, amount);
    } else if (target != NONE) {
        add_flow(p, v, target, amount);
    }
    p->labels[OUTLET][v] = lowest == CUT_OFF ? CUT_OFF : lowest + 1;
    p->excess[OUTLET][v] = lowest == CUT_OFF ? amount : 0;
}

/* Pushes through the vertex, or back along the arc that comes from the lowest outlet. */
static void discharge_inlet(struct preflow *p, int32_t v)
{
    const int32_t *outlets = p->labels[OUTLET];
    for (int32_t *excess = &p->excess[INLET][v]; *excess > 0;) {
        const int32_t room = p->network->weights[v] - p->through[v];
        int32_t lowest = room > 0 ? outlets[v] : CUT_OFF, *back = NULL;
        for (int32_t *link = &p->first_in[v]; *link != NONE && lowest >= p->labels[INLET][v];
             link = &p->arcs[*link].next_in, p->work++)
            if (outlets[p->arcs[*link].from] < lowest) {
                lowest = outlets[p->arcs[*link].from];
                back = link;
            }
        p->labels[INLET][v] = lowest == CUT_OFF ? CUT_OFF : lowest + 1;
        if (lowest == CUT_OFF)
            return;
        struct arc *arc = back ? &p->arcs[*back] : NULL;
        const int32_t amount = (int32_t)smaller(*excess, arc ? arc->flow : room);
        *excess -= amount;
        receive(p, arc ? arc->from : v, OUTLET, amount);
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

static void reach(struct preflow *p, int32_t v, enum end end, int32_t label)
{
    if (p->labels[end][v] != CUT_OFF)
        return;
    p->labels[end][v] = label;
    enqueue(p, v, end);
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
            for (int64_t k = network->starts[v], end = network->starts[v + 1]; k < end; k++)
                reach(p, network->neighbours[k], OUTLET, label);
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
            for (int64_t k = network->starts[v], end = network->starts[v + 1]; k < end; k++)
                reach(p, network->neighbours[k], INLET, 0);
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

void minimum_vertex_cuts(struct worker *worker, const struct graph *network,
                         const uint8_t *terminals, uint8_t *const cuts[2])
{
    enum { NODE_WORK = 8 }; /* in units of one neighbour looked at */
    struct preflow p = start_preflow(worker, network, terminals);
    const int64_t period =
        (network->starts[network->n] + NODE_WORK * (int64_t)network->n) * 50 / 100;
    for (relabel_globally(&p); p.head != p.tail; relabel_globally(&p))
        for (; p.head != p.tail && p.work <= period; p.work += NODE_WORK) {
            const uint32_t node = dequeue(&p);
            if (node % 2 == INLET)
                discharge_inlet(&p, (int32_t)(node / 2));
            else
                discharge_outlet(&p, (int32_t)(node / 2));
        }
    for (int32_t v = 0; v < network->n; v++)
        cuts[RIGHT][v] = p.labels[INLET][v] != CUT_OFF    ? RIGHT
                         : p.labels[OUTLET][v] != CUT_OFF ? SEPARATOR
                                                          : LEFT;
    search_from_sources(&p);
    for (int32_t v = 0; v < network->n; v++)
        cuts[LEFT][v] = p.labels[OUTLET][v] == 0  ? LEFT
                        : p.labels[INLET][v] == 0 ? SEPARATOR
                                                  : RIGHT;
}
