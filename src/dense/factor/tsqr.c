/* Tall-skinny QR with the Householder form rebuilt.
 *
 * Each owner factors its own rows. Their triangles are stacked and factored again, a few at a time,
 * up a tree whose root has the top block. On the way down the owners form the panel's explicit Q,
 * and an LU of Q minus a matrix of signs gives the reflectors that LAPACK would store. Only square
 * blocks travel: a few for each level of the tree, however tall the panel. */
#include "dense/factor/algorithms.h"

#include "gpu/kernels/dense/table.h"

/* Up to FLAT_TREE owners make one stack, and more make stacks of FAN_IN. Either way an owner's
 * stacks fit in the engine's room for one stack of all the triangles. */
enum { FLAT_TREE = 5, FAN_IN = 3 };

/* One QR in a chain: `factors` in LAPACK's form, and room for its explicit Q. */
struct stage {
    struct block factors, q;
    void *tau;
};

static void *carve(const struct engine *e, void **next, int64_t entries)
{
    void *start = *next;
    *next = advance(start, entries * scalar_bytes(e->type));
    return start;
}

static struct stage carve_stage(const struct engine *e, void **next, int64_t rows, int64_t width)
{
    struct stage stage;
    stage.factors = block_in(carve(e, next, rows * width), rows, width);
    stage.q = block_in(carve(e, next, rows * width), rows, width);
    stage.tau = carve(e, next, width);
    return stage;
}

static struct block square_of(const struct engine *e, struct block b, int64_t index)
{
    return block_part(e->type, b, index * b.columns, (index + 1) * b.columns, 0, b.columns);
}

static void clear(struct engine *e, struct block b, enum region region)
{
    block_update(e->panel_queue, e->type, b, (struct region_args){.region = region});
}

static void factor_stage(struct engine *e, struct stage stage, struct block triangle)
{
    block_factor(e, FACTOR_QR, stage.factors, stage.tau);
    block_copy(e->panel_queue, e->type, triangle, square_of(e, stage.factors, 0));
    clear(e, triangle, REGION_BELOW);
}

/* q = Q [top; 0]. This spends the stage's factors. */
static void expand(struct engine *e, struct stage stage, struct block top, void *square)
{
    const struct reflectors h = form_reflectors(e, stage.factors, stage.tau, stage.factors.data,
                                                e->buffers[e->turn].square, true, false);
    clear(e, stage.q, REGION_ALL);
    block_copy(e->panel_queue, e->type, square_of(e, stage.q, 0), top);
    apply_reflectors(e, e->panel_queue, h, false, stage.q, square, false);
}

/* Turns `message`, the triangle for the `reach` owners from this one on, into their block of the Q
 * of all the triangles. On the root, the panel's R goes to `r`. Stacks are carved from `next`. */
static void combine_triangles(struct engine *e, int root, int reach, void *next,
                              struct block message, struct block r)
{
    const int count = e->work.axes[0].count, own = e->work.own[0];
    const int place = (own + count - root) % count, fan_in = count <= FLAT_TREE ? count : FAN_IN;
    if (place == 0 && reach >= count) {
        block_copy(e->panel_queue, e->type, r, message);
        block_update(e->panel_queue, e->type, message, (struct region_args){.constant = 1});
        return;
    }
    const int behind = place % (reach * fan_in);
    if (behind > 0) {
        line_send(e, e->panel_queue, 0, (own + count - behind) % count, message, true);
        line_send(e, e->panel_queue, 0, (own + count - behind) % count, message, false);
        return;
    }
    const int members = (int)smaller(fan_in, ceil_div(count - place, reach));
    const struct stage stack = carve_stage(e, &next, members * message.columns, message.columns);
    for (int i = 0; i < members; i++) {
        if (i > 0)
            line_send(e, e->panel_queue, 0, (own + i * reach) % count, message, false);
        block_copy(e->panel_queue, e->type, square_of(e, stack.factors, i), message);
    }
    factor_stage(e, stack, message);
    combine_triangles(e, root, reach * fan_in, next, message, r);
    expand(e, stack, message, message.data);
    for (int i = members - 1; i >= 0; i--) {
        block_copy(e->panel_queue, e->type, message, square_of(e, stack.q, i));
        if (i > 0)
            line_send(e, e->panel_queue, 0, (own + i * reach) % count, message, true);
    }
}

/* On the root: writes the panel's top block and tau, and leaves U in `u`. */
static void rebuild_top(struct engine *e, struct block q, struct block r, struct block u,
                        struct block panel)
{
    const struct gpu_dense_kernels *kernels = e->panel_queue->backend->dense[e->type];
    struct signed_lu_args args = {q.data,
                                  u.data,
                                  panel.data,
                                  e->factor.list,
                                  r.data,
                                  .order = q.columns,
                                  .q_leading = q.leading,
                                  .r_leading = r.leading,
                                  .top_leading = panel.leading};
    for (; args.step + 1 < args.order; args.step++) {
        args.n = (args.order - args.step - 1) * (args.order - args.step - 1);
        gpu_launch(e->panel_queue, kernels->signed_lu_step, &args);
    }
    args.n = args.order * args.order;
    gpu_launch(e->panel_queue, kernels->signed_lu_finish, &args);
}

void tall_skinny_qr(struct engine *e, const struct tiles *panel)
{
    const struct block local = tiles_local(panel);
    const int64_t width = tiles_columns(panel);
    const int root = axis_holder(&panel->axes[0], 0);
    const bool is_root = owns(panel, 0, 0);
    void *next = e->gathered;
    /* An owner with fewer rows than columns pads them with zeros. */
    const struct stage own = carve_stage(e, &next, larger(local.rows, width), width);
    const struct block message = block_in(carve(e, &next, width * width), width, width);
    const struct block r = block_in(carve(e, &next, width * width), width, width);

    clear(e, square_of(e, own.factors, 0), REGION_ALL);
    block_copy(e->panel_queue, e->type, block_part(e->type, own.factors, 0, local.rows, 0, width),
               local);
    factor_stage(e, own, message);
    combine_triangles(e, root, 1, next, message, r);
    expand(e, own, message, message.data);

    if (is_root)
        rebuild_top(e, own.q, r, message, local);
    line_broadcast(e, e->panel_queue, 0, root, message);
    const int64_t top = is_root ? width : 0;
    const struct block below = block_part(e->type, local, top, local.rows, 0, width);
    block_copy(e->panel_queue, e->type, below,
               block_part(e->type, own.q, top, local.rows, 0, width));
    block_solve(e->panel_queue, e->type, true, (struct triangle){0}, message, below);
}
