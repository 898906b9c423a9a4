/* Describes a row or column of the process grid as a group of owners, for the transport. */
#include "dense/workspace/grid_exchange.h"

int rank_along(const struct dense_workspace *ws, int dim, int process)
{
    const struct tiles *work = &ws->work;
    return tiles_holder(work, dim == 0 ? process : work->own[0], dim == 1 ? process : work->own[1])
        .team;
}

struct line {
    const struct dense_workspace *ws;
    int dim;
};

static int rank_in_line(const void *self, int process)
{
    const struct line *line = self;
    return rank_along(line->ws, line->dim, process);
}

static struct rank_group group_of(const struct line *line)
{
    const struct tiles *work = &line->ws->work;
    return (struct rank_group){work->axes[line->dim].count, work->own[line->dim], rank_in_line,
                               line};
}

static int64_t packed_bytes(const struct dense_workspace *ws, struct block b)
{
    return b.rows * b.columns * scalar_bytes(ws->type);
}

void line_send(struct dense_workspace *ws, struct gpu_queue *queue, int dim, int process,
               struct block b, bool out)
{
    transfer_one_way(&ws->transfer, queue, out, rank_along(ws, dim, process), b.data,
                     packed_bytes(ws, b));
}

void line_broadcast(struct dense_workspace *ws, struct gpu_queue *queue, int dim, int root,
                    struct block b)
{
    const struct line line = {ws, dim};
    const struct rank_group group = group_of(&line);
    transfer_broadcast(&ws->transfer, queue, &group, root, b.data, packed_bytes(ws, b));
}

void line_sum(struct dense_workspace *ws, struct gpu_queue *queue, int dim, struct block b,
              void *scratch)
{
    const struct line line = {ws, dim};
    const struct rank_group group = group_of(&line);
    const struct transfer_sum sum = {ws->type, b.data, scratch, b.rows * b.columns};
    transfer_reduce(&ws->transfer, queue, &group, &sum);
}

void share_from(const struct dense_workspace *ws, const struct tiles *t, int64_t row,
                int64_t column, void *data, int64_t bytes)
{
    const int root =
        tiles_holder(t, axis_holder(&t->axes[0], row), axis_holder(&t->axes[1], column)).team;
    owners_idle_barrier(ws->owners);
    owners_broadcast(ws->owners, root, data, bytes);
}
