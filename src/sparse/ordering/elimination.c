/* The multifrontal method on patterns alone, for one separator, on one thread.
 *
 * A front starts at any vertex of the separator. Eliminating a vertex adds its later neighbours and
 * its elements to the front, and the next pivot is a vertex of the separator in that front. So
 * each column's pattern is the front itself, and each edge and element is read once. A front that
 * has no such vertex left becomes an element. */
#include "sparse/ordering/elimination.h"

#include <string.h>

struct front {
    const struct part *separator;
    int32_t *seen;   /* by position, from the separator's first on */
    int32_t *pivots; /* the separator's vertices as they entered a front */
    int32_t pivot_count;
    int32_t *elements; /* the output, whose last element is the front's halo */
    int64_t length;
    int64_t weight;
};

/* The sides' elements. One that a front has absorbed has its size negated. */
struct element_index {
    int64_t *starts;    /* for each vertex of the separator */
    int32_t **elements; /* that hold it */
};

static struct element_index index_elements(struct worker *worker, const struct part *separator,
                                           const struct contribution sides[2])
{
    struct element_index index = {
        worker_zeros(worker, separator->count + 2, sizeof *index.starts),
        worker_scratch(worker, sides[LEFT].length + sides[RIGHT].length, sizeof *index.elements)};
    for (int filling = 0; filling < 2; filling++) {
        for (int side = LEFT; side <= RIGHT; side++)
            for (int64_t at = 0; at < sides[side].length; at += sides[side].elements[at] + 1) {
                int32_t *element = sides[side].elements + at;
                for (int32_t k = 1; k <= element[0]; k++) {
                    const int32_t i = element[k] - separator->begin;
                    if (i < separator->count && filling)
                        index.elements[index.starts[i + 1]++] = element;
                    else if (i < separator->count)
                        index.starts[i + 2]++;
                }
            }
        for (int32_t i = 0; !filling && i < separator->count; i++)
            index.starts[i + 2] += index.starts[i + 1];
    }
    return index;
}

static void enter(struct front *front, int32_t position)
{
    const struct part *separator = front->separator;
    const int32_t i = position - separator->begin;
    if (i < 0 || front->seen[position])
        return;
    front->seen[position] = true;
    front->weight += separator->graph->weights[separator->order[position]];
    if (i < separator->count)
        front->pivots[front->pivot_count++] = separator->order[position];
    else
        front->elements[front->length++] = position;
}

static void eliminate_vertex(struct front *front, const struct element_index *index, int32_t v,
                             struct contribution *result)
{
    const struct graph *graph = front->separator->graph;
    const int32_t i = part_index(front->separator, v);
    for (int64_t e = index->starts[i]; e < index->starts[i + 1]; e++) {
        int32_t *element = index->elements[e];
        for (int32_t k = 1; k <= element[0]; k++)
            enter(front, element[k]);
        element[0] = element[0] > 0 ? -element[0] : element[0];
    }
    for (int64_t k = graph->starts[v]; k < graph->starts[v + 1]; k++)
        enter(front, front->separator->positions[graph->neighbours[k]]);
    front->weight -= graph->weights[v];
    count_supernode(result, graph->weights[v], front->weight);
}

static void eliminate_front(struct front *front, const struct element_index *index, int32_t first,
                            struct contribution *result)
{
    const int64_t header = front->length++;
    int32_t next = front->pivot_count;
    front->weight = 0;
    for (enter(front, first); next < front->pivot_count; next++)
        eliminate_vertex(front, index, front->pivots[next], result);
    front->elements[header] = (int32_t)(front->length - header - 1);
    for (int64_t at = header + 1; at < front->length; at++)
        front->seen[front->elements[at]] = false;
    front->length -= front->elements[header] == 0;
}

/* Hands on the elements that do not meet the separator. */
static void pass_elements(struct front *front, const struct contribution *side)
{
    for (int64_t at = 0; at < side->length;) {
        const int32_t size = side->elements[at];
        if (size > 0) {
            memcpy(front->elements + front->length, side->elements + at,
                   (size_t)(size + 1) * sizeof *side->elements);
            front->length += size + 1;
        }
        at += (size > 0 ? size : -size) + 1;
    }
}

struct contribution eliminate_separator(struct worker *worker, const struct part *separator,
                                        const struct contribution sides[2])
{
    struct contribution result = {.entries = sides[LEFT].entries + sides[RIGHT].entries,
                                  .flops = sides[LEFT].flops + sides[RIGHT].flops};
    const struct element_index index = index_elements(worker, separator, sides);
    int64_t bound = sides[LEFT].length + sides[RIGHT].length;
    for (int32_t i = 0; i < separator->count; i++) {
        const int32_t v = part_vertex(separator, i);
        bound += separator->graph->starts[v + 1] - separator->graph->starts[v] + 1;
    }
    struct front front = {.separator = separator,
                          .seen = worker_marks(worker),
                          .pivots = worker_scratch(worker, separator->count, sizeof(int32_t)),
                          .elements = worker_scratch(worker, bound, sizeof(int32_t))};
    for (int32_t i = 0; i < separator->count; i++)
        if (!front.seen[separator->begin + i])
            eliminate_front(&front, &index, separator->begin + i, &result);
    for (int32_t i = 0; i < separator->count; i++) {
        front.seen[separator->begin + i] = false;
        part_place(separator, i, front.pivots[i]);
    }
    for (int side = LEFT; side <= RIGHT; side++) {
        pass_elements(&front, &sides[side]);
        worker_free(worker, sides[side].elements);
    }
    result.length = front.length;
    result.elements = worker_allocate(worker, result.length, sizeof *result.elements);
    memcpy(result.elements, front.elements, (size_t)result.length * sizeof *result.elements);
    return result;
}
