/* The generalized problems. Both reductions are F A F^H for a triangular F, which is L^-1 or L^H.
 * That equals F (F A)^H, and one triangle of it depends on only one triangle of (F A)^H. So F is
 * applied twice from the left with a mirror between, and the second time to trapezoids only: about
 * 1.5 n^3 flops, with no second matrix. L's panels are fetched from wherever B lies. */
#include "eigen/hermitian.h"

#include "dense/factor/factor.h"

#include <math.h>

/* More strips save flops, but each fetches its part of L again. */
enum { STRIPS = 4 };

static const unsigned factor_needs = CHOLESKY_NEEDS | NEED_LEAN;

int64_t factor_pencil_bytes(const struct operands *operands, struct tiles b)
{
    struct engine e;
    return engine_plan(&e, operands, b, factor_needs, 1);
}

int64_t factor_pencil(const struct operands *operands, struct tiles b, bool is_factor)
{
    struct engine e;
    int exponent = 0;
    int64_t info = 0;
    if (open_finite(&e, operands, b, factor_needs, "B", &exponent) && !is_factor)
        info = factor_cholesky(&e, exponent);
    engine_close(&e);
    return info;
}

/* Applies F to columns of the work matrix, in the rows from `top` up to `bottom`. */
static void apply_factor(struct engine *e, bool inverse, const struct tiles *l, int64_t top,
                         int64_t bottom, int64_t left, int64_t right)
{
    const struct tiles square = tiles_part(*l, top, bottom, top, bottom),
                       adjoint = tiles_op(square, HOIST_CONJUGATE_TRANSPOSE);
    const struct tiles columns = tiles_part(e->work, top, bottom, left, right);
    if (inverse)
        solve_triangular(e, (struct triangle){.lower = true}, &square, &columns);
    else
        multiply_triangular(e, false, &adjoint, &columns);
}

/* B may be as extreme as A, so the range is restored after each side. */
static int renormalize(struct engine *e)
{
    const double largest = largest_in_target(e, REGION_ALL, true);
    if (!isfinite(largest))
        fault_set_placed(e->owners->fault, HOIST_ERROR_NOT_FINITE,
                         "the standard form of the problem overflows: B's factor is singular, or "
                         "nearly so");
    return normalize(e, largest);
}

int reduce_pencil(struct engine *e, hoist_pencil pencil, const struct tiles *l)
{
    const bool inverse = pencil == HOIST_AX_BX;
    const int64_t n = tiles_rows(l), strip = ceil_div(n, STRIPS * e->block) * e->block;
    apply_factor(e, inverse, l, 0, n, 0, n);
    const int exponent = renormalize(e);
    operands_report(e->operands, 0.6);
    mirror(e, &e->work, !inverse, false);
    for (int64_t left = 0; left < n; left += strip) {
        const int64_t right = smaller(left + strip, n);
        apply_factor(e, inverse, l, inverse ? 0 : left, inverse ? right : n, left, right);
    }
    mirror(e, &e->work, inverse, true);
    return exponent + renormalize(e);
}

void restore_pencil(struct engine *e, hoist_pencil pencil, const struct tiles *l,
                    const struct tiles *x)
{
    const struct tiles adjoint = tiles_op(*l, HOIST_CONJUGATE_TRANSPOSE);
    if (pencil == HOIST_BAX)
        multiply_triangular(e, true, l, x);
    else
        solve_triangular(e, (struct triangle){0}, &adjoint, x);
}
