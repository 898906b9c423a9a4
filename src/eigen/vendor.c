#include "eigen/vendor.h"

#include "gpu/kernels/eigen/table.h"

#include <math.h>

struct vendor_space reserve_vendor_space(struct ledger *ledger, const struct engine *e,
                                         enum factorization kind)
{
    const int64_t n = tiles_rows(&e->work);
    struct factor_space space = {.info = e->factor.info};
    if (!faulted(e->main->fault))
        space.workspace_bytes = e->main->backend->blas->factor_bytes(
            e->main, e->type, kind, (struct block){NULL, n, n, .leading = e->work.leading});
    space.list = ledger_take(ledger, n, scalar_bytes(scalar_real(e->type)));
    space.workspace = ledger_take(ledger, space.workspace_bytes, 1);
    return (struct vendor_space){space, ledger_take(ledger, n * n, scalar_bytes(e->type))};
}

/* Whether products of A's entries stay clear of the subnormal numbers, where cuSOLVER may give up
 * or lose accuracy unnoticed. Copies A on the way. */
static bool suits_vendor(struct engine *e, struct block a, void *spare)
{
    gpu_fill(e->main, e->word, 0, sizeof *e->word);
    GPU_RUN_EIGEN(e->main, e->type, screen_entries, a.data, spare, e->word, .n = a.rows * a.rows,
                  .order = a.rows, .leading = a.leading,
                  .floor = scalar_is_single(e->type) ? 1e-15 : 1e-140);
    return gpu_read_integer(e->main, e->word) == 0;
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

bool solve_by_vendor(struct engine *e, enum factorization kind, double *values, int64_t *positions)
{
    const struct block a = tiles_local(&e->work);
    const int64_t n = a.rows;
    struct scope scope = scope_open(&e->owners->gpu);
    const struct vendor_space space =
        reserve_vendor_space(&(struct ledger){.scope = &scope}, e, kind);
    float *singles = scope_host(&scope, scalar_is_single(e->type) ? n : 0, sizeof *singles);
    int32_t info = 0;
    const bool suits = suits_vendor(e, a, space.spare);
    if (suits && !faulted(scope.fault))
        e->main->backend->blas->factor(e->main, e->type, kind, a, space.factor);
    gpu_download(e->main, &info, space.factor.info, sizeof info);
    gpu_download(e->main, scalar_is_single(e->type) ? (void *)singles : values, space.factor.list,
                 n * scalar_bytes(scalar_real(e->type)));
    bool solved = suits && info == 0;
    for (int64_t i = 0; solved && !faulted(scope.fault) && i < n; i++) {
        values[i] = scalar_is_single(e->type) ? singles[i] : values[i];
        solved &= isfinite(values[i]) != 0;
    }
    if (!solved)
        block_copy(e->main, e->type, a, block_in(space.spare, n, n));
    else if (!faulted(scope.fault))
        sort_values(n, values, positions);
    scope_close(&scope);
    return solved;
}
