#include "dense/workspace/grid_exchange.h"

#include "dense/workspace/panels.h"

int rank_along(const struct dense_workspace *ws, int dim, int process)
{
    const struct tiles *work = &ws->work;
    return tiles_holder(work, dim == 0 ? process : work->own[0], dim == 1 ? process : work->own[1])
        .team;
}

void line_send(struct dense_workspace *ws, struct gpu_queue *queue, int dim, int process,
               struct block b, bool out)
{
    transfer_aim(&ws->transfer, queue, b.data, b.data);
    transfer_add(&ws->transfer, out, rank_along(ws, dim, process), 0,
                 b.rows * b.columns * scalar_bytes(ws->type));
    transfer_begin(&ws->transfer);
    transfer_end(&ws->transfer);
}

void line_broadcast(struct dense_workspace *ws, struct gpu_queue *queue, int dim, int root,
                    struct block b)
{
    const int count = ws->work.axes[dim].count, place = (ws->work.own[dim] + count - root) % count;
    for (int reach = 1; reach < count; reach *= 2) {
        if (place < reach && place + reach < count)
            line_send(ws, queue, dim, (root + place + reach) % count, b, true);
        else if (place >= reach && place < 2 * reach)
            line_send(ws, queue, dim, (root + place - reach) % count, b, false);
    }
}

void line_sum(struct dense_workspace *ws, struct gpu_queue *queue, int dim, struct block b,
              void *room)
{
    const int count = ws->work.axes[dim].count, place = ws->work.own[dim];
    const struct block partial = block_in(room, b.rows, b.columns);
    for (int reach = 1; reach < count && place % reach == 0; reach *= 2) {
        if (place % (2 * reach) != 0) {
            line_send(ws, queue, dim, place - reach, b, true);
        } else if (place + reach < count) {
            line_send(ws, queue, dim, place + reach, partial, false);
            block_update(queue, ws->type, b,
                         (struct region_args){.factor = {1, 0},
                                              .added = partial.data,
                                              .added_leading = partial.leading});
        }
    }
    line_broadcast(ws, queue, dim, 0, b);
}

void column_sum(struct dense_workspace *ws, struct gpu_queue *queue, struct block b)
{
    line_sum(ws, queue, 0, b, ws->partial[queue == ws->panel_queue]);
}

void share_from(const struct dense_workspace *ws, const struct tiles *t, int64_t row,
                int64_t column, void *data, int64_t bytes)
{
    const int root =
        tiles_holder(t, axis_holder(&t->axes[0], row), axis_holder(&t->axes[1], column)).team;
    owners_meet(ws->owners);
    if (ws->owners->size > 1)
        MPI_Bcast(data, (int)bytes, MPI_BYTE, root, ws->owners->comm);
}
