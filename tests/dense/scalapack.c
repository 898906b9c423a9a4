/* ScaLAPACK as the reference: on its own arrays, Hoist must leave the same factors, in a form that
 * stock routines can use. Run on six ranks. */
#include "scalapack.h"
#include "held.h"

enum { ORDER = 61, BLOCK = 7, WORK = 1 << 16 };

struct array {
    struct held held;
    struct descriptor descriptor;
};

static struct array distribute(hoist_context *context, int grid, int grid_rows, struct whole w)
{
    const int grid_columns = context->size / grid_rows;
    struct held h = {context, HOIST_F64, HOST_CYCLIC,
                     .layout = {sizeof h.layout, HOIST_BLOCK_CYCLIC, HOIST_HOST, w.m, w.n,
                                .grid_rows = grid_rows, .grid_columns = grid_columns,
                                .grid_row = context->rank / grid_columns,
                                .grid_column = context->rank % grid_columns,
                                .source_row = grid_rows - 1, .row_block = BLOCK,
                                .column_block = BLOCK}};
    wrap_whole(&h, w);
    return (struct array){h, describe_layout(&h.layout, grid)};
}

#define ARGUMENTS(a) (a).held.array, &one, &one, (a).descriptor.words
static const int one = 1, n = ORDER;

static void compare_lu(hoist_context *context, int grid, int grid_rows)
{
    const struct whole w = whole_random(ORDER, ORDER, HOIST_F64),
                       b = whole_random(ORDER, 1, HOIST_F64);
    struct array ours = distribute(context, grid, grid_rows, w),
                 theirs = distribute(context, grid, grid_rows, w),
                 x = distribute(context, grid, grid_rows, b);
    int64_t info, pivots[ORDER];
    int stock_info, stock_pivots[ORDER + BLOCK];
    OK(hoist_lu(ours.held.dense, pivots, &info));
    pdgetrf_(&n, &n, ARGUMENTS(theirs), stock_pivots, &stock_info);
    for (int64_t i = 0; i < ours.held.layout.leading; i++)
        CHECK(ours.held.places[0][i] < 0 || stock_pivots[i] == pivots[ours.held.places[0][i]]);
    pdgetrs_("N", &n, &one, ARGUMENTS(ours), stock_pivots, ARGUMENTS(x), &stock_info, 1);
    CHECK(info == 0 && stock_info == 0);
    const struct whole solution = let_go(&x.held), reference = let_go(&theirs.held);
    AT_MOST(error_ratio(HOIST_F64, whole_product(w, solution), b, sqrt(ORDER),
                        one_norm(w) * one_norm(solution)),
            RATIO_LIMIT);
    AT_MOST(error_ratio(HOIST_F64, let_go(&ours.held), reference, ORDER, one_norm(reference)),
            RATIO_LIMIT);
}

static void compare_cholesky(hoist_context *context, int grid, int grid_rows)
{
    for (int upper = 0; upper < 2; upper++) {
        const struct whole w = whole_definite(ORDER, HOIST_F64);
        struct array ours = distribute(context, grid, grid_rows, w),
                     theirs = distribute(context, grid, grid_rows, w);
        int64_t info;
        int stock_info;
        OK(hoist_cholesky((hoist_triangle)upper, ours.held.dense, &info));
        pdpotrf_(upper ? "U" : "L", &n, ARGUMENTS(theirs), &stock_info, 1);
        CHECK(info == 0 && stock_info == 0);
        AT_MOST(error_ratio(HOIST_F64, let_go(&ours.held), let_go(&theirs.held), 1, one_norm(w)),
                RATIO_LIMIT);
    }
}

/* Stock Q^T times the matrix must give Hoist's R. */
static void compare_qr(hoist_context *context, int grid, int grid_rows)
{
    const int m = 3 * ORDER, length = WORK;
    const struct whole w = whole_random(m, ORDER, HOIST_F64);
    struct array ours = distribute(context, grid, grid_rows, w),
                 c = distribute(context, grid, grid_rows, w);
    double tau[ORDER], own_tau[ORDER + BLOCK] = {0};
    int stock_info;
    OK(hoist_qr(ours.held.dense, tau));
    for (int64_t j = 0; j < ours.held.columns; j++)
        own_tau[j] = ours.held.places[1][j] < 0 ? 0 : tau[ours.held.places[1][j]];
    pdormqr_("L", "T", &m, &n, &n, ARGUMENTS(ours), own_tau, ARGUMENTS(c),
             scratch(WORK, sizeof(double)), &length, &stock_info, 1, 1);
    CHECK(stock_info == 0);
    AT_MOST(error_ratio(HOIST_F64, let_go(&c.held),
                        whole_triangle(let_go(&ours.held), HOIST_UPPER, false, 0), m, one_norm(w)),
            RATIO_LIMIT);
}

static void factors_match_scalapacks(hoist_context *context)
{
    for (int grid_rows = 1; grid_rows <= context->size; grid_rows++) {
        int grid;
        if (context->size % grid_rows != 0)
            continue;
        describe("%d grid rows", grid_rows);
        Cblacs_get(-1, 0, &grid);
        Cblacs_gridinit(&grid, "Row", grid_rows, context->size / grid_rows);
        compare_lu(context, grid, grid_rows);
        compare_cholesky(context, grid, grid_rows);
        compare_qr(context, grid, grid_rows);
        Cblacs_gridexit(grid);
    }
}

static const struct test tests[] = {TEST(factors_match_scalapacks), {0}};
const struct suite suites[] = {{"scalapack", tests}, {0}};
