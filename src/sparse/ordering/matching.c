/* A maximum-product matching by shortest augmenting paths (Duff and Koster's method, MC64).
 *
 * It is the assignment of least cost c_ij = -log2 |a_ij|. Duals u and v keep every reduced cost
 * c_ij - u_i - v_j at or above 0, and at 0 on the matching. Costs are integers, so that ties are
 * exact, and the diagonal wins them by one unit. All is on one host thread, without communication.
 *
 * On some matrices, such as random ones and central differences of convection, each of the last
 * searches covers most of the graph. Bertsekas's auction then matches the rows that are left. It
 * allows the matching a reduced cost of epsilon, and Goldberg's global updates guide it.
 */
#include "sparse/ordering/matching.h"

#include "sparse/ordering/heap.h"

enum { NONE = -1 };
static const int64_t epsilon = 1 << 21; /* an eighth of a bit */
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
    /* The costs by columns, which only a global update needs. */
    int64_t *column_starts, *column_costs;
    int32_t *column_rows;
};

static int64_t cost_of(const struct weighted_rows *rows, int32_t i, int64_t entry)
{
    return -(int64_t)(rows->sizes[entry] * 0x1p24F) - (rows->columns[entry] == i);
}

static int64_t reduced_cost(const struct matcher *a, int32_t i, int64_t entry)
{
    return cost_of(a->rows, i, entry) - a->row_duals[i] - a->columns[a->rows->columns[entry]].dual;
}

/* w_j = min_i c_ij / 2, u_i = min_j (c_ij - w_j), v_j = min_i (c_ij - u_i). Starting from w treats
 * rows and columns alike, so that in a saddle point a constraint's row and column prefer the same
 * unknown, and the path between them is short. The distances hold 2 w meanwhile. */
static void start_duals(struct matcher *a)
{
    const struct weighted_rows *rows = a->rows;
    for (int32_t j = 0; j < rows->n; j++)
        a->columns[j] = (struct column){unreached, unreached, NONE, NONE};
    for (int32_t i = 0; i < rows->n; i++)
        for (int64_t k = rows->starts[i]; k < rows->starts[i + 1]; k++) {
            struct column *column = &a->columns[rows->columns[k]];
            column->distance = smaller(column->distance, cost_of(rows, i, k));
        }
    for (int32_t i = 0; i < rows->n; i++) {
        int64_t least = unreached;
        for (int64_t k = rows->starts[i]; k < rows->starts[i + 1]; k++)
            least = smaller(least, cost_of(rows, i, k) - a->columns[rows->columns[k]].distance / 2);
        a->row_duals[i] = least;
        for (int64_t k = rows->starts[i]; k < rows->starts[i + 1]; k++) {
            struct column *column = &a->columns[rows->columns[k]];
            column->dual = smaller(column->dual, cost_of(rows, i, k) - least);
        }
    }
    for (int32_t j = 0; j < rows->n; j++)
        a->columns[j].distance = unreached;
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

/* Returns false if it gives up, because long searches have added up. */
static bool augment_all(struct matcher *a)
{
    enum { SHORT_SEARCH = 200, ALWAYS_AFFORDABLE = 1000000 }; /* in settled columns */
    int64_t budget = (int64_t)a->rows->n + ALWAYS_AFFORDABLE;
    for (int32_t i = 0; i < a->rows->n; i++) {
        if (a->targets[i] != NONE)
            continue;
        if (budget < 0)
            return false;
        augment(a, i);
        budget -= larger(a->settled_count - SHORT_SEARCH, 0);
    }
    return true;
}

static bool transpose(struct matcher *a, struct scope *scope)
{
    const struct weighted_rows *rows = a->rows;
    const int64_t entries = rows->starts[rows->n];
    a->column_rows = scope_host(scope, entries, sizeof *a->column_rows);
    a->column_costs = scope_host(scope, entries, sizeof *a->column_costs);
    int64_t *starts = a->column_starts = scope_host(scope, (int64_t)rows->n + 2, sizeof *starts);
    if (!starts)
        return false;
    for (int64_t k = 0; k < entries; k++)
        starts[rows->columns[k] + 2]++;
    for (int32_t j = 0; j < rows->n; j++)
        starts[j + 2] += starts[j + 1];
    for (int32_t i = 0; i < rows->n; i++)
        for (int64_t k = rows->starts[i]; k < rows->starts[i + 1]; k++) {
            const int64_t at = starts[rows->columns[k] + 1]++;
            a->column_rows[at] = i;
            a->column_costs[at] = cost_of(rows, i, k);
        }
    return true;
}

/* Lowers v_j by the column's distance from a free one, and offers that way to its rows. */
static void relax_column(struct matcher *a, int32_t j, int64_t distance)
{
    struct column *column = &a->columns[j];
    column->dual -= distance;
    column->distance = unreached;
    for (int64_t k = a->column_starts[j]; k < a->column_starts[j + 1]; k++) {
        const int32_t i = a->column_rows[k];
        if (a->settled[i])
            continue;
        const int64_t through = a->column_costs[k] - a->row_duals[i] - column->dual;
        if (!heap_holds(&a->heap, i) || through < a->heap.entries[a->heap.slots[i]].key)
            heap_set(&a->heap, i, through);
    }
}

/* Dijkstra's search backwards from all free columns. It moves the duals so that each row's best bid
 * lies on a shortest path to one, and finds the dead ends. `settled` holds a flag for each row. */
static void update_globally(struct matcher *a)
{
    for (int32_t i = 0; i < a->rows->n; i++) {
        a->settled[i] = false;
        a->columns[i].distance = dead_end;
    }
    for (int32_t j = 0; j < a->rows->n; j++)
        if (a->columns[j].row == NONE)
            relax_column(a, j, 0);
    while (a->heap.count > 0) {
        const int64_t distance = heap_top(&a->heap).key;
        const int32_t i = heap_pop(&a->heap);
        a->settled[i] = true;
        a->row_duals[i] += distance;
        if (a->targets[i] != NONE)
            relax_column(a, a->targets[i], distance);
    }
}

/* The free row takes its best column, and lowers v_j until that is worse than its second best by
 * epsilon. Returns the row that loses the column, if any. */
static int32_t bid(struct matcher *a, int32_t i)
{
    const struct weighted_rows *rows = a->rows;
    int64_t first = unreached, second = unreached;
    struct column *best = NULL;
    for (int64_t k = rows->starts[i]; k < rows->starts[i + 1]; k++) {
        struct column *column = &a->columns[rows->columns[k]];
        if (column->distance == dead_end)
            continue;
        const int64_t value = cost_of(rows, i, k) - column->dual;
        second = smaller(second, larger(first, value));
        best = value < first ? column : best;
        first = smaller(first, value);
    }
    if (!best)
        return NONE;
    if (second == unreached) {
        best->distance = dead_end;
        second = first;
    }
    best->dual -= second - first + epsilon;
    a->row_duals[i] = second;
    const int32_t displaced = best->row;
    best->row = i;
    a->targets[i] = (int32_t)(best - a->columns);
    if (displaced != NONE)
        a->targets[displaced] = NONE;
    return displaced;
}

static void run_auction(struct matcher *a, struct scope *scope)
{
    enum { BIDS_PER_UPDATE = 3 }; /* and row */
    const int32_t n = a->rows->n;
    int32_t *bidders = scope_host(scope, n, sizeof *bidders), count = 0;
    if (!transpose(a, scope))
        return;
    for (int32_t i = 0; i < n; i++)
        if (a->targets[i] == NONE)
            bidders[count++] = i;
        else
            a->row_duals[i] -= epsilon;
    for (int64_t bids = 0; count > 0;) {
        if (bids <= 0) {
            update_globally(a);
            bids = BIDS_PER_UPDATE * (int64_t)n;
        }
        bids -= count;
        const int32_t round = count;
        count = 0;
        for (int32_t k = 0; k < round; k++) {
            bidders[count] = bid(a, bidders[k]);
            count += bidders[count] != NONE;
        }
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
        if (!augment_all(&a))
            run_auction(&a, &scope);
        left_out = complete_permutation(&a);
    }
    scope_close(&scope);
    return left_out;
}
