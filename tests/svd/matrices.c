/* Every shape and storage, and the matrices that are hard for an SVD. */
#include "decomposition.h"

static struct wanted thin(struct whole a)
{
    return (struct wanted){smaller(a.m, a.n), smaller(a.m, a.n)};
}

static int64_t draw_count(int64_t length, int64_t k)
{
    const int64_t counts[] = {NO_MATRIX, k, k, length, length, draw(length + 1)};
    return counts[draw(COUNT(counts))];
}

/* The thin decomposition, and then any other, which must have the same values. */
static void try_matrix(hoist_context *context, hoist_type type, struct whole a,
                       enum storage storage)
{
    const int64_t k = smaller(a.m, a.n);
    const struct decomposition first = decompose(context, type, a, storage, thin(a));
    judge(first);
    const struct wanted wanted = {draw_count(a.m, k), draw_count(a.n, k)};
    const struct decomposition second = decompose(context, type, a, storage, wanted);
    judge(second);
    judge_values(second, first.values);
}

static void try_random(hoist_context *context, hoist_type type, int64_t size, enum storage storage)
{
    const int64_t other = other_size(size);
    try_matrix(context, type,
               draw(2) ? whole_random(size, other, type) : whole_random(other, size, type),
               storage);
}

static void every_shape_and_storage(hoist_context *context)
{
    sweep(context, try_random);
}

enum spectrum { LINEAR, GEOMETRIC, EQUAL, ONE_LARGE, LOW_RANK, AT_THRESHOLDS, SPECTRA };

static double singular_value(enum spectrum spectrum, double epsilon, int64_t i, int64_t k)
{
    static const double thresholds[] = {1, 1e-1, 1e-3, 1e-7, 1e-11, 1e-15};
    const double place = (double)i / (double)k;
    const double values[SPECTRA] = {[LINEAR] = 1 - place,
                                    [GEOMETRIC] = pow(epsilon, 1.2 * place),
                                    [EQUAL] = 1,
                                    [ONE_LARGE] = i == 0 ? 1 : sqrt(epsilon) * (2 - place),
                                    [LOW_RANK] = i < k / 4 ? 1 - place : 0,
                                    [AT_THRESHOLDS] =
                                        thresholds[i * COUNT(thresholds) / k] * (1 - 1e-3 * place)};
    return values[spectrum];
}

static void known_spectra(hoist_context *context)
{
    static const int64_t shapes[][2] = {{36, 36}, {90, 24}, {27, 33}};
    for (int i = 0; i < SPECTRA * SCALAR_TYPES; i++) {
        const hoist_type type = (hoist_type)(i % SCALAR_TYPES);
        const int64_t *shape = shapes[i % COUNT(shapes)], k = smaller(shape[0], shape[1]);
        describe("spectrum=%d type=%d", i / SCALAR_TYPES, type);
        double *exact = scratch(k, sizeof *exact);
        for (int64_t j = 0; j < k; j++)
            exact[j] =
                singular_value((enum spectrum)(i / SCALAR_TYPES), scalar_epsilon(type), j, k);
        const struct whole a = with_values(shape[0], shape[1], type, exact);
        const struct wanted requests[] = {
            {a.m, a.n}, {NO_MATRIX, NO_MATRIX}, {i % 2 ? k : NO_MATRIX, i % 2 ? NO_MATRIX : k}};
        for (int r = 0; r < COUNT(requests); r++) {
            const struct decomposition d = decompose(context, type, a, ALLOCATED, requests[r]);
            judge(d);
            judge_values(d, exact);
        }
        free_scratch();
    }
}

enum pattern { ZERO, ONES, HILBERT, KAHAN, GRADED_ROWS, GRADED_COLUMNS, GAPS, ONE_ENTRY, PATTERNS };

static value entry(enum pattern pattern, value random, int64_t i, int64_t j)
{
    const value entries[PATTERNS] = {[ONES] = 1,
                                     [HILBERT] = 1 / (double)(i + j + 1),
                                     [KAHAN] = pow(0.6, (double)i) * (i == j ? 1 : -0.8 * (i < j)),
                                     [GRADED_ROWS] = random * pow(1e-3, (double)(i * 7 % 29)),
                                     [GRADED_COLUMNS] = random * pow(1e-3, (double)(j * 7 % 29)),
                                     [GAPS] = i % 3 && j % 2 ? random : 0,
                                     [ONE_ENTRY] = i == 20 && j == 3 ? random : 0};
    return entries[pattern];
}

static void structured_matrices(hoist_context *context)
{
    for (int i = 0; i < PATTERNS * SCALAR_TYPES; i++) {
        const hoist_type type = (hoist_type)(i % SCALAR_TYPES);
        describe("pattern=%d type=%d", i / SCALAR_TYPES, type);
        const struct whole a = whole_random(25 + draw(8), 25 + draw(8), type);
        for (int64_t k = 0; k < a.m * a.n; k++)
            a.at[k] = entry((enum pattern)(i / SCALAR_TYPES), a.at[k], k % a.m, k / a.m);
        try_matrix(context, type, a, (enum storage)draw(STORAGES));
        free_scratch();
    }
}

/* Each step of a reduction leaves such a matrix again, but smaller by a rounding error. */
static void constant_matrices(hoist_context *context)
{
    for (int64_t n = 9; n <= 40; n++) {
        const hoist_type type = (hoist_type)(n % SCALAR_TYPES);
        const struct whole a = whole_zero(n + draw(4), n);
        describe("m=%lld n=%lld type=%d", (long long)a.m, (long long)n, type);
        for (int64_t k = 0; k < a.m * a.n; k++)
            a.at[k] = 1;
        judge(decompose(context, type, a, ALLOCATED, thin(a)));
        free_scratch();
    }
}

/* The squares of all these entries are out of range, and the last ones are subnormal. */
static void extreme_scales(hoist_context *context)
{
    for (int i = 0; i < 3 * SCALAR_TYPES; i++) {
        const hoist_type type = (hoist_type)(i % SCALAR_TYPES);
        const int exponents[2][3] = {{1019, -1000, -1023}, {127, -110, -135}};
        const int exponent = exponents[scalar_is_single(type)][i / SCALAR_TYPES];
        describe("exponent=%d type=%d", exponent, type);
        const struct whole a = whole_random(23, 18, type);
        try_matrix(context, type, whole_sum(ldexp(1, exponent), a, 0, a), HOST_CYCLIC);
        free_scratch();
    }
}

/* Their Gram matrices do not round, so each stage must carry its own scale exactly. */
static void diagonal_matrices_keep_tiny_values(hoist_context *context)
{
    const double exact[] = {3, 0x1p-9, 0x1p-120, 0x1p-122, 0};
    for (int type = 0; type < SCALAR_TYPES; type++) {
        const struct whole a = whole_zero(COUNT(exact), COUNT(exact));
        for (int i = 0; i < COUNT(exact); i++)
            AT(a, 2 * i % COUNT(exact), 2 * i % COUNT(exact)) = -exact[i];
        const struct decomposition d = decompose(context, (hoist_type)type, a, ONE_RANK, thin(a));
        judge(d);
        for (int i = 0; i < COUNT(exact); i++)
            AT_MOST(fabs(d.values[i] - exact[i]), 4 * scalar_epsilon(d.type) * exact[i]);
    }
}

/* Even where a multiple value leaves the vectors free. */
static void separate_calls_give_vectors_that_fit(hoist_context *context)
{
    const double exact[] = {1, 1, 1, 1e-2, 1e-2, 1e-2, 1e-2, 1e-4, 1e-4, 1e-4, 0};
    for (int type = 0; type < SCALAR_TYPES; type++) {
        const int64_t k = COUNT(exact);
        const struct whole a =
            with_values(type % 2 ? k : 17, type % 2 ? 17 : k, (hoist_type)type, exact);
        struct decomposition d =
            decompose(context, (hoist_type)type, a, ONE_RANK, (struct wanted){k, NO_MATRIX});
        d.vh = decompose(context, d.type, a, ONE_RANK, (struct wanted){NO_MATRIX, k}).vh;
        judge(d);
    }
}

const struct test matrix_tests[] = {TEST(separate_calls_give_vectors_that_fit),
                                    TEST(every_shape_and_storage),
                                    TEST(known_spectra),
                                    TEST(structured_matrices),
                                    TEST(constant_matrices),
                                    TEST(extreme_scales),
                                    TEST(diagonal_matrices_keep_tiny_values),
                                    {0}};
