/* U from the Householder QR of A V, whose columns fall in length:
 *
 *     A V = Q R,    U = Q D,    d_i = r_ii / |r_ii|.
 *
 * What R has above its diagonal is the backward error of the stages. Q is orthonormal whatever the
 * rank, and its further columns complete the basis. It is formed as by ScaLAPACK's p?ungqr, in
 * windows if need be. The communication is that of a QR and a product with its Q. */
#include "svd/left_vectors.h"

#include "dense/blas/scaling.h"
#include "dense/factor/apply_q.h"
#include "dense/factor/qr.h"
#include "dense/workspace/windows.h"
#include "gpu/kernels/dense/table.h"

#include <math.h>
#include <string.h>

/* Copies this owner's diagonal entries of a resident matrix to or from their places in `list`. */
static void move_diagonal(struct gpu_queue *queue, const struct tiles *t, void *list, bool to_list)
{
    for (int64_t i = 0, count; i < diagonal_length(t); i += count) {
        count = smaller(axis_run(&t->axes[0], i), axis_run(&t->axes[1], i));
        if (!owns(t, 0, i) || !owns(t, 1, i))
            continue;
        const struct tiles square = tiles_part(*t, i, i + count, i, i + count);
        void *const ends[2] = {tiles_local(&square).data, advance(list, i * scalar_bytes(t->type))};
        const int64_t strides[2] = {t->leading + 1, 1};
        GPU_RUN_DENSE(queue, t->type, copy_entries, ends[to_list], ends[!to_list], .n = count,
                      .rows = count, .to_strides = {strides[to_list]},
                      .from_strides = {strides[!to_list]});
    }
}

/* Gives every owner D's diagonal in `phases`, on its device. `host` has room for it too. */
static void find_phases(struct owners *owners, const struct tiles *r, void *phases, void *host)
{
    const int64_t n = tiles_columns(r), size = scalar_bytes(r->type);
    move_diagonal(owners->queue, r, phases, true);
    gpu_download(owners->queue, host, phases, n * size);
    /* Each entry is zero on all owners but one. */
    if (owners->size > 1)
        MPI_Allreduce(MPI_IN_PLACE, host, (int)(n * size), MPI_BYTE, MPI_BOR, owners->comm);
    for (int64_t i = 0; i < n; i++) {
        void *entry = advance(host, i * size);
        const struct number x = read_coefficient(owners->fault, "r", r->type, entry);
        const double length = hypot(x.re, x.im);
        const union scalar_value phase = scalar_value(
            r->type, length > 0 ? (struct number){x.re / length, x.im / length} : NUMBER(1));
        memcpy(entry, &phase, (size_t)size);
    }
    gpu_upload(owners->queue, phases, host, n * size);
}

/* Sets the window that starts at column `left` to those columns of Q diag(D, I). */
static void form_window(struct dense_workspace *ws, const struct reflector_buffers *buffers,
                        const struct tiles *factors, const void *tau, void *phases, int64_t left)
{
    const int64_t m = tiles_rows(factors), size = scalar_bytes(ws->type);
    const struct tiles window = window_load(ws, left, m);
    const int64_t width = tiles_columns(&window),
                  reflectors = smaller(tiles_columns(factors), left + width);
    tiles_update(ws, &window, (struct region_args){.places[1].shift = left, .constant = 1});
    if (left < reflectors) {
        const struct tiles square = tiles_part(window, left, reflectors, 0, reflectors - left);
        move_diagonal(ws->main, &square, advance(phases, left * size), false);
    }
    /* C = H_k C for each panel, from the last to the first. Columns before the panel's own are
     * still zero in its rows. */
    for (int64_t end = reflectors, begin; end > 0; end = begin) {
        begin = axis_run_start(&window.axes[0], end - 1);
        const struct tiles panel = tiles_part(*factors, begin, m, begin, end),
                           reached = tiles_part(window, begin, m, larger(begin - left, 0), width);
        apply_q(ws, buffers, &panel, advance_const(tau, begin * size), false, &reached);
    }
    window_store(ws, left, 0);
}

static void orthonormalize_on_owners(const struct operands *operands, struct tiles b,
                                     struct tiles u)
{
    struct owners *owners = operands->context->owners;
    const int64_t n = tiles_columns(&b), size = scalar_bytes(b.type);
    struct scope scope = scope_open(&owners->gpu);
    void *tau = scope_host(&scope, n, size), *diagonal = scope_host(&scope, n, size);
    void *phases = scope_zeros(&scope, n, size);
    /* B = Q R */
    if (owners_agree(owners) && n > 0)
        dense_qr(operands, b, tau, NULL);
    if (owners_agree(owners)) {
        find_phases(owners, &b, phases, diagonal);
        struct dense_workspace ws;
        struct reflector_buffers buffers;
        const bool open = workspace_open(&ws, operands, u, apply_q_routine(operands, &buffers));
        for (int64_t left = 0; open && left < tiles_columns(&u); left += ws.window)
            form_window(&ws, &buffers, &b, tau, phases, left);
        workspace_close(&ws);
    }
    scope_close(&scope);
}

static hoist_status orthonormalize(hoist_dense *b, hoist_transpose op, hoist_dense *target)
{
    struct dense_call d;
    if (!dense_enter(&d, __func__, "bu", (const hoist_dense *const[]){b, target}))
        return HOIST_ERROR_ARGUMENT;
    const struct tiles *whole = &d.operands.tiles[0], u = tiles_op(d.operands.tiles[1], op);
    const int64_t columns = smaller(tiles_columns(whole), tiles_columns(&u));
    if (dense_start(&d))
        orthonormalize_on_owners(&d.operands, tiles_part(*whole, 0, tiles_rows(whole), 0, columns),
                                 u);
    return dense_leave(&d);
}

void find_left_vectors(struct svd_job *job, hoist_transpose op, hoist_dense *target)
{
    svd_begin_step(job, 0.6);
    STEP(job, orthonormalize(job->b, op, target));
}
