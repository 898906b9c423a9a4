/* Maximum-product matchings, against brute force and against matrices whose best one is known. */
#include "graphs.h"
#include "spy.h"

#include "sparse/ordering/matching.h"

#include <math.h>

struct matrix {
    int32_t n;
    int64_t *starts;
    int32_t *columns;
    float *sizes;
};

static struct matrix empty_matrix(int32_t n, int64_t per_row)
{
    return (struct matrix){n, scratch(n + 1, sizeof(int64_t)),
                           scratch(n * per_row, sizeof(int32_t)),
                           scratch(n * per_row, sizeof(float))};
}

static void start_row(struct matrix *a, int32_t i)
{
    a->starts[i + 1] = a->starts[i];
}

static void append(struct matrix *a, int32_t i, int32_t j, double size)
{
    a->columns[a->starts[i + 1]] = j;
    a->sizes[a->starts[i + 1]++] = (float)size;
}

struct matching {
    int32_t *targets, left_out;
    int32_t size; /* the rows whose target is an entry */
    double sum;   /* of those entries' sizes */
};

static struct matching match_checked(const struct matrix *a)
{
    struct fault fault = {0};
    struct matching m = {.targets = scratch(a->n, sizeof(int32_t))};
    m.left_out = match_rows(&(struct weighted_rows){a->n, a->starts, a->columns, a->sizes},
                            m.targets, &fault);
    CHECK_WITH(!faulted(&fault), fault.message);
    bool *taken = scratch(a->n, sizeof *taken);
    for (int32_t i = 0; i < a->n; i++) {
        CHECK(m.targets[i] >= 0 && m.targets[i] < a->n && !taken[m.targets[i]]);
        taken[m.targets[i]] = true;
        for (int64_t k = a->starts[i]; k < a->starts[i + 1]; k++)
            if (a->columns[k] == m.targets[i]) {
                CHECK(i != m.left_out);
                m.size++;
                m.sum += a->sizes[k];
            }
    }
    CHECK((m.left_out == -1) == (m.size == a->n));
    return m;
}

/* The best way to match the rows from i on to the columns outside `used`: first by size. */
static struct matching match_by_force(const struct matrix *a, int32_t i, unsigned used)
{
    if (i == a->n)
        return (struct matching){0};
    struct matching best = match_by_force(a, i + 1, used);
    for (int64_t k = a->starts[i]; k < a->starts[i + 1]; k++) {
        if (used >> a->columns[k] & 1)
            continue;
        struct matching rest = match_by_force(a, i + 1, used | 1U << a->columns[k]);
        rest.size++;
        rest.sum += a->sizes[k];
        if (rest.size > best.size || (rest.size == best.size && rest.sum > best.sum))
            best = rest;
    }
    return best;
}

static void small_matrices_match_as_by_brute_force(void)
{
    for (int trial = 0; trial < 1500; trial++) {
        describe("trial %d", trial);
        struct matrix a = empty_matrix(trial % 8, 8);
        const double density = 0.15 + 0.6 * random_fraction();
        for (int32_t i = 0; i < a.n; i++) {
            start_row(&a, i);
            for (int32_t j = 0; j < a.n; j++)
                if (random_fraction() < density)
                    append(&a, i, j, trial % 3 ? 1000 * uniform() : (double)draw(3));
        }
        const struct matching found = match_checked(&a), best = match_by_force(&a, 0, 0);
        CHECK(found.size == best.size);
        if (best.size == a.n)
            AT_MOST(best.sum - found.sum, 1e-5);
    }
}

static void diagonal_wins_ties(void)
{
    struct matrix a = empty_matrix(40, 40);
    for (int32_t i = 0; i < a.n; i++) {
        start_row(&a, i);
        for (int32_t j = a.n - 1; j >= 0; j--)
            append(&a, i, j, i % 5 - j % 7);
    }
    const int32_t *targets = match_checked(&a).targets;
    for (int32_t i = 0; i < a.n; i++)
        CHECK(targets[i] == i);
}

/* Appends row `point` of a five-point stencil: the centre, two lower and two upper entries. */
static void append_stencil(struct matrix *a, int32_t i, int32_t point, int32_t side,
                           const double sizes[3])
{
    start_row(a, i);
    append(a, i, point, sizes[0]);
    for (int32_t step = 1; step <= side; step *= side) {
        if (point / step % side > 0)
            append(a, i, point - step, sizes[1]);
        if (point / step % side < side - 1)
            append(a, i, point + step, sizes[2]);
    }
}

static void shuffled_and_scaled_rows_go_back(void)
{
    enum { SIDE = 60 };
    struct matrix a = empty_matrix(SIDE * SIDE, 5);
    const int32_t *points = random_permutation(a.n);
    for (int32_t i = 0; i < a.n; i++) {
        const double scale = 40 * uniform();
        append_stencil(&a, i, points[i], SIDE, (double[]){scale + 2, scale, scale});
        for (int64_t k = a.starts[i]; k < a.starts[i + 1]; k++)
            a.sizes[k] += (float)(a.columns[k] * 7 % 31);
    }
    const int32_t *targets = match_checked(&a).targets;
    for (int32_t i = 0; i < a.n; i++)
        CHECK(targets[i] == points[i]);
}

/* Convection by central differences has long augmenting paths, which leads to the auction. Every
 * cycle has as many lower entries as upper ones, so the best matching has only such pairs. */
static struct matrix convection(int32_t side)
{
    struct matrix a = empty_matrix(side * side, 5);
    for (int32_t i = 0; i < a.n; i++)
        append_stencil(&a, i, i, side, (double[]){-3, 0.25, -0.25});
    return a;
}

static void long_paths_end_near_the_best(void)
{
    const struct matrix a = convection(240);
    const struct matching found = match_checked(&a);
    CHECK(found.size == a.n);
    AT_MOST(-found.sum, a.n / 8.0);
}

/* The last three rows get the same two columns. */
static void long_paths_find_a_singular_pattern(void)
{
    struct matrix a = convection(240);
    for (int32_t i = a.n - 3; i < a.n; i++) {
        start_row(&a, i);
        append(&a, i, a.n - 1, uniform());
        append(&a, i, a.n - 2, uniform());
    }
    const struct matching found = match_checked(&a);
    CHECK(found.size == a.n - 1 && found.left_out >= a.n - 3);
}

static void matching_reports_a_lack_of_memory(void)
{
    const struct matrix a = convection(10);
    const struct weighted_rows rows = {a.n, a.starts, a.columns, a.sizes};
    int32_t *targets = scratch(a.n, sizeof *targets);
    const int64_t blocks = heap_blocks;
    for (int64_t grants = 0, failed = true; failed; grants++) {
        struct fault fault = {0};
        heap_countdown = grants;
        CHECK(match_rows(&rows, targets, &fault) == -1);
        failed = heap_countdown < 0;
        heap_countdown = -1;
        CHECK(fault.status == (failed ? HOIST_ERROR_MEMORY : HOIST_OK));
        CHECK(heap_blocks == blocks);
    }
}

const struct plain_test matching_tests[] = {TEST(small_matrices_match_as_by_brute_force),
                                            TEST(diagonal_wins_ties),
                                            TEST(shuffled_and_scaled_rows_go_back),
                                            TEST(long_paths_end_near_the_best),
                                            TEST(long_paths_find_a_singular_pattern),
                                            TEST(matching_reports_a_lack_of_memory),
                                            {0}};
