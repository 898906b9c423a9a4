/* Tall-skinny QR (TSQR) with Householder reconstruction, after Ballard, Demmel and others.
 *
 * Each owner factors its own rows. Their triangles are stacked and factored again, a few at a time,
 * up a tree whose root has the top block. On the way down the owners form the panel's explicit Q,
 * and an LU of Q minus a matrix of signs gives the reflectors that LAPACK would store. Only square
 * blocks travel: a few for each level of the tree, however tall the panel. */
#include "dense/factor/tsqr.h"

#include "dense/workspace/panels.h"
#include "gpu/kernels/dense/table.h"
#include "local/reflectors.h"
#include "local/triangular.h"

/* Up to FLAT_TREE owners make one stack, and more make stacks of FAN_IN. Either way an owner's
 * stacks fit in the room for one stack of all the triangles. */
enum { FLAT_TREE = 5, FAN_IN = 3 };

int64_t tsqr_rows(const struct dense_workspace *ws, int64_t width)
{
    return larger(ws->most_rows, width) + ws->work.axes[0].count * width;
}

/* The factors and Q of all those rows, a message, R, and two lists of tau. */
int64_t tsqr_entries(const struct dense_workspace *ws, int64_t width)
{
    return width * (2 * tsqr_rows(ws, width) + 2 * width + 2);
}

/* One QR on the path to the root: `factors` in LAPACK's form, and room for its explicit Q. */
struct stage {
    struct block factors, q;
    void *tau;
};

static void *take_entries(const struct dense_workspace *ws, void **next, int64_t entries)
{
    void *start = *next;
    *next = advance(start, entries * scalar_bytes(ws->type));
    return start;
}

static struct stage take_stage(const struct dense_workspace *ws, void **next, int64_t rows,
                               int64_t width)
{
    struct stage stage;
    stage.factors = block_in(take_entries(ws, next, rows * width), rows, width);
    stage.q = block_in(take_entries(ws, next, rows * width), rows, width);
    stage.tau = take_entries(ws, next, width);
    return stage;
}

static struct block square_of(const struct dense_workspace *ws, struct block b, int64_t index)
{
    return block_part(ws->type, b, index * b.columns, (index + 1) * b.columns, 0, b.columns);
}

static void clear(struct dense_workspace *ws, struct block b, enum region region)
{
    block_update(ws->panel_queue, ws->type, b, (struct region_args){.region = region});
}

static void factor_stage(struct dense_workspace *ws, struct stage stage, struct block triangle)
{
    workspace_factor(ws, FACTOR_QR, stage.factors, stage.tau);
    block_copy(ws->panel_queue, ws->type, triangle, square_of(ws, stage.factors, 0));
    clear(ws, triangle, REGION_BELOW);
}

/* q = Q [top; 0]. This overwrites the stage's factors and `top`. */
static void expand(struct dense_workspace *ws, struct stage stage, struct block top, void *inverse)
{
    const struct reflectors h = block_form_reflectors(ws->panel_queue, ws->type, stage.factors,
                                                      stage.tau, stage.factors.data, inverse);
    clear(ws, stage.q, REGION_ALL);
    block_copy(ws->panel_queue, ws->type, square_of(ws, stage.q, 0), top);
    block_apply_reflectors(ws->gpu, ws->panel_queue, ws->type, h, false, stage.q, top.data);
}

/* Turns `message`, the triangle for the `reach` owners from this one on, into their block of the Q
 * of all the triangles. On the root, the panel's R goes to `r`. Stacks are taken from `next`. */
static void combine_triangles(struct dense_workspace *ws, int root, int reach, void *next,
                              struct block message, struct block r, void *inverse)
{
    const int count = ws->work.axes[0].count, own = ws->work.own[0];
    const int place = (own + count - root) % count, fan_in = count <= FLAT_TREE ? count : FAN_IN;
    if (place == 0 && reach >= count) {
        block_copy(ws->panel_queue, ws->type, r, message);
        block_update(ws->panel_queue, ws->type, message, (struct region_args){.constant = 1});
        return;
    }
    const int behind = place % (reach * fan_in);
    if (behind > 0) {
        line_send(ws, ws->panel_queue, 0, (own + count - behind) % count, message, true);
        line_send(ws, ws->panel_queue, 0, (own + count - behind) % count, message, false);
        return;
    }
    const int triangles = (int)smaller(fan_in, ceil_div(count - place, reach));
    const struct stage stack = take_stage(ws, &next, triangles * message.columns, message.columns);
    for (int i = 0; i < triangles; i++) {
        if (i > 0)
            line_send(ws, ws->panel_queue, 0, (own + i * reach) % count, message, false);
        block_copy(ws->panel_queue, ws->type, square_of(ws, stack.factors, i), message);
    }
    /* [R_1; ...; R_k] = Q R, and after the levels above, [Q_1; ...; Q_k] = Q message */
    factor_stage(ws, stack, message);
    combine_triangles(ws, root, reach * fan_in, next, message, r, inverse);
    expand(ws, stack, message, inverse);
    for (int i = triangles - 1; i >= 0; i--) {
        block_copy(ws->panel_queue, ws->type, message, square_of(ws, stack.q, i));
        if (i > 0)
            line_send(ws, ws->panel_queue, 0, (own + i * reach) % count, message, true);
    }
}

/* On the root: writes the panel's top block and tau, and leaves U in `u`. */
static void rebuild_top(struct dense_workspace *ws, struct block q, struct block r, struct block u,
                        struct block panel)
{
    const struct gpu_dense_kernels *kernels = ws->panel_queue->backend->dense[ws->type];
    struct signed_lu_args args = {q.data,
                                  u.data,
                                  panel.data,
                                  ws->factor.list,
                                  r.data,
                                  .order = q.columns,
                                  .q_leading = q.leading,
                                  .r_leading = r.leading,
                                  .top_leading = panel.leading};
    for (; args.step + 1 < args.order; args.step++) {
        args.n = (args.order - args.step - 1) * (args.order - args.step - 1);
        gpu_launch(ws->panel_queue, kernels->signed_lu_step, &args);
    }
    args.n = args.order * args.order;
    gpu_launch(ws->panel_queue, kernels->signed_lu_finish, &args);
}

void tall_skinny_qr(struct dense_workspace *ws, const struct tiles *panel, void *arrays,
                    void *inverse)
{
    const struct block local = tiles_local(panel);
    const int64_t width = tiles_columns(panel);
    const int root = axis_holder(&panel->axes[0], 0);
    const bool is_root = owns(panel, 0, 0);
    void *next = arrays;
    /* An owner with fewer rows than columns pads them with zeros. */
    const struct stage own = take_stage(ws, &next, larger(local.rows, width), width);
    const struct block message = block_in(take_entries(ws, &next, width * width), width, width);
    const struct block r = block_in(take_entries(ws, &next, width * width), width, width);

    clear(ws, square_of(ws, own.factors, 0), REGION_ALL);
    block_copy(ws->panel_queue, ws->type,
               block_part(ws->type, own.factors, 0, local.rows, 0, width), local);
    /* A_i = Q_i R_i */
    factor_stage(ws, own, message);
    /* [R_1; ...; R_P] = [S_1; ...; S_P] R */
    combine_triangles(ws, root, 1, next, message, r, inverse);
    /* Q_i = Q_i S_i */
    expand(ws, own, message, inverse);

    /* Q_top - signs = V_top U */
    if (is_root)
        rebuild_top(ws, own.q, r, message, local);
    line_broadcast(ws, ws->panel_queue, 0, root, message);
    /* V = Q U^-1, below the top */
    const int64_t top = is_root ? width : 0;
    const struct block below = block_part(ws->type, local, top, local.rows, 0, width);
    block_copy(ws->panel_queue, ws->type, below,
               block_part(ws->type, own.q, top, local.rows, 0, width));
    block_solve(ws->gpu, ws->panel_queue, ws->type, true, (struct triangle){0}, message, below);
}
