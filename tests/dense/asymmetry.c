/* hoist_dense_asymmetry, against its definition. */
#include "held.h"

struct finding {
    double value;
    int64_t row, column;
};

static double row_scale(struct whole a, int64_t i, bool definite)
{
    double largest = 0;
    for (int64_t j = 0; j < a.n; j++)
        largest = fmax(largest, cabs(AT(a, i, j)));
    return definite && AT(a, i, i) != 0 ? cabs(AT(a, i, i)) : largest;
}

static double asymmetry_at(struct whole a, int64_t i, int64_t j, bool definite)
{
    const double difference = cabs(AT(a, i, j) - conj(AT(a, j, i)));
    return difference == 0
               ? 0
               : difference / sqrt(row_scale(a, i, definite)) / sqrt(row_scale(a, j, definite));
}

static struct finding measure(hoist_context *context, hoist_type type, struct whole a,
                              enum storage storage, bool definite, double noise)
{
    struct finding f = {-1, -1, -1};
    struct held x = hold(context, type, a, storage);
    FITTED(context, hoist_dense_asymmetry(x.dense, definite, noise, &f.value, &f.row, &f.column));
    CHECK(same_bits(let_go(&x), a));
    return f;
}

static void try_asymmetry(hoist_context *context, hoist_type type, int64_t size,
                          enum storage storage)
{
    const bool definite = draw(2);
    const struct whole a = whole_random(size, size, type);
    for (int64_t i = 0; i < size; i++) {
        const double scale = ldexp(1, (int)draw(40) - 20);
        for (int64_t j = 0; j < size; j++) {
            AT(a, i, j) *= scale;
            AT(a, j, i) *= scale;
        }
        if (size > 1 && draw(size) == 0)
            AT(a, i, i) = 0;
    }
    double wanted = 0;
    for (int64_t j = 0; j < size; j++)
        for (int64_t i = j; i < size; i++)
            wanted = fmax(wanted, asymmetry_at(a, i, j, definite));
    const struct finding f = measure(context, type, a, storage, definite, 0);
    AT_MOST(fabs(f.value - wanted), 1e-6 * wanted);
    if (wanted == 0) {
        CHECK(f.row == 0 && f.column == 0);
        return;
    }
    CHECK(0 <= f.column && f.column <= f.row && f.row < size);
    AT_MOST(wanted - asymmetry_at(a, f.row, f.column, definite), 1e-6 * wanted);
}

static void matches_the_definition(hoist_context *context)
{
    sweep(context, try_asymmetry);
}

static void matrix_may_exceed_the_device(hoist_context *context)
{
    static const enum storage on_host[] = {HOST_CYCLIC, ROW_SLABS, COLUMN_SLABS, ONE_RANK};
    for (int i = 0; i < COUNT(on_host); i++) {
        slack = i == 0 ? 1 : 30000;
        try_asymmetry(context, (hoist_type)i, i == 0 ? 12 : 120, on_host[i]);
    }
    slack = 0;
}

static void every_entry_is_compared(hoist_context *context)
{
    const int64_t n = context->options.block + 3;
    const struct whole good = whole_definite(n, HOIST_C32);
    CHECK(measure(context, HOIST_C32, good, ALLOCATED, true, 0).value == 0);
    for (int64_t k = 0; k < n * n; k++) {
        const int64_t i = k % n, j = k / n;
        const struct whole a = whole_part(good, n, n);
        AT(a, i, j) += I;
        const struct finding f = measure(context, HOIST_C32, a, ALLOCATED, k % 2, 0);
        CHECK(f.value > 0 && f.row == larger(i, j) && f.column == smaller(i, j));
    }
}

/* Rows 1 and 2 differ by a quarter of their scale. */
static void large_rows_hide_nothing(hoist_context *context)
{
    const struct whole a = whole_zero(3, 3);
    AT(a, 0, 0) = 0x1p1000;
    AT(a, 1, 2) = 0x1p-1000;
    AT(a, 2, 1) = 0x1p-1000 * 0.75;
    for (int definite = 0; definite < 2; definite++)
        AT_MOST(
            fabs(measure(context, HOIST_F64, a, ROW_SLABS, definite, 0).value - 0.25 / sqrt(0.75)),
            1e-6);
    /* In a definite matrix they may also have large entries. */
    AT(a, 1, 1) = AT(a, 2, 2) = 0x1p-1000;
    AT(a, 0, 1) = AT(a, 1, 0) = AT(a, 0, 2) = AT(a, 2, 0) = 0.5;
    CHECK(measure(context, HOIST_F64, a, ROW_SLABS, true, 0).value == 0.25);
}

static void noise_counts_as_no_difference(hoist_context *context)
{
    const struct whole a = whole_zero(4, 4);
    AT(a, 0, 0) = AT(a, 1, 1) = 4;
    AT(a, 1, 0) = 0x1p-20;
    AT(a, 3, 2) = -(AT(a, 2, 3) = 0x1p-41);
    CHECK(measure(context, HOIST_F64, a, ALLOCATED, false, 0x1p-43).value == 2);
    const struct finding f = measure(context, HOIST_F64, a, ALLOCATED, false, 0x1p-42);
    CHECK(f.value == 0x1p-22 && f.row == 1 && f.column == 0);
}

static void nan_and_infinity_are_told_apart(hoist_context *context)
{
    const int64_t n = 2 * context->options.block + 3;
    for (int k = 0; k < 2 * STORAGES; k++) {
        const hoist_type type = (hoist_type)(k % SCALAR_TYPES);
        const struct whole a = whole_random(n, n, type);
        const int64_t i = draw(n), j = k % 3 ? draw(n) : i;
        AT(a, i, j) = k < STORAGES ? NAN : INFINITY;
        const struct finding f =
            measure(context, type, a, (enum storage)(k % STORAGES), k % 2, 0.5);
        CHECK(isnan(f.value) && f.row == larger(i, j) && f.column == smaller(i, j));
    }
}

static void misuse_is_refused(hoist_context *context)
{
    const bool last = context->rank == context->size - 1;
    struct held square = hold(context, HOIST_F64, whole_zero(2, 2), ALLOCATED),
                wide = hold(context, HOIST_F64, whole_zero(2, 3), ALLOCATED);
    double found = -1;
    FAILS(hoist_dense_asymmetry(wide.dense, 0, 0, &found, NULL, NULL), HOIST_ERROR_ARGUMENT,
          "a's columns are 3, and should be 2");
    FAILS(hoist_dense_asymmetry(square.dense, 0, NAN, &found, NULL, NULL), HOIST_ERROR_ARGUMENT,
          "noise is nan");
    FAILS(hoist_dense_asymmetry(square.dense, 0, 0, last ? NULL : &found, NULL, NULL),
          HOIST_ERROR_ARGUMENT, "value is NULL");
    if (context->size > 1)
        FAILS(hoist_dense_asymmetry(square.dense, last, 0, &found, NULL, NULL),
              HOIST_ERROR_ARGUMENT, "disagree");
    OK(hoist_dense_asymmetry(square.dense, 0, 0, &found, NULL, NULL));
    CHECK(found == 0);
    let_go(&square);
    let_go(&wide);
}

const struct test dense_asymmetry_tests[] = {TEST(matches_the_definition),
                                             TEST(matrix_may_exceed_the_device),
                                             TEST(every_entry_is_compared),
                                             TEST(large_rows_hide_nothing),
                                             TEST(noise_counts_as_no_difference),
                                             TEST(nan_and_infinity_are_told_apart),
                                             TEST(misuse_is_refused),
                                             {0}};
