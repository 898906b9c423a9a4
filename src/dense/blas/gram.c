/* A sum of outer products in place, on a block-cyclic X. With X_k the k-th block row,
 *
 *     X^H X = sum_k X_k^H X_k,
 *
 * and term k reaches no row below the k-th. So it can take the place of X_k, once that is copied:
 * n^3 / 3 flops. Windows go from left to right, and each reads the columns after it.
 *
 * X_k^H goes along the rows of the P by Q grid and X_k down its columns, so an owner receives about
 * n^2 (1 / P + 1 / Q) / 2 entries. A second matrix doubles that and the flops. */
#include "dense/blas/gram.h"

#include "dense/blas/passes.h"
#include "dense/blas/products.h"
#include "dense/blas/scaling.h"
#include "dense/blas/structure.h"

/* The adjoint of a lower triangle's rows from k up to `end`, without the columns before the window.
 */
static struct block copy_adjoint_row(struct dense_workspace *ws, const struct window *w,
                                     const struct tiles *a, int64_t k, int64_t end, void *buffer)
{
    const struct tiles adjoint = tiles_op(tiles_part(*a, k, end, w->left, end),
                                          HOIST_CONJUGATE_TRANSPOSE),
                       c = window_part(w, w->left, end, w->left, end);
    const struct block x = copy_panel(ws, &adjoint, &c, 0, buffer);
    complete_triangle(ws->panel_queue, ws->type, panel_part(x, &c, 0, k - w->left, end - w->left),
                      (struct triangle){.lower = false});
    return x;
}

static void add_term(struct dense_workspace *ws, void *square, const struct window *w,
                     const struct tiles *l, int64_t k, int64_t end)
{
    const struct tiles matrix = present_matrix(ws), c = window_part(w, w->left, end, w->left, end),
                       row = window_part(w, k, end, w->left, end);
    const struct panel_buffers *buffers = next_panel_buffers(ws);
    const struct block x = copy_adjoint_row(ws, w, &matrix, k, end, buffers->column),
                       y = l ? copy_lower_row(ws, w, l, k, end, buffers->row)
                             : mirror_panel(ws, x, HOIST_CONJUGATE_TRANSPOSE, &c, buffers->row);
    wait_for_panel(ws);
    /* C_k = 0, and C += X_k^H X_k or X_k^H L_k */
    tiles_update(ws, &row,
                 (struct region_args){.region = REGION_LOWER, .places[1].shift = w->left - k});
    update_lower(ws, square, NUMBER(1), x, y, &c, 0, tiles_columns(&c));
    if (!l)
        return;
    buffers = next_panel_buffers(ws);
    const struct block u = copy_adjoint_row(ws, w, l, k, end, buffers->column),
                       v = mirror_panel(ws, x, HOIST_CONJUGATE_TRANSPOSE, &c, buffers->row);
    wait_for_panel(ws);
    /* C += L_k^H X_k */
    update_lower(ws, square, NUMBER(1), u, v, &c, 0, tiles_columns(&c));
}

void form_gram(struct dense_workspace *ws, void *square, const struct tiles *l)
{
    const int64_t n = tiles_rows(&ws->target);
    for (int64_t left = 0; left < n; left += ws->window) {
        const struct window w = window_open(ws, left, true);
        for (int64_t k = left; k < n; k += ws->block)
            add_term(ws, square, &w, l, k, smaller(k + ws->block, n));
        window_close(ws, &w);
    }
}
