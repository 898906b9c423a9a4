/* SUMMA: C += alpha sum_k A_k B_k, over A's column panels and B's row panels, with C block-cyclic.
 *
 * Each step sends a column panel along the grid's rows and a row panel down its columns, so on a P
 * by Q grid an owner receives about k (m / P + n / Q) entries. One owner with all three on its
 * device makes one call of the BLAS. */
#include "dense/blas/products.h"

#include "dense/blas/scaling.h"
#include "dense/workspace/panels.h"
#include "dense/workspace/windows.h"
#include "local/products.h"

static struct block local_part(const struct tiles *t, const int64_t rows[2],
                               const int64_t columns[2])
{
    const struct tiles part = tiles_part(*t, rows[0], rows[1], columns[0], columns[1]);
    return tiles_local(&part);
}

/* The factors and the result of the update of c's rows and columns in two ranges. */
static struct product part_of_update(const struct dense_workspace *ws, struct block a,
                                     struct block b, const struct tiles *c, const int64_t rows[2],
                                     const int64_t columns[2])
{
    return (struct product){
        block_part(ws->type, a, own_before(c, 0, rows[0]), own_before(c, 0, rows[1]), 0, a.columns),
        block_part(ws->type, b, 0, b.rows, own_before(c, 1, columns[0]),
                   own_before(c, 1, columns[1])),
        local_part(c, rows, columns)};
}

static void update_rectangle(struct dense_workspace *ws, struct number alpha, struct product p)
{
    block_multiply(ws->main, ws->type, alpha, p.a, p.b, NUMBER(1), p.c);
}

/* Splits the triangle recursively into C11, C21 and C22, until each triangle lies on one owner. */
static void update_triangle(struct dense_workspace *ws, void *square, struct number alpha,
                            struct block a, struct block b, const struct tiles *c, int64_t begin,
                            int64_t end)
{
    const int64_t blocks = ceil_div(end - begin, ws->block),
                  middle = begin + blocks / 2 * ws->block;
    const int64_t range[2] = {begin, end}, rows[2] = {middle, end}, columns[2] = {begin, middle};
    if (blocks <= 1 || ws->owners->size == 1) {
        /* Several owners have narrow blocks, which are not worth splitting further. */
        const int64_t leaf = ws->owners->size > 1
                                 ? ws->block
                                 : smaller(ws->block, ws->gpu->tuning.dense.triangle_leaf);
        block_add_lower(ws->main, ws->type, alpha, part_of_update(ws, a, b, c, range, range), leaf,
                        block_in(square, ws->block, ws->block), !ws->routine.complex_diagonal);
        return;
    }
    update_triangle(ws, square, alpha, a, b, c, begin, middle);
    update_rectangle(ws, alpha, part_of_update(ws, a, b, c, rows, columns));
    update_triangle(ws, square, alpha, a, b, c, middle, end);
}

void update_lower(struct dense_workspace *ws, void *square, struct number alpha, struct block a,
                  struct block b, const struct tiles *c, int64_t left, int64_t right)
{
    const int64_t rows[2] = {right, tiles_rows(c)}, columns[2] = {left, right};
    update_triangle(ws, square, alpha, a, b, c, left, right);
    update_rectangle(ws, alpha, part_of_update(ws, a, b, c, rows, columns));
}

/* This owner's rows of A_k and columns of B_k, for the panels that start at index k. */
static struct product fetch_step(struct dense_workspace *ws, const struct tiles *a,
                                 const struct tiles *b, const struct tiles *c, int64_t k)
{
    const int64_t end = smaller(k + ws->block, tiles_columns(a));
    const struct tiles columns = tiles_part(*a, 0, tiles_rows(a), k, end),
                       rows = tiles_part(*b, k, end, 0, tiles_columns(b));
    const struct panel_buffers *buffers = next_panel_buffers(ws);
    const struct block x = fetch_panel(ws, &columns, c, 0, buffers->column);
    const struct block y = fetch_panel(ws, &rows, c, 1, buffers->row);
    wait_for_panel(ws);
    return (struct product){x, y, tiles_local(c)};
}

void add_product(struct dense_workspace *ws, struct number alpha, const struct tiles *a,
                 const struct tiles *b, const struct tiles *c)
{
    /* C += alpha A_k B_k */
    for (int64_t k = 0; k < tiles_columns(a); k += ws->block)
        update_rectangle(ws, alpha, fetch_step(ws, a, b, c, k));
}

void add_lower_product(struct dense_workspace *ws, void *square, struct number alpha,
                       const struct tiles *a, const struct tiles *b, const struct tiles *c)
{
    for (int64_t k = 0; k < tiles_columns(a); k += ws->block) {
        const struct product p = fetch_step(ws, a, b, c, k);
        /* C += lower(alpha A_k B_k) */
        update_lower(ws, square, alpha, p.a, p.b, c, 0, tiles_columns(c));
    }
}

static void reserve(struct workspace_plan *plan, struct dense_workspace *ws, void *buffers)
{
    (void)buffers;
    reserve_row_panels(plan, ws);
}

void dense_multiply(const struct operands *operands, struct number alpha, struct tiles a,
                    struct tiles b, struct number beta, struct tiles c)
{
    const int64_t m = tiles_rows(&c), depth = number_is_zero(alpha) ? 0 : tiles_columns(&a);
    const struct tiles x = tiles_part(a, 0, m, 0, depth);
    struct owners *owners = operands->context->owners;
    if (depth > 0 && is_one_block(&a, owners->size) && is_one_block(&b, owners->size) &&
        is_one_block(&c, owners->size) && !c.transposed) {
        block_multiply(owners->queue, c.type, alpha, tiles_local(&a), tiles_local(&b), beta,
                       tiles_local(&c));
        gpu_synchronize(owners->queue);
        return;
    }
    struct dense_workspace ws;
    const bool open = workspace_open(&ws, operands, c, (struct dense_routine){.reserve = reserve});
    for (int64_t left = 0; open && left < tiles_columns(&c); left += ws.window) {
        const struct tiles window = window_load(&ws, left, number_is_zero(beta) ? m : 0),
                           y = tiles_part(b, 0, depth, left, window_end(&ws, left));
        /* C = beta C */
        tiles_update(&ws, &window, (struct region_args){.factor = beta});
        add_product(&ws, alpha, &x, &y, &window);
        window_store(&ws, left, 0);
    }
    workspace_close(&ws);
}
