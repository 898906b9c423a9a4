/* Nested dissection by the level sets of breadth-first searches, on one thread. */
#include "sparse/ordering/dissection.h"

#include <string.h>

struct search {
    const struct graph *graph;
    int levels;
    int32_t *vertices, *queue, *depths, *nodes;
};

/* Lists a part breadth first from its last vertex. Depths outside the part are not negative. */
static void sort_by_depth(struct search *s, int32_t *part, int32_t count)
{
    for (int32_t i = 0; i < count; i++)
        s->depths[part[i]] = -1;
    for (int32_t head = 0, tail = 0, seed = count - 1; head < count; head++) {
        if (head == tail) {
            while (s->depths[part[seed]] >= 0)
                seed--;
            s->depths[part[seed]] = head ? s->depths[s->queue[head - 1]] + 1 : 0;
            s->queue[tail++] = part[seed];
        }
        const int32_t v = s->queue[head];
        for (int64_t k = s->graph->starts[v]; k < s->graph->starts[v + 1]; k++)
            if (s->depths[s->graph->neighbours[k]] < 0)
                s->depths[s->queue[tail++] = s->graph->neighbours[k]] = s->depths[v] + 1;
    }
    memcpy(part, s->queue, (size_t)count * sizeof *part);
}

static void split(struct search *s, int32_t *part, int32_t count, int depth, int32_t index)
{
    for (int32_t i = 0; depth < s->levels && i < count; i++)
        s->nodes[part[i]] = (1 << s->levels) - (2 << depth) + index;
    if (count < 8)
        return;
    sort_by_depth(s, part, count);
    sort_by_depth(s, part, count);
    int32_t low = count / 2, high = low;
    while (low > 0 && s->depths[part[low - 1]] == s->depths[part[count / 2]])
        low--;
    while (high < count && s->depths[part[high]] == s->depths[part[count / 2]])
        high++;
    memcpy(part + low, s->queue + high, (size_t)(count - high) * sizeof *part);
    memcpy(part + low + count - high, s->queue + low, (size_t)(high - low) * sizeof *part);
    index = depth < s->levels ? 2 * index : 0;
    split(s, part, low, depth + 1, index);
    split(s, part + low, count - high, depth + 1, index + 1);
}

/* Walks each row's subtree of the elimination tree. */
static void count_factor(const struct graph *graph, struct dissection *result, struct scope *scope)
{
    int32_t *parents = scope_host(scope, graph->n, sizeof *parents);
    int32_t *marks = scope_host(scope, graph->n, sizeof *marks);
    int64_t *below = scope_host(scope, graph->n, sizeof *below);
    for (int32_t i = 0; below && i < graph->n; i++) {
        const int32_t v = result->order[i];
        parents[v] = -1;
        marks[v] = i + 1;
        for (int64_t k = graph->starts[v]; k < graph->starts[v + 1]; k++)
            for (int32_t u = graph->neighbours[k]; marks[u] && marks[u] <= i; u = parents[u]) {
                marks[u] = i + 1;
                below[u] += graph->weights[v];
                parents[u] = parents[u] < 0 ? v : parents[u];
            }
    }
    for (int32_t v = 0; below && v < graph->n; v++)
        for (int64_t c = below[v] + 1; c <= below[v] + graph->weights[v]; c++) {
            result->entries += c;
            result->flops += (double)c * (double)c;
        }
}

struct dissection dissect(const struct graph *graph, int levels, const struct team_cores *cores,
                          struct scope *scope)
{
    (void)cores;
    struct scope work = {.fault = scope->fault};
    const int32_t n = graph->n, nodes = (1 << levels) - 1;
    struct dissection result = {.levels = levels};
    struct search s = {.graph = graph, .levels = levels};
    result.sizes = scope_host(scope, nodes, sizeof(int32_t));
    result.order = scope_host(scope, n, sizeof(int32_t));
    s.vertices = scope_host(&work, n, sizeof(int32_t));
    s.queue = scope_host(&work, n, sizeof(int32_t));
    s.depths = scope_host(&work, n, sizeof(int32_t));
    s.nodes = scope_host(&work, n, sizeof(int32_t));
    int32_t *starts = scope_host(&work, nodes + 1, sizeof *starts);
    if (starts) {
        for (int32_t v = 0; v < n; v++)
            s.vertices[v] = v;
        split(&s, s.vertices, n, 0, 0);
        for (int32_t v = 0; v < n; v++) {
            starts[s.nodes[v] + 1]++;
            result.sizes[s.nodes[v]] += graph->weights[v];
        }
        for (int32_t node = 0; node < nodes; node++)
            starts[node + 1] += starts[node];
        for (int32_t i = 0; i < n; i++)
            result.order[starts[s.nodes[s.vertices[i]]]++] = s.vertices[i];
        count_factor(graph, &result, &work);
    }
    scope_close(&work);
    return result;
}
