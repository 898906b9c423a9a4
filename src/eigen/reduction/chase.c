/* Band to tridiagonal by pipelined Householder bulge chasing (Murata and Horikoshi; Lang), in
 * 6 n^2 b flops and with no communication. The band is stored by columns, with room for the bulges.
 *
 * Every owner chases the whole band, which fits its cache, and keeps its share of the n^2 / 2
 * entries of the reflectors. Each launch runs all the steps that are ready, one for every sweep in
 * flight. Once what is left of the band fits on the chip, a back end may do the rest in one launch.
 *
 * In the back-transformation each group of g sweeps is broadcast by its owner, so every owner
 * receives about n^2 / 2 entries. Its reflectors of one step make a block, which two products apply
 * in 2 n^2 k (1 + g / b) flops for k vectors. Groups go from the last to the first, and a group's
 * steps from the top down. No part of the vectors moves. A back end may have a fused kernel in
 * place of the products. */
#include "eigen/reduction/chase.h"

#include "dense/workspace/grid_exchange.h"
#include "gpu/kernels/eigen/table.h"
#include "local/products.h"

enum { REPORT_EVERY = 1024 };

static int64_t sweep_count(struct sweep_layout layout)
{
    return layout.width > 1 ? layout.order - 1 : 0;
}

int64_t kept_sweep_entries(struct sweep_layout layout)
{
    const int64_t groups = ceil_div(sweep_count(layout), layout.group);
    layout.owner = 0;
    return SWEEPS_BEFORE(layout, ceil_div(groups, layout.owners));
}

struct chase_buffers {
    void *in_flight; /* the last reflector of each sweep in flight, for its next step */
    void *messages;
    struct number *pairs;
    int64_t slots, message_bytes;
    int64_t stepped; /* the sweeps before the systolic kernel's */
};

static int64_t systolic_sweeps(const struct dense_workspace *ws, struct sweep_layout layout)
{
    if (layout.width != WIDEST_BAND(scalar_bytes(ws->type)))
        return 0;
    const int64_t rows =
        resident_rows(ws->main, &ws->main->backend->eigen[ws->type]->systolic_chase);
    return smaller(sweep_count(layout), smaller(rows, ws->gpu->tuning.eigen.systolic_rows));
}

static struct chase_buffers reserve(struct workspace_plan *plan, const struct dense_workspace *ws,
                                    struct sweep_layout layout)
{
    const int64_t size = scalar_bytes(ws->type), systolic = systolic_sweeps(ws, layout);
    /* Sweeps in flight lie 2 b - 1 rows apart. */
    struct chase_buffers buffers = {.slots = layout.order / (2 * layout.width - 1) + 2,
                                    .message_bytes = 2 * ceil_div(systolic, layout.width) *
                                                     CHASE_MESSAGES(layout.width) *
                                                     MESSAGE_BYTES(size),
                                    .stepped = sweep_count(layout) - systolic};
    buffers.in_flight = plan_reserve(plan, buffers.slots * layout.width, size);
    buffers.messages = plan_reserve_if(plan, systolic > 0, buffers.message_bytes, 1);
    buffers.pairs = plan_reserve(plan, 2 * layout.order, sizeof *buffers.pairs);
    return buffers;
}

int64_t chase_bulges_bytes(const struct dense_workspace *ws, struct sweep_layout layout)
{
    struct workspace_plan plan = {0};
    reserve(&plan, ws, layout);
    return plan.bytes;
}

static void chase_step_by_step(struct dense_workspace *ws, struct sweep_layout layout, void *band,
                               void *kept, const struct chase_buffers *buffers)
{
    const int64_t n = layout.order, width = layout.width;
    for (int64_t time = 0;; time++) {
        /* Earlier sweeps have left the matrix. */
        const int64_t first = ceil_div(larger(time * width - n + 2, 0), 2 * width - 1);
        if (first >= buffers->stepped)
            return;
        /* A = H^H A H, for the next reflector H of each sweep in flight */
        GPU_RUN_EIGEN(ws->main, ws->type, chase_step, band, buffers->in_flight, kept,
                      .n = larger(smaller(time / 2 + 1, buffers->stepped) - first, 0), .time = time,
                      .first = first, .slots = buffers->slots, .layout = layout);
        if ((time + 1) % REPORT_EVERY == 0)
            operands_report(ws->operands, (double)first / (double)n);
    }
}

void chase_bulges(struct dense_workspace *ws, struct sweep_layout layout, void *band, void *kept,
                  struct number *pairs)
{
    const int64_t n = layout.order, width = layout.width;
    struct scope scope = scope_open(ws->gpu);
    const struct chase_buffers buffers =
        reserve(&(struct workspace_plan){.scope = &scope}, ws, layout);
    chase_step_by_step(ws, layout, band, kept, &buffers);
    if (buffers.messages) {
        gpu_fill(ws->main, buffers.messages, 0, buffers.message_bytes);
        gpu_launch(ws->main, ws->main->backend->eigen[ws->type]->systolic_chase.launch,
                   &(struct systolic_chase_args){band, kept, buffers.messages,
                                                 ceil_div(n - 1 - buffers.stepped, width),
                                                 buffers.stepped, layout});
    }
    GPU_RUN_EIGEN(ws->main, ws->type, extract_tridiagonal, band, buffers.pairs, .n = n,
                  .width = width);
    gpu_download(ws->main, pairs, buffers.pairs, 2 * n * (int64_t)sizeof *pairs);
    scope_close(&scope);
}

struct sweep_buffers reserve_sweep_buffers(struct workspace_plan *plan, hoist_type type,
                                           struct sweep_layout layout, int64_t vectors)
{
    const int64_t size = scalar_bytes(type), width = layout.width, group = layout.group;
    const int64_t columns = ceil_div(sweep_count(layout), width) * group;
    struct sweep_buffers buffers = {.columns =
                                        smaller(vectors, ceil_div(vectors, layout.owners) + width)};
    buffers.stored = plan_reserve(plan, layout.owners > 1 ? group * layout.order : 0, size);
    buffers.overlaps = plan_reserve(plan, columns * width, size);
    for (int i = 0; i < 2; i++) {
        buffers.v[i] = plan_reserve(plan, columns * (width + group), size);
        buffers.u[i] = plan_reserve(plan, columns * (width + group), size);
    }
    buffers.projected = plan_reserve(plan, group * buffers.columns, size);
    return buffers;
}

/* Gives all owners a group of sweeps, on the panel queue. */
static void *fetch_group(struct dense_workspace *ws, struct sweep_layout layout, int64_t group,
                         void *kept, void *room)
{
    const int keeper = (int)(group % layout.owners);
    void *data =
        keeper == layout.owner
            ? advance(kept, SWEEPS_BEFORE(layout, group / layout.owners) * scalar_bytes(ws->type))
            : room;
    const struct block whole =
        block_in(data, layout.order - 1 - group * layout.group, layout.group);
    int root = 0;
    while (tiles_holder(&ws->work, 0, root).team != keeper)
        root++;
    for (int64_t left = 0; left < whole.columns; left += ws->block)
        line_broadcast(ws, ws->panel_queue, 1, root,
                       block_part(ws->type, whole, 0, whole.rows, left,
                                  smaller(left + ws->block, whole.columns)));
    return data;
}

/* Writes the reflectors of each step as one block I - U V^H, with U = V T. */
static void form_blocks(struct dense_workspace *ws, struct sweep_block_args args, int64_t steps)
{
    const struct gpu_eigen_kernels *kernels = ws->panel_queue->backend->eigen[ws->type];
    const int64_t height = args.width + args.group;
    args.n = steps * args.group * height;
    gpu_launch(ws->panel_queue, kernels->expand_sweeps, &args);
    args.n = steps * args.group * args.width;
    gpu_launch(ws->panel_queue, kernels->overlap_sweeps, &args);
    args.n = steps * height;
    gpu_launch(ws->panel_queue, kernels->solve_sweep_factor, &args);
}

/* x -= U (V^H x) for each step. x starts at the row of the group's first sweep. */
static void apply_group(struct dense_workspace *ws, const struct sweep_block_args *blocks,
                        int64_t steps, void *projected, struct block x)
{
    const int64_t height = blocks->width + blocks->group;
    for (int64_t step = 0; step < steps; step++) {
        const int64_t top = step * blocks->width, rows = smaller(height, x.rows - top);
        /* Near the bottom, the later sweeps have no step left. */
        const int64_t sweeps = smaller(blocks->group, rows - 1),
                      offset = step * blocks->group * height * scalar_bytes(ws->type);
        const struct block v = {advance(blocks->v, offset), rows, sweeps, .leading = height},
                           u = {advance(blocks->u, offset), rows, sweeps, .leading = height};
        const struct block part = block_part(ws->type, x, top, top + rows, 0, x.columns),
                           w = block_in(projected, sweeps, x.columns);
        block_multiply(ws->main, ws->type, NUMBER(1), block_adjoint(v), part, NUMBER(0), w);
        block_multiply(ws->main, ws->type, NUMBER(-1), u, w, NUMBER(1), part);
    }
}

static void apply_by_products(struct dense_workspace *ws, const struct sweep_block_args *blocks,
                              const struct sweep_buffers *buffers, struct block x)
{
    const int64_t steps = ceil_div(blocks->length, blocks->width);
    form_blocks(ws, *blocks, steps);
    wait_for_panel(ws);
    for (int64_t left = 0; left < x.columns; left += buffers->columns)
        apply_group(
            ws, blocks, steps, buffers->projected,
            block_part(ws->type, x, 0, x.rows, left, smaller(left + buffers->columns, x.columns)));
}

static void apply_fused(struct dense_workspace *ws, const struct gpu_fused_sweeps *fused,
                        const struct sweep_block_args *blocks, struct block x)
{
    const struct fused_sweeps_args args = {blocks->stored,
                                           blocks->v,
                                           blocks->u,
                                           x.data,
                                           .n = ceil_div(blocks->length, blocks->width),
                                           .length = blocks->length,
                                           .columns = x.columns,
                                           .leading = x.leading};
    gpu_launch(ws->panel_queue, fused->pack, &args);
    wait_for_panel(ws);
    gpu_launch(ws->main, fused->apply, &args);
}

void back_transform_chase(struct dense_workspace *ws, struct sweep_layout layout, void *kept,
                          const struct sweep_buffers *buffers, struct block x)
{
    const int64_t sweeps = sweep_count(layout);
    const struct gpu_fused_sweeps *fused = &ws->main->backend->eigen[ws->type]->fused;
    const bool fuses = layout.width == WIDEST_BAND(scalar_bytes(ws->type)) &&
                       layout.group == 2 * layout.width && fused->usable && fused->usable(ws->main);
    for (int64_t group = ceil_div(sweeps, layout.group) - 1; group >= 0; group--) {
        const int64_t first = group * layout.group, length = sweeps - first;
        const struct block rows = block_part(ws->type, x, first, x.rows, 0, x.columns);
        next_panel_buffers(ws);
        const struct sweep_block_args blocks = {
            fetch_group(ws, layout, group, kept, buffers->stored),
            buffers->v[ws->turn],
            buffers->u[ws->turn],
            buffers->overlaps,
            .width = layout.width,
            .group = layout.group,
            .length = length};
        if (x.columns == 0)
            wait_for_panel(ws);
        else if (fuses)
            apply_fused(ws, fused, &blocks, rows);
        else
            apply_by_products(ws, &blocks, buffers, rows);
        operands_report(ws->operands, (double)(length * length) / (double)(sweeps * sweeps));
    }
}
