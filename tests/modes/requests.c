/* Limits, constraints, outcomes that are not complete, misuse, and lack of memory. */
#include "pencils.h"
#include "spy.h"

static struct model_pencil open_membrane(hoist_context *context)
{
    struct model_pencil p = model_begin(context, HOIST_F64);
    add_membrane(&p, 13, 11, 1, 0);
    model_open(&p);
    return p;
}

static void two_factorizations(hoist_context *context)
{
    struct model_pencil p = open_membrane(context);
    CHECK(expect_modes(&p, lowest(20)).factorizations == 2);
    model_close(&p);
}

static void limits(hoist_context *context)
{
    static const double targets[] = {-INFINITY, 0, 0.55, INFINITY};
    struct model_pencil p = open_membrane(context);
    for (int i = 0; i < COUNT(targets); i++) {
        hoist_modes_request request = nearest(targets[i], i == 2 ? 100 : 4);
        request.bounded = 1;
        request.low = 0.5;
        request.high = 0.7;
        expect_modes(&p, request);
    }
    CHECK(expect_modes(&p, between(-5, -1)).count == 0);
    CHECK(expect_modes(&p, between(3.5, INFINITY)).count > 0);
    CHECK(expect_modes(&p, between(1e300, INFINITY)).count == 0);
    CHECK(expect_modes(&p, lowest(0)).count == 0);
    hoist_modes_request few = between(-INFINITY, INFINITY);
    few.count = 10;
    const hoist_modes_info info = model_ask(&p, few);
    CHECK(info.outcome == HOIST_MODES_TOO_MANY && info.count == p.order);
    model_close(&p);
}

/* Holding both ends of a free chain, and a point inside, leaves two held ones. */
static void constraints(hoist_context *context)
{
    enum { LEFT = 70, RIGHT = 45, LENGTH = LEFT + RIGHT + 3 };
    static const int held[] = {0, LEFT + 1, LENGTH - 1};
    for (hoist_type type = HOIST_F64; type <= HOIST_C64; type += 2) {
        struct model_pencil p = model_begin(context, type);
        add_chain(&p, LENGTH, true);
        p.finite = LEFT + RIGHT;
        for (int k = 0; k < p.finite; k++)
            p.spectrum[k] =
                k < LEFT ? chain_eigenvalue(k + 1, LEFT) : chain_eigenvalue(k - LEFT + 1, RIGHT);
        model_open(&p);
        value *columns = scratch(3 * p.rows + 1, sizeof *columns);
        for (int i = 0; i < 9; i++) {
            const value mixed = random_vector(1, type)[0] + 2 * (i / 3 == i % 3);
            if (held[i % 3] >= p.first && held[i % 3] < p.first + p.rows)
                columns[held[i % 3] - p.first + i / 3 * p.rows] = mixed;
        }
        const hoist_modes_request requests[] = {lowest(6), nearest(INFINITY, 2), between(1.1, 1.4)};
        for (int i = 0; i < COUNT(requests); i++) {
            hoist_modes_request request = requests[i];
            request.constraint_count = 3;
            request.constraint_leading = p.rows;
            request.constraints = to_type(type, columns, 3 * p.rows + 1);
            expect_modes(&p, request);
        }
        model_close(&p);
    }
}

static void asymmetry(hoist_context *context)
{
    for (int i = 0; i < 3; i++) {
        struct model_pencil p = model_begin(context, HOIST_C64);
        add_membrane(&p, 9, 8, 1, 0);
        struct triplets *m = i == 2 ? &p.b : &p.a;
        m->list[m->count++] = (struct triplet){60, 17, i == 0 ? 1e-11 : 1e-4};
        p.floor = 10;
        model_open(&p);
        const hoist_modes_info info = i ? model_ask(&p, lowest(3)) : expect_modes(&p, lowest(3));
        CHECK(i == 0 || (info.outcome == HOIST_MODES_NOT_HERMITIAN && info.count == 0 &&
                         info.asymmetric_row == 17 && info.asymmetric_b == (i == 2)));
        model_close(&p);
    }
}

/* The spring has rounded away the entries that decide all eigenvalues but its own. */
static void stiff_spring(hoist_context *context)
{
    const double spring = 1e20;
    struct model_pencil p = model_begin(context, HOIST_F64);
    add_chain(&p, 60, false);
    for (int k = 0; k < 3; k++)
        model_couple(&p.a, 20 + (k > 0), 20 + (k > 1), k == 1 ? -spring : spring);
    p.spectrum[p.finite - 1] = 2 * spring;
    model_open(&p);
    expect_modes(&p, nearest(INFINITY, 1));
    const hoist_modes_info info = model_ask(&p, lowest(3));
    CHECK(info.outcome == HOIST_MODES_UNDETERMINED && info.count == 0);
    model_close(&p);
}

/* Its diagonal does not show it. */
static void slightly_indefinite_b(hoist_context *context)
{
    struct model_pencil p = model_begin(context, HOIST_F64);
    add_chain(&p, 80, false);
    add_point(&p, 1, 1);
    add_point(&p, 1, 1);
    model_couple(&p.b, 80, 81, 1 + 0x1p-10);
    p.spectrum[80] = 1 / (2 + 0x1p-10);
    p.spectrum[81] = -0x1p10;
    model_open(&p);
    CHECK(model_ask(&p, (hoist_modes_request){.count = 3}).outcome == HOIST_MODES_INDEFINITE);
    expect_modes(&p, lowest(3));
    model_close(&p);
}

static void advice(hoist_context *context)
{
    int64_t most;
    require_direct_solver(context);
    OK(hoist_modes_advise(context, 100000, 5000000, &most));
    CHECK(most == 5000);
    OK(hoist_modes_advise(context, 500, 1500, &most));
    CHECK(most == 0);
    OK(hoist_modes_advise(context, 2000, 2000000, &most));
    CHECK(most == 0);
    FAILS(hoist_modes_advise(context, -1, 0, &most), HOIST_ERROR_ARGUMENT, "order");
}

static void misuse(hoist_context *context)
{
    struct model_pencil p = open_membrane(context), other = model_begin(context, HOIST_F32);
    add_membrane(&other, 13, 11, 1, 0);
    model_open(&other);
    hoist_matrix *a = p.matrices[0];
    hoist_modes *modes;
    double values[3], *zeros = scratch(p.rows + 1, sizeof *zeros);
    const size_t size = sizeof(hoist_modes_request);
    const struct {
        hoist_modes_request request;
        const char *words;
    } bad[] = {{{size, .first = p.order, .count = 1}, "count"},
               {{size, .first = -1}, "first"},
               {{size, .choice = (hoist_modes_choice)7}, "choice"},
               {{size, HOIST_MODES_NEAREST, .target = NAN}, "target"},
               {{size, HOIST_MODES_BY_VALUE, .low = 1}, "interval"},
               {{size, .count = 1, .constraint_count = 1}, "constraints"},
               {{size, .count = 1, .constraint_count = 1, .constraints = zeros}, "is zero"}};
    for (int i = 0; i < COUNT(bad); i++) {
        FAILS(hoist_modes_find(a, NULL, &bad[i].request, NULL, &modes), HOIST_ERROR_ARGUMENT,
              bad[i].words);
        CHECK(!modes);
    }
    hoist_modes_request request = {size, .count = 2 + context->rank};
    if (context->size > 1)
        FAILS(hoist_modes_find(a, NULL, &request, NULL, &modes), HOIST_ERROR_ARGUMENT, "request");
    request.count = 2;
    FAILS(hoist_modes_find(a, other.matrices[1], &request, NULL, &modes), HOIST_ERROR_ARGUMENT,
          "differ");
    FAILS(hoist_modes_find(a, NULL, NULL, NULL, &modes), HOIST_ERROR_ARGUMENT, "request");
    OK(hoist_modes_find(a, NULL, &request, NULL, &modes));
    model_close(&other);
    model_close(&p);
    FAILS(hoist_modes_get_values(modes, 0, 3, values), HOIST_ERROR_ARGUMENT, "count");
    FAILS(hoist_modes_get_vectors(modes, 0, 2, HOIST_HOST, zeros, -1), HOIST_ERROR_ARGUMENT,
          "leading");
    OK(hoist_modes_get_vectors(modes, 1, 1, HOIST_HOST, zeros, p.rows));
    OK(hoist_modes_destroy(modes));
}

/* One rank's allocations fail in turn, and all ranks must learn of it. */
static void failed_allocations(hoist_context *context)
{
    struct model_pencil p = model_begin(context, HOIST_F64);
    add_membrane(&p, 5, 4, 1, 0);
    model_open(&p);
    const hoist_modes_request request = {.size = sizeof request, .count = 2};
    int64_t failures = 0;
    for (int64_t allowed = 0, spent = 1; spent; allowed += 1 + allowed / 200) {
        hoist_modes *modes;
        describe("%lld allocations", (long long)allowed);
        heap_countdown = context->rank == context->size - 1 ? allowed : INT64_MAX;
        const hoist_status status =
            hoist_modes_find(p.matrices[0], p.matrices[1], &request, NULL, &modes);
        spent = sum_over_ranks(context, heap_countdown < 0);
        heap_countdown = -1;
        CHECK(status == HOIST_OK || (spent && status == HOIST_ERROR_MEMORY));
        CHECK(sum_over_ranks(context, status) == (int64_t)status * context->size);
        failures += status != HOIST_OK;
        OK(hoist_modes_destroy(modes));
    }
    CHECK(failures > 0);
    expect_modes(&p, request);
    model_close(&p);
}

extern const struct test spectrum_tests[];

static const struct test request_tests[] = {TEST(two_factorizations),
                                            TEST(limits),
                                            TEST(constraints),
                                            TEST(asymmetry),
                                            TEST(stiff_spring),
                                            TEST(slightly_indefinite_b),
                                            TEST(advice),
                                            TEST(misuse),
                                            {0}};

static const struct test resource_tests[] = {TEST(failed_allocations), {0}};

const struct suite suites[] = {
    {"spectra", spectrum_tests}, {"requests", request_tests}, {"resources", resource_tests}, {0}};
