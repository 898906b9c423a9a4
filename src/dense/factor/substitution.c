/* Forward and back substitution, on a window of right-hand sides at a time. The factors stay where
 * they lie, and each window fetches their panels once. */
#include "dense/factor/substitution.h"

#include "dense/blas/scaling.h"
#include "dense/blas/swaps.h"
#include "dense/blas/triangular.h"
#include "dense/workspace/panels.h"
#include "dense/workspace/windows.h"
#include "local/triangular.h"

struct substitution_buffers {
    bool pivoted;
    struct swap_buffers swaps;
};

static void reserve(struct workspace_plan *plan, struct dense_workspace *ws, void *buffers)
{
    struct substitution_buffers *own = buffers;
    reserve_row_panels(plan, ws);
    if (own->pivoted)
        own->swaps = reserve_swaps(plan, ws);
}

/* Cholesky's diagonal holds square roots, so it has no subnormal number to look for, and one owner
 * can take the triangle whole. */
static void substitute(struct dense_workspace *ws, const struct substitution *s, bool lower,
                       const struct tiles *b)
{
    const struct tiles *factor = lower ? &s->lower : &s->upper;
    const struct triangle triangle = {lower, lower ? s->lower_unit : s->upper_unit};
    if (!s->pivots && is_one_block(factor, ws->owners->size))
        block_solve(ws->gpu, ws->main, ws->type, false, triangle, tiles_local(factor),
                    tiles_local(b));
    else
        solve_triangular(ws, triangle, factor, b);
}

void dense_substitute(const struct operands *operands, const struct substitution *s, struct tiles b)
{
    const int64_t swaps = s->pivots ? tiles_rows(&b) : 0;
    struct substitution_buffers buffers = {.pivoted = s->pivots != NULL};
    struct dense_workspace ws;
    int ignored;
    const bool open =
        workspace_open(&ws, operands, b, (struct dense_routine){reserve, .buffers = &buffers}) &&
        find_scaling(&ws, REGION_ALL, false, "the right-hand side", &ignored);
    for (int64_t left = 0; open && left < tiles_columns(&b); left += ws.window) {
        const struct tiles window = window_load(&ws, left, 0);
        /* X = U^-1 L^-1 P B or, with the swaps last, P^T U^-1 L^-1 B */
        swap_rows(&ws, &buffers.swaps, &window, s->pivots, 0, s->swaps_last ? 0 : swaps, false);
        substitute(&ws, s, true, &window);
        substitute(&ws, s, false, &window);
        swap_rows(&ws, &buffers.swaps, &window, s->pivots, 0, s->swaps_last ? swaps : 0, true);
        window_store(&ws, left, 0);
    }
    workspace_close(&ws);
}
