/* Row swaps, composed on the host and applied as one permutation. The rows that move are packed,
 * exchanged once within each grid column, and unpacked. With one grid row nothing is sent. */
#include "dense/blas/swaps.h"

#include "dense/workspace/grid_exchange.h"
#include "gpu/kernels/dense/table.h"

#include <string.h>

struct swap_buffers reserve_swaps(struct workspace_plan *plan, struct dense_workspace *ws)
{
    const int64_t size = scalar_bytes(ws->type), rows = ws->most_rows,
                  grid_rows = ws->work.axes[0].count;
    struct swap_buffers buffers = {.capacity = larger(2 * ws->block * ws->most_columns, rows)};
    buffers.outgoing = plan_reserve(plan, buffers.capacity, size);
    buffers.incoming = plan_reserve_if(plan, grid_rows > 1, buffers.capacity, size);
    buffers.lists = plan_reserve(plan, 2 * rows, sizeof *buffers.lists);
    if (plan->scope)
        buffers.host = scope_host(plan->scope, 2 * (tiles_rows(&ws->work) + rows + grid_rows + 2),
                                  sizeof *buffers.host);
    ws->message_entries = larger(ws->message_entries, buffers.capacity);
    return buffers;
}

/* This owner's rows that leave and those that are filled, each grouped by the other process. */
struct row_moves {
    int64_t count;
    int64_t *starts[2], *lists[2];
};

/* shift[i], which is zero between calls, says how far away row i's new contents lie. Only touched
 * rows are visited, so a panel's swaps cost nothing per row of the matrix. */
static void compose_swaps(int64_t *shift, const int64_t *pivots, int64_t begin, int64_t end,
                          bool undo)
{
    for (int64_t step = begin; step < end; step++) {
        const int64_t i = undo ? begin + end - 1 - step : step, j = pivots[i] - 1,
                      from_i = i + shift[i];
        shift[i] = j + shift[j] - i;
        shift[j] = from_i - j;
    }
}

/* With one grid row every move stays, so nothing need be sorted. */
static void list_own_moves(const struct row_moves *moves, const int64_t *moved,
                           const int64_t *shift, int64_t mark)
{
    for (int64_t k = 0; k < moves->count; k++) {
        moves->lists[0][k] = moved[k] + shift[moved[k]] - mark;
        moves->lists[1][k] = moved[k];
    }
    for (int dim = 0; dim < 2; dim++)
        moves->starts[dim][1] = moves->count;
}

static struct row_moves list_moves(struct dense_workspace *ws, const struct swap_buffers *buffers,
                                   const struct tiles *t, const int64_t *pivots, int64_t begin,
                                   int64_t end, bool undo)
{
    const struct axis *axis = &t->axes[0];
    const int64_t all_rows = tiles_rows(&ws->work), own_rows = own_before(t, 0, axis->length);
    int64_t *shift = buffers->host, *moved = shift + all_rows, *starts = moved + all_rows;
    struct row_moves moves = {
        0, {starts, starts + axis->count + 2}, {starts + 2 * (int64_t)(axis->count + 2)}};
    compose_swaps(shift, pivots, begin, end, undo);
    /* A row is listed once: a mark past any real shift says that it has been. */
    const int64_t mark = 4 * all_rows;
    for (int64_t k = begin; k < 2 * end - begin; k++) {
        const int64_t row = k < end ? k : pivots[k - end + begin] - 1;
        if (shift[row] != 0 && shift[row] < all_rows) {
            moved[moves.count++] = row;
            shift[row] += mark;
        }
    }
    moves.lists[1] = moves.lists[0] + smaller(own_rows, moves.count);
    memset(starts, 0, 2 * (size_t)(axis->count + 2) * sizeof *starts);
    if (axis->count == 1)
        list_own_moves(&moves, moved, shift, mark);
    for (int pass = 0; axis->count > 1 && pass < 2; pass++) {
        for (int64_t k = 0; k < 2 * moves.count; k++) {
            const int64_t rows[2] = {moved[k / 2] + shift[moved[k / 2]] - mark, moved[k / 2]},
                          end_of_move = k % 2;
            if (!owns(t, 0, rows[end_of_move]))
                continue;
            int64_t *next =
                &moves.starts[end_of_move][axis_holder(axis, rows[!end_of_move]) + 2 - pass];
            if (pass == 1)
                moves.lists[end_of_move][*next] = own_before(t, 0, rows[end_of_move]);
            ++*next;
        }
        for (int p = 0; pass == 0 && p < 2 * axis->count; p++)
            moves.starts[p % 2][p / 2 + 2] += moves.starts[p % 2][p / 2 + 1];
    }
    for (int64_t k = 0; k < moves.count; k++)
        shift[moved[k]] = 0;
    return moves;
}

/* Packs the rows that go to a process, or unpacks those that come from it. Rows that stay with this
 * owner never leave the outgoing buffer. */
static void copy_rows(struct dense_workspace *ws, const struct swap_buffers *buffers,
                      const struct row_moves *moves, struct block local, int process, bool unpack)
{
    const bool stays = process == ws->work.own[0];
    const int64_t *start = &moves->starts[unpack][process], count = start[1] - start[0];
    const int64_t *list = ELEMENT(buffers->lists, moves->lists[unpack] - moves->lists[0] + *start);
    const int64_t offset =
        (stays ? moves->starts[0][process] : *start) * local.columns * scalar_bytes(ws->type);
    void *packed = advance(unpack && !stays ? buffers->incoming : buffers->outgoing, offset);
    GPU_RUN_DENSE(ws->main, ws->type, copy_entries, .to = unpack ? local.data : packed,
                  .from = unpack ? packed : local.data, .to_lists = {unpack ? list : NULL},
                  .from_lists = {unpack ? NULL : list}, .n = count * local.columns, .rows = count,
                  .to_strides = {1, unpack ? local.leading : count},
                  .from_strides = {1, unpack ? count : local.leading});
}

static void swap_columns(struct dense_workspace *ws, const struct swap_buffers *buffers,
                         const struct row_moves *moves, struct block local)
{
    const int count = ws->work.axes[0].count;
    const int64_t row_bytes = local.columns * scalar_bytes(ws->type);
    for (int p = 0; p < count; p++)
        copy_rows(ws, buffers, moves, local, p, false);
    if (count > 1) {
        transfer_reset(&ws->transfer, ws->main, buffers->outgoing, buffers->incoming);
        for (int k = 0; k < 2 * count; k++) {
            const int64_t *start = &moves->starts[k % 2][k / 2];
            if (k / 2 != ws->work.own[0])
                transfer_add(&ws->transfer, k % 2 == 0, rank_along(ws, 0, k / 2),
                             *start * row_bytes, (start[1] - start[0]) * row_bytes);
        }
        transfer_begin(&ws->transfer);
        transfer_end(&ws->transfer);
    }
    for (int p = 0; p < count; p++)
        copy_rows(ws, buffers, moves, local, p, true);
}

/* Does the swaps in one pass if this owner has all the rows, those from `begin` up to `end` fit in
 * shared memory, and no pivot lies above its own row. Then the rows below trade only with those. */
static bool swap_in_shared_memory(struct dense_workspace *ws, const struct swap_buffers *buffers,
                                  const struct tiles *t, const int64_t *pivots, int64_t begin,
                                  int64_t end, bool undo)
{
    const int64_t count = end - begin, size = scalar_bytes(ws->type);
    if (t->axes[0].count > 1 || count * size > PERMUTED_BYTES)
        return false;
    for (int64_t i = begin; i < end; i++)
        if (pivots[i] <= i || (undo && pivots[i] > end))
            return false;
    int64_t *shift = buffers->host, *from = shift + tiles_rows(&ws->work), *back = from + count;
    compose_swaps(shift, pivots, begin, end, undo);
    for (int64_t k = 0; k < count; k++) {
        from[k] = k + shift[begin + k];
        back[k] = from[k] + shift[begin + from[k]];
    }
    for (int64_t i = begin; i < end; i++)
        shift[i] = shift[pivots[i] - 1] = 0;
    const struct block local = tiles_local(t);
    gpu_copy(ws->main, buffers->lists, from, 2 * count * (int64_t)sizeof *from, GPU_UPLOAD);
    GPU_RUN_DENSE(ws->main, ws->type, permute_rows, advance(local.data, begin * size),
                  buffers->lists, ELEMENT(buffers->lists, count),
                  .n = buffers->most_blocks > 0 ? smaller(buffers->most_blocks, local.columns)
                                                : local.columns,
                  .columns = local.columns, .count = count, .leading = local.leading);
    return true;
}

void swap_rows(struct dense_workspace *ws, const struct swap_buffers *buffers,
               const struct tiles *t, const int64_t *pivots, int64_t begin, int64_t end, bool undo)
{
    const struct block local = tiles_local(t);
    if (local.columns == 0 || begin >= end ||
        swap_in_shared_memory(ws, buffers, t, pivots, begin, end, undo))
        return;
    const struct row_moves moves = list_moves(ws, buffers, t, pivots, begin, end, undo);
    if (moves.count == 0)
        return;
    /* A copy from ordinary host memory has read its source when it returns. */
    gpu_copy(ws->main, buffers->lists, moves.lists[0],
             2 * (moves.lists[1] - moves.lists[0]) * (int64_t)sizeof(int64_t), GPU_UPLOAD);
    const int64_t width =
        buffers->capacity / smaller(moves.count, axis_most(&t->axes[0], tiles_rows(t)));
    for (int64_t left = 0; left < local.columns; left += width)
        swap_columns(
            ws, buffers, &moves,
            block_part(ws->type, local, 0, local.rows, left, smaller(left + width, local.columns)));
}
