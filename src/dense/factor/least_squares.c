/* Least squares and least norm, by the QR factors of A or of its adjoint, whichever is tall. */
#include "dense/factor/factor.h"
#include "dense/layout/handle.h"

/* With `tall` = Q R, x = R^-1 Q^H b. For the `wide` system of its adjoint, x = Q R^-H b. R has
 * been divided by 2^a_exponent, and b is divided by 2^b_exponent meanwhile. */
static void solve_by_qr(struct dense_workspace *ws, const struct tiles *tall, bool wide,
                        const void *tau, int a_exponent, int b_exponent)
{
    const int64_t m = tiles_rows(tall), n = tiles_columns(tall);
    const struct tiles r = tiles_part(*tall, 0, n, 0, n),
                       adjoint = tiles_op(r, HOIST_CONJUGATE_TRANSPOSE);
    for (int64_t left = 0; left < tiles_columns(&ws->target); left += ws->window) {
        const struct tiles window = window_load(ws, left, 0);
        const struct tiles top = tiles_part(window, 0, n, 0, tiles_columns(&window)),
                           rest = tiles_part(window, n, m, 0, tiles_columns(&window));
        rescale(ws, &window, REGION_ALL, -b_exponent);
        if (wide) {
            solve_triangular(ws, (struct triangle){.lower = true}, &adjoint, &top);
            tiles_update(ws, &rest, (struct region_args){0});
            apply_q(ws, tall, tau, false, &window);
        } else {
            apply_q(ws, tall, tau, true, &window);
            solve_triangular(ws, (struct triangle){0}, &r, &top);
        }
        rescale(ws, &top, REGION_ALL, b_exponent - a_exponent);
        rescale(ws, &rest, REGION_ALL, b_exponent - (wide ? a_exponent : 0));
        window_store(ws, left, 0);
    }
}

/* Multiplies R by 2^exponent, once nothing more is solved with it. */
static void restore_triangle(const struct operands *operands, const struct tiles *tall,
                             int exponent)
{
    const int64_t n = tiles_columns(tall);
    struct dense_workspace ws;
    const bool open = workspace_open(&ws, operands, tiles_part(*tall, 0, n, 0, n), 0);
    for (int64_t left = 0; open && left < n; left += ws.window) {
        const struct tiles window = window_load(&ws, left, 0);
        rescale_upper(&ws, &window, left, exponent);
        window_store(&ws, left, 0);
    }
    workspace_close(&ws);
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
    struct dense_workspace ws;
    int a_exponent = 0, b_exponent = 0;
    /* B is planned for and looked at first, so that a refusal comes before A is overwritten. */
    workspace_open(&ws, operands, *b, needs);
    workspace_close(&ws);
    const int64_t equations = adjoint ? tiles_columns(a) : tiles_rows(a);
    bool sound = open_finite(&ws, operands, tiles_part(*b, 0, equations, 0, tiles_columns(b)),
                             needs, "the right-hand side", &b_exponent);
    workspace_close(&ws);
    const int64_t info = sound ? factor_matrix(operands, FACTOR_QR, tall, tau, &a_exponent) : 0;
    sound = owners_agree(owners) && info == 0;
    if (sound && workspace_open(&ws, operands, *b, needs))
        solve_by_qr(&ws, &tall, tall.transposed != adjoint, tau, a_exponent, b_exponent);
    if (sound)
        workspace_close(&ws);
    if (a_exponent != 0 && owners_agree(owners))
        restore_triangle(operands, &tall, a_exponent);
    scope_close(&scope);
    return info;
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
    int64_t result = dense_start(&d) ? least_squares(&d.operands, op != HOIST_NO_TRANSPOSE) : 0;
    if (dense_finish(&d) && info) {
        team_broadcast(&d.call.context->team, &result, sizeof result);
        *info = result;
    }
    return call_leave(d.call);
}
