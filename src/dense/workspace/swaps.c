/* Row swaps, composed on the host and applied as one permutation. The rows that move are packed,
 * exchanged once within each grid column, and unpacked. */
#include "dense/factor/algorithms.h"

#include "gpu/kernels/dense/table.h"

#include <string.h>

/* This owner's rows that leave and those that are filled, each grouped by the other process. */
struct swap_plan {
    int64_t moves;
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
static void list_own_moves(const struct swap_plan *plan, const int64_t *moved, const int64_t *shift,
                           int64_t mark)
{
    for (int64_t k = 0; k < plan->moves; k++) {
        plan->lists[0][k] = moved[k] + shift[moved[k]] - mark;
        plan->lists[1][k] = moved[k];
    }
    for (int dim = 0; dim < 2; dim++)
        plan->starts[dim][1] = plan->moves;
}

static struct swap_plan plan_swaps(struct dense_workspace *ws, const struct tiles *t,
                                   const int64_t *pivots, int64_t begin, int64_t end, bool undo)
{
    const struct axis *axis = &t->axes[0];
    const int64_t all_rows = tiles_rows(&ws->work), own_rows = own_before(t, 0, axis->length);
    int64_t *shift = ws->swap_plan, *moved = shift + all_rows, *starts = moved + all_rows;
    struct swap_plan plan = {
        0, {starts, starts + axis->count + 2}, {starts + 2 * (int64_t)(axis->count + 2)}};
    compose_swaps(shift, pivots, begin, end, undo);
    /* A row is listed once: a mark past any real shift says that it has been. */
    const int64_t mark = 4 * all_rows;
    for (int64_t k = begin; k < 2 * end - begin; k++) {
        const int64_t row = k < end ? k : pivots[k - end + begin] - 1;
        if (shift[row] != 0 && shift[row] < all_rows) {
            moved[plan.moves++] = row;
            shift[row] += mark;
        }
    }
    plan.lists[1] = plan.lists[0] + smaller(own_rows, plan.moves);
    memset(starts, 0, 2 * (size_t)(axis->count + 2) * sizeof *starts);
    if (axis->count == 1)
        list_own_moves(&plan, moved, shift, mark);
    for (int pass = 0; axis->count > 1 && pass < 2; pass++) {
        for (int64_t k = 0; k < 2 * plan.moves; k++) {
            const int64_t rows[2] = {moved[k / 2] + shift[moved[k / 2]] - mark, moved[k / 2]},
                          end_of_move = k % 2;
            if (!owns(t, 0, rows[end_of_move]))
                continue;
            int64_t *next =
                &plan.starts[end_of_move][axis_holder(axis, rows[!end_of_move]) + 2 - pass];
            if (pass == 1)
                plan.lists[end_of_move][*next] = own_before(t, 0, rows[end_of_move]);
            ++*next;
        }
        for (int p = 0; pass == 0 && p < 2 * axis->count; p++)
            plan.starts[p % 2][p / 2 + 2] += plan.starts[p % 2][p / 2 + 1];
    }
    for (int64_t k = 0; k < plan.moves; k++)
        shift[moved[k]] = 0;
    return plan;
}

/* Packs the rows that go to a process, or unpacks those that come from it. Rows that stay with this
 * owner never leave the first buffer. */
static void copy_rows(struct dense_workspace *ws, const struct swap_plan *plan, struct block local,
                      int process, bool unpack)
{
    const bool stays = process == ws->work.own[0];
    const int64_t *start = &plan->starts[unpack][process], count = start[1] - start[0];
    const int64_t *list = ELEMENT(ws->swap_lists, plan->lists[unpack] - plan->lists[0] + *start);
    const int64_t offset =
        (stays ? plan->starts[0][process] : *start) * local.columns * scalar_bytes(ws->type);
    void *packed = advance(ws->swapped[unpack && !stays], offset);
    GPU_RUN_DENSE(ws->main, ws->type, copy_entries, .to = unpack ? local.data : packed,
                  .from = unpack ? packed : local.data, .to_lists = {unpack ? list : NULL},
                  .from_lists = {unpack ? NULL : list}, .n = count * local.columns, .rows = count,
                  .to_strides = {1, unpack ? local.leading : count},
                  .from_strides = {1, unpack ? count : local.leading});
}

static void swap_columns(struct dense_workspace *ws, const struct swap_plan *plan,
                         struct block local)
{
    const int count = ws->work.axes[0].count;
    const int64_t row_bytes = local.columns * scalar_bytes(ws->type);
    for (int p = 0; p < count; p++)
        copy_rows(ws, plan, local, p, false);
    if (count > 1) {
        transfer_reset(&ws->transfer, ws->main, ws->swapped[0], ws->swapped[1]);
        for (int k = 0; k < 2 * count; k++) {
            const int64_t *start = &plan->starts[k % 2][k / 2];
            if (k / 2 != ws->work.own[0])
                transfer_add(&ws->transfer, k % 2 == 0, rank_along(ws, 0, k / 2),
                             *start * row_bytes, (start[1] - start[0]) * row_bytes);
        }
        transfer_begin(&ws->transfer);
        transfer_end(&ws->transfer);
    }
    for (int p = 0; p < count; p++)
        copy_rows(ws, plan, local, p, true);
}

/* Does the swaps in one pass if this owner has all the rows, those from `begin` up to `end` fit on
 * chip, and no pivot lies above its own row. Then the rows below trade only with those. */
static bool swap_on_chip(struct dense_workspace *ws, const struct tiles *t, const int64_t *pivots,
                         int64_t begin, int64_t end, bool undo)
{
    const int64_t count = end - begin, size = scalar_bytes(ws->type);
    if (t->axes[0].count > 1 || count * size > PERMUTED_BYTES)
        return false;
    for (int64_t i = begin; i < end; i++)
        if (pivots[i] <= i || (undo && pivots[i] > end))
            return false;
    int64_t *shift = ws->swap_plan, *from = shift + tiles_rows(&ws->work), *back = from + count;
    compose_swaps(shift, pivots, begin, end, undo);
    for (int64_t k = 0; k < count; k++) {
        from[k] = k + shift[begin + k];
        back[k] = from[k] + shift[begin + from[k]];
    }
    for (int64_t i = begin; i < end; i++)
        shift[i] = shift[pivots[i] - 1] = 0;
    const struct block local = tiles_local(t);
    gpu_copy(ws->main, ws->swap_lists, from, 2 * count * (int64_t)sizeof *from, GPU_UPLOAD);
    GPU_RUN_DENSE(ws->main, ws->type, permute_rows, advance(local.data, begin * size),
                  ws->swap_lists, ELEMENT(ws->swap_lists, count), .n = local.columns,
                  .count = count, .leading = local.leading);
    return true;
}

void swap_rows(struct dense_workspace *ws, const struct tiles *t, const int64_t *pivots,
               int64_t begin, int64_t end, bool undo)
{
    const struct block local = tiles_local(t);
    if (local.columns == 0 || begin >= end || swap_on_chip(ws, t, pivots, begin, end, undo))
        return;
    const struct swap_plan plan = plan_swaps(ws, t, pivots, begin, end, undo);
    if (plan.moves == 0)
        return;
    /* A copy from ordinary host memory has read its source when it returns. */
    gpu_copy(ws->main, ws->swap_lists, plan.lists[0],
             2 * (plan.lists[1] - plan.lists[0]) * (int64_t)sizeof(int64_t), GPU_UPLOAD);
    const int64_t width =
        ws->swap_capacity / smaller(plan.moves, axis_most(&t->axes[0], tiles_rows(t)));
    for (int64_t left = 0; left < local.columns; left += width)
        swap_columns(
            ws, &plan,
            block_part(ws->type, local, 0, local.rows, left, smaller(left + width, local.columns)));
}
