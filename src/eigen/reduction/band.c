/* Householder reduction of a block-cyclic Hermitian matrix to a band of width b: the first stage of
 * successive band reduction (Bischof, Lang and Sun), in 4 n^3 / 3 flops on one owner.
 *
 * A panel's QR below the band gives Q = I - Y T Y^H, and Q^H A Q = A - Y Z^H - Z Y^H with
 * P = A Y T and Z = P - Y (T^H Y^H P) / 2. The updates are put off for a block's worth of panels:
 * until then the matrix is A - F G^H, where F collects the pairs [Y Z] and G the pairs [Z Y]. Each
 * owner has the rows of F that match its rows of A, and the rows of G that match its columns.
 *
 * Both triangles are kept, so that A Y is one local product. One owner updates the lower triangle
 * and mirrors it. Several update both, at half as many flops again, since a mirror would cross the
 * grid. For each panel an owner sends and receives a few times b m (1 / P + 1 / Q) entries.
 *
 * A matrix that nearly fits on the chip is quicker to take straight to width 1, in one kernel. */
#include "eigen/reduction/band.h"

#include "dense/blas/products.h"
#include "dense/workspace/panels.h"
#include "gpu/kernels/eigen/table.h"
#include "local/products.h"
#include "local/triangular.h"

_Static_assert(WIDEST_BAND(0) <= WIDEST_BAND_PANEL, "the workspace factors the band's panels");

/* Whether the back end has a kernel that makes the whole matrix tridiagonal. */
static bool is_resident(const struct dense_workspace *ws)
{
    const int64_t n = tiles_rows(&ws->work);
    return ws->owners->size == 1 && n > 1 &&
           n <= resident_rows(ws->main, &ws->main->backend->eigen[ws->type]->tridiagonalize);
}

struct sweep_layout plan_band(const struct dense_workspace *ws)
{
    const int64_t n = tiles_rows(&ws->work);
    const bool one_stage = ws->operands->context->options.eigensolver != EIGENSOLVER_TWO_STAGE &&
                           n <= ws->gpu->tuning.eigen.one_stage_order[ws->type] && is_resident(ws);
    int64_t width = one_stage ? 1 : smaller(WIDEST_BAND(scalar_bytes(ws->type)), ws->block);
    /* A panel, and the square at its top, must each lie in one block. */
    while (ws->owners->size > 1 && ws->block < n && ws->block % width != 0)
        width--;
    return (struct sweep_layout){n, width, smaller(2 * width, n), ws->owners->size,
                                 ws->owners->rank};
}

struct reduction {
    struct dense_workspace *ws;
    const struct qr_buffers *qr;
    void *square;
    struct block deferred[2]; /* F and G, with the columns that are filled */
    int64_t capacity;         /* the columns of each */
    void *product, *received; /* P, and what its sum along the grid row receives */
    void *small;              /* G^H Y, and then Y^H P */
    void *tau, *messages;     /* in place of all those, for the resident kernel */
    int64_t message_bytes;
};

static struct reduction reserve(struct workspace_plan *plan, const struct dense_workspace *ws,
                                int64_t width)
{
    const int64_t n = tiles_rows(&ws->work), size = scalar_bytes(ws->type);
    const int64_t rows = axis_most(&ws->work.axes[0], n);
    if (width == 1 && is_resident(ws)) {
        struct reduction whole = {.message_bytes = TRIDIAGONAL_MESSAGE_BYTES * n};
        whole.tau = plan_reserve(plan, n, size);
        whole.messages = plan_reserve(plan, whole.message_bytes, 1);
        return whole;
    }
    struct reduction r = {
        .capacity = 2 *
                    ceil_div(smaller(ws->block, ws->gpu->tuning.eigen.deferred_columns), width) *
                    width};
    for (int dim = 0; dim < 2; dim++) {
        const int64_t leading = aligned_leading(axis_most(&ws->work.axes[dim], n));
        r.deferred[dim] = (struct block){plan_reserve(plan, leading * r.capacity, size),
                                         own_before(&ws->work, dim, n), .leading = leading};
    }
    r.product = plan_reserve(plan, rows * width, size);
    r.received = plan_reserve(plan, ws->work.axes[1].count > 1 ? rows * width : 0, size);
    r.small = plan_reserve(plan, r.capacity * width, size);
    return r;
}

int64_t reduce_to_band_bytes(const struct dense_workspace *ws, int64_t width)
{
    struct workspace_plan plan = {0};
    reserve(&plan, ws, width);
    return plan.bytes;
}

/* This owner's part of F or G, for the indices from `begin` up to `end`. */
static struct block deferred(const struct reduction *r, int dim, int64_t begin, int64_t end)
{
    const struct tiles *a = &r->ws->work;
    return block_part(a->type, r->deferred[dim], own_before(a, dim, begin), own_before(a, dim, end),
                      0, r->deferred[dim].columns);
}

/* The same from `begin` on, for the first or the second half of the pair that comes next. */
static struct block next_half(const struct reduction *r, int dim, int64_t begin, int64_t width,
                              int half)
{
    const struct block b = deferred(r, dim, begin, tiles_rows(&r->ws->work));
    return block_part(r->ws->type, b, 0, b.rows, b.columns + half * width,
                      b.columns + (half + 1) * width);
}

/* A -= F G^H in the columns from `begin` up to `end`, from the diagonal down. */
static void update_columns(const struct reduction *r, int64_t begin, int64_t end)
{
    struct dense_workspace *ws = r->ws;
    const int64_t n = tiles_rows(&ws->work);
    const struct tiles columns = tiles_part(ws->work, begin, n, begin, end);
    block_multiply(ws->panel_queue, ws->type, NUMBER(-1), deferred(r, 0, begin, n),
                   block_adjoint(deferred(r, 1, begin, end)), NUMBER(1), tiles_local(&columns));
}

/* A -= F G^H in the whole trailing matrix, which empties F and G. */
static void update_rest(struct reduction *r, int64_t begin)
{
    struct dense_workspace *ws = r->ws;
    const int64_t n = tiles_rows(&ws->work);
    const struct tiles rest = tiles_part(ws->work, begin, n, begin, n);
    if (ws->owners->size > 1) {
        update_columns(r, begin, n);
    } else {
        wait_for_panel(ws);
        update_lower(ws, r->square, NUMBER(-1), deferred(r, 0, begin, n),
                     block_adjoint(deferred(r, 1, begin, n)), &rest, 0, n - begin);
        mirror(ws, &rest, false, true);
    }
    r->deferred[0].columns = r->deferred[1].columns = 0;
}

/* Fills one half of G's next pair from the other half of F's. */
static void transpose_half(const struct reduction *r, const struct tiles *rest, int64_t begin,
                           int64_t width, int half)
{
    struct dense_workspace *ws = r->ws;
    const struct block rows = next_half(r, 0, begin, width, !half);
    /* Every grid column has these rows, so the columns take turns at sending them. */
    struct tiles panel = *rest;
    panel.axes[1] = (struct axis){.length = width,
                                  .block = WHOLE_AXIS,
                                  .count = rest->axes[1].count,
                                  .source = axis_holder(&rest->axes[1], 0)};
    panel.data = rows.data;
    panel.leading = rows.leading;
    panel = tiles_op(panel, HOIST_CONJUGATE_TRANSPOSE);
    block_copy(ws->panel_queue, ws->type, next_half(r, 1, begin, width, half),
               block_adjoint(fetch_panel(ws, &panel, rest, 1, ws->panels[ws->turn].row)));
}

/* Z's rows from `begin` on, for reflectors that start at row `top`. */
static struct block form_z(const struct reduction *r, struct reflectors h, int64_t begin,
                           int64_t top)
{
    struct dense_workspace *ws = r->ws;
    struct gpu_queue *queue = ws->panel_queue;
    const int64_t n = tiles_rows(&ws->work), width = h.v.columns;
    const struct tiles part = tiles_part(ws->work, begin, n, top, n);
    const struct block a = tiles_local(&part), y = next_half(r, 1, top, width, 1);
    const struct block p = block_in(r->product, a.rows, width),
                       below = block_part(ws->type, p, p.rows - h.v.rows, p.rows, 0, width);
    const struct block gy = block_in(r->small, r->deferred[1].columns, width),
                       s = block_in(r->small, width, width);
    /* P = (A Y - F (G^H Y)) T, of which each owner in a grid row has its columns' terms. */
    block_multiply(queue, ws->type, NUMBER(1), a, y, NUMBER(0), p);
    block_multiply(queue, ws->type, NUMBER(1), block_adjoint(deferred(r, 1, top, n)), y, NUMBER(0),
                   gy);
    block_multiply(queue, ws->type, NUMBER(-1), deferred(r, 0, begin, n), gy, NUMBER(1), p);
    line_sum(ws, queue, 1, p, r->received);
    block_solve(ws->gpu, queue, ws->type, true, (struct triangle){0}, h.inverse, p);
    /* Z = P - Y (T^H Y^H P) / 2 */
    block_multiply(queue, ws->type, NUMBER(1), block_adjoint(h.v), below, NUMBER(0), s);
    line_sum(ws, queue, 0, s, r->qr->reflectors.received_square);
    block_solve(ws->gpu, queue, ws->type, false, (struct triangle){.lower = true},
                block_adjoint(h.inverse), s);
    block_multiply(queue, ws->type, NUMBER(-0.5), h.v, s, NUMBER(1), below);
    return p;
}

/* Clears the columns from `left` up to `right` below row `top`. Only the last panel is so narrow
 * that `right` comes before `top`. */
static void reduce_panel(struct reduction *r, int64_t left, int64_t right, int64_t top, void *tau)
{
    struct dense_workspace *ws = r->ws;
    const int64_t n = tiles_rows(&ws->work), width = right - left;
    const struct tiles panel = tiles_part(ws->work, top, n, left, right),
                       rest = tiles_part(ws->work, right, n, right, n);
    update_columns(r, left, right);
    /* panel = Q R, with Q = I - Y T Y^H */
    factor_qr_panel(ws, r->qr, &panel, left, tau);
    const struct reflectors h = fetch_reflectors(ws, &r->qr->reflectors, &panel, tau, &panel);
    /* F = [F Y Z], G = [G Z Y] */
    if (right < top)
        block_update(ws->panel_queue, ws->type, next_half(r, 0, right, width, 0),
                     (struct region_args){0});
    block_copy(ws->panel_queue, ws->type, next_half(r, 0, top, width, 0), h.v);
    transpose_half(r, &rest, right, width, 1);
    block_copy(ws->panel_queue, ws->type, next_half(r, 0, right, width, 1),
               form_z(r, h, right, top));
    transpose_half(r, &rest, right, width, 0);
    r->deferred[0].columns = r->deferred[1].columns += 2 * width;
}

/* Each owner writes its entries among zeros, so their sum gives all of them the same band. */
static void gather_band(const struct reduction *r, int64_t width, void *band)
{
    struct dense_workspace *ws = r->ws;
    const int64_t n = tiles_rows(&ws->work), pitch = 2 * width * scalar_bytes(ws->type);
    gpu_fill(ws->main, band, 0, n * pitch);
    for (int64_t left = 0; left < n; left += ws->block) {
        const int64_t right = smaller(left + ws->block, n);
        const struct tiles part =
            tiles_part(ws->work, left, smaller(right + width, n), left, right);
        const struct block local = tiles_local(&part);
        GPU_RUN_EIGEN(ws->main, ws->type, extract_band, .a = local.data,
                      .band = advance(band, left * pitch), .n = local.rows * local.columns,
                      .rows = local.rows, .leading = local.leading, .width = width,
                      .places = {tiles_index_map(&part, 0), tiles_index_map(&part, 1)});
    }
    const int64_t piece = axis_most(&ws->work.axes[0], n);
    for (int64_t at = 0; at < 2 * n; at += piece)
        for (int dim = 0; dim < 2; dim++)
            line_sum(ws, ws->main, dim,
                     block_in(advance(band, at * pitch / 2), width, smaller(piece, 2 * n - at)),
                     r->product);
}

static void reduce_panels(struct reduction *r, int64_t width, void *tau)
{
    struct dense_workspace *ws = r->ws;
    const int64_t n = tiles_rows(&ws->work);
    order_queues(ws, ws->main, ws->panel_queue);
    for (int64_t left = 0; left + width + 1 < n; left += width) {
        const int64_t top = left + width, right = left + smaller(width, n - top);
        reduce_panel(r, left, right, top, advance(tau, left * scalar_bytes(ws->type)));
        if (r->deferred[0].columns < r->capacity && top + width + 1 < n)
            continue;
        update_rest(r, right);
        const double share = (double)(n - right) / (double)n;
        operands_report(ws->operands, 1 - share * share * share);
    }
    wait_for_panel(ws);
}

static void reduce_whole(const struct reduction *r, void *tau)
{
    struct dense_workspace *ws = r->ws;
    const struct block a = tiles_local(&ws->work);
    gpu_fill(ws->main, r->messages, 0, r->message_bytes);
    gpu_launch(ws->main, ws->main->backend->eigen[ws->type]->tridiagonalize.launch,
               &(struct tridiagonalize_args){a.data, r->tau, r->messages, a.rows, a.leading});
    gpu_download(ws->main, tau, r->tau, (a.rows - 1) * scalar_bytes(ws->type));
}

void reduce_to_band(struct hermitian_workspace *h, int64_t width, void *tau, void *band)
{
    struct dense_workspace *ws = &h->ws;
    struct scope scope = scope_open(ws->gpu);
    struct reduction r = reserve(&(struct workspace_plan){.scope = &scope}, ws, width);
    r.ws = ws;
    r.qr = &h->qr;
    r.square = h->square;
    if (owners_agree(ws->owners)) {
        if (r.messages)
            reduce_whole(&r, tau);
        else
            reduce_panels(&r, width, tau);
        gather_band(&r, width, band);
    }
    scope_close(&scope);
}

void back_transform_band(struct dense_workspace *ws, const struct reflector_buffers *buffers,
                         const struct tiles *reduced, int64_t width, const void *tau,
                         const struct tiles *x)
{
    const int64_t n = tiles_rows(x);
    if (width + 1 >= n)
        return;
    const struct tiles v = tiles_part(*reduced, width, n, 0, n - width),
                       below = tiles_part(*x, width, n, 0, tiles_columns(x));
    /* X = Q_1 Q_2 ... X */
    apply_q(ws, buffers, &v, tau, false, &below);
}
