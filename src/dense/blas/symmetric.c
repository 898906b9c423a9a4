/* SUMMA with a block-cyclic C, as in products.c and with its communication. A rank update forms
 * only C's lower triangle. A symmetric factor's column panel is put together from the stored part
 * of that column and the mirror image of the stored part of that row. */
#include "dense/blas/symmetric.h"

#include "dense/blas/products.h"
#include "dense/blas/scaling.h"
#include "dense/blas/structure.h"
#include "dense/workspace/panels.h"
#include "dense/workspace/windows.h"
#include "local/products.h"

static void reserve(struct workspace_plan *plan, struct dense_workspace *ws, void *buffers)
{
    void **square = buffers;
    reserve_row_panels(plan, ws);
    *square = reserve_square(plan, ws);
}

/* C += lower(alpha A B^*) */
static void add_mirrored_product(struct dense_workspace *ws, void *square, hoist_transpose mirror,
                                 struct number alpha, const struct tiles *a, const struct tiles *b,
                                 const struct tiles *c)
{
    const struct tiles mirrored =
        tiles_op(tiles_part(*b, 0, tiles_columns(c), 0, tiles_columns(b)), mirror);
    add_lower_product(ws, square, alpha, a, &mirrored, c);
}

/* C += lower(alpha A A^*), with each panel of A fetched once */
static void add_own_product(struct dense_workspace *ws, void *square, struct rank_update update,
                            const struct tiles *c)
{
    const struct tiles *a = update.a;
    for (int64_t k = 0; k < tiles_columns(a); k += ws->block) {
        const struct tiles panel =
            tiles_part(*a, 0, tiles_rows(a), k, smaller(k + ws->block, tiles_columns(a)));
        const struct panel_buffers *buffers = next_panel_buffers(ws);
        const struct block x = copy_panel(ws, &panel, c, 0, buffers->column),
                           y = mirror_panel(ws, x, update.mirror, c, buffers->row);
        wait_for_panel(ws);
        update_lower(ws, square, update.alpha, x, y, c, 0, tiles_columns(c));
    }
}

void add_rank_update(struct dense_workspace *ws, void *square, struct rank_update update,
                     const struct tiles *c)
{
    const struct number alpha = update.alpha,
                        mirrored = {alpha.re,
                                    update.mirror == HOIST_TRANSPOSE ? alpha.im : -alpha.im};
    if (update.b) {
        add_mirrored_product(ws, square, update.mirror, alpha, update.a, update.b, c);
        add_mirrored_product(ws, square, update.mirror, mirrored, update.b, update.a, c);
    } else if (update.a->resident) {
        add_mirrored_product(ws, square, update.mirror, alpha, update.a, update.a, c);
    } else {
        add_own_product(ws, square, update, c);
    }
}

/* Returns false unless one owner has both matrices on its device, as syrk or herk takes them. If C
 * is the adjoint of what is stored, the update of that is the same, in the upper triangle. */
static bool update_by_blas(struct owners *owners, struct rank_update update, struct number beta,
                           const struct tiles *c)
{
    const struct tiles *a = update.a;
    const bool hermitian = update.mirror == HOIST_CONJUGATE_TRANSPOSE &&
                           a->transposed == a->conjugated && c->transposed == c->conjugated;
    if (update.b || !is_one_block(a, owners->size) || !is_one_block(c, owners->size) ||
        (scalar_is_complex(c->type) && !hermitian) || update.alpha.im != 0 || beta.im != 0)
        return false;
    struct gpu_queue *queue = owners->queue;
    if (!faulted(queue->fault))
        queue->backend->blas->rank_update(queue, c->type, update.alpha.re, tiles_local(a), beta.re,
                                          tiles_local(c), !c->transposed);
    gpu_synchronize(queue);
    return true;
}

void dense_update_symmetric(const struct operands *operands, struct rank_update update,
                            struct number beta, struct tiles c)
{
    const int64_t n = tiles_rows(&c),
                  depth = number_is_zero(update.alpha) ? 0 : tiles_columns(update.a);
    const bool hermitian = update.mirror == HOIST_CONJUGATE_TRANSPOSE;
    if (n > 0 && depth > 0 && update_by_blas(operands->context->owners, update, beta, &c))
        return;
    void *square;
    struct dense_workspace ws;
    const bool open = workspace_open(&ws, operands, c,
                                     (struct dense_routine){reserve, &square, .aligned = true,
                                                            .triangle = REGION_LOWER,
                                                            .complex_diagonal = !hermitian});
    for (int64_t left = 0; open && left < n; left += ws.window) {
        const struct tiles window =
            tiles_part(window_load(&ws, left, left), left, n, 0, window_end(&ws, left) - left);
        const struct tiles a = tiles_part(*update.a, left, n, 0, depth),
                           b = update.b ? tiles_part(*update.b, left, n, 0, depth) : a;
        /* C = beta C */
        tiles_update(&ws, &window,
                     (struct region_args){
                         .factor = beta, .region = REGION_LOWER, .real_diagonal = hermitian});
        add_rank_update(&ws, square,
                        (struct rank_update){update.mirror, update.alpha, &a, update.b ? &b : NULL},
                        &window);
        window_store(&ws, left, left);
    }
    workspace_close(&ws);
}

struct symmetric_product {
    hoist_transpose mirror;
    struct number alpha;
    struct tiles a, b, c;
    void *square;
};

/* C += alpha A_k B_k, for the panels from k up to `end`, which are one block of C's rows. */
static void add_panel_product(struct dense_workspace *ws, const struct symmetric_product *p,
                              int64_t k, int64_t end)
{
    const int64_t m = tiles_rows(&p->c), n = tiles_columns(&p->c);
    const struct tiles column = tiles_part(p->a, k, m, k, end),
                       row = tiles_op(tiles_part(p->a, k, end, 0, k), p->mirror),
                       b = tiles_part(p->b, k, end, 0, n);
    const struct tiles top = tiles_part(p->c, 0, k, 0, n), bottom = tiles_part(p->c, k, m, 0, n);
    const struct panel_buffers *buffers = next_panel_buffers(ws);
    const struct block below = copy_panel(ws, &column, &bottom, 0, buffers->column);
    const struct block above =
        fetch_panel(ws, &row, &top, 0,
                    advance(buffers->column, below.rows * below.columns * scalar_bytes(ws->type)));
    const struct block y = fetch_panel(ws, &b, &p->c, 1, buffers->row);
    wait_for_panel(ws);
    if (owns(&p->c, 0, k)) {
        const struct block stored = panel_part(below, &bottom, 0, 0, end - k),
                           whole = block_in(p->square, end - k, end - k);
        complete_symmetric(ws->main, ws->type, whole, stored, p->mirror);
        block_copy(ws->main, ws->type, stored, whole);
    }
    block_multiply(ws->main, ws->type, p->alpha, above, y, NUMBER(1), tiles_local(&top));
    block_multiply(ws->main, ws->type, p->alpha, below, y, NUMBER(1), tiles_local(&bottom));
}

void dense_multiply_symmetric(const struct operands *operands, hoist_transpose mirror,
                              struct number alpha, struct tiles a, struct tiles b,
                              struct number beta, struct tiles c)
{
    const int64_t m = tiles_rows(&c), depth = number_is_zero(alpha) ? 0 : m;
    struct symmetric_product p = {mirror, alpha, .a = a};
    struct dense_workspace ws;
    const bool open =
        workspace_open(&ws, operands, c, (struct dense_routine){reserve, .buffers = &p.square});
    for (int64_t left = 0; open && left < tiles_columns(&c); left += ws.window) {
        p.b = tiles_part(b, 0, m, left, window_end(&ws, left));
        p.c = window_load(&ws, left, number_is_zero(beta) ? m : 0);
        /* C = beta C */
        tiles_update(&ws, &p.c, (struct region_args){.factor = beta});
        for (int64_t k = 0, end; k < depth; k = end) {
            end = k + axis_run(&p.c.axes[0], k);
            add_panel_product(&ws, &p, k, end);
        }
        window_store(&ws, left, 0);
    }
    workspace_close(&ws);
}
