/* Two-sided triangular solves and products in the lower triangle of a block-cyclic A. Each takes
 * two passes from left to right, and n^3 flops.
 *
 * C = L^-1 A L^-H is LAPACK's blocked method, with its solves by L22 put off to the second pass:
 *
 *     C11 = L11^-1 A11 L11^-H,   Y21 = A21 L11^-H - L21 C11 / 2,   A22 -= Y21 L21^H + L21 Y21^H;
 *     C21 = L22^-1 (Y21 - L21 C11 / 2).
 *
 * C = L^H A L splits A into Z + Z^H, where Z is the lower triangle with its diagonal halved:
 *
 *     Y = Z L;   C = Y^H L + L^H Y.
 *
 * Either sends three panels along the rows of the P by Q grid and three down its columns for each
 * block, so an owner receives about 3 n^2 (1 / P + 1 / Q) / 2 entries. */
#include "dense/factor/standard_form.h"

#include "dense/blas/gram.h"
#include "dense/blas/passes.h"
#include "dense/blas/products.h"
#include "dense/blas/scaling.h"
#include "dense/blas/structure.h"
#include "dense/blas/symmetric.h"
#include "dense/workspace/panels.h"
#include "local/products.h"
#include "local/triangular.h"

/* One block column of a pass, from k up to `end`. */
struct step {
    struct dense_workspace *ws;
    struct standard_form_buffers buffers;
    const struct tiles *l;
    struct window w;
    int64_t n, k, end;
};

static struct block square_of(const struct step *s, void *buffer)
{
    return block_in(buffer, s->end - s->k, s->end - s->k);
}

/* A21 -= L21 C11 / 2, given C11's lower triangle. Only owners of the column may call it. */
static void subtract_half(const struct step *s, struct block l21, struct block c11)
{
    struct dense_workspace *ws = s->ws;
    const struct tiles below = window_part(&s->w, s->end, s->n, s->k, s->end);
    const struct block whole = square_of(s, s->buffers.diagonal);
    complete_symmetric(ws->main, ws->type, whole, c11, HOIST_CONJUGATE_TRANSPOSE);
    block_multiply(ws->main, ws->type, NUMBER(-0.5), l21, whole, NUMBER(1), tiles_local(&below));
}

/* Forms C11 and Y21 on the owners of the column, each of which reduces the diagonal block. */
static void reduce_column(const struct step *s, const struct tiles *trailing, struct block l,
                          void *buffer)
{
    struct dense_workspace *ws = s->ws;
    const int64_t width = s->end - s->k;
    const struct tiles corner = window_part(&s->w, s->k, s->end, s->k, s->end),
                       below = window_part(&s->w, s->end, s->n, s->k, s->end);
    const struct block l11 = square_of(s, s->buffers.diagonal),
                       c11 = square_of(s, s->buffers.square);
    const struct triangle lower = {.lower = true}, upper = {.lower = false};
    if (owns(&corner, 0, 0))
        block_copy(ws->main, ws->type, l11, panel_part(l, trailing, 0, 0, width));
    line_broadcast(ws, ws->main, 0, axis_holder(&corner.axes[0], 0), l11);
    /* C11 = L11^-1 A11 L11^-H */
    complete_symmetric(ws->main, ws->type, c11, broadcast_rows(ws, &corner, buffer),
                       HOIST_CONJUGATE_TRANSPOSE);
    block_solve(ws->gpu, ws->main, ws->type, false, lower, l11, c11);
    block_solve(ws->gpu, ws->main, ws->type, true, upper, block_adjoint(l11), c11);
    /* C11 = (C11 + C11^H) / 2. That keeps L11 C11 L11^H near A11, where one triangle alone would be
     * further off by L11's condition number. */
    const struct block adjoint = square_of(s, buffer);
    block_copy(ws->main, ws->type, adjoint, block_adjoint(c11));
    block_update(ws->main, ws->type, c11,
                 (struct region_args){.factor = NUMBER(1),
                                      .added = adjoint.data,
                                      .added_leading = adjoint.leading,
                                      .exponent = -1});
    tiles_update(ws, &corner,
                 (struct region_args){.added = c11.data,
                                      .added_leading = c11.leading,
                                      .region = REGION_LOWER,
                                      .real_diagonal = true});
    /* Y21 = A21 L11^-H - L21 C11 / 2 */
    block_solve(ws->gpu, ws->main, ws->type, true, upper, block_adjoint(l11), tiles_local(&below));
    subtract_half(s, panel_part(l, trailing, 0, width, s->n - s->k), c11);
}

static void reduce_step(const struct step *s)
{
    struct dense_workspace *ws = s->ws;
    const int64_t n = s->n, k = s->k, end = s->end;
    const struct tiles factor = tiles_part(*s->l, k, n, k, end),
                       trailing = window_part(&s->w, k, n, k, n),
                       rest = window_part(&s->w, end, n, end, n),
                       y = window_part(&s->w, end, n, k, end);
    const struct panel_buffers *buffers = next_panel_buffers(ws);
    const struct block l = copy_panel(ws, &factor, &trailing, 0, buffers->column),
                       l21 = panel_part(l, &trailing, 0, end - k, n - k);
    wait_for_panel(ws);
    if (owns(&trailing, 1, 0))
        reduce_column(s, &trailing, l, buffers->row);
    if (end == s->w.right)
        return;
    order_queues(ws, ws->main, ws->panel_queue);
    /* A22 -= L21 Y21^H */
    const struct tiles adjoint =
        tiles_op(window_part(&s->w, end, s->w.right, k, end), HOIST_CONJUGATE_TRANSPOSE);
    const struct block y_row = fetch_panel(ws, &adjoint, &rest, 1, buffers->row);
    wait_for_panel(ws);
    update_lower(ws, s->buffers.square, NUMBER(-1), l21, y_row, &rest, 0, tiles_columns(&rest));
    /* A22 -= Y21 L21^H */
    buffers = next_panel_buffers(ws);
    const struct block y_column = fetch_panel(ws, &y, &rest, 0, buffers->column),
                       l_row =
                           mirror_panel(ws, l21, HOIST_CONJUGATE_TRANSPOSE, &rest, buffers->row);
    wait_for_panel(ws);
    update_lower(ws, s->buffers.square, NUMBER(-1), y_column, l_row, &rest, 0,
                 tiles_columns(&rest));
}

/* The step of L22^-1 (Y21 - L21 C11 / 2), for all the window's columns, that takes this block row.
 */
static void substitute_step(const struct step *s)
{
    struct dense_workspace *ws = s->ws;
    const int64_t n = s->n, k = s->k, end = s->end, left = s->w.left;
    const struct tiles factor = tiles_part(*s->l, k, n, k, end),
                       reached = window_part(&s->w, k, n, left, end),
                       row = window_part(&s->w, k, end, left, end),
                       solved = window_part(&s->w, k, end, left, k),
                       rest = window_part(&s->w, end, n, left, k);
    const struct panel_buffers *buffers = next_panel_buffers(ws);
    const struct block l = fetch_panel(ws, &factor, &reached, 0, buffers->column),
                       l21 = panel_part(l, &reached, 0, end - k, n - k);
    wait_for_panel(ws);
    /* C10 = L11^-1 A10 */
    block_solve(ws->gpu, ws->main, ws->type, false, (struct triangle){.lower = true},
                panel_part(l, &reached, 0, 0, end - k), tiles_local(&solved));
    /* A20 -= L21 C10 */
    const struct block c = broadcast_rows(ws, &row, buffers->row);
    block_multiply(ws->main, ws->type, NUMBER(-1), l21,
                   panel_part(c, &row, 1, 0, tiles_columns(&solved)), NUMBER(1),
                   tiles_local(&rest));
    if (window_has(&s->w, k) && owns(&row, 1, k - left))
        subtract_half(s, l21, panel_part(c, &row, 1, k - left, end - left));
}

/* Y += Z_k L_k, for Z's block column and L's block row. Y's block column takes the place of Z's. */
static void multiply_step(const struct step *s)
{
    struct dense_workspace *ws = s->ws;
    const int64_t n = s->n, k = s->k, end = s->end, left = s->w.left;
    const struct tiles stored = column_panel(ws, &s->w, k, n, k, end),
                       reached = window_part(&s->w, k, n, left, end),
                       before = window_part(&s->w, k, n, left, k);
    const struct panel_buffers *buffers = next_panel_buffers(ws);
    const struct block z = copy_panel(ws, &stored, &reached, 0, buffers->column),
                       l = copy_lower_row(ws, &s->w, s->l, k, end, buffers->row),
                       z11 = panel_part(z, &reached, 0, 0, end - k),
                       diagonal = {z11.data, 1, z11.rows, z11.leading + 1, HOIST_NO_TRANSPOSE};
    wait_for_panel(ws);
    complete_triangle(ws->main, ws->type, z11, (struct triangle){.lower = true});
    block_update(ws->main, ws->type, z11,
                 (struct region_args){.factor = NUMBER(1), .real_diagonal = true});
    block_update(ws->main, ws->type, diagonal, (struct region_args){.factor = NUMBER(0.5)});
    block_multiply(ws->main, ws->type, NUMBER(1), z,
                   panel_part(l, &reached, 1, 0, tiles_columns(&before)), NUMBER(1),
                   tiles_local(&before));
    if (!window_has(&s->w, k))
        return;
    tiles_update(ws, &stored, (struct region_args){.region = REGION_LOWER});
    update_lower(ws, s->buffers.square, NUMBER(1), z,
                 panel_part(l, &reached, 1, k - left, end - left), &stored, 0, end - k);
}

/* Takes the steps from the window's first block column up to the column `last`. */
static void take_steps(struct step *s, void (*take)(const struct step *), int64_t last)
{
    for (s->k = s->w.left; s->k < last; s->k = s->end) {
        s->end = smaller(s->k + s->ws->block, last);
        take(s);
    }
}

static void reduce_windows(struct step *s)
{
    struct dense_workspace *ws = s->ws;
    for (int64_t left = 0; left < s->n; left += ws->window) {
        s->w = window_open(ws, left, true);
        const struct tiles y = tiles_part(ws->target, left, s->n, 0, left),
                           l = tiles_part(*s->l, left, s->n, 0, left),
                           a = window_part(&s->w, left, s->n, left, s->n);
        /* A -= Y L^H + L Y^H, for the columns of Y in earlier windows */
        add_rank_update(ws, s->buffers.square,
                        (struct rank_update){HOIST_CONJUGATE_TRANSPOSE, NUMBER(-1), &y, &l}, &a);
        take_steps(s, reduce_step, s->w.right);
        window_close(ws, &s->w);
    }
}

/* A pass in which every window meets all the blocks from its own on. */
static void sweep_windows(struct step *s, void (*take)(const struct step *))
{
    for (int64_t left = 0; left < s->n; left += s->ws->window) {
        s->w = window_open(s->ws, left, true);
        take_steps(s, take, s->n);
        window_close(s->ws, &s->w);
    }
}

void reduce_to_standard_form(struct dense_workspace *ws, struct standard_form_buffers buffers,
                             hoist_pencil pencil, const struct tiles *l)
{
    struct step s = {ws, buffers, l, .n = tiles_rows(l)};
    if (pencil == HOIST_AX_BX) {
        reduce_windows(&s);
        sweep_windows(&s, substitute_step);
    } else {
        sweep_windows(&s, multiply_step);
        form_gram(ws, buffers.square, l);
    }
}

static void reserve(struct workspace_plan *plan, struct dense_workspace *ws, void *buffers)
{
    struct standard_form_buffers *own = buffers;
    reserve_row_panels(plan, ws);
    own->square = reserve_square(plan, ws);
    own->diagonal = reserve_square(plan, ws);
}

void dense_standard_form(const struct operands *operands, hoist_pencil pencil, struct tiles l,
                         struct tiles a)
{
    struct standard_form_buffers buffers;
    struct dense_workspace ws;
    if (workspace_open(
            &ws, operands, a,
            (struct dense_routine){reserve, &buffers, .aligned = true, .triangle = REGION_LOWER})) {
        passes_begin(&ws);
        reduce_to_standard_form(&ws, buffers, pencil, &l);
        passes_end(&ws);
    }
    workspace_close(&ws);
}
