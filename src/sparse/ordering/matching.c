/* A maximum-product matching by shortest augmenting paths (Duff and Koster's method, MC64).
 *
 * It is the assignment of least cost c_ij = -log2 |a_ij|. Duals u and v keep every reduced cost
 * c_ij - u_i - v_j at or above 0, and at 0 on the matching. Costs are integers, so that ties are
 * exact, and the diagonal wins them by one unit. All is on one host thread, without communication.
 */
#include "sparse/ordering/matching.h"

#include "sparse/ordering/heap.h"

enum { NONE = -1 };
static const int64_t unreached = INT64_MAX;
/* The distance of a column from which no path leads to a free one, now or later. */
static const int64_t dead_end = INT64_MIN;

struct column {
    int64_t dual, distance;
    int32_t row;    /* to which it is matched */
    int32_t parent; /* the row from which the search reached it */
};

struct matcher {
    const struct weighted_rows *rows;
    int32_t *targets;
    int64_t *row_duals;
    struct column *columns;
    /* Dijkstra's search. Columns at the current distance skip the heap and go to `settled`. */
    struct heap heap;
    int32_t *settled, settled_count;
    int32_t nearest_free;
    int64_t shortest;
};

static int64_t cost_of(const struct weighted_rows *rows, int32_t i, int64_t entry)
{
    return -(int64_t)(rows->sizes[entry] * 0x1p24F) - (rows->columns[entry] == i);
}

static int64_t reduced_cost(const struct matcher *a, int32_t i, int64_t entry)
{
    return cost_of(a->rows, i, entry) - a->row_duals[i] - a->columns[a->rows->columns[entry]].dual;
}

/* u_i = min_j c_ij, v_j = min_i (c_ij - u_i) */
static void start_duals(struct matcher *a)
{
    const struct weighted_rows *rows = a->rows;
    for (int32_t j = 0; j < rows->n; j++)
        a->columns[j] = (struct column){unreached, unreached, NONE, NONE};
    for (int32_t i = 0; i < rows->n; i++) {
        int64_t least = unreached;
        for (int64_t k = rows->starts[i]; k < rows->starts[i + 1]; k++)
            least = smaller(least, cost_of(rows, i, k));
        a->row_duals[i] = least;
        for (int64_t k = rows->starts[i]; k < rows->starts[i + 1]; k++) {
            struct column *column = &a->columns[rows->columns[k]];
            column->dual = smaller(column->dual, cost_of(rows, i, k) - least);
        }
    }
}

/* Gives each row a free column of reduced cost 0, if it has one. */
static void match_greedily(struct matcher *a)
{
    const struct weighted_rows *rows = a->rows;
    for (int32_t i = 0; i < rows->n; i++) {
        int32_t target = NONE;
        for (int64_t k = rows->starts[i]; k < rows->starts[i + 1] && target == NONE; k++)
            if (a->columns[rows->columns[k]].row == NONE && reduced_cost(a, i, k) == 0)
                target = rows->columns[k];
        a->targets[i] = target;
        if (target != NONE)
            a->columns[target].row = i;
    }
}

static void relax_row(struct matcher *a, int32_t i, int64_t distance)
{
    for (int64_t k = a->rows->starts[i]; k < a->rows->starts[i + 1]; k++) {
        const int32_t j = a->rows->columns[k];
        struct column *column = &a->columns[j];
        const int64_t through = distance + reduced_cost(a, i, k);
        if (through >= a->shortest || through >= column->distance)
            continue;
        column->parent = i;
        if (column->row == NONE) {
            a->shortest = through;
            a->nearest_free = j;
            continue;
        }
        column->distance = through;
        if (through > distance) {
            heap_set(&a->heap, j, through);
        } else {
            heap_remove(&a->heap, j);
            a->settled[a->settled_count++] = j;
        }
    }
}

static void find_shortest_path(struct matcher *a, int32_t root)
{
    a->settled_count = 0;
    a->nearest_free = NONE;
    a->shortest = unreached;
    relax_row(a, root, 0);
    for (int32_t next = 0; next < a->settled_count || a->heap.count > 0; next++) {
        if (next == a->settled_count)
            a->settled[a->settled_count++] = heap_pop(&a->heap);
        const struct column *column = &a->columns[a->settled[next]];
        if (column->distance >= a->shortest)
            break;
        relax_row(a, column->row, column->distance);
    }
    for (int32_t slot = 1; slot <= a->heap.count; slot++)
        a->columns[a->heap.entries[slot].item].distance = unreached;
    heap_clear(&a->heap);
}

/* Matches the free row `root`, if any matching holds it beside the rows that are matched. */
static void augment(struct matcher *a, int32_t root)
{
    find_shortest_path(a, root);
    if (a->nearest_free == NONE) {
        for (int32_t k = 0; k < a->settled_count; k++)
            a->columns[a->settled[k]].distance = dead_end;
        return;
    }
    /* v_j -= shortest - d_j where that is positive, and the u of j's row rises by as much */
    a->row_duals[root] += a->shortest;
    for (int32_t k = 0; k < a->settled_count; k++) {
        struct column *column = &a->columns[a->settled[k]];
        const int64_t slack = larger(a->shortest - column->distance, 0);
        column->dual -= slack;
        a->row_duals[column->row] += slack;
        column->distance = unreached;
    }
    for (int32_t j = a->nearest_free; j != NONE;) {
        const int32_t i = a->columns[j].parent, released = a->targets[i];
        a->columns[j].row = i;
        a->targets[i] = j;
        j = released;
    }
}

/* Gives the free columns to the free rows, and returns the first of those. */
static int32_t complete_permutation(struct matcher *a)
{
    int32_t first = NONE;
    for (int32_t i = 0, j = 0; i < a->rows->n; i++) {
        if (a->targets[i] != NONE)
            continue;
        while (a->columns[j].row != NONE)
            j++;
        a->targets[i] = j++;
        first = first == NONE ? i : first;
    }
    return first;
}

int32_t match_rows(const struct weighted_rows *rows, int32_t *targets, struct fault *fault)
{
    struct scope scope = {.fault = fault};
    const int64_t n = rows->n;
    struct matcher a = {.rows = rows, .targets = targets};
    a.row_duals = scope_host(&scope, n, sizeof *a.row_duals);
    a.columns = scope_host(&scope, n, sizeof *a.columns);
    a.heap.entries = scope_host(&scope, n + 1, sizeof *a.heap.entries);
    a.heap.slots = scope_host(&scope, n, sizeof *a.heap.slots);
    a.settled = scope_host(&scope, n, sizeof *a.settled);
    int32_t left_out = NONE;
    if (!faulted(fault)) {
        start_duals(&a);
        match_greedily(&a);
        for (int32_t i = 0; i < n; i++)
            if (targets[i] == NONE)
                augment(&a, i);
        left_out = complete_permutation(&a);
    }
    scope_close(&scope);
    return left_out;
}
