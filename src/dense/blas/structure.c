/* Completing a block is local. Mirroring a panel sends it down the grid's columns once. */
#include "dense/blas/structure.h"

#include "dense/workspace/panels.h"

void complete_triangle(struct gpu_queue *queue, hoist_type type, struct block square,
                       struct triangle triangle)
{
    /* The region takes in the diagonal, unless it is shifted away from it. */
    struct region_args cleared = {.region = triangle.lower ? REGION_UPPER : REGION_LOWER,
                                  .constant = triangle.unit};
    cleared.places[!triangle.lower].shift = !triangle.unit;
    block_update(queue, type, square, cleared);
}

void complete_symmetric(struct gpu_queue *queue, hoist_type type, struct block to,
                        struct block from, hoist_transpose mirror)
{
    block_copy(queue, type, to,
               (struct block){from.data, from.columns, from.rows, from.leading, mirror});
    block_update(queue, type, to,
                 (struct region_args){.added = from.data,
                                      .added_leading = from.leading,
                                      .region = REGION_LOWER,
                                      .real_diagonal = mirror == HOIST_CONJUGATE_TRANSPOSE});
}

struct block copy_panel(struct dense_workspace *ws, const struct tiles *panel,
                        const struct tiles *like, int dim, void *buffer)
{
    const struct block fetched = fetch_panel(ws, panel, like, dim, buffer),
                       copy = block_in(buffer, fetched.rows, fetched.columns);
    if (fetched.data != buffer)
        block_copy(ws->panel_queue, ws->type, copy, fetched);
    return copy;
}

struct block panel_part(struct block panel, const struct tiles *like, int dim, int64_t begin,
                        int64_t end)
{
    const int64_t first = own_before(like, dim, begin), last = own_before(like, dim, end);
    return dim ? block_part(like->type, panel, 0, panel.rows, first, last)
               : block_part(like->type, panel, first, last, 0, panel.columns);
}

struct block mirror_panel(struct dense_workspace *ws, struct block panel, hoist_transpose mirror,
                          const struct tiles *c, void *buffer)
{
    /* Every grid column has the panel. The one that holds c's first column sends it. */
    struct tiles copies = *c;
    copies.axes[1] = (struct axis){.length = panel.columns,
                                   .block = WHOLE_AXIS,
                                   .count = c->axes[1].count,
                                   .source = axis_holder(&c->axes[1], 0)};
    copies.data = panel.data;
    copies.leading = panel.leading;
    const struct tiles mirrored =
        tiles_op(tiles_part(copies, 0, tiles_columns(c), 0, panel.columns), mirror);
    return copy_panel(ws, &mirrored, c, 1, buffer);
}
