/* Every kind of request, on pencils that have misled eigensolvers. */
#include "pencils.h"

/* A point that lies well between eigenvalue `index` or a later one, and the next. */
static double gap_after(const struct model_pencil *p, int64_t index)
{
    const double *s = p->spectrum;
    while (index + 1 < p->finite && s[index + 1] - s[index] < 1e-3 * fabs(s[index]) + 1e-6)
        index++;
    return index + 1 < p->finite ? 0.6 * s[index] + 0.4 * s[index + 1] : s[index] + fabs(s[index]);
}

/* Opens the pencil, makes one request of each kind, and closes it. */
static void exercise(struct model_pencil *p)
{
    model_open(p);
    const int64_t middle = p->finite / 3;
    expect_modes(p, lowest(10));
    expect_modes(p, nearest(INFINITY, 3));
    expect_modes(p, nearest(gap_after(p, middle), 5));
    expect_modes(p, nearest(p->spectrum[4], 1));
    expect_modes(p, between(gap_after(p, middle), gap_after(p, middle + 12)));
    expect_modes(p, (hoist_modes_request){.choice = HOIST_MODES_LARGEST, .count = 4, .any_b = 1});
    expect_modes(p, (hoist_modes_request){.first = p->finite / 2, .count = 3, .any_b = 1});
    model_close(p);
}

static void consistent_mass(hoist_context *context)
{
    for (hoist_type type = HOIST_F32; type <= HOIST_C64; type++) {
        struct model_pencil p = model_begin(context, type);
        add_membrane(&p, 14, 14, 0x1p-11, 0);
        exercise(&p);
    }
}

static void indefinite_a(hoist_context *context)
{
    struct model_pencil p = model_begin(context, HOIST_F64);
    add_membrane(&p, 15, 12, 1, -2.25);
    p.floor = 1e-2;
    exercise(&p);
}

/* The whole spectrum lies within a millionth of its distance from 0. */
static void narrow_band(hoist_context *context)
{
    struct model_pencil p = model_begin(context, HOIST_F64);
    add_membrane(&p, 15, 12, 1, 0x1p22);
    model_open(&p);
    expect_modes(&p, lowest(5));
    expect_modes(&p, nearest(0, 5));
    expect_modes(&p, nearest(1e300, 2));
    model_close(&p);
}

static void free_bodies(hoist_context *context)
{
    for (hoist_type type = HOIST_F32; type <= HOIST_F64; type++) {
        struct model_pencil p = model_begin(context, type);
        for (int body = 0; body < 6; body++)
            add_chain(&p, 30 + body, true);
        p.standard = true;
        p.floor = 1e-2;
        model_open(&p);
        CHECK(expect_modes(&p, lowest(12)).factorizations == 2 || type == HOIST_F32);
        expect_modes(&p, nearest(0, 3));
        CHECK(expect_modes(&p, between(0, 0.02)).count == 12);
        CHECK(expect_modes(&p, between(0, 0)).count == 6);
        model_close(&p);
    }
}

/* Each eigenvalue has more copies than a block has columns. */
static void many_copies(hoist_context *context)
{
    struct model_pencil p = model_begin(context, HOIST_F64);
    for (int copy = 0; copy < 19; copy++)
        add_chain(&p, 12, false);
    exercise(&p);
}

/* Rows of the identity in both matrices put an eigenvalue 1 before the membrane's third. */
static void identity_rows(hoist_context *context)
{
    struct model_pencil p = model_begin(context, HOIST_F64);
    add_membrane(&p, 16, 11, 0x1p-5, 0);
    for (int row = 0; row < 1500; row++)
        add_point(&p, 1, 1);
    model_open(&p);
    AT_MOST(expect_modes(&p, lowest(20)).solves, 100);
    AT_MOST(expect_modes(&p, nearest(1, 10)).solves, 100);
    expect_modes(&p, (hoist_modes_request){.first = 700, .count = 4});
    model_close(&p);
}

/* Identity rows beside a body in SI units, whose entries' ratios are near 10^13. */
static void identity_rows_in_steel(hoist_context *context)
{
    for (int is_free = 0; is_free < 2; is_free++) {
        struct model_pencil p = model_begin(context, HOIST_F64);
        add_chain(&p, 150, is_free);
        for (int64_t k = 0; k < p.a.count; k++)
            p.a.list[k].entry *= 0x1p43;
        for (int64_t k = 0; k < p.finite; k++)
            p.spectrum[k] *= 0x1p43;
        for (int row = 0; row < 200; row++)
            add_point(&p, 1, 1);
        p.floor = 1e4;
        model_open(&p);
        expect_modes(&p, lowest(5));
        AT_MOST(expect_modes(&p, between(2, 1e11)).solves, 40);
        model_close(&p);
    }
}

/* Eigenvalues that are tiny beside the other rows' entries are not copies of each other. */
static void index_among_small_values(hoist_context *context)
{
    struct model_pencil p = model_begin(context, HOIST_F64);
    add_membrane(&p, 9, 8, 0x1p-36, 0);
    for (int row = 0; row < 120; row++)
        add_point(&p, 1 + row / 64.0, 1);
    model_open(&p);
    expect_modes(&p, (hoist_modes_request){.first = 118, .count = 4});
    model_close(&p);
}

/* All but two eigenvalues of a star graph are 0, and their vectors meet no entry twice. */
static void star_graph(hoist_context *context)
{
    enum { LEAVES = 100 };
    struct model_pencil p = model_begin(context, HOIST_F64);
    for (int row = 0; row <= LEAVES; row++) {
        add_point(&p, 0, 1);
        model_couple(&p.a, row, 0, row > 0);
    }
    p.spectrum[0] = -sqrt(LEAVES);
    p.spectrum[1] = sqrt(LEAVES);
    p.floor = 1e-3;
    model_open(&p);
    expect_modes(&p, lowest(4));
    expect_modes(&p, nearest(0, 3));
    expect_modes(&p, (hoist_modes_request){.first = 80, .count = 2});
    model_close(&p);
}

static void clusters(hoist_context *context)
{
    struct model_pencil p = model_begin(context, HOIST_F64);
    add_membrane(&p, 10, 9, 1, 0);
    for (int row = 0; row < 300; row++)
        add_point(&p, 0.05 + row * 1e-9, 1);
    exercise(&p);
}

/* A chain whose ends are held by rows with these entries. */
static void add_held_chain(struct model_pencil *p, int length, double a, double b)
{
    const int64_t first = p->order;
    add_chain(p, length, false);
    for (int end = 0; end < 2; end++) {
        model_couple(&p->a, p->order, end ? first + length - 1 : first, -1);
        add_point(p, a * (1 + end), b);
    }
}

static void penalties(hoist_context *context)
{
    static const double sizes[] = {1e30, -1e30, 1e300};
    for (int i = 0; i < COUNT(sizes); i++) {
        struct model_pencil p = model_begin(context, HOIST_F64);
        add_held_chain(&p, 150, sizes[i], 1);
        p.standard = true;
        exercise(&p);
    }
}

static void tiny_masses(hoist_context *context)
{
    static const double masses[] = {1e-14, 2e-308, 0};
    for (int i = 0; i < COUNT(masses); i++) {
        struct model_pencil p = model_begin(context, HOIST_F64);
        add_membrane(&p, 12, 11, 1, 0);
        for (int row = 0; row < 40; row++)
            add_point(&p, 1, masses[i]);
        model_open(&p);
        expect_modes(&p, lowest(8));
        expect_modes(&p, between(-INFINITY, 0.1));
        if (masses[i] != 2e-308)
            expect_modes(&p, nearest(INFINITY, 2));
        model_close(&p);
    }
}

/* Every other point of a chain has no mass, so the rest are joined by springs of half the
 * stiffness. With `hidden`, the unknowns are sums and differences of neighbours. */
static void add_massless_chain(struct model_pencil *p, int masses, bool hidden)
{
    for (int i = 0; i < masses; i++, p->order += 2) {
        const int64_t u = p->order, v = u + 1;
        p->spectrum[p->finite++] = chain_eigenvalue(i + 1, masses) / 2;
        /* x = u + v has the mass, and y = u - v or v follows it. */
        const double x[] = {1, hidden}, y[] = {hidden, hidden ? -1 : 1};
        for (int j = 0; j < 4; j++) {
            const int r = j / 2, c = j % 2;
            const double own =
                (i == 0 ? 1.5 : 2) * x[r] * x[c] + 2 * y[r] * y[c] - x[r] * y[c] - y[r] * x[c];
            if (r >= c) {
                model_couple(&p->a, u + r, u + c, own);
                model_couple(&p->b, u + r, u + c, x[r] * x[c]);
            }
            if (i > 0)
                model_couple(&p->a, u + r, v - 3 + c, -x[r] * y[c]);
        }
    }
}

static void singular_mass(hoist_context *context)
{
    for (int hidden = 0; hidden < 2; hidden++) {
        struct model_pencil p = model_begin(context, hidden ? HOIST_F64 : HOIST_C64);
        add_massless_chain(&p, 300, hidden);
        p.floor = hidden ? 1e-3 : 0;
        exercise(&p);
    }
}

/* Fewer finite eigenvalues than are asked for, or than a block has columns. */
static void few_masses(hoist_context *context)
{
    struct model_pencil p = model_begin(context, HOIST_F64);
    add_massless_chain(&p, 5, false);
    for (int row = 0; row < 50; row++)
        add_point(&p, row % 2 ? 1 : -1, 0);
    model_open(&p);
    CHECK(expect_modes(&p, lowest(10)).count == 5);
    CHECK(expect_modes(&p, nearest(0.3, 10)).count == 5);
    model_close(&p);
}

/* Multipliers tie two chains together point by point, but for a third chain. With `redundant` one
 * tie is there twice, so A - sigma B is singular at every shift. */
static void multipliers(hoist_context *context)
{
    enum { LENGTH = 100 };
    for (int redundant = 0; redundant < 2; redundant++) {
        struct model_pencil p = model_begin(context, HOIST_F64);
        add_chain(&p, LENGTH, false);
        add_chain(&p, LENGTH, false);
        p.finite = LENGTH;
        add_membrane(&p, 8, 7, 1, 0);
        for (int tie = 0; tie < LENGTH + redundant; tie++, p.order++) {
            model_couple(&p.a, p.order, tie % LENGTH, 1);
            model_couple(&p.a, p.order, LENGTH + tie % LENGTH, -1);
        }
        exercise(&p);
    }
}

static void buckling(hoist_context *context)
{
    struct model_pencil p = model_begin(context, HOIST_F64);
    add_membrane(&p, 12, 11, 1, 0);
    add_membrane(&p, 9, 8, -2, 0);
    model_open(&p);
    expect_modes(&p, nearest(0, 7));
    CHECK(model_ask(&p, (hoist_modes_request){.count = 1}).outcome == HOIST_MODES_INDEFINITE);
    model_close(&p);
    exercise(&p);
}

/* The square of a chain is a beam, whose lowest eigenvalue is 10^-12 of its entries. */
static void beam(hoist_context *context)
{
    enum { LENGTH = 1500 };
    struct model_pencil p = model_begin(context, HOIST_F64);
    for (int i = 0; i < LENGTH; i++) {
        add_point(&p, i % (LENGTH - 1) ? 6 : 5, 1);
        p.spectrum[i] = pow(chain_eigenvalue(i + 1, LENGTH), 2);
        for (int k = 1; k <= 2 && k <= i; k++)
            model_couple(&p.a, i, i - k, k == 1 ? -4 : 1);
    }
    p.standard = true;
    p.floor = 1e-9;
    model_open(&p);
    expect_modes(&p, lowest(20));
    model_close(&p);
}

/* Short runs of narrow blocks need many shifts. Inner products go in chunks, as at large orders. */
static void many_slices(hoist_context *context)
{
    struct model_pencil p = model_begin(context, HOIST_C64);
    struct sparse_tuning unused,
        *tuning = context->owners ? &context->owners->gpu.tuning.sparse : &unused;
    const struct sparse_tuning tuned = context->owners ? *tuning : (struct sparse_tuning){0};
    add_membrane(&p, 20, 20, 1, 0);
    model_open(&p);
    tuning->lanczos_block = 3;
    tuning->lanczos_steps = 24;
    tuning->inner_product_rows = 60;
    expect_modes(&p, between(gap_after(&p, 30), gap_after(&p, 130)));
    expect_modes(&p, lowest(70));
    expect_modes(&p, nearest(gap_after(&p, 200), 50));
    *tuning = tuned;
    model_close(&p);
}

const struct test spectrum_tests[] = {TEST(consistent_mass),
                                      TEST(indefinite_a),
                                      TEST(narrow_band),
                                      TEST(free_bodies),
                                      TEST(many_copies),
                                      TEST(identity_rows),
                                      TEST(identity_rows_in_steel),
                                      TEST(index_among_small_values),
                                      TEST(star_graph),
                                      TEST(clusters),
                                      TEST(penalties),
                                      TEST(tiny_masses),
                                      TEST(singular_mass),
                                      TEST(few_masses),
                                      TEST(multipliers),
                                      TEST(buckling),
                                      TEST(beam),
                                      TEST(many_slices),
                                      {0}};
