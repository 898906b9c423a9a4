#include "dense/workspace/grid_exchange.h"

#include "dense/workspace/panels.h"

int rank_along(const struct engine *e, int side, int process)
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
    line_sum(e, queue, 0, b, e->partial[queue == e->panel_queue]);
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
