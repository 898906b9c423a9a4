/* Real LU and QR of a tall block are recursive (Toledo; Elmroth and Gustavson): factor the left
 * half of the columns, update the right half, and factor that. The recursion ends at inner panels
 * of INNER_PANEL_WIDTH columns, which the back end factors in one kernel each.
 *
 * Cholesky, complex blocks, and blocks that are wide or too tall for that kernel go to the vendor's
 * routine. */
#include "local/factor.h"

#include "gpu/kernels/dense/table.h"
#include "local/products.h"
#include "local/reflectors.h"
#include "local/triangular.h"

#include <float.h>

struct block_factorization {
    const struct gpu *gpu;
    struct gpu_queue *queue;
    hoist_type type;
    enum factorization kind;
    struct block a;
    struct factor_space space;
};

int exponent_range(hoist_type type)
{
    return scalar_is_single(type) ? FLT_MAX_EXP : DBL_MAX_EXP;
}

int exponent_ceiling(hoist_type type, bool squares)
{
    enum { HEADROOM = 20 };
    return (squares ? exponent_range(type) / 2 : exponent_range(type)) - HEADROOM;
}

/* The inner panels' workspace does not shrink with the block, as that of the vendor's LU does, so a
 * tiny memory limit rules out the recursive LU. */
static bool is_recursive(const struct block_factorization *f)
{
    const struct gpu_panel_factorization *inner = f->queue->backend->panel_factorization;
    const int64_t limit = f->gpu->memory.limit;
    const bool tiny_limit = limit > 0 && limit < 2 * inner->workspace_bytes;
    return (f->kind == FACTOR_QR || (f->kind == FACTOR_LU && !tiny_limit)) &&
           !scalar_is_complex(f->type) && f->a.rows >= f->a.columns && !faulted(f->queue->fault) &&
           f->a.rows <= inner->most_rows(f->queue, f->type, f->kind);
}

/* The recursive QR keeps the left half's V, T^-1 and W = V^H A2 after the inner panels' workspace.
 * These are offsets in bytes. */
struct qr_offsets {
    int64_t v, inverse, w, end;
};

static struct qr_offsets qr_offsets(const struct block_factorization *f)
{
    const int64_t half =
        f->a.columns > INNER_PANEL_WIDTH ? first_half(f->a.columns, INNER_PANEL_WIDTH) : 0;
    const int64_t row_bytes = half * scalar_bytes(f->type);
    const int64_t v = f->queue->backend->panel_factorization->workspace_bytes,
                  inverse = v + f->a.rows * row_bytes;
    return (struct qr_offsets){v, inverse, inverse + half * row_bytes,
                               inverse + 2 * half * row_bytes};
}

/* The columns' exponents lie before the vendor's own workspace. */
static int64_t exponent_bytes(const struct block_factorization *f)
{
    return f->kind == FACTOR_CHOLESKY
               ? 0
               : pool_block_bytes((f->a.columns + 1) * (int64_t)sizeof(int64_t));
}

int64_t block_factor_bytes(const struct gpu *gpu, struct gpu_queue *queue, hoist_type type,
                           enum factorization kind, struct block a)
{
    const struct block_factorization f = {gpu, queue, type, kind, .a = a};
    if (is_recursive(&f))
        return kind == FACTOR_QR ? qr_offsets(&f).end
                                 : queue->backend->panel_factorization->workspace_bytes;
    return faulted(queue->fault)
               ? 0
               : exponent_bytes(&f) + queue->backend->blas->factor_bytes(queue, type, kind, a);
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

/* Factors the columns from `left` up to `right`, which are up to date with those before them. */
static void factor_recursively(const struct block_factorization *f, int64_t left, int64_t right)
{
    if (faulted(f->queue->fault))
        return;
    if (right - left <= INNER_PANEL_WIDTH) {
        f->queue->backend->panel_factorization->factor(f->queue, f->type, f->kind, f->a, left,
                                                       f->space);
        return;
    }
    const int64_t middle = left + first_half(right - left, INNER_PANEL_WIDTH);
    factor_recursively(f, left, middle);
    if (f->kind == FACTOR_LU)
        update_lu(f, left, middle, right);
    else
        update_qr(f, left, middle, right);
    factor_recursively(f, middle, right);
}

/* A vendor's LU may multiply by a pivot's reciprocal, and its QR may add plain squares, which tiny
 * entries take out of range. Scaling the columns by a diagonal D of powers of two changes neither L
 * nor Q. The device decides whether a block needs that; other blocks are only read once more. */
static void factor_by_vendor(const struct block_factorization *f)
{
    enum { ROWS_PER_PART = 32 };
    struct gpu_queue *queue = f->queue;
    struct factor_space space = f->space;
    const struct block a = f->a;
    const struct gpu_dense_kernels *kernels = queue->backend->dense[f->type];
    const int64_t bytes = exponent_bytes(f), parts = ceil_div(a.rows, ROWS_PER_PART);
    const struct column_scaling_args args = {.a = a.data,
                                             .exponents = space.workspace,
                                             .info = f->kind == FACTOR_LU ? space.info : NULL,
                                             .n = parts * a.columns,
                                             .parts = parts,
                                             .rows = a.rows,
                                             .columns = a.columns,
                                             .leading = a.leading,
                                             .ceiling = exponent_ceiling(f->type, true)};
    /* A = A D */
    if (bytes > 0) {
        gpu_fill(queue, args.exponents, 0, bytes);
        gpu_launch(queue, kernels->column_exponents, &args);
        gpu_launch(queue, kernels->scale_columns_up, &args);
    }
    space.workspace = advance(space.workspace, bytes);
    space.workspace_bytes -= bytes;
    if (!faulted(queue->fault))
        queue->backend->blas->factor(queue, f->type, f->kind, a, space);
    /* U = U D^-1, or R = R D^-1 */
    if (bytes > 0)
        gpu_launch(queue, kernels->scale_columns_down, &args);
}

void block_factor(const struct gpu *gpu, struct gpu_queue *queue, hoist_type type,
                  enum factorization kind, struct block a, struct factor_space space)
{
    const struct block_factorization f = {gpu, queue, type, kind, a, space};
    if (is_recursive(&f))
        factor_recursively(&f, 0, a.columns);
    else
        factor_by_vendor(&f);
}
