/* LU and QR of a tall block are recursive (Toledo; Elmroth and Gustavson): factor the left half of
 * the columns, update the right half, and factor that. The recursion ends at inner panels, which
 * the back end factors in one kernel each, with an exchange between its thread blocks for every
 * column.
 *
 * QR first tries to do without those exchanges, and takes each inner panel's reflectors from its
 * Gram matrix. The device refuses an ill-conditioned panel and all after it, whose reflectors are
 * then the identity. So the recursion runs to its end without a wait, and leaves the refused
 * columns up to date, as a smaller block for the other method.
 *
 * Cholesky, and blocks that are wide or too tall for those kernels, go to the vendor's routine. */
#include "local/factor.h"

#include "gpu/panel.h"
#include "local/products.h"
#include "local/reflectors.h"
#include "local/triangular.h"

#include <math.h>

struct block_factorization {
    const struct gpu *gpu;
    struct gpu_queue *queue;
    hoist_type type;
    enum factorization kind;
    struct block a;
    struct factor_space space;
    bool from_gram;
};

/* The inner panels' workspace does not shrink with the block, as that of the vendor's LU does, so a
 * tiny memory limit rules out the recursive LU. */
static bool has_inner_panels(const struct block_factorization *f)
{
    const struct gpu_panel_factorization *inner = f->queue->backend->panel_factorization;
    const int64_t limit = f->gpu->memory.limit;
    const bool tiny_limit = limit > 0 && limit < 2 * inner->workspace_bytes;
    return (f->kind == FACTOR_QR || (f->kind == FACTOR_LU && !tiny_limit)) &&
           f->a.rows >= f->a.columns && !faulted(f->queue->fault) &&
           f->a.rows <= inner->most_rows(f->queue, f->type, f->kind);
}

/* A few columns are not worth the launches, and a panel that is nearly square is seldom well
 * conditioned. */
static bool tries_gram(const struct block_factorization *f)
{
    return f->kind == FACTOR_QR && f->a.columns > HOUSEHOLDER_WIDTH / 2 &&
           f->a.rows >= larger(f->a.columns, 2 * smaller(f->a.columns, GRAM_WIDTH));
}

static int64_t leaf_width(const struct block_factorization *f)
{
    return f->from_gram ? GRAM_WIDTH : inner_panel_width(f->type, f->kind);
}

/* The recursive QR keeps the left half's V, T^-1 and W = V^H A2 after the inner panels' workspace.
 * A Gram matrix takes V's place. These are offsets in bytes. */
struct qr_offsets {
    int64_t v, inverse, w, end;
};

static struct qr_offsets qr_offsets(const struct block_factorization *f)
{
    const int64_t size = scalar_bytes(f->type), leaf = smaller(leaf_width(f), f->a.columns),
                  half = f->a.columns > leaf ? first_half(f->a.columns, leaf) : 0;
    const int64_t v = f->queue->backend->panel_factorization->workspace_bytes,
                  inverse = v + size * larger(f->a.rows * half, f->from_gram ? leaf * leaf : 0);
    return (struct qr_offsets){v, inverse, inverse + half * half * size,
                               inverse + 2 * half * half * size};
}

/* The columns from `done` on, with their part of the space. */
static struct block_factorization trailing(struct block_factorization f, int64_t done)
{
    f.a = block_part(f.type, f.a, done, f.a.rows, done, f.a.columns);
    f.space.list = advance(f.space.list, done * scalar_bytes(f.type));
    return f;
}

static int64_t bytes_without_gram(const struct block_factorization *f)
{
    if (!has_inner_panels(f))
        return vendor_factor_bytes(f->queue, f->type, f->kind, f->a);
    return f->kind == FACTOR_QR ? qr_offsets(f).end
                                : f->queue->backend->panel_factorization->workspace_bytes;
}

int64_t block_factor_bytes(const struct gpu *gpu, struct gpu_queue *queue, hoist_type type,
                           enum factorization kind, struct block a)
{
    struct block_factorization f = {gpu, queue, type, kind, .a = a};
    int64_t most = bytes_without_gram(&f);
    if (!tries_gram(&f))
        return most;
    /* The vendor's need does not always shrink with the block. */
    const bool by_vendor = !has_inner_panels(&f);
    for (int64_t done = GRAM_WIDTH; by_vendor && done < a.columns; done += GRAM_WIDTH) {
        const struct block_factorization rest = trailing(f, done);
        most = larger(most, bytes_without_gram(&rest));
    }
    f.from_gram = true;
    return larger(most, qr_offsets(&f).end);
}

struct factor_space reserve_factor_space(struct workspace_plan *plan, hoist_type type,
                                         int64_t columns, int64_t workspace_bytes)
{
    struct factor_space space = {.workspace_bytes = workspace_bytes};
    space.info = plan_reserve(plan, 1, sizeof(int64_t));
    space.list = plan_reserve(plan, columns, larger(scalar_bytes(type), sizeof(int64_t)));
    space.workspace = plan_reserve(plan, workspace_bytes, 1);
    return space;
}

/* The inner panels have swapped whole rows of the block already. */
static void update_lu(const struct block_factorization *f, int64_t left, int64_t middle,
                      int64_t right)
{
    const hoist_type type = f->type;
    const struct block a = f->a, u = block_part(type, a, left, middle, middle, right);
    /* U12 = L11^-1 A12 */
    block_solve(f->gpu, f->queue, type, false, (struct triangle){.lower = true, .unit = true},
                block_part(type, a, left, middle, left, middle), u);
    /* A22 -= L21 U12 */
    block_multiply(f->queue, type, NUMBER(-1), block_part(type, a, middle, a.rows, left, middle), u,
                   NUMBER(1), block_part(type, a, middle, a.rows, middle, right));
}

static void update_qr(const struct block_factorization *f, int64_t left, int64_t middle,
                      int64_t right)
{
    const hoist_type type = f->type;
    const struct qr_offsets at = qr_offsets(f);
    void *const workspace = f->space.workspace;
    /* Q1 = I - V T V^H */
    const struct reflectors h =
        block_form_reflectors(f->queue, type, block_part(type, f->a, left, f->a.rows, left, middle),
                              advance(f->space.list, left * scalar_bytes(type)),
                              advance(workspace, at.v), advance(workspace, at.inverse));
    /* A2 = Q1^H A2 */
    block_apply_reflectors(f->gpu, f->queue, type, h, true,
                           block_part(type, f->a, left, f->a.rows, middle, right),
                           advance(workspace, at.w));
}

static void factor_from_gram(const struct block_factorization *f, int64_t left, int64_t right)
{
    const hoist_type type = f->type;
    const struct block a = block_part(type, f->a, left, f->a.rows, left, right),
                       g = block_in(advance(f->space.workspace, qr_offsets(f).v), a.columns,
                                    a.columns);
    /* Squares in this range lose nothing to underflow. */
    const double range = ldexp(1, exponent_range(type) / 4 * 3);
    /* G = A^H A */
    block_multiply(f->queue, type, NUMBER(1), block_adjoint(a), a, NUMBER(0), g);
    /* G = R^H R,  A1 - R = V1 U */
    if (!faulted(f->queue->fault))
        f->queue->backend->panel_factorization->reflect_from_gram(
            f->queue, type,
            (struct gram_step){a.data, g.data, advance(f->space.list, left * scalar_bytes(type)),
                               f->space.info, a.leading, (int)left, (int)a.columns, 1 / range,
                               range, GRAM_WIDTH * scalar_epsilon(type)});
    /* V2 = A2 U^-1 */
    block_solve(f->gpu, f->queue, type, true, (struct triangle){0}, g,
                block_part(type, a, a.columns, a.rows, 0, a.columns));
}

static int64_t accepted_columns(const struct block_factorization *f)
{
    int32_t count;
    gpu_download(f->queue, &count, f->space.info, sizeof count);
    return count;
}

/* Factors the columns from `left` up to `right`, which are up to date with those before them.
 * Returns false, with nothing changed, if the first Gram matrix of several is refused. */
static bool factor_recursively(const struct block_factorization *f, int64_t left, int64_t right)
{
    if (faulted(f->queue->fault))
        return false;
    if (right - left <= leaf_width(f) && f->from_gram) {
        factor_from_gram(f, left, right);
        return left > 0 || right == f->a.columns || accepted_columns(f) > 0;
    }
    if (right - left <= leaf_width(f)) {
        f->queue->backend->panel_factorization->factor(f->queue, f->type, f->kind, f->a, left,
                                                       f->space);
        return true;
    }
    const int64_t middle = left + first_half(right - left, leaf_width(f));
    if (!factor_recursively(f, left, middle))
        return false;
    if (f->kind == FACTOR_LU)
        update_lu(f, left, middle, right);
    else
        update_qr(f, left, middle, right);
    return factor_recursively(f, middle, right);
}

void block_factor(const struct gpu *gpu, struct gpu_queue *queue, hoist_type type,
                  enum factorization kind, struct block a, struct factor_space space)
{
    struct block_factorization f = {gpu, queue, type, kind, a, .space = space};
    f.from_gram = tries_gram(&f);
    if (f.from_gram && factor_recursively(&f, 0, a.columns))
        f = trailing(f, accepted_columns(&f));
    f.from_gram = false;
    if (f.a.columns == 0)
        return;
    if (has_inner_panels(&f))
        factor_recursively(&f, 0, f.a.columns);
    else
        vendor_factor(queue, type, kind, f.a, f.space);
}
