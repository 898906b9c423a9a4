/* The public factorizations, and the solves with them. */
#include "dense/layout/handle.h"

#include "core/hash.h"
#include "dense/factor/factor.h"

static int64_t diagonal_length(const struct tiles *a)
{
    return smaller(tiles_rows(a), tiles_columns(a));
}

/* Runs a factorization, and gives every rank its list and info. */
static hoist_status factor_and_share(struct dense_call *d, enum factorization kind, struct tiles a,
                                     void *list, int64_t list_bytes, int64_t *info)
{
    int64_t result = dense_start(d) ? factor_matrix(&d->operands, kind, a, list, NULL) : 0;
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
    return factor_and_share(&d, FACTOR_LU, d.operands.tiles[0], pivots,
                            count * (int64_t)sizeof *pivots, info);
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
    return factor_and_share(&d, FACTOR_CHOLESKY, as_lower(d.operands.tiles[0], triangle), NULL, 0,
                            info);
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
    return factor_and_share(&d, FACTOR_QR, d.operands.tiles[0], tau, bytes, &ignored);
}

/* Solves with a lower and then an upper factor. Swaps, if any, come first or, with `swaps_last`,
 * are undone at the end. */
struct substitution {
    struct tiles lower, upper;
    bool lower_unit, upper_unit, swaps_last;
    const int64_t *pivots;
};

static void substitute(const struct operands *operands, const struct substitution *s)
{
    const struct tiles *b = &operands->tiles[1];
    const int64_t swaps = s->pivots ? tiles_rows(b) : 0;
    struct dense_workspace ws;
    int ignored;
    const bool open = open_finite(&ws, operands, *b, NEED_ROW_PANELS | (s->pivots ? NEED_SWAPS : 0),
                                  "the right-hand side", &ignored);
    for (int64_t left = 0; open && left < tiles_columns(b); left += ws.window) {
        const struct tiles window = window_load(&ws, left, 0);
        swap_rows(&ws, &window, s->pivots, 0, s->swaps_last ? 0 : swaps, false);
        solve_triangular(&ws, (struct triangle){true, s->lower_unit}, &s->lower, &window);
        solve_triangular(&ws, (struct triangle){false, s->upper_unit}, &s->upper, &window);
        swap_rows(&ws, &window, s->pivots, 0, s->swaps_last ? swaps : 0, true);
        window_store(&ws, left, 0);
    }
    workspace_close(&ws);
}

hoist_status hoist_lu_solve(hoist_transpose op, const hoist_dense *a, const int64_t *pivots,
                            hoist_dense *b)
{
    struct dense_call d;
    if (!dense_enter(&d, __func__, "ab", (const hoist_dense *const[]){a, b}))
        return HOIST_ERROR_ARGUMENT;
    const struct tiles factors = tiles_op(d.operands.tiles[0], op);
    const int64_t n = diagonal_length(&factors);
    dense_check_choice(&d, "op", (int)op, HOIST_CONJUGATE_TRANSPOSE);
    check_square(&d);
    if (n > 0)
        check_pointer(d.fault, "pivots", pivots);
    for (int64_t i = 0; pivots && i < n && !faulted(d.fault); i++) {
        if (pivots[i] < 1 || pivots[i] > n)
            fault_set(d.fault, HOIST_ERROR_ARGUMENT,
                      "pivots[%lld] is %lld, but rows count from 1 to %lld", (long long)i,
                      (long long)pivots[i], (long long)n);
        d.hash = HASH_OF((int64_t)d.hash, pivots[i]);
    }
    const bool turned = factors.transposed;
    if (dense_start(&d))
        substitute(&d.operands,
                   &(struct substitution){factors, factors, !turned, turned, turned, pivots});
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
        substitute(&d.operands, &(struct substitution){
                                    lower, .upper = tiles_op(lower, HOIST_CONJUGATE_TRANSPOSE)});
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
    if (dense_start(&d)) {
        struct dense_workspace ws;
        const bool open =
            workspace_open(&ws, &d.operands, target, NEED_REFLECTORS | NEED_ROW_PANELS);
        for (int64_t left = 0; open && left < tiles_columns(&target); left += ws.window) {
            const struct tiles window = window_load(&ws, left, 0);
            apply_q(&ws, v, tau, (op != HOIST_NO_TRANSPOSE) != right, &window);
            window_store(&ws, left, 0);
        }
        workspace_close(&ws);
    }
    return dense_leave(&d);
}
