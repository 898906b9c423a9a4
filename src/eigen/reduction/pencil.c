/* Cholesky reduction of a generalized problem, on the block-cyclic A. With B = L L^H, the standard
 * problem's matrix is F A F^H for a triangular F, which is L^-1 or L^H.
 *
 * That equals F (F A)^H, and one triangle of it depends on only one triangle of (F A)^H. So F is
 * applied twice from the left with a mirror between, and the second time to trapezoids only: about
 * 1.5 n^3 flops, with no second matrix. L's panels are fetched from wherever B lies. The
 * communication is that of the triangular solves or products, and of two mirrors. */
#include "eigen/reduction/pencil.h"

#include "dense/blas/norm.h"
#include "dense/blas/scaling.h"
#include "dense/blas/triangular.h"
#include "dense/factor/cholesky.h"

#include <math.h>

/* B is factored beside A, so its Cholesky does without wide blocks and large chunks. */
static struct dense_routine factor_routine(const struct operands *operands, const struct tiles *b,
                                           struct cholesky_buffers *buffers)
{
    struct dense_routine routine = cholesky_routine(operands, b, buffers);
    routine.block = 0;
    routine.small_chunks = true;
    return routine;
}

int64_t factor_pencil_bytes(const struct operands *operands, struct tiles b)
{
    struct dense_workspace ws;
    struct cholesky_buffers buffers;
    return workspace_bytes(&ws, operands, b, factor_routine(operands, &b, &buffers), 1);
}

int64_t factor_pencil(const struct operands *operands, struct tiles b, bool is_factor)
{
    struct dense_workspace ws;
    struct cholesky_buffers buffers;
    int exponent = 0;
    int64_t info = 0;
    if (workspace_open(&ws, operands, b, factor_routine(operands, &b, &buffers)) &&
        find_scaling(&ws, REGION_LOWER, false, "B", &exponent) && !is_factor)
        info = factor_cholesky(&ws, &buffers, exponent);
    workspace_close(&ws);
    return info;
}

/* Applies F to columns of the work matrix, in the rows from `top` up to `bottom`. */
static void apply_factor(struct hermitian_workspace *h, bool inverse, const struct tiles *l,
                         int64_t top, int64_t bottom, int64_t left, int64_t right)
{
    struct dense_workspace *ws = &h->ws;
    const struct tiles square = tiles_part(*l, top, bottom, top, bottom),
                       adjoint = tiles_op(square, HOIST_CONJUGATE_TRANSPOSE);
    const struct tiles columns = tiles_part(ws->work, top, bottom, left, right);
    if (inverse)
        solve_triangular(ws, (struct triangle){.lower = true}, &square, &columns);
    else
        multiply_triangular(ws, h->square, false, &adjoint, &columns);
}

/* B may be as extreme as A, so the range is restored after each side. */
static int renormalize(struct dense_workspace *ws)
{
    const double largest = largest_in_target(ws, REGION_ALL, true);
    if (!isfinite(largest))
        fault_set_verbatim(ws->owners->fault, HOIST_ERROR_NOT_FINITE,
                           "the standard form of the problem overflows: B's factor is singular, or "
                           "nearly so");
    return normalize(ws, largest);
}

int reduce_pencil(struct hermitian_workspace *h, hoist_pencil pencil, const struct tiles *l)
{
    struct dense_workspace *ws = &h->ws;
    const bool inverse = pencil == HOIST_AX_BX;
    const int64_t n = tiles_rows(l),
                  width =
                      ceil_div(n, ws->gpu->tuning.eigen.pencil_trapezoids * ws->block) * ws->block;
    /* A = F A */
    apply_factor(h, inverse, l, 0, n, 0, n);
    const int exponent = renormalize(ws);
    operands_report(ws->operands, 0.6);
    /* A = F A^H, in one triangle */
    mirror(ws, &ws->work, !inverse, false);
    for (int64_t left = 0; left < n; left += width) {
        const int64_t right = smaller(left + width, n);
        apply_factor(h, inverse, l, inverse ? 0 : left, inverse ? right : n, left, right);
    }
    mirror(ws, &ws->work, inverse, true);
    return exponent + renormalize(ws);
}

void back_transform_pencil(struct dense_workspace *ws, void *square, hoist_pencil pencil,
                           const struct tiles *l, const struct tiles *x)
{
    const struct tiles adjoint = tiles_op(*l, HOIST_CONJUGATE_TRANSPOSE);
    /* x = L y, or L^-H y */
    if (pencil == HOIST_BAX)
        multiply_triangular(ws, square, true, l, x);
    else
        solve_triangular(ws, (struct triangle){0}, &adjoint, x);
}
