/* Creating a matrix on the owners, wrapping the caller's arrays as one, and views of either. */
#include "dense/api/handle.h"

#include "core/checks.h"
#include "core/hash.h"
#include "dense/layout/grid.h"

/* Extents stay below this, so that sums and products with a block size cannot overflow. */
#define EXTENT_LIMIT ((int64_t)1 << 40)

hoist_status hoist_dense_destroy(hoist_dense *matrix)
{
    if (matrix)
        context_await_tasks(matrix->context);
    if (!matrix || --matrix->references > 0)
        return HOIST_OK;
    hoist_dense *parent = matrix->parent;
    scope_close(&matrix->scope);
    context_free_object(matrix->context, matrix);
    return hoist_dense_destroy(parent);
}

static hoist_dense *begin_handle(hoist_context *context, hoist_type type, hoist_dense **result)
{
    if (!result)
        fault_set(&context->fault, HOIST_ERROR_ARGUMENT, "the place for the new matrix is NULL");
    check_type(&context->fault, "type", type);
    hoist_dense *matrix = context_new_object(context, sizeof *matrix);
    if (matrix)
        *matrix = (hoist_dense){.references = 1,
                                .context = context,
                                .scope = context_scope(context),
                                .tiles = {.type = type, .own = {-1, -1}}};
    return matrix;
}

static hoist_status end_handle(struct call call, hoist_dense *matrix, hoist_dense **result)
{
    const hoist_status status = call_leave(call);
    if (status != HOIST_OK)
        hoist_dense_destroy(matrix);
    if (result)
        *result = status == HOIST_OK ? matrix : NULL;
    return status;
}

static void allocate_on_owners(hoist_dense *matrix, const hoist_dense_shape *shape)
{
    const hoist_context *context = matrix->context;
    const int teams = context->binding.teams, team = context->binding.team;
    const int64_t lengths[2] = {shape->rows, shape->columns};
    const int64_t block = shape->block ? shape->block : default_block(context);
    int grid[2] = {shape->grid_rows, shape->grid_columns};
    struct tiles *t = &matrix->tiles;
    struct holder *holders = scope_host(&matrix->scope, teams, sizeof *holders);
    if (grid[0] == 0)
        choose_grid(teams, shape->rows, shape->columns, grid);
    for (int i = 0; holders && i < teams; i++)
        holders[i] = (struct holder){i, 0};
    for (int dim = 0; dim < 2; dim++)
        t->axes[dim] = (struct axis){.length = lengths[dim], .block = block, .count = grid[dim]};
    t->holders = holders;
    t->most_per_team = 1;
    t->resident = true;
    t->memory = HOIST_DEVICE;
    if (!context->owners)
        return;
    t->own[0] = team % grid[0];
    t->own[1] = team / grid[0];
    const struct block local = tiles_local(t);
    t->leading = aligned_leading(local.rows);
    /* Cut from a spare chunk, the matrix would hold down more of a budget than its size. */
    if (context->owners->gpu.memory.limit > 0)
        pool_trim(&context->owners->gpu.memory);
    t->data = scope_zeros(&matrix->scope, local.columns, t->leading * scalar_bytes(t->type));
}

hoist_status hoist_dense_create(hoist_context *context, hoist_type type,
                                const hoist_dense_shape *shape, hoist_dense **matrix)
{
    if (!context)
        return report_null(__func__, "context");
    const struct call call = call_enter(context, __func__);
    struct fault *fault = &context->fault;
    hoist_dense *made = begin_handle(context, type, matrix);
    if (check_struct(fault, "shape", shape, sizeof *shape) && made) {
        check_extent(fault, "rows", shape->rows, 0, EXTENT_LIMIT);
        check_extent(fault, "columns", shape->columns, 0, EXTENT_LIMIT);
        check_extent(fault, "block", shape->block, 0, EXTENT_LIMIT);
        if ((shape->grid_rows || shape->grid_columns) &&
            (shape->grid_rows < 1 ||
             (int64_t)shape->grid_rows * shape->grid_columns != context->binding.teams))
            fault_set(fault, HOIST_ERROR_ARGUMENT,
                      "the grid is %d by %d, but the context has %d teams", shape->grid_rows,
                      shape->grid_columns, context->binding.teams);
        made->hash = HASH_OF(type, shape->rows, shape->columns, shape->block, shape->grid_rows);
    }
    if (context_agree_on(context,
                         (struct consensus){made ? made->hash : 0, "the matrix's type or shape"}) &&
        made)
        allocate_on_owners(made, shape);
    return end_handle(call, made, matrix);
}

/* What each rank tells the others about a layout. */
struct rank_layout {
    int64_t slab, row, column, team, team_rank;
};

/* Fills the axes, apart from the starts of slabs, and this rank's position. Returns their hash. */
static uint64_t read_layout(const hoist_context *context, const hoist_layout *layout,
                            struct tiles *t, struct fault *fault)
{
    const int64_t lengths[2] = {layout->rows, layout->columns},
                  firsts[2] = {layout->first_row, layout->first_column};
    const int64_t blocks[2] = {layout->row_block, layout->column_block};
    const int grid[2] = {layout->grid_rows, layout->grid_columns},
              sources[2] = {layout->source_row, layout->source_column};
    const int own[2] = {layout->grid_row, layout->grid_column};
    const bool single = layout->kind == HOIST_ONE_RANK;
    uint64_t hash = HASH_OF(t->type, layout->kind, single ? layout->root : 0);
    check_extent(fault, "kind", layout->kind, 0, HOIST_ONE_RANK);
    check_extent(fault, "root", single ? layout->root : 0, 0, context->size - 1);
    for (int dim = 0; dim < 2; dim++) {
        struct axis *axis = &t->axes[dim];
        const bool sliced = layout->kind == (dim ? HOIST_COLUMN_SLABS : HOIST_ROW_SLABS);
        *axis = (struct axis){
            .length = lengths[dim], .block = WHOLE_AXIS, .count = sliced ? context->size : 1};
        t->own[dim] = sliced ? context->rank : (single && context->rank != layout->root ? -1 : 0);
        check_extent(fault, dim ? "columns" : "rows", lengths[dim], 0, EXTENT_LIMIT);
        check_extent(fault, "slab", sliced ? layout->slab : 0, 0, lengths[dim]);
        if (layout->kind == HOIST_BLOCK_CYCLIC) {
            *axis = (struct axis){firsts[dim], lengths[dim], blocks[dim], grid[dim],
                                  .source = sources[dim]};
            t->own[dim] = own[dim];
            check_extent(fault, dim ? "grid_columns" : "grid_rows", grid[dim], 1,
                         dim ? context->size / larger(grid[0], 1) : context->size);
            check_extent(fault, dim ? "column_block" : "row_block", blocks[dim], 1, EXTENT_LIMIT);
            check_extent(fault, dim ? "first_column" : "first_row", firsts[dim], 0, EXTENT_LIMIT);
            check_extent(fault, dim ? "source_column" : "source_row", sources[dim], 0,
                         grid[dim] - 1);
            check_extent(fault, dim ? "grid_column" : "grid_row", own[dim], own[0] < 0 ? -1 : 0,
                         own[0] < 0 ? -1 : grid[dim] - 1);
        }
        hash = HASH_OF((int64_t)hash, axis->first, axis->length, axis->block, axis->count,
                       axis->source);
    }
    return hash;
}

static void place_ranks(hoist_dense *matrix, const struct rank_layout *ranks,
                        hoist_layout_kind kind)
{
    hoist_context *context = matrix->context;
    struct tiles *t = &matrix->tiles;
    const int positions = t->axes[0].count * t->axes[1].count;
    const bool sliced = kind == HOIST_ROW_SLABS || kind == HOIST_COLUMN_SLABS;
    struct holder *holders = scope_host(&matrix->scope, positions, sizeof *holders);
    int64_t *starts = scope_host(&matrix->scope, sliced ? context->size + 1 : 0, sizeof *starts);
    int *counts = scope_host(&matrix->scope, positions + context->binding.teams, sizeof *counts);
    if (!counts)
        return;
    for (int rank = 0; rank < context->size; rank++) {
        const struct rank_layout other = ranks[rank];
        if (sliced)
            starts[rank + 1] = starts[rank] + other.slab;
        if (other.row < 0)
            continue;
        holders[other.row + other.column * t->axes[0].count] =
            (struct holder){(int)other.team, (int)other.team_rank};
        counts[other.row + other.column * t->axes[0].count]++;
        t->most_per_team = (int)larger(t->most_per_team, ++counts[positions + other.team]);
    }
    for (int at = 0; at < positions; at++)
        if (counts[at] != 1)
            fault_set_verbatim(&context->fault, HOIST_ERROR_ARGUMENT,
                               "%d ranks are at position (%d, %d) of the grid", counts[at],
                               at % t->axes[0].count, at / t->axes[0].count);
    struct axis *cut = &t->axes[kind == HOIST_COLUMN_SLABS];
    if (sliced && starts[context->size] != cut->length)
        fault_set_verbatim(&context->fault, HOIST_ERROR_ARGUMENT,
                           "the slabs add up to %lld, but the matrix has %lld %s",
                           (long long)starts[context->size], (long long)cut->length,
                           kind == HOIST_ROW_SLABS ? "rows" : "columns");
    cut->starts = sliced ? starts : NULL;
    t->holders = holders;
    scope_free(&matrix->scope, counts);
}

/* Checks the caller's array, and returns whether kernels and the BLAS can work on it where it is.
 */
static bool adopt_array(hoist_dense *matrix, const hoist_layout *layout, void *array)
{
    hoist_context *context = matrix->context;
    struct tiles whole = matrix->tiles, *t = &matrix->tiles;
    if (t->own[0] < 0)
        return true;
    for (int dim = 0; dim < 2; dim++) {
        whole.axes[dim].length += whole.axes[dim].first;
        whole.axes[dim].first = 0;
    }
    const struct block reach = tiles_local(&whole), own = tiles_local(t);
    const bool holds = own.rows > 0 && own.columns > 0;
    if (holds) {
        check_extent(&context->fault, "leading", layout->leading, reach.rows,
                     INT64_MAX / 32 / reach.columns);
        team_check_array(&context->team, "the matrix's array", array, 1, layout->memory);
    }
    if (faulted(&context->fault))
        return false;
    whole.data = holds ? array : NULL;
    whole.leading = holds ? layout->leading : larger(reach.rows, 1);
    whole.memory = holds ? layout->memory : HOIST_HOST;
    *t = tiles_part(whole, t->axes[0].first, whole.axes[0].length, t->axes[1].first,
                    whole.axes[1].length);
    const struct gpu_queue *queue = context->owners ? context->owners->queue : NULL;
    return queue &&
           (!holds || (layout->memory == HOIST_DEVICE &&
                       queue->backend->runtime->locate(queue->checking, array) == queue->device &&
                       (uintptr_t)array % (uintptr_t)scalar_bytes(t->type) == 0 &&
                       layout->leading <= INT32_MAX));
}

hoist_status hoist_dense_wrap(hoist_context *context, hoist_type type, const hoist_layout *layout,
                              void *local, hoist_dense **matrix)
{
    if (!context)
        return report_null(__func__, "context");
    const struct call call = call_enter(context, __func__);
    hoist_dense *made = begin_handle(context, type, matrix);
    struct rank_layout *ranks =
        made ? scope_host(&made->scope, context->size, sizeof *ranks) : NULL;
    if (check_struct(&context->fault, "layout", layout, sizeof *layout) && made)
        made->hash = read_layout(context, layout, &made->tiles, &context->fault);
    if (!context_agree_on(
            context, (struct consensus){made ? made->hash : 0, "the matrix's type or layout"}) ||
        !made)
        return end_handle(call, made, matrix);

    const struct rank_layout own = {layout->slab, made->tiles.own[0], made->tiles.own[1],
                                    context->binding.team, context->team.rank};
    comm_allgather(context->comm, &own, sizeof own, ranks);
    place_ranks(made, ranks, layout->kind);
    scope_free(&made->scope, ranks);
    int everywhere[2] = {!faulted(&context->fault) && adopt_array(made, layout, local)};
    everywhere[1] = made->tiles.memory == HOIST_HOST;
    comm_allreduce(context->comm, everywhere, 2, MPI_INT, MPI_MIN);
    made->tiles.resident = everywhere[0];
    made->tiles.any_on_device = !everywhere[1];
    return end_handle(call, made, matrix);
}

hoist_status hoist_dense_view(hoist_dense *matrix, hoist_range range, hoist_dense **view)
{
    if (!matrix)
        return report_null(__func__, "matrix");
    hoist_context *context = matrix->context;
    const struct call call = call_enter(context, __func__);
    hoist_dense *made = begin_handle(context, matrix->tiles.type, view);
    const uint64_t hash = dense_check_range(&context->fault, matrix, range);
    if (context_agree_on(context, (struct consensus){hash, "the matrix or the range"}) && made) {
        made->tiles = dense_range(matrix, range);
        made->hash = hash;
        made->parent = matrix;
        matrix->references++;
    }
    return end_handle(call, made, view);
}

uint64_t dense_check_range(struct fault *fault, const hoist_dense *matrix, hoist_range range)
{
    const struct tiles *t = &matrix->tiles;
    check_extent(fault, "first_row", range.first_row, 0, tiles_rows(t));
    check_extent(fault, "first_column", range.first_column, 0, tiles_columns(t));
    if (!faulted(fault)) {
        check_extent(fault, "the range's rows", range.rows, 0, tiles_rows(t) - range.first_row);
        check_extent(fault, "the range's columns", range.columns, 0,
                     tiles_columns(t) - range.first_column);
    }
    return HASH_OF((int64_t)matrix->hash, range.first_row, range.first_column, range.rows,
                   range.columns);
}

struct tiles dense_range(const hoist_dense *matrix, hoist_range range)
{
    return tiles_part(matrix->tiles, range.first_row, range.first_row + range.rows,
                      range.first_column, range.first_column + range.columns);
}
