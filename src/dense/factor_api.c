/* The public factorizations, and the solves with them. */
#include "dense/handle.h"

#include "core/hash.h"

#include <math.h>

static const unsigned factor_needs[] = {
    [FACTOR_LU] = NEED_LU | NEED_SWAPS | NEED_ROW_PANELS | NEED_ALIGNED,
    [FACTOR_CHOLESKY] = NEED_CHOLESKY | NEED_SQUARE | NEED_ROW_PANELS | NEED_ALIGNED,
    [FACTOR_QR] = NEED_QR | NEED_REFLECTORS | NEED_ROW_PANELS | NEED_ALIGNED};

hoist_status hoist_context_set_progress(hoist_context *context, hoist_progress_function progress,
                                        void *user)
{
    if (!context)
        return report_null(__func__, "context");
    context_settle(context);
    context->progress = progress;
    context->progress_user = user;
    return HOIST_OK;
}

/* Opens the engine, makes sure that the target is finite, and finds its taming exponent. Close the
 * engine in either case. */
static bool open_finite(struct engine *e, const struct operands *operands, struct tiles target,
                        unsigned needs, int *exponent)
{
    if (!engine_open(e, operands, target, needs))
        return false;
    const double largest =
        largest_in_target(e, needs & NEED_CHOLESKY ? REGION_LOWER : REGION_ALL, true);
    if (isfinite(largest))
        *exponent = taming_exponent(e, largest);
    else
        fault_set_placed(e->owners->fault, HOIST_ERROR_NOT_FINITE, "the %s holds NaN or infinity",
                         needs & NEED_ALIGNED ? "matrix" : "right-hand side");
    return owners_agree(e->owners);
}

/* `list` is for the pivots or tau. Returns info. Given `left_exponent`, R stays divided by 2 to
 * that. */
static int64_t factor(const struct operands *operands, enum factorization kind, struct tiles a,
                      void *list, int *left_exponent)
{
    struct engine e;
    int exponent = 0;
    int64_t info = 0;
    if (open_finite(&e, operands, a, factor_needs[kind], &exponent)) {
        if (kind == FACTOR_LU)
            info = factor_lu(&e, exponent, list);
        else
            info = kind == FACTOR_QR ? factor_qr(&e, exponent, !left_exponent, list)
                                     : factor_cholesky(&e, exponent);
        operands_report(operands, 1);
    }
    if (left_exponent)
        *left_exponent = exponent;
    engine_close(&e);
    return info;
}

static int64_t diagonal_length(const struct tiles *a)
{
    return smaller(tiles_rows(a), tiles_columns(a));
}

/* Runs a factorization, and gives every rank its list and info. */
static hoist_status factor_and_share(struct dense_call *d, enum factorization kind, struct tiles a,
                                     void *list, int64_t list_bytes, int64_t *info)
{
    int64_t result = dense_start(d) ? factor(&d->operands, kind, a, list, NULL) : 0;
    if (dense_finish(d) && info) {
        team_announce(&d->call.context->team, list, (size_t)list_bytes);
        team_announce(&d->call.context->team, &result, sizeof result);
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
    dense_check_pointer(&d, "info", info);
    if (count > 0)
        dense_check_pointer(&d, "pivots", pivots);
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
    dense_check_pointer(&d, "info", info);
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
        dense_check_pointer(&d, "tau", tau);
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
    struct engine e;
    int ignored;
    const bool open =
        open_finite(&e, operands, *b, NEED_ROW_PANELS | (s->pivots ? NEED_SWAPS : 0), &ignored);
    for (int64_t left = 0; open && left < tiles_columns(b); left += e.slab) {
        const struct tiles slab = engine_load(&e, left, 0);
        swap_rows(&e, &slab, s->pivots, 0, s->swaps_last ? 0 : swaps, false);
        solve_triangular(&e, (struct triangle){true, s->lower_unit}, &s->lower, &slab);
        solve_triangular(&e, (struct triangle){false, s->upper_unit}, &s->upper, &slab);
        swap_rows(&e, &slab, s->pivots, 0, s->swaps_last ? swaps : 0, true);
        engine_store(&e, left, 0);
    }
    engine_close(&e);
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
        dense_check_pointer(&d, "pivots", pivots);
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
        dense_check_pointer(&d, "tau", tau);
    if (dense_start(&d)) {
        struct engine e;
        const bool open = engine_open(&e, &d.operands, target, NEED_REFLECTORS | NEED_ROW_PANELS);
        for (int64_t left = 0; open && left < tiles_columns(&target); left += e.slab) {
            const struct tiles slab = engine_load(&e, left, 0);
            apply_q(&e, v, tau, (op != HOIST_NO_TRANSPOSE) != right, &slab);
            engine_store(&e, left, 0);
        }
        engine_close(&e);
    }
    return dense_leave(&d);
}

/* With `tall` = Q R, x = R^-1 Q^H b. For the `wide` system of its adjoint, x = Q R^-H b. R has
 * been divided by 2^a_exponent, and b is divided by 2^b_exponent meanwhile. */
static void solve_by_qr(struct engine *e, const struct tiles *tall, bool wide, const void *tau,
                        int a_exponent, int b_exponent)
{
    const int64_t m = tiles_rows(tall), n = tiles_columns(tall);
    const struct tiles r = tiles_part(*tall, 0, n, 0, n),
                       adjoint = tiles_op(r, HOIST_CONJUGATE_TRANSPOSE);
    for (int64_t left = 0; left < tiles_columns(&e->target); left += e->slab) {
        const struct tiles slab = engine_load(e, left, 0);
        const struct tiles top = tiles_part(slab, 0, n, 0, tiles_columns(&slab)),
                           rest = tiles_part(slab, n, m, 0, tiles_columns(&slab));
        rescale(e, &slab, REGION_ALL, -b_exponent);
        if (wide) {
            solve_triangular(e, (struct triangle){.lower = true}, &adjoint, &top);
            tiles_update(e, &rest, (struct region_args){0});
            apply_q(e, tall, tau, false, &slab);
        } else {
            apply_q(e, tall, tau, true, &slab);
            solve_triangular(e, (struct triangle){0}, &r, &top);
        }
        rescale(e, &top, REGION_ALL, b_exponent - a_exponent);
        rescale(e, &rest, REGION_ALL, b_exponent - (wide ? a_exponent : 0));
        engine_store(e, left, 0);
    }
}

static int64_t least_squares(const struct operands *operands, bool adjoint)
{
    const struct tiles *a = &operands->tiles[0], *b = &operands->tiles[1];
    const struct tiles tall = tiles_op(
        *a, tiles_rows(a) < tiles_columns(a) ? HOIST_CONJUGATE_TRANSPOSE : HOIST_NO_TRANSPOSE);
    const unsigned needs = NEED_REFLECTORS | NEED_ROW_PANELS;
    struct owners *owners = operands->context->owners;
    struct scope scope = scope_open(&owners->gpu);
    void *tau = scope_host(&scope, tiles_columns(&tall), scalar_bytes(a->type));
    struct engine e;
    int a_exponent = 0, b_exponent = 0;
    /* B is planned for and looked at first, so that a refusal comes before A is overwritten. */
    engine_open(&e, operands, *b, needs);
    engine_close(&e);
    const int64_t equations = adjoint ? tiles_columns(a) : tiles_rows(a);
    bool sound = open_finite(&e, operands, tiles_part(*b, 0, equations, 0, tiles_columns(b)), needs,
                             &b_exponent);
    engine_close(&e);
    const int64_t info = sound ? factor(operands, FACTOR_QR, tall, tau, &a_exponent) : 0;
    sound = owners_agree(owners) && info == 0;
    if (sound && engine_open(&e, operands, *b, needs))
        solve_by_qr(&e, &tall, tall.transposed != adjoint, tau, a_exponent, b_exponent);
    if (sound)
        engine_close(&e);
    scope_close(&scope);
    return info;
}

static hoist_status fit(const char *function, bool adjoint, hoist_dense *a, hoist_dense *b,
                        int64_t *info)
{
    struct dense_call d;
    if (!dense_enter(&d, function, "ab", (const hoist_dense *const[]){a, b}))
        return HOIST_ERROR_ARGUMENT;
    dense_check_choice(&d, "adjoint", adjoint, true);
    dense_check_pointer(&d, "info", info);
    dense_check_length(
        &d, "b's rows", tiles_rows(&d.operands.tiles[1]),
        larger(tiles_rows(&d.operands.tiles[0]), tiles_columns(&d.operands.tiles[0])));
    int64_t result = dense_start(&d) ? least_squares(&d.operands, adjoint) : 0;
    if (dense_finish(&d) && info) {
        team_announce(&d.call.context->team, &result, sizeof result);
        *info = result;
    }
    return call_leave(d.call);
}

hoist_status hoist_least_squares(hoist_dense *a, hoist_dense *b, int64_t *info)
{
    return fit(__func__, false, a, b, info);
}

hoist_status hoist_least_squares_adjoint(hoist_dense *a, hoist_dense *b, int64_t *info)
{
    return fit(__func__, true, a, b, info);
}
