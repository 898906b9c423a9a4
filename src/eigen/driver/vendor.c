/* The vendor's syevd or heevd on the work matrix, with a copy of it to fall back on. */
#include "eigen/driver/vendor.h"

#include "core/checks.h"
#include "core/hash.h"
#include "gpu/kernels/eigen/table.h"
#include "local/products.h"

#include <math.h>
#include <string.h>

enum { PROBES = 4 };

struct vendor_buffers reserve_vendor_buffers(struct workspace_plan *plan,
                                             const struct dense_workspace *ws,
                                             enum factorization kind)
{
    const int64_t n = tiles_rows(&ws->work);
    struct factor_space space = {.info = ws->factor.info};
    if (!faulted(ws->main->fault))
        space.workspace_bytes = ws->main->backend->blas->factor_bytes(
            ws->main, ws->type, kind, (struct block){NULL, n, n, .leading = ws->work.leading});
    space.list = plan_reserve(plan, n, scalar_bytes(scalar_real(ws->type)));
    space.workspace = plan_reserve(plan, space.workspace_bytes, 1);
    return (struct vendor_buffers){space, plan_reserve(plan, n * n, scalar_bytes(ws->type)),
                                   plan_reserve(plan, 2 * n * PROBES, scalar_bytes(ws->type))};
}

/* Whether products of A's entries stay clear of the subnormal numbers, where cuSOLVER may give up
 * or lose accuracy unnoticed. Copies A on the way. */
static bool suits_vendor(struct dense_workspace *ws, struct block a, void *copy)
{
    gpu_fill(ws->main, ws->word, 0, sizeof *ws->word);
    GPU_RUN_EIGEN(ws->main, ws->type, pack_and_flag_tiny, a.data, copy, ws->word,
                  .n = a.rows * a.rows, .order = a.rows, .leading = a.leading,
                  .floor = scalar_is_single(ws->type) ? 1e-15 : 1e-140);
    return gpu_read_integer(ws->main, ws->word) == 0;
}

/* Whether W - Z^H Z W is as small as rounding makes it, for a few columns W of random signs. The
 * reduction of a matrix like that of all ones leaves ever smaller columns, and once their squares
 * underflow, cuSOLVER's vectors are not orthogonal. */
static bool is_orthonormal(struct dense_workspace *ws, struct scope *scope, struct block z,
                           void *probes)
{
    const int64_t n = z.rows, count = n * PROBES, size = scalar_bytes(ws->type);
    const struct block w = block_in(probes, n, PROBES),
                       image = block_in(advance(probes, count * size), n, PROBES);
    void *host = scope_host(scope, count, size);
    for (int64_t i = 0; host && i < count; i++) {
        const union scalar_value sign =
            scalar_value(ws->type, NUMBER(HASH_OF(i, n, i) >> 63 ? 1 : -1));
        memcpy(advance(host, i * size), &sign, (size_t)size);
    }
    gpu_copy(ws->main, w.data, host, count * size, GPU_UPLOAD);
    block_multiply(ws->main, ws->type, NUMBER(1), z, w, NUMBER(0), image);
    block_multiply(ws->main, ws->type, NUMBER(-1), block_adjoint(z), image, NUMBER(1), w);
    if (host)
        gpu_download(ws->main, host, w.data, count * size);
    double squares = 0;
    for (int64_t i = 0; host && i < count; i++) {
        const struct number x =
            read_coefficient(scope->fault, "w", ws->type, advance(host, i * size));
        squares += x.re * x.re + x.im * x.im;
    }
    return sqrt(squares / PROBES) <= (5 * (double)n + 30) * scalar_epsilon(ws->type);
}

/* cuSOLVER may leave close eigenvalues out of order, so there is little to move. */
static void sort_values(int64_t n, double *values, int64_t *positions)
{
    for (int64_t i = 0; i < n; i++) {
        const double value = values[i];
        int64_t place = i;
        for (; place > 0 && values[place - 1] > value; place--) {
            values[place] = values[place - 1];
            positions[place] = positions[place - 1];
        }
        values[place] = value;
        positions[place] = i;
    }
}

bool solve_by_vendor(struct dense_workspace *ws, enum factorization kind, double *values,
                     int64_t *positions)
{
    const struct block a = tiles_local(&ws->work);
    const int64_t n = a.rows;
    struct scope scope = scope_open(ws->gpu);
    const struct vendor_buffers space =
        reserve_vendor_buffers(&(struct workspace_plan){.scope = &scope}, ws, kind);
    float *singles = scope_host(&scope, scalar_is_single(ws->type) ? n : 0, sizeof *singles);
    int32_t info = 0;
    const bool suits = suits_vendor(ws, a, space.copy);
    if (suits && !faulted(scope.fault))
        ws->main->backend->blas->factor(ws->main, ws->type, kind, a, space.factor);
    gpu_download(ws->main, &info, space.factor.info, sizeof info);
    gpu_download(ws->main, scalar_is_single(ws->type) ? (void *)singles : values, space.factor.list,
                 n * scalar_bytes(scalar_real(ws->type)));
    bool solved = suits && info == 0;
    for (int64_t i = 0; solved && !faulted(scope.fault) && i < n; i++) {
        values[i] = scalar_is_single(ws->type) ? singles[i] : values[i];
        solved &= isfinite(values[i]) != 0;
    }
    if (solved && kind == FACTOR_EIGENVECTORS)
        solved = is_orthonormal(ws, &scope, a, space.probes);
    if (!solved)
        block_copy(ws->main, ws->type, a, block_in(space.copy, n, n));
    else if (!faulted(scope.fault))
        sort_values(n, values, positions);
    scope_close(&scope);
    return solved;
}
