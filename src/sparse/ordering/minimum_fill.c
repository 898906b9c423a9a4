/* Approximate minimum mean fill (Rothberg and Eisenstat) on the quotient graph of Amestoy, Davis
 * and Duff's AMD, with a halo that is never eliminated (Pellegrini, Roman and Amestoy).
 *
 * Variables are the leaf's vertices, and then the halo's. A pivot p becomes the element L_p of its
 * neighbours, and absorbs the elements that held it. A variable lists its elements and then its
 * remaining neighbours, in the room of its first neighbours. Degrees are bounds, but each L_p is
 * exact, and so are the counts of the factor. It runs on one thread. */
#include "sparse/ordering/minimum_fill.h"

#include "sparse/ordering/heap.h"

#include <math.h>
#include <string.h>

enum { NONE = -1 };

struct variable {
    int32_t *list;
    int32_t elements, length; /* of the list: the elements, and all */
    int32_t degree;           /* a bound on the weight of its neighbours */
    uint32_t hash;            /* of the list */
    int32_t next_in_bucket;
    int32_t next_merged, last_merged; /* a chain of the vertices that it stands for */
};

/* Elements are numbered by the step that made them. */
struct element {
    int32_t *members;
    int32_t size;
    int32_t weight; /* 0 once it is absorbed */
    int32_t pivot;
    int32_t step, outside; /* |L_e \ L_p| in that step */
};

struct quotient {
    int32_t inner, count; /* variables: of the leaf, and with the halo */
    struct variable *variables;
    int32_t *weights; /* 0 once a variable is eliminated or merged */
    int32_t *steps;   /* the last one whose element held the variable */
    int32_t *halo;    /* the positions of the halo's variables */
    struct element *elements;
    int32_t step;
    int64_t remaining; /* weight */
    struct heap heap;
    int32_t *gathered; /* room for L_p */
    int32_t *buckets;
    uint32_t bucket_mask;
    int64_t *tags, tag; /* for comparing lists: the variables', then the elements' */
};

/* Lists the leaf's neighbours, and numbers the halo. Returns the number of entries. */
static int64_t read_leaf(struct worker *worker, struct quotient *q, const struct part *leaf,
                         int32_t **lists)
{
    const struct graph *graph = leaf->graph;
    int64_t entries = 0;
    for (int32_t i = 0; i < leaf->count; i++)
        entries += graph->starts[part_vertex(leaf, i) + 1] - graph->starts[part_vertex(leaf, i)];
    int32_t *list = *lists = worker_scratch(worker, entries, sizeof *list);
    int32_t *numbers = worker_marks(worker);
    q->halo = worker_scratch(worker, smaller(entries, graph->n), sizeof *q->halo);
    q->count = q->inner = leaf->count;
    for (int32_t i = 0; i < leaf->count; i++) {
        const int32_t v = part_vertex(leaf, i);
        for (int64_t k = graph->starts[v]; k < graph->starts[v + 1]; k++) {
            const int32_t j = part_index(leaf, graph->neighbours[k]), position = leaf->begin + j;
            if (j >= leaf->count && !numbers[position]) {
                q->halo[q->count - q->inner] = position;
                numbers[position] = q->count++;
            }
            *list++ = j < leaf->count ? j : numbers[position];
        }
    }
    for (int32_t h = 0; h < q->count - q->inner; h++)
        numbers[q->halo[h]] = 0;
    return entries;
}

/* (d^2 - c^2) / sqrt(weight), where c of the d neighbours are a clique already. Of equal scores the
 * latest comes first. The bits of floats that are not negative sort as the floats do. */
static void set_score(struct quotient *q, int32_t i, int64_t clique)
{
    const float d = (float)q->variables[i].degree, c = (float)clique;
    const float score = (d - c) * (d + c) / sqrtf((float)q->weights[i]);
    int32_t bits;
    memcpy(&bits, &score, sizeof bits);
    heap_set(&q->heap, i, (int64_t)bits * ((int64_t)1 << 31) - q->step);
}

/* A variable of the halo lists only elements, at most one for each neighbour in the leaf. */
static void start_variables(struct worker *worker, struct quotient *q, const struct part *leaf,
                            int32_t *list, int64_t entries)
{
    const struct graph *graph = leaf->graph;
    for (int32_t i = 0; i < q->count; i++) {
        const int32_t v = i < q->inner ? part_vertex(leaf, i) : leaf->order[q->halo[i - q->inner]];
        q->weights[i] = graph->weights[v];
        q->remaining += q->weights[i];
        q->steps[i] = NONE;
        q->variables[i] = (struct variable){.next_merged = NONE, .last_merged = i};
    }
    int32_t *rooms = memset(q->gathered, 0, (size_t)q->count * sizeof *rooms);
    for (int32_t i = 0; i < q->inner; i++) {
        struct variable *variable = &q->variables[i];
        const int32_t v = part_vertex(leaf, i);
        variable->list = list;
        variable->length = (int32_t)(graph->starts[v + 1] - graph->starts[v]);
        for (int32_t k = 0; k < variable->length; k++, list++) {
            variable->degree += q->weights[*list];
            rooms[*list]++;
        }
        set_score(q, i, 0);
    }
    list = worker_scratch(worker, entries, sizeof *list);
    for (int32_t i = q->inner; i < q->count; list += rooms[i++])
        q->variables[i].list = list;
}

static struct quotient open_quotient(struct worker *worker, const struct part *leaf)
{
    struct quotient q = {0};
    int32_t *lists;
    const int64_t entries = read_leaf(worker, &q, leaf, &lists);
    q.variables = worker_scratch(worker, q.count, sizeof *q.variables);
    q.weights = worker_scratch(worker, q.count, sizeof *q.weights);
    q.steps = worker_scratch(worker, q.count, sizeof *q.steps);
    q.gathered = worker_scratch(worker, q.count + 1, sizeof *q.gathered);
    q.tags = worker_zeros(worker, (int64_t)q.count + q.inner, sizeof *q.tags);
    q.elements = worker_scratch(worker, q.inner, sizeof *q.elements);
    q.heap.entries = worker_scratch(worker, q.inner + 1, sizeof *q.heap.entries);
    q.heap.slots = worker_zeros(worker, q.inner, sizeof *q.heap.slots);
    while (q.bucket_mask < (uint32_t)q.inner)
        q.bucket_mask = 2 * q.bucket_mask + 1;
    q.buckets = worker_scratch(worker, (int64_t)q.bucket_mask + 1, sizeof *q.buckets);
    memset(q.buckets, NONE, ((size_t)q.bucket_mask + 1) * sizeof *q.buckets);
    start_variables(worker, &q, leaf, lists, entries);
    return q;
}

static int32_t gather(struct quotient *q, const int32_t *list, int32_t length, int32_t size)
{
    const int32_t step = q->step;
    for (int32_t k = 0; k < length; k++) {
        const int32_t i = list[k];
        q->gathered[size] = i;
        size += (q->weights[i] > 0) & (q->steps[i] != step);
        q->steps[i] = step;
    }
    return size;
}

/* L_p = the pivot's neighbours and its elements' members. Returns its size. */
static int32_t gather_element(struct quotient *q, int32_t pivot)
{
    const struct variable *p = &q->variables[pivot];
    int32_t size = 0;
    for (int32_t k = 0; k < p->elements; k++) {
        struct element *element = &q->elements[p->list[k]];
        if (element->weight > 0)
            size = gather(q, element->members, element->size, size);
        element->weight = 0;
    }
    return gather(q, p->list + p->elements, p->length - p->elements, size);
}

/* |L_e \ L_p| for each element e that meets L_p. It is not positive for an absorbed one. */
static void measure_outsides(struct quotient *q, int32_t size)
{
    const int32_t step = q->step;
    for (int32_t m = 0; m < size; m++) {
        const struct variable *variable = &q->variables[q->gathered[m]];
        const int32_t weight = q->weights[q->gathered[m]], count = variable->elements;
        for (int32_t k = 0; k < count; k++) {
            struct element *element = &q->elements[variable->list[k]];
            element->outside =
                (element->step == step ? element->outside : element->weight) - weight;
            element->step = step;
        }
    }
}

/* Drops from the list what L_p covers, and adds L_p. Returns a bound on the weight of the
 * variable's neighbours outside L_p. */
static int64_t update_list(struct quotient *q, struct variable *variable)
{
    int32_t *list = variable->list, length = 0;
    const int32_t step = q->step, old_elements = variable->elements, old_length = variable->length;
    int64_t outside = 0;
    uint32_t hash = 0;
    for (int32_t k = 0; k < old_elements; k++) {
        const int32_t e = list[k];
        struct element *element = &q->elements[e];
        const int32_t kept = -(element->outside > 0);
        element->weight &= kept;
        outside += element->outside & kept;
        hash += (uint32_t)(e & kept);
        list[length] = e;
        length -= kept;
    }
    const int32_t elements = length;
    for (int32_t k = old_elements; k < old_length; k++) {
        const int32_t j = list[k], kept = -((q->weights[j] > 0) & (q->steps[j] != step));
        outside += q->weights[j] & kept;
        hash += (uint32_t)(j & kept);
        list[length] = j;
        length -= kept;
    }
    if (length > elements)
        list[length] = list[elements];
    list[elements] = step;
    variable->elements = elements + 1;
    variable->length = length + 1;
    variable->hash = hash;
    return outside;
}

/* From now on i stands for j too. Returns j's weight. */
static int32_t merge(struct quotient *q, int32_t i, int32_t j)
{
    const int32_t weight = q->weights[j];
    q->variables[q->variables[i].last_merged].next_merged = j;
    q->variables[i].last_merged = q->variables[j].last_merged;
    q->weights[j] = 0;
    heap_remove(&q->heap, j);
    return weight;
}

static bool have_same_list(struct quotient *q, const struct variable *a, const struct variable *b)
{
    if (a->hash != b->hash || a->length != b->length || a->elements != b->elements)
        return false;
    q->tag++;
    for (int32_t k = 0; k < a->length; k++)
        q->tags[a->list[k] + (k < a->elements ? q->count : 0)] = q->tag;
    for (int32_t k = 0; k < b->length; k++)
        if (q->tags[b->list[k] + (k < b->elements ? q->count : 0)] != q->tag)
            return false;
    return true;
}

/* Merges i into an earlier member of L_p that has the same list, or else files it by its hash. */
static void merge_or_file(struct quotient *q, int32_t i)
{
    struct variable *variable = &q->variables[i];
    int32_t *bucket = &q->buckets[variable->hash & q->bucket_mask];
    for (int32_t j = *bucket; j != NONE; j = q->variables[j].next_in_bucket)
        if (have_same_list(q, variable, &q->variables[j])) {
            q->weights[j] += merge(q, j, i);
            return;
        }
    variable->next_in_bucket = *bucket;
    *bucket = i;
}

/* Keeps L_p without the variables that have gone, and scores its members. */
static void store_element(struct worker *worker, struct quotient *q, int32_t pivot, int32_t size)
{
    struct element *element = &q->elements[q->step];
    *element = (struct element){
        .members = worker_scratch(worker, size, sizeof(int32_t)), .pivot = pivot, .step = NONE};
    for (int32_t m = 0; m < size; m++) {
        const int32_t i = element->members[element->size] = q->gathered[m];
        element->size += q->weights[i] > 0;
        element->weight += q->weights[i];
    }
    for (int32_t m = 0; m < element->size; m++) {
        const int32_t i = element->members[m];
        if (i >= q->inner)
            continue;
        struct variable *variable = &q->variables[i];
        const int64_t clique = element->weight - q->weights[i];
        q->buckets[variable->hash & q->bucket_mask] = NONE;
        variable->degree =
            (int32_t)smaller(variable->degree + clique, q->remaining - q->weights[i]);
        set_score(q, i, clique);
    }
}

/* Members of L_p without other neighbours are eliminated with the pivot. */
static void eliminate_pivot(struct worker *worker, struct quotient *q, struct contribution *result)
{
    const int32_t pivot = heap_pop(&q->heap);
    int64_t columns = q->weights[pivot];
    q->weights[pivot] = 0;
    const int32_t size = gather_element(q, pivot);
    measure_outsides(q, size);
    for (int32_t m = 0; m < size; m++) {
        const int32_t i = q->gathered[m];
        struct variable *variable = &q->variables[i];
        const int64_t outside = update_list(q, variable);
        if (i >= q->inner)
            continue;
        variable->degree = (int32_t)smaller(variable->degree, outside);
        if (outside == 0)
            columns += merge(q, pivot, i);
        else
            merge_or_file(q, i);
    }
    q->remaining -= columns;
    store_element(worker, q, pivot, size);
    count_supernode(result, columns, q->elements[q->step++].weight);
}

/* Rearranges the leaf in a postorder of its elimination tree, which changes no count. An element's
 * parent is the first step that eliminates one of its members. */
static void place_in_postorder(struct worker *worker, struct quotient *q, const struct part *leaf)
{
    const int32_t root = q->step;
    int32_t *parents = worker_scratch(worker, root, sizeof *parents);
    int32_t *sizes = worker_zeros(worker, root + 1, sizeof *sizes);
    int32_t *ends = worker_scratch(worker, root + 1, sizeof *ends), *vertices = q->gathered;
    for (int32_t i = 0; i < q->count; i++)
        q->steps[i] = root;
    for (int32_t e = 0; e < root; e++)
        for (int32_t i = q->elements[e].pivot; i != NONE; i = q->variables[i].next_merged) {
            q->steps[i] = e;
            vertices[i] = part_vertex(leaf, i);
        }
    for (int32_t i = 0; i < q->inner; i++)
        sizes[q->steps[i]]++;
    for (int32_t e = 0; e < root; e++) {
        parents[e] = root;
        for (int32_t m = 0; m < q->elements[e].size; m++)
            parents[e] = (int32_t)smaller(parents[e], q->steps[q->elements[e].members[m]]);
        sizes[parents[e]] += sizes[e];
    }
    ends[root] = q->inner;
    for (int32_t e = root - 1; e >= 0; e--) {
        ends[e] = ends[parents[e]];
        ends[parents[e]] -= sizes[e];
        for (int32_t i = q->elements[e].pivot; i != NONE; i = q->variables[i].next_merged)
            ends[e]--;
        for (int32_t i = q->elements[e].pivot, at = ends[e]; i != NONE;
             i = q->variables[i].next_merged)
            part_place(leaf, at++, vertices[i]);
    }
}

/* The elements that are left hold only the halo. */
static void export_elements(struct worker *worker, const struct quotient *q,
                            struct contribution *result)
{
    for (int32_t e = 0; e < q->step; e++)
        result->length += q->elements[e].weight > 0 ? q->elements[e].size + 1 : 0;
    int32_t *out = result->elements = worker_allocate(worker, result->length, sizeof *out);
    for (int32_t e = 0; e < q->step; e++) {
        const struct element *element = &q->elements[e];
        if (element->weight == 0)
            continue;
        *out++ = element->size;
        for (int32_t m = 0; m < element->size; m++)
            *out++ = q->halo[element->members[m] - q->inner];
    }
}

struct contribution eliminate_leaf(struct worker *worker, const struct part *leaf)
{
    struct contribution result = {0};
    struct quotient q = open_quotient(worker, leaf);
    while (q.heap.count > 0)
        eliminate_pivot(worker, &q, &result);
    place_in_postorder(worker, &q, leaf);
    export_elements(worker, &q, &result);
    return result;
}
