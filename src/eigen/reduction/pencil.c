/* Cholesky reduction of a generalized problem, on the block-cyclic A. With B = L L^H, the standard
 * problem's matrix is F A F^H for a triangular F, which is L^-1 or L^H. L's panels are fetched from
 * wherever B lies. The communication is that of dense/factor/standard_form.c, and of one mirror. */
#include "eigen/reduction/pencil.h"

#include "dense/blas/norm.h"
#include "dense/blas/passes.h"
#include "dense/blas/scaling.h"
#include "dense/blas/triangular.h"
#include "dense/factor/cholesky.h"
#include "dense/factor/standard_form.h"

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

/* B may be as extreme as A. F A F^H is about as large as A times the square of F's largest diagonal
 * entry, so A is divided by that entry, and the two lie on either side of 1. */
static int balancing_exponent(struct dense_workspace *ws, hoist_pencil pencil,
                              const struct tiles *l)
{
    const struct diagonal_range diagonal = measure_diagonal(ws, l);
    const double size = pencil == HOIST_AX_BX ? diagonal.least : diagonal.largest;
    const int exponent = size > 0 && isfinite(size) ? ilogb(size) : 0;
    return pencil == HOIST_AX_BX ? -exponent : exponent;
}

int reduce_pencil(struct hermitian_workspace *h, hoist_pencil pencil, const struct tiles *l)
{
    struct dense_workspace *ws = &h->ws;
    const int exponent = balancing_exponent(ws, pencil, l);
    rescale(ws, &ws->work, REGION_LOWER, -exponent);
    /* A = F A F^H */
    reduce_to_standard_form(ws, (struct standard_form_buffers){h->square, h->diagonal}, pencil, l);
    mirror(ws, &ws->work, false, true);
    const double largest = largest_in_target(ws, REGION_ALL, true);
    if (!isfinite(largest))
        fault_set_verbatim(ws->owners->fault, HOIST_ERROR_NOT_FINITE,
                           "the standard form of the problem overflows: B's factor is singular, or "
                           "nearly so");
    return exponent + normalize(ws, largest);
}

void back_transform_pencil(struct dense_workspace *ws, void *square, hoist_pencil pencil,
                           const struct tiles *l, const struct tiles *x)
{
    const struct tiles adjoint = tiles_op(*l, HOIST_CONJUGATE_TRANSPOSE);
    /* x = L y, or L^-H y */
    if (pencil == HOIST_BAX)
        multiply_triangular(ws, square, (struct triangle){.lower = true}, l, x);
    else
        solve_triangular(ws, (struct triangle){0}, &adjoint, x);
}
