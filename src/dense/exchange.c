#include "dense/exchange.h"

#include "dense/panels.h"
#include "gpu/run.h"

#include <string.h>

static int rank_along(const struct engine *e, int side, int process)
{
    const struct tiles *work = &e->work;
    return tiles_holder(work, side == 0 ? process : work->own[0],
                        side == 1 ? process : work->own[1])
        .team;
}

void line_send(struct engine *e, struct gpu_queue *queue, int side, int process, struct block b,
               bool out)
{
    transfer_aim(&e->transfer, queue, b.data, b.data);
    transfer_add(&e->transfer, out, rank_along(e, side, process), 0,
                 b.rows * b.columns * scalar_bytes(e->type));
    transfer_begin(&e->transfer);
    transfer_end(&e->transfer);
}

void line_broadcast(struct engine *e, struct gpu_queue *queue, int side, int root, struct block b)
{
    const int count = e->work.axes[side].count, place = (e->work.own[side] + count - root) % count;
    for (int reach = 1; reach < count; reach *= 2) {
        if (place < reach && place + reach < count)
            line_send(e, queue, side, (root + place + reach) % count, b, true);
        else if (place >= reach && place < 2 * reach)
            line_send(e, queue, side, (root + place - reach) % count, b, false);
    }
}

void line_sum(struct engine *e, struct gpu_queue *queue, int side, struct block b, void *room)
{
    const int count = e->work.axes[side].count, place = e->work.own[side];
    const struct block partial = block_in(room, b.rows, b.columns);
    for (int reach = 1; reach < count && place % reach == 0; reach *= 2) {
        if (place % (2 * reach) != 0) {
            line_send(e, queue, side, place - reach, b, true);
        } else if (place + reach < count) {
            line_send(e, queue, side, place + reach, partial, false);
            block_update(queue, e->type, b,
                         (struct region_args){.factor = {1, 0},
                                              .added = partial.data,
                                              .added_leading = partial.leading});
        }
    }
    line_broadcast(e, queue, side, 0, b);
}

void column_sum(struct engine *e, struct gpu_queue *queue, struct block b)
{
    line_sum(e, queue, 0, b, e->partial[queue == e->urgent]);
}

void share_from(const struct engine *e, const struct tiles *t, int64_t row, int64_t column,
                void *data, int64_t bytes)
{
    const int root =
        tiles_holder(t, axis_holder(&t->axes[0], row), axis_holder(&t->axes[1], column)).team;
    owners_meet(e->owners);
    if (e->owners->size > 1)
        MPI_Bcast(data, (int)bytes, MPI_BYTE, root, e->owners->comm);
}

/* This owner's rows that leave and those that are filled, each grouped by the other process. */
struct swap_plan {
    int64_t moves;
    int64_t *starts[2], *lists[2];
};

/* Composes the swaps. shift[i], which is zero between calls, says how far away row i's new contents
 * lie. Only touched rows are visited, so a panel's swaps cost nothing per row of the matrix. */
static struct swap_plan plan_swaps(struct engine *e, const struct tiles *t, const int64_t *pivots,
                                   int64_t begin, int64_t end, bool undo)
{
    const struct axis *axis = &t->axes[0];
    const int64_t all_rows = tiles_rows(&e->work), own_rows = own_before(t, 0, axis->length);
    int64_t *shift = e->swap_plan, *moved = shift + all_rows, *starts = moved + all_rows;
    struct swap_plan plan = {
        0, {starts, starts + axis->count + 2}, {starts + 2 * (int64_t)(axis->count + 2)}};
    for (int64_t step = begin; step < end; step++) {
        const int64_t i = undo ? begin + end - 1 - step : step, j = pivots[i] - 1,
                      from_i = i + shift[i];
        shift[i] = j + shift[j] - i;
        shift[j] = from_i - j;
    }
    /* A row is listed once: a mark past any real shift says that it has been. */
    const int64_t mark = 4 * all_rows;
    for (int64_t k = 2 * begin; k < 2 * end; k++) {
        const int64_t row = k % 2 ? pivots[k / 2] - 1 : k / 2;
        if (shift[row] != 0 && shift[row] < all_rows) {
            moved[plan.moves++] = row;
            shift[row] += mark;
        }
    }
    plan.lists[1] = plan.lists[0] + smaller(own_rows, plan.moves);
    memset(starts, 0, 2 * (size_t)(axis->count + 2) * sizeof *starts);
    for (int pass = 0; pass < 2; pass++) {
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
static void copy_rows(struct engine *e, const struct swap_plan *plan, struct block local,
                      int process, bool unpack)
{
    const bool stays = process == e->work.own[0];
    const int64_t *start = &plan->starts[unpack][process], count = start[1] - start[0];
    const int64_t *list = ELEMENT(e->swap_lists, plan->lists[unpack] - plan->lists[0] + *start);
    const int64_t offset =
        (stays ? plan->starts[0][process] : *start) * local.columns * scalar_bytes(e->type);
    void *packed = advance(e->swapped[unpack && !stays], offset);
    GPU_RUN_DENSE(e->main, e->type, copy_entries, .to = unpack ? local.data : packed,
                  .from = unpack ? packed : local.data, .to_lists = {unpack ? list : NULL},
                  .from_lists = {unpack ? NULL : list}, .n = count * local.columns, .rows = count,
                  .to_strides = {1, unpack ? local.leading : count},
                  .from_strides = {1, unpack ? count : local.leading});
}

static void swap_columns(struct engine *e, const struct swap_plan *plan, struct block local)
{
    const int count = e->work.axes[0].count;
    const int64_t row_bytes = local.columns * scalar_bytes(e->type);
    for (int p = 0; p < count; p++)
        copy_rows(e, plan, local, p, false);
    if (count > 1) {
        transfer_aim(&e->transfer, e->main, e->swapped[0], e->swapped[1]);
        for (int k = 0; k < 2 * count; k++) {
            const int64_t *start = &plan->starts[k % 2][k / 2];
            if (k / 2 != e->work.own[0])
                transfer_add(&e->transfer, k % 2 == 0, rank_along(e, 0, k / 2), *start * row_bytes,
                             (start[1] - start[0]) * row_bytes);
        }
        transfer_begin(&e->transfer);
        transfer_end(&e->transfer);
    }
    for (int p = 0; p < count; p++)
        copy_rows(e, plan, local, p, true);
}

void swap_rows(struct engine *e, const struct tiles *t, const int64_t *pivots, int64_t begin,
               int64_t end, bool undo)
{
    const struct block local = tiles_local(t);
    if (local.columns == 0 || begin >= end)
        return;
    const struct swap_plan plan = plan_swaps(e, t, pivots, begin, end, undo);
    if (plan.moves == 0)
        return;
    /* A copy from ordinary host memory has read its source when it returns. */
    gpu_copy(e->main, e->swap_lists, plan.lists[0],
             2 * (plan.lists[1] - plan.lists[0]) * (int64_t)sizeof(int64_t), GPU_UPLOAD);
    const int64_t width =
        e->swap_capacity / smaller(plan.moves, axis_most(&t->axes[0], tiles_rows(t)));
    for (int64_t left = 0; left < local.columns; left += width)
        swap_columns(
            e, &plan,
            block_part(e->type, local, 0, local.rows, left, smaller(left + width, local.columns)));
}
