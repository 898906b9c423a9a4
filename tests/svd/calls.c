/* What the call promises beside accuracy: its refusals, its use of memory, and its progress. */
#include "decomposition.h"

static void bad_input_is_named(hoist_context *context)
{
    const struct whole w = whole_random(9, 6, HOIST_F64), zeros = whole_zero(9, 6);
    struct held a = hold(context, HOIST_F64, w, HOST_CYCLIC);
    struct held u = hold(context, HOIST_F64, zeros, ROW_SLABS);
    struct held wide = hold(context, HOIST_F64, whole_zero(9, 10), ALLOCATED);
    struct held single = hold(context, HOIST_F32, zeros, ALLOCATED);
    double values[6] = {0};
    FAILS(hoist_svd(NULL, values, NULL, NULL), HOIST_ERROR_ARGUMENT, "a is NULL");
    FAILS(hoist_svd(NULL, values, u.dense, NULL), HOIST_ERROR_ARGUMENT, "a is NULL");
    FAILS(hoist_svd(a.dense, context->rank ? values : NULL, NULL, NULL), HOIST_ERROR_ARGUMENT,
          "values is NULL");
    FAILS(hoist_svd(a.dense, values, a.dense, NULL), HOIST_ERROR_ARGUMENT, "same matrix");
    FAILS(hoist_svd(a.dense, values, single.dense, NULL), HOIST_ERROR_ARGUMENT, "type");
    FAILS(hoist_svd(a.dense, values, wide.dense, NULL), HOIST_ERROR_ARGUMENT, "u's columns");
    FAILS(hoist_svd(a.dense, values, NULL, wide.dense), HOIST_ERROR_ARGUMENT, "vh's columns");
    FAILS(hoist_svd(a.dense, values, NULL, u.dense), HOIST_ERROR_ARGUMENT, "vh's rows");
    if (context->size > 1)
        FAILS(hoist_svd(a.dense, values, context->rank ? u.dense : NULL, NULL),
              HOIST_ERROR_ARGUMENT, "disagree");
    for (int i = 0; i < 2; i++) {
        AT(w, 8, 2) = i ? NAN : -INFINITY;
        struct held bad = hold(context, HOIST_F64, w, COLUMN_SLABS);
        FAILS(hoist_svd(bad.dense, values, u.dense, NULL), HOIST_ERROR_NOT_FINITE, "A holds NaN");
        let_go(&bad);
    }
    CHECK(values[0] == 0 && same_bits(let_go(&u), zeros));
    let_go(&a);
    let_go(&wide);
    let_go(&single);
}

static void vectors_may_replace_the_matrix(hoist_context *context)
{
    for (int wide = 0; wide < 2; wide++) {
        const struct whole w = whole_random(wide ? 11 : 30, wide ? 30 : 11, HOIST_C64);
        struct held a = hold(context, HOIST_C64, w, wide ? DEVICE_CYCLIC : HOST_CYCLIC);
        struct held square = hold(context, HOIST_C64, whole_zero(11, 11), ALLOCATED);
        hoist_dense *same;
        double values[11];
        OK(hoist_dense_view(a.dense, (hoist_range){0, 0, w.m, w.n}, &same));
        OK(hoist_svd(a.dense, values, wide ? square.dense : same, wide ? same : square.dense));
        OK(hoist_dense_destroy(same));
        const struct whole results[] = {let_go(&a), let_go(&square)};
        judge((struct decomposition){HOIST_C64, w, results[wide], results[!wide], values});
    }
}

/* The least limit that is enough holds only a window of the full U. */
static void short_memory_writes_nothing(hoist_context *context)
{
    const struct whole w = whole_random(200, 12, HOIST_F64), zeros = whole_zero(200, 200);
    struct held a = hold(context, HOIST_F64, w, HOST_CYCLIC);
    struct held u = hold(context, HOIST_F64, zeros, HOST_CYCLIC);
    struct held vh = hold(context, HOIST_F64, whole_zero(12, 12), ONE_RANK);
    double values[12] = {0};
    hoist_status status = HOIST_ERROR_MEMORY;
    for (int64_t bytes = 1 << 12; status != HOIST_OK; bytes += bytes / 3) {
        CHECK(values[0] == 0 && same_bits(look(&u), zeros) && one_norm(look(&vh)) == 0);
        allow_device_bytes(context, bytes);
        status = hoist_svd(a.dense, values, u.dense, vh.dense);
        if (status != HOIST_OK || bytes == 1 << 12)
            FAILS(status, HOIST_ERROR_MEMORY, "the SVD of a 200 by 12 matrix needs about");
        allow_device_bytes(context, 0);
    }
    judge((struct decomposition){HOIST_F64, let_go(&a), let_go(&u), let_go(&vh), values});
}

struct reports {
    double latest;
    int count;
};

static void note_progress(void *user, double done)
{
    struct reports *reports = user;
    CHECK(done >= reports->latest && reports->latest < 1);
    *reports = (struct reports){done, reports->count + 1};
}

static void progress_rises_to_one(hoist_context *context)
{
    struct reports reports = {0};
    OK(hoist_context_set_progress(context, note_progress, &reports));
    decompose(context, HOIST_F64, whole_random(40, 40, HOIST_F64), ROW_SLABS,
              (struct wanted){40, 40});
    CHECK(reports.latest == 1 && reports.count > 3 && context->progress == note_progress);
    OK(hoist_context_set_progress(context, NULL, NULL));
}

static const struct test call_tests[] = {TEST(bad_input_is_named),
                                         TEST(vectors_may_replace_the_matrix),
                                         TEST(short_memory_writes_nothing),
                                         TEST(progress_rises_to_one),
                                         {0}};

extern const struct test matrix_tests[];

const struct suite suites[] = {{"matrices", matrix_tests}, {"calls", call_tests}, {0}};
