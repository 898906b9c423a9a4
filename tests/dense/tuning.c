/* Lowers each tuned threshold of the dense routines until a small matrix crosses it, and checks on
 * both sides of it that the expected path ran and that its result is right. Every rank is an owner.
 */
#include "gpu/panel.h"
#include "held.h"
#include "trace.h"

enum { ORDER = 48 };

/* With a `block` or `grid_rows` of 0, Hoist chooses. */
static struct held on_owners(hoist_context *context, struct whole w, int64_t block, int grid_rows)
{
    const hoist_dense_shape shape = {.size = sizeof shape,
                                     .rows = w.m,
                                     .columns = w.n,
                                     .block = block,
                                     .grid_rows = grid_rows,
                                     .grid_columns = grid_rows ? context->size / grid_rows : 0};
    struct held h = {context, HOIST_F64, ALLOCATED, .layout = {.rows = w.m, .columns = w.n}};
    OK(hoist_dense_create(context, HOIST_F64, &shape, &h.dense));
    OK(hoist_dense_set(h.dense, (hoist_range){0, 0, w.m, w.n}, 0, HOIST_HOST,
                       to_type(HOIST_F64, w.at, w.m * w.n), w.m));
    return h;
}

/* The traced_ functions run one routine, check its result, and return what it did. */
static struct trace traced_cholesky(hoist_context *context, int64_t block)
{
    const struct whole a = whole_definite(ORDER, HOIST_F64);
    struct held x = on_owners(context, a, block, 0);
    int64_t info = -1;
    trace_start(&context->owners->gpu);
    OK(hoist_cholesky(HOIST_LOWER, x.dense, &info));
    const struct trace did = trace;
    const struct whole l = whole_triangle(let_go(&x), HOIST_LOWER, false, 0);
    CHECK(info == 0);
    AT_MOST(error_ratio(HOIST_F64, whole_product(l, whole_op(l, HOIST_TRANSPOSE)), a, ORDER,
                        one_norm(a)),
            RATIO_LIMIT);
    return did;
}

static struct trace traced_lu(hoist_context *context)
{
    const struct whole a = whole_random(ORDER, ORDER, HOIST_F64);
    struct held x = on_owners(context, a, 0, 0);
    int64_t info = -1, pivots[ORDER];
    trace_start(&context->owners->gpu);
    OK(hoist_lu(x.dense, pivots, &info));
    const struct trace did = trace;
    CHECK(info == 0);
    check_lu(HOIST_F64, a, let_go(&x), pivots);
    return did;
}

static struct trace traced_qr(hoist_context *context, int64_t columns)
{
    const struct whole a = whole_random(ORDER, columns, HOIST_F64);
    struct held x = on_owners(context, a, 0, context->size);
    double tau[ORDER];
    trace_start(&context->owners->gpu);
    OK(hoist_qr(x.dense, tau));
    const struct trace did = trace;
    check_qr(HOIST_F64, a, let_go(&x), tau);
    return did;
}

/* The matrices are on the host, and the devices have `memory` bytes, or with 0 any amount. */
static struct trace traced_product(hoist_context *context, int64_t columns, int64_t memory)
{
    const struct whole a = whole_random(ORDER, ORDER, HOIST_F64),
                       b = whole_random(ORDER, columns, HOIST_F64);
    struct held x = hold(context, HOIST_F64, a, ONE_RANK),
                y = hold(context, HOIST_F64, b, ONE_RANK),
                z = hold(context, HOIST_F64, whole_zero(ORDER, columns), ONE_RANK);
    const double one = 1, zero = 0;
    allow_device_bytes(context, memory);
    trace_start(&context->owners->gpu);
    OK(hoist_dense_multiply(HOIST_NO_TRANSPOSE, HOIST_NO_TRANSPOSE, &one, x.dense, y.dense, &zero,
                            z.dense));
    const struct trace did = trace;
    allow_device_bytes(context, 0);
    AT_MOST(
        error_ratio(HOIST_F64, let_go(&z), whole_product(a, b), ORDER, one_norm(a) * one_norm(b)),
        RATIO_LIMIT);
    let_go(&x);
    let_go(&y);
    return did;
}

static void set_threshold(int64_t thresholds[VENDOR_RELEASES], int64_t order)
{
    thresholds[OLDER_VENDOR] = thresholds[NEWER_VENDOR] = order;
}

/* Factorizations in panels of 8 columns. */
static struct dense_tuning *with_narrow_panels(hoist_context *context)
{
    struct dense_tuning *tuning = &context->owners->gpu.tuning.dense;
    set_threshold(tuning->vendor_lu_order[HOIST_F64], ORDER);
    set_threshold(tuning->vendor_cholesky_order[HOIST_F64], ORDER);
    tuning->factor_block = 8;
    tuning->lu_panels[HOIST_F64] = tuning->qr_panels = (struct panel_widths){8, .narrowest = 8};
    return tuning;
}

static void small_matrices_are_one_panel(hoist_context *context)
{
    struct dense_tuning *tuning = with_narrow_panels(context);
    CHECK(traced_lu(context).factors == ORDER / 8);
    CHECK(traced_cholesky(context, 0).factors == ORDER / 8);
    set_threshold(tuning->vendor_lu_order[HOIST_F64], ORDER + 1);
    CHECK(traced_lu(context).factors == 1);
    CHECK(traced_cholesky(context, 0).factors == ORDER / 8);
    set_threshold(tuning->vendor_cholesky_order[HOIST_F64], ORDER + 1);
    CHECK(traced_cholesky(context, 0).factors == 1);
    trace_stop(&context->owners->gpu);
}

static void thresholds_follow_the_vendors_release(hoist_context *context)
{
    struct dense_tuning *tuning = with_narrow_panels(context);
    tuning->vendor_lu_order[HOIST_F64][NEWER_VENDOR] = ORDER + 1;
    CHECK(traced_lu(context).factors == ORDER / 8);
    pretend_newer_vendor = true;
    const struct trace did = traced_lu(context);
    CHECK(did.factors == 1 && did.inner_panels == 0);
    pretend_newer_vendor = false;
    trace_stop(&context->owners->gpu);
}

static void cholesky_tail(hoist_context *context)
{
    struct dense_tuning *tuning = with_narrow_panels(context);
    tuning->cholesky_tail_block = 8;
    for (int64_t tail = 23; tail <= 24; tail++) {
        tuning->cholesky_tail[HOIST_F64] = tail;
        const struct trace did = traced_cholesky(context, 0);
        const int64_t last = tail / 8 * 8;
        CHECK(did.widest_factor == last && did.factors == (ORDER - last) / 8 + 1);
    }
    tuning->cholesky_tail_block = 9;
    CHECK(traced_cholesky(context, 0).widest_factor == 8);
    trace_stop(&context->owners->gpu);
}

static void large_matrices_get_wide_panels(hoist_context *context)
{
    struct dense_tuning *tuning = with_narrow_panels(context);
    tuning->wide_factor_block = 16;
    for (int wide = 0; wide < 2; wide++) {
        tuning->wide_factor_columns = ORDER - wide;
        CHECK(traced_cholesky(context, 0).widest_factor == (wide ? 16 : 8));
    }
    trace_stop(&context->owners->gpu);
}

/* These make panels of 16, 8, 8, 4 and 4 columns, and a tail of 8. */
static void panels_narrow_towards_the_end(hoist_context *context)
{
    struct dense_tuning *tuning = with_narrow_panels(context);
    tuning->lu_panels[HOIST_F64] = tuning->qr_panels = (struct panel_widths){16, 4, 3, 8};
    tuning->hidden_swap_width[HOIST_F64] = 8;
    tuning->hidden_swap_blocks = 3;
    const struct trace did[] = {traced_lu(context), traced_qr(context, ORDER)};
    for (int i = 0; i < COUNT(did); i++)
        CHECK(did[i].widest_factor == 16 && did[i].factors == 6);
    trace_stop(&context->owners->gpu);
}

/* The matrix is on the host, and only a few blocks of it fit the device at a time. */
static void narrow_panels_pass_through_windows(hoist_context *context)
{
    enum { LONG = 150, SHORT = 131, MEMORY = 150000 };
    struct dense_tuning *tuning = with_narrow_panels(context);
    tuning->lu_panels[HOIST_F64] = tuning->qr_panels = (struct panel_widths){16, 2, 8, 3};
    trace_start(&context->owners->gpu);
    for (int i = 0; i < 4; i++) {
        const struct whole a = whole_random(i % 2 ? LONG : SHORT, i % 2 ? SHORT : LONG, HOIST_F64);
        struct held x = hold(context, HOIST_F64, a, ONE_RANK);
        int64_t info = 0, pivots[SHORT];
        double tau[SHORT];
        /* A GPU's panel kernels have a workspace of their own. */
        const int64_t own = context->owners->queue->backend->panel_factorization->workspace_bytes;
        allow_device_bytes(context, MEMORY + (i < 2 ? 2 * own : own));
        OK(i < 2 ? hoist_lu(x.dense, pivots, &info) : hoist_qr(x.dense, tau));
        allow_device_bytes(context, 0);
        if (i < 2)
            check_lu(HOIST_F64, a, let_go(&x), pivots);
        else
            check_qr(HOIST_F64, a, let_go(&x), tau);
    }
    trace_stop(&context->owners->gpu);
}

static void products_have_their_own_blocks(hoist_context *context)
{
    struct dense_tuning *tuning = &context->owners->gpu.tuning.dense;
    tuning->block = 7;
    CHECK(traced_product(context, ORDER, 0).deepest_product == 7);
    trace_stop(&context->owners->gpu);
}

/* The memory holds a window of between 4 and 16 blocks of 16 columns. */
static void wide_blocks_yield_to_wide_windows(hoist_context *context)
{
    enum { COLUMNS = 512, MEMORY = 140000 };
    struct dense_tuning *tuning = &context->owners->gpu.tuning.dense;
    tuning->block = 16;
    tuning->narrowed_block = 8;
    tuning->least_window_blocks = 4;
    CHECK(traced_product(context, COLUMNS, MEMORY).deepest_product == 16);
    tuning->least_window_blocks = 16;
    CHECK(traced_product(context, COLUMNS, MEMORY).deepest_product == 8);
    tuning->narrowed_block = 16;
    CHECK(traced_product(context, COLUMNS, MEMORY).deepest_product == 16);
    trace_stop(&context->owners->gpu);
}

/* Checking mode has tiny chunks of its own. */
static void redistribution_goes_in_chunks(hoist_context *job)
{
    hoist_context *context;
    OK(hoist_context_create(job->comm, context_options("check=0"), &context));
    const int64_t whole = traced_product(context, ORDER, 0).copy_entries;
    context->owners->gpu.tuning.dense.chunk_bytes = (int64_t)sizeof(double) * ORDER * ORDER / 4;
    CHECK(whole > 0 && traced_product(context, ORDER, 0).copy_entries >= 4 * whole);
    trace_stop(&context->owners->gpu);
    OK(hoist_context_destroy(context));
}

/* The panels are the caller's blocks if the matrix stays in place, and else the context's. */
static void only_good_blocks_stay_in_place(hoist_context *context)
{
    struct dense_tuning *tuning = &context->owners->gpu.tuning.dense;
    CHECK(context->options.block == 8);
    tuning->least_block_in_place = 4;
    tuning->most_block_in_place = 12;
    CHECK(traced_cholesky(context, 3).widest_factor == 8);
    CHECK(traced_cholesky(context, 4).widest_factor == 4);
    CHECK(traced_cholesky(context, 12).widest_factor == 12);
    CHECK(traced_cholesky(context, 13).widest_factor == 8);
    trace_stop(&context->owners->gpu);
}

/* In tall-skinny QR each owner factors its own half of the rows. */
static void narrow_qr_panels_are_gathered(hoist_context *context)
{
    CHECK(context->size == 2);
    context->owners->gpu.tuning.dense.gathered_qr_width = 6;
    CHECK(traced_qr(context, 6).tallest_factor == (context->rank == 0 ? ORDER : 0));
    CHECK(traced_qr(context, 7).tallest_factor == ORDER / 2);
    trace_stop(&context->owners->gpu);
}

static const struct test one_owner[] = {TEST(small_matrices_are_one_panel),
                                        TEST(large_matrices_get_wide_panels),
                                        TEST(panels_narrow_towards_the_end),
                                        TEST(narrow_panels_pass_through_windows),
                                        TEST(thresholds_follow_the_vendors_release),
                                        TEST(products_have_their_own_blocks),
                                        TEST(wide_blocks_yield_to_wide_windows),
                                        TEST(redistribution_goes_in_chunks),
                                        {0}};
static const struct test tail[] = {TEST(cholesky_tail), {0}};
static const struct test two_owners[] = {
    TEST(only_good_blocks_stay_in_place), TEST(narrow_qr_panels_are_gathered), {0}};
const struct suite suites[] = {
    {"one_owner", one_owner}, {"tail", tail}, {"two_owners", two_owners}, {0}};
