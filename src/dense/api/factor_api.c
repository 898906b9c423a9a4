/* The public factorizations, and the solves, inverses and reductions with them. */
#include "core/hash.h"
#include "dense/api/call.h"
#include "dense/factor/cholesky.h"
#include "dense/factor/inverse.h"
#include "dense/factor/least_squares.h"
#include "dense/factor/lu.h"
#include "dense/factor/qr.h"
#include "dense/factor/standard_form.h"
#include "dense/factor/substitution.h"

/* Ends a factorization's call, and gives every rank the owners' pivots or tau, and their `result`.
 */
static hoist_status share_and_leave(struct dense_call *d, int64_t result, void *list,
                                    int64_t list_bytes, int64_t *info)
{

    if (dense_finish(d) && info) {
        team_broadcast(&d->call.context->team, list, (size_t)list_bytes);
        team_broadcast(&d->call.context->team, &result, sizeof result);
        *info = result;
    }
    return call_leave(d->call);
}

hoist_status hoist_lu(hoist_dense *a, int64_t *pivots, int64_t *info)
{
    struct dense_call d;
    if (!dense_enter(&d, __func__, "a", (const hoist_dense *const[]){a}))
        return HOIST_ERROR_ARGUMENT;
    const int64_t count = diagonal_length(&a->tiles);
    check_pointer(d.fault, "info", info);
    if (count > 0)
        check_pointer(d.fault, "pivots", pivots);
    const int64_t result = dense_start(&d) ? dense_lu(&d.operands, d.operands.tiles[0], pivots) : 0;
    return share_and_leave(&d, result, pivots, count * (int64_t)sizeof *pivots, info);
}

static void check_square(struct dense_call *d)
{
    const struct tiles *a = &d->operands.tiles[0];
    dense_check_length(d, "a's columns", tiles_columns(a), tiles_rows(a));
    if (d->operands.count > 1)
        dense_check_length(d, "b's rows", tiles_rows(&d->operands.tiles[1]), tiles_rows(a));
}

hoist_status hoist_cholesky(hoist_triangle triangle, hoist_dense *a, int64_t *info)
{
    struct dense_call d;
    if (!dense_enter(&d, __func__, "a", (const hoist_dense *const[]){a}))
        return HOIST_ERROR_ARGUMENT;
    dense_check_choice(&d, "triangle", (int)triangle, HOIST_UPPER);
    check_pointer(d.fault, "info", info);
    check_square(&d);
    const int64_t result =
        dense_start(&d) ? dense_cholesky(&d.operands, as_lower(d.operands.tiles[0], triangle)) : 0;
    return share_and_leave(&d, result, NULL, 0, info);
}

hoist_status hoist_qr(hoist_dense *a, void *tau)
{
    struct dense_call d;
    if (!dense_enter(&d, __func__, "a", (const hoist_dense *const[]){a}))
        return HOIST_ERROR_ARGUMENT;
    int64_t ignored;
    const int64_t bytes = diagonal_length(&a->tiles) * scalar_bytes(a->tiles.type);
    if (bytes > 0)
        check_pointer(d.fault, "tau", tau);
    const int64_t result =
        dense_start(&d) ? dense_qr(&d.operands, d.operands.tiles[0], tau, NULL) : 0;
    return share_and_leave(&d, result, tau, bytes, &ignored);
}

static void check_pivots(struct dense_call *d, const int64_t *pivots)
{
    const int64_t n = diagonal_length(&d->operands.tiles[0]);
    if (n > 0)
        check_pointer(d->fault, "pivots", pivots);
    for (int64_t i = 0; pivots && i < n && !faulted(d->fault); i++) {
        if (pivots[i] < 1 || pivots[i] > n)
            fault_set(d->fault, HOIST_ERROR_ARGUMENT,
                      "pivots[%lld] is %lld, but rows count from 1 to %lld", (long long)i,
                      (long long)pivots[i], (long long)n);
        d->hash = HASH_OF((int64_t)d->hash, pivots[i]);
    }
}

hoist_status hoist_lu_solve(hoist_transpose op, const hoist_dense *a, const int64_t *pivots,
                            hoist_dense *b)
{
    struct dense_call d;
    if (!dense_enter(&d, __func__, "ab", (const hoist_dense *const[]){a, b}))
        return HOIST_ERROR_ARGUMENT;
    const struct tiles factors = tiles_op(d.operands.tiles[0], op);
    dense_check_choice(&d, "op", (int)op, HOIST_CONJUGATE_TRANSPOSE);
    check_square(&d);
    check_pivots(&d, pivots);
    const bool transposed = factors.transposed;
    if (dense_start(&d))
        dense_substitute(
            &d.operands,
            &(struct substitution){factors, factors, !transposed, transposed, transposed, pivots},
            d.operands.tiles[1]);
    return dense_leave(&d);
}

hoist_status hoist_cholesky_solve(hoist_triangle triangle, const hoist_dense *a, hoist_dense *b)
{
    struct dense_call d;
    if (!dense_enter(&d, __func__, "ab", (const hoist_dense *const[]){a, b}))
        return HOIST_ERROR_ARGUMENT;
    const struct tiles lower = as_lower(d.operands.tiles[0], triangle);
    dense_check_choice(&d, "triangle", (int)triangle, HOIST_UPPER);
    check_square(&d);
    if (dense_start(&d))
        dense_substitute(
            &d.operands,
            &(struct substitution){lower, .upper = tiles_op(lower, HOIST_CONJUGATE_TRANSPOSE)},
            d.operands.tiles[1]);
    return dense_leave(&d);
}

hoist_status hoist_dense_invert_triangular(hoist_triangle triangle, hoist_diagonal diagonal,
                                           hoist_dense *a, int64_t *info)
{
    struct dense_call d;
    if (!dense_enter(&d, __func__, "a", (const hoist_dense *const[]){a}))
        return HOIST_ERROR_ARGUMENT;
    dense_check_choice(&d, "triangle", (int)triangle, HOIST_UPPER);
    dense_check_choice(&d, "diagonal", (int)diagonal, HOIST_UNIT_DIAGONAL);
    check_pointer(d.fault, "info", info);
    check_square(&d);
    const struct triangle shape = {triangle == HOIST_LOWER, diagonal == HOIST_UNIT_DIAGONAL};
    const int64_t result =
        dense_start(&d) ? dense_invert_triangular(&d.operands, shape, d.operands.tiles[0]) : 0;
    return share_and_leave(&d, result, NULL, 0, info);
}

hoist_status hoist_lu_invert(hoist_dense *a, const int64_t *pivots, int64_t *info)
{
    struct dense_call d;
    if (!dense_enter(&d, __func__, "a", (const hoist_dense *const[]){a}))
        return HOIST_ERROR_ARGUMENT;
    check_pointer(d.fault, "info", info);
    check_square(&d);
    check_pivots(&d, pivots);
    const int64_t result =
        dense_start(&d) ? dense_invert_lu(&d.operands, d.operands.tiles[0], pivots) : 0;
    return share_and_leave(&d, result, NULL, 0, info);
}

hoist_status hoist_cholesky_invert(hoist_triangle triangle, hoist_dense *a, int64_t *info)
{
    struct dense_call d;
    if (!dense_enter(&d, __func__, "a", (const hoist_dense *const[]){a}))
        return HOIST_ERROR_ARGUMENT;
    dense_check_choice(&d, "triangle", (int)triangle, HOIST_UPPER);
    check_pointer(d.fault, "info", info);
    check_square(&d);
    const struct tiles lower = as_lower(d.operands.tiles[0], triangle);
    const int64_t result = dense_start(&d) ? dense_invert_cholesky(&d.operands, lower) : 0;
    return share_and_leave(&d, result, NULL, 0, info);
}

hoist_status hoist_cholesky_reduce(hoist_pencil pencil, hoist_triangle triangle,
                                   const hoist_dense *b, hoist_dense *a)
{
    struct dense_call d;
    if (!dense_enter(&d, __func__, "ba", (const hoist_dense *const[]){b, a}))
        return HOIST_ERROR_ARGUMENT;
    const struct tiles *factor = &d.operands.tiles[0], *matrix = &d.operands.tiles[1];
    dense_check_choice(&d, "pencil", (int)pencil, HOIST_BAX);
    dense_check_choice(&d, "triangle", (int)triangle, HOIST_UPPER);
    dense_check_length(&d, "a's columns", tiles_columns(matrix), tiles_rows(matrix));
    dense_check_length(&d, "b's rows", tiles_rows(factor), tiles_rows(matrix));
    dense_check_length(&d, "b's columns", tiles_columns(factor), tiles_rows(matrix));
    if (dense_start(&d))
        dense_standard_form(&d.operands, pencil, as_lower(*factor, triangle),
                            as_lower(*matrix, triangle));
    return dense_leave(&d);
}

hoist_status hoist_qr_apply(hoist_side side, hoist_transpose op, const hoist_dense *a,
                            const void *tau, hoist_dense *c)
{
    struct dense_call d;
    if (!dense_enter(&d, __func__, "ac", (const hoist_dense *const[]){a, c}))
        return HOIST_ERROR_ARGUMENT;
    /* From the right, C op(Q) is (op(Q)^H C^H)^H. */
    const bool right = side == HOIST_RIGHT;
    const struct tiles *v = &d.operands.tiles[0];
    const struct tiles target =
        tiles_op(d.operands.tiles[1], right ? HOIST_CONJUGATE_TRANSPOSE : HOIST_NO_TRANSPOSE);
    dense_check_choice(&d, "side", (int)side, HOIST_RIGHT);
    dense_check_adjoint(&d, op);
    dense_check_length(&d, right ? "c's columns" : "c's rows", tiles_rows(&target), tiles_rows(v));
    if (diagonal_length(v) > 0)
        check_pointer(d.fault, "tau", tau);
    if (dense_start(&d))
        dense_apply_q(&d.operands, v, tau, (op != HOIST_NO_TRANSPOSE) != right, target);
    return dense_leave(&d);
}

hoist_status hoist_least_squares(hoist_transpose op, hoist_dense *a, hoist_dense *b, int64_t *info)
{
    struct dense_call d;
    if (!dense_enter(&d, __func__, "ab", (const hoist_dense *const[]){a, b}))
        return HOIST_ERROR_ARGUMENT;
    dense_check_adjoint(&d, op);
    check_pointer(d.fault, "info", info);
    dense_check_length(
        &d, "b's rows", tiles_rows(&d.operands.tiles[1]),
        larger(tiles_rows(&d.operands.tiles[0]), tiles_columns(&d.operands.tiles[0])));
    int64_t result =
        dense_start(&d) ? dense_least_squares(&d.operands, op != HOIST_NO_TRANSPOSE) : 0;
    if (dense_finish(&d) && info) {
        team_broadcast(&d.call.context->team, &result, sizeof result);
        *info = result;
    }
    return call_leave(d.call);
}
