/* Least squares and least norm, by the Householder QR of A or of its adjoint, whichever is tall. A
 * and B each become the work matrix in turn. The communication is that of the QR, one product with
 * Q and one triangular solve. */
#include "dense/factor/least_squares.h"

#include "dense/blas/scaling.h"
#include "dense/blas/triangular.h"
#include "dense/factor/qr.h"
#include "dense/workspace/windows.h"

/* With `tall` = Q R, x = R^-1 Q^H b. For the `wide` system of its adjoint, x = Q R^-H b. R has
 * been divided by 2^a_exponent, and b is divided by 2^b_exponent meanwhile. */
static void solve_by_qr(struct dense_workspace *ws, const struct reflector_buffers *buffers,
                        const struct tiles *tall, bool wide, const void *tau, int a_exponent,
                        int b_exponent)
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
            /* x = Q [R^-H b; 0] */
            solve_triangular(ws, (struct triangle){.lower = true}, &adjoint, &top);
            tiles_update(ws, &rest, (struct region_args){0});
            apply_q(ws, buffers, tall, tau, false, &window);
        } else {
            /* x = R^-1 (Q^H b)_top */
            apply_q(ws, buffers, tall, tau, true, &window);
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
    const bool open =
        workspace_open(&ws, operands, tiles_part(*tall, 0, n, 0, n), (struct dense_routine){0});
    for (int64_t left = 0; open && left < n; left += ws.window) {
        const struct tiles window = window_load(&ws, left, 0);
        rescale_upper(&ws, &window, left, exponent);
        window_store(&ws, left, 0);
    }
    workspace_close(&ws);
}

int64_t dense_least_squares(const struct operands *operands, bool adjoint)
{
    const struct tiles *a = &operands->tiles[0], *b = &operands->tiles[1];
    const struct tiles tall = tiles_op(
        *a, tiles_rows(a) < tiles_columns(a) ? HOIST_CONJUGATE_TRANSPOSE : HOIST_NO_TRANSPOSE);
    struct reflector_buffers buffers;
    const struct dense_routine routine = apply_q_routine(operands, &buffers);
    struct owners *owners = operands->context->owners;
    struct scope scope = scope_open(&owners->gpu);
    void *tau = scope_host(&scope, tiles_columns(&tall), scalar_bytes(a->type));
    struct dense_workspace ws;
    int a_exponent = 0, b_exponent = 0;
    /* B is planned for and looked at first, so that a refusal comes before A is overwritten. */
    workspace_open(&ws, operands, *b, routine);
    workspace_close(&ws);
    const int64_t equations = adjoint ? tiles_columns(a) : tiles_rows(a);
    bool ok =
        workspace_open(&ws, operands, tiles_part(*b, 0, equations, 0, tiles_columns(b)), routine) &&
        find_scaling(&ws, REGION_ALL, true, "the right-hand side", &b_exponent);
    workspace_close(&ws);
    const int64_t info = ok ? dense_qr(operands, tall, tau, &a_exponent) : 0;
    ok = owners_agree(owners) && info == 0;
    if (ok && workspace_open(&ws, operands, *b, routine))
        solve_by_qr(&ws, &buffers, &tall, tall.transposed != adjoint, tau, a_exponent, b_exponent);
    if (ok)
        workspace_close(&ws);
    if (a_exponent != 0 && owners_agree(owners))
        restore_triangle(operands, &tall, a_exponent);
    scope_close(&scope);
    return info;
}
