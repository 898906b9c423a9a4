/* hoist_eigh_accurate on badly scaled chains: a tridiagonal A and a diagonal B, which Hoist gets
 * with their rows shuffled. Sturm counts judge each eigenvalue to its own size. */
#include "problem.h"
#include "spy.h"

enum { ORDER = 19 };

struct chain {
    hoist_type type;
    double diagonal[ORDER], beside[ORDER], masses[ORDER]; /* beside[i] joins rows i - 1 and i */
    bool generalized, any_b;
    bool pinned; /* a constraint holds the last row at 0 */
    double zero; /* the error that an eigenvalue of 0 may have, over the tolerance */
    double skew; /* is added to one entry above A's diagonal */
    enum storage storage;
    hoist_eigen_request request;
    int64_t allocations; /* if not 0, the last team's device gives only so many */
};

struct answer {
    hoist_status status;
    hoist_eigen_result result;
    int shifts;
    double values[ORDER], doubts[ORDER];
    struct whole z; /* in the chain's own order of rows */
};

/* A string with uneven masses between two walls. */
static struct chain string_of(hoist_type type, bool generalized)
{
    struct chain c = {type, .generalized = generalized, .zero = 0.1,
                      .storage = (enum storage)draw(STORAGES), .request.size = sizeof c.request};
    for (int i = 0; i < ORDER; i++) {
        c.diagonal[i] = 2;
        c.beside[i] = i > 0 ? -1 : 0;
        c.masses[i] = generalized ? 1 + (double)draw(8) / 8 : 1;
    }
    return c;
}

/* The number of eigenvalues below x, by the signs of the pivots of A - x B. */
static int count_below(const struct chain *c, long double x)
{
    long double pivot = 1;
    int count = 0;
    for (int i = 0; i < ORDER - c->pinned; i++) {
        pivot = c->diagonal[i] - x * c->masses[i] - c->beside[i] / pivot * c->beside[i];
        count += pivot < 0;
    }
    return count;
}

static int shuffled(int row)
{
    return (7 * row + 3) % ORDER;
}

/* A phase for each row makes the complex types' matrices complex, and leaves their eigenvalues. */
static value phase_of(const struct chain *c, int row)
{
    return scalar_is_complex(c->type) ? (const value[]){1, I, -1, I}[row % 4] : 1;
}

static struct answer solve_chain(hoist_context *context, const struct chain *c)
{
    struct whole a = whole_zero(ORDER, ORDER), b = whole_zero(ORDER, ORDER);
    const struct whole pin = whole_zero(ORDER, 1);
    for (int i = 0; i < ORDER; i++) {
        const int row = shuffled(i), before = shuffled(i + ORDER - 1);
        AT(a, row, row) = c->diagonal[i];
        AT(b, row, row) = c->masses[i];
        AT(a, row, before) = c->beside[i] * phase_of(c, i) * conj(phase_of(c, i + 3));
        AT(a, before, row) = conj(AT(a, row, before)) + (i == ORDER / 2 ? c->skew : 0);
    }
    AT(pin, shuffled(ORDER - 1), 0) = 3;
    const struct whole given[] = {a, b, whole_zero(ORDER, ORDER), pin};
    struct held held[COUNT(given)];
    for (int i = 0; i < COUNT(given); i++)
        held[i] = hold(context, c->type, given[i], c->storage);
    struct answer answer = {.result.size = sizeof answer.result, .z = whole_zero(ORDER, ORDER)};
    hoist_eigen_accuracy accuracy = {sizeof accuracy, c->pinned ? held[3].dense : NULL,
                                     answer.doubts, .any_b = c->any_b};
    if (c->allocations && context->binding.team == context->binding.teams - 1)
        spy.allocations_left = c->allocations;
    answer.status =
        hoist_eigh_accurate(held[A].dense, c->generalized ? held[B].dense : NULL, &c->request,
                            answer.values, held[Z].dense, &answer.result, &accuracy);
    spy.allocations_left = INT64_MAX;
    answer.shifts = accuracy.shifts;
    const struct whole z = look(&held[Z]);
    for (int i = 0; i < ORDER * ORDER; i++)
        answer.z.at[i] = AT(z, shuffled(i % ORDER), i / ORDER) * conj(phase_of(c, i % ORDER));
    for (int i = 0; i < COUNT(given); i++)
        let_go(&held[i]);
    return answer;
}

static double tolerance_of(const struct chain *c)
{
    return scalar_is_single(c->type) ? 1e-3 : 1e-9;
}

/* The residual, in rows weighted by their scales at lambda, and the products with earlier vectors.
 */
static void judge_vector(const struct chain *c, const struct answer *answer, int64_t k)
{
    const value *x = &AT(answer->z, 0, k);
    const long double lambda = answer->values[k];
    long double residual = 0, length = 0;
    for (int i = 0; i < ORDER - c->pinned; i++) {
        const long double scale = sqrtl(fabs(c->diagonal[i]) + fabs(c->beside[i]) * c->zero +
                                        fabsl(lambda) * c->masses[i]);
        long double complex row = (c->diagonal[i] - lambda * c->masses[i]) * x[i];
        row += i > 0 ? (long double)c->beside[i] * x[i - 1] : 0;
        row += i < ORDER - 1 ? (long double)c->beside[i + 1] * x[i + 1] : 0;
        residual += cabsl(row) / scale;
        length += cabs(x[i]) * scale;
    }
    AT_MOST(residual / length, tolerance_of(c));
    if (c->pinned)
        AT_MOST(cabs(x[ORDER - 1]) * sqrt(c->masses[ORDER - 1]), tolerance_of(c));
    for (int64_t j = 0; j <= k; j++) {
        long double complex product = 0;
        for (int i = 0; i < ORDER; i++)
            product += (long double)c->masses[i] * conj(AT(answer->z, i, j)) * x[i];
        AT_MOST(cabsl(product - (j == k)), tolerance_of(c));
    }
}

/* `before` is how many of the Sturm count's eigenvalues are infinite and negative. */
static void judge(const struct chain *c, const struct answer *answer, int before)
{
    OK(answer->status);
    CHECK(answer->result.info == 0);
    for (int64_t k = 0; k < answer->result.count; k++) {
        const long double lambda = answer->values[k];
        const long double margin = tolerance_of(c) * (fabsl(lambda) + c->zero);
        const int64_t index = before + answer->result.first + k;
        CHECK(answer->doubts[k] == 0);
        CHECK(count_below(c, lambda - margin) <= index && index < count_below(c, lambda + margin));
        judge_vector(c, answer, k);
    }
}

static void want_lowest(struct chain *c, int64_t count)
{
    c->request.subset = HOIST_BY_INDEX;
    c->request.count = count;
}

/* All pairs, some by index, or those in an interval among the ordinary ones. */
static void solve_a_subset(hoist_context *context, struct chain *c, int variant)
{
    hoist_eigen_request *r = &c->request;
    *r = (hoist_eigen_request){sizeof *r,   .subset = (hoist_subset)(variant % 3),
                               .count = 5,  .first = draw(ORDER - 6),
                               .low = -0.7, .high = 1.3};
    const struct answer answer = solve_chain(context, c);
    const int counts[] = {ORDER - c->pinned, 5, count_below(c, r->high) - count_below(c, r->low)};
    judge(c, &answer, 0);
    CHECK(answer.result.count == counts[variant % 3]);
    free_scratch();
}

/* A power of two up to 2^range, which every type holds exactly. */
static double drawn_size(int range)
{
    return ldexp(1, 20 + (int)draw(range - 20));
}

static void penalties_of_any_size_and_sign(hoist_context *job)
{
    for (int i = 0; i < 24; i++) {
        struct chain c = string_of((hoist_type)(i % SCALAR_TYPES), draw(2));
        const int range = scalar_is_single(c.type) ? 120 : (i < 12 ? 110 : 1000);
        describe("case=%d", i);
        c.pinned = i % 5 == 0;
        for (int row = 0; i % 7 == 3 && row < ORDER; row++)
            c.diagonal[row] = 0.25;
        for (int k = 0; k < 3; k++)
            c.diagonal[k == 0 ? 0 : draw(ORDER)] = (draw(3) ? 1 : -1) * drawn_size(range);
        solve_a_subset(job, &c, i);
    }
}

static void tiny_and_huge_masses(hoist_context *job)
{
    for (int i = 0; i < 12; i++) {
        struct chain c = string_of(i % 2 ? HOIST_F64 : HOIST_C64, true);
        describe("case=%d", i);
        c.pinned = i % 5 == 0;
        for (int64_t k = 0; k < 4; k++) {
            const int64_t row = 4 * k + draw(4);
            c.masses[row] = i < 3 ? 2e-308 : 1 / drawn_size(400);
            c.diagonal[row] = k % 2 ? 2 : -2;
        }
        if (i >= 9) {
            c.masses[ORDER - 2] = drawn_size(100);
            c.zero = 0;
        }
        solve_a_subset(job, &c, i);
    }
}

static void graded_matrices(hoist_context *job)
{
    for (int i = 0; i < 6; i++) {
        struct chain c = string_of(HOIST_F64, i % 2);
        describe("case=%d", i);
        c.zero = 0;
        for (int row = 0; row < ORDER; row++) {
            const int exponent = (i + 2) * (row - ORDER / 2);
            c.diagonal[row] = ldexp(i > 3 && row % 2 ? -3 : 3, 2 * exponent);
            c.beside[row] = ldexp(c.beside[row], 2 * exponent - (i + 2));
        }
        solve_a_subset(job, &c, i);
    }
}

static void eigenvalues_may_pass_the_range(hoist_context *job)
{
    struct chain c = string_of(HOIST_F64, true);
    c.masses[0] = c.masses[7] = 1e-320;
    c.diagonal[7] = -2;
    const struct answer all = solve_chain(job, &c);
    CHECK(all.result.count == ORDER && all.values[0] == -INFINITY);
    CHECK(all.values[ORDER - 1] == INFINITY);
    want_lowest(&c, 4);
    c.request.first = 1;
    const struct answer finite = solve_chain(job, &c);
    judge(&c, &finite, 0);
    CHECK(finite.result.count == 4);
}

static void massless_rows_need_any_b(hoist_context *job)
{
    for (int i = 0; i < 3; i++) {
        struct chain c = string_of(i ? HOIST_F64 : HOIST_C64, true);
        describe("case=%d", i);
        c.masses[2] = c.masses[11] = 0;
        c.diagonal[5] = i > 0 ? 0x1p100 : 2;
        c.diagonal[11] = i > 1 ? -0x1p70 : 2;
        const struct answer refused = solve_chain(job, &c);
        CHECK(refused.status == HOIST_OK && refused.result.info > 0 && refused.result.count == 0);
        c.any_b = true;
        const struct answer answer = solve_chain(job, &c);
        judge(&c, &answer, i > 1);
        CHECK(answer.result.count == ORDER - 2);
    }
}

static void only_swamped_pairs_cost_an_inverse(hoist_context *job)
{
    for (int i = 0; i < 2; i++) {
        struct chain c = string_of(HOIST_F64, i);
        describe("generalized=%d", i);
        /* Free ends give the eigenvalue 0. */
        c.diagonal[0] = c.diagonal[ORDER - 1] = 1;
        struct answer answer = solve_chain(job, &c);
        judge(&c, &answer, 0);
        CHECK(answer.result.count == ORDER && answer.shifts == 0);
        /* A penalty holds a row that is cut loose from the free body. */
        c.beside[1] = 0;
        c.diagonal[1] = 1;
        c.diagonal[0] = 1e30;
        want_lowest(&c, 3);
        answer = solve_chain(job, &c);
        judge(&c, &answer, 0);
        CHECK(answer.result.count == 3 && answer.shifts == 1 && fabs(answer.values[0]) < 1e-14);
        want_lowest(&c, 1);
        c.request.first = ORDER - 1;
        answer = solve_chain(job, &c);
        judge(&c, &answer, 0);
        CHECK(answer.result.count == 1 && answer.shifts == 0);
    }
}

static struct chain tied_string(double spring)
{
    struct chain c = string_of(HOIST_F64, true);
    c.diagonal[4] += spring;
    c.diagonal[5] += spring;
    c.beside[5] -= spring;
    return c;
}

/* A spring rounds the entries that it is added to, which no method can undo. */
static void stiff_springs_leave_doubts(hoist_context *job)
{
    struct chain c = tied_string(1e6);
    solve_a_subset(job, &c, 0);
    for (int i = 0; i < 4; i++) {
        describe("case=%d", i);
        c = tied_string(i < 2 ? 1e15 : 1e30);
        c.request.subset = i % 2 ? HOIST_BY_VALUE : HOIST_ALL_PAIRS;
        c.request.low = c.request.high = 0.05;
        const struct answer answer = solve_chain(job, &c);
        OK(answer.status);
        CHECK(answer.result.count > 0 && answer.doubts[0] > 0);
        CHECK(i % 2 || answer.doubts[ORDER - 1] == 0);
    }
}

static void bad_input_is_named(hoist_context *job)
{
    struct chain c = string_of(HOIST_F64, true);
    c.diagonal[0] = 1e30;
    c.skew = 0.01;
    FAILS(solve_chain(job, &c).status, HOIST_ERROR_ARGUMENT, "must be symmetric");
    c.skew = NAN;
    FAILS(solve_chain(job, &c).status, HOIST_ERROR_NOT_FINITE, "A holds NaN");
    c.skew = 0;
    c.masses[3] = INFINITY;
    FAILS(solve_chain(job, &c).status, HOIST_ERROR_NOT_FINITE, "B holds NaN or infinity");
    c.request.pencil = HOIST_ABX;
    FAILS(solve_chain(job, &c).status, HOIST_ERROR_ARGUMENT, "must be 0");

    struct held a = hold(job, HOIST_F64, whole_zero(2, 2), ALLOCATED);
    struct held tall = hold(job, HOIST_F64, whole_zero(3, 1), ALLOCATED);
    double values[2], doubts[2];
    hoist_eigen_result result = {.size = sizeof result};
    hoist_eigen_accuracy accuracy = {.size = sizeof accuracy};
    FAILS(hoist_eigh_accurate(a.dense, NULL, NULL, values, NULL, &result, NULL),
          HOIST_ERROR_ARGUMENT, "accuracy is NULL");
    FAILS(hoist_eigh_accurate(a.dense, NULL, NULL, values, NULL, &result, &accuracy),
          HOIST_ERROR_ARGUMENT, "doubts is NULL");
    accuracy = (hoist_eigen_accuracy){sizeof accuracy, tall.dense, .doubts = doubts};
    FAILS(hoist_eigh_accurate(a.dense, NULL, NULL, values, NULL, &result, &accuracy),
          HOIST_ERROR_ARGUMENT, "the constraints' rows are 3");
    let_go(&a);
    let_go(&tall);
}

/* In checking mode every block is an allocation of its own. */
static void slices_survive_a_failed_allocation(hoist_context *job)
{
    hoist_context *context;
    OK(context_create(job->comm, context_options("check=1"), spy_on, &context));
    struct chain c = string_of(HOIST_F64, true);
    c.diagonal[3] = 1e30;
    c.pinned = true;
    c.storage = ROW_SLABS;
    struct answer answer = {.status = HOIST_ERROR_MEMORY};
    int refusals = -1;
    for (c.allocations = 1; answer.status == HOIST_ERROR_MEMORY; refusals++) {
        describe("after %lld allocations", (long long)c.allocations);
        answer = solve_chain(context, &c);
        CHECK(sum_over_ranks(context, answer.status) == context->size * (int64_t)answer.status);
        CHECK(counters_of(context).device_bytes_used == 0);
        c.allocations += 1 + c.allocations / 4;
    }
    judge(&c, &answer, 0);
    CHECK(refusals > 0 && answer.result.count == ORDER - 1);
    OK(hoist_context_destroy(context));
}

/* The devices have just the room that hoist_eigh needs. */
static void only_inversions_need_more_room(hoist_context *job)
{
    enum { N = 256 };
    const hoist_eigen_shape shape = {sizeof shape, HOIST_F64, N, .generalized = 1};
    int64_t bytes = 0;
    OK(hoist_eigh_memory(job, &shape, &bytes));
    const struct path path = open_path(job->comm, AUTOMATIC, "memory_limit=%lld", (long long)bytes);
    /* With several owners, the least limit that opens a context is room for more. */
    for (int i = 0; i < (job->binding.teams == 1 ? 2 : 1); i++) {
        const struct whole w = whole_zero(N, N), identity = whole_zero(N, N);
        for (int k = 0; k < N; k++) {
            AT(w, k, k) = k == 0 && i ? 1e30 : N + k;
            AT(identity, k, k) = 1;
        }
        struct held a = hold(path.context, HOIST_F64, w, ROW_SLABS);
        struct held b = hold(path.context, HOIST_F64, identity, ROW_SLABS);
        double values[N], doubts[N];
        hoist_eigen_result result = {.size = sizeof result};
        hoist_eigen_accuracy accuracy = {sizeof accuracy, .doubts = doubts};
        FAILS(hoist_eigh_accurate(a.dense, b.dense, NULL, values, NULL, &result, &accuracy),
              i ? HOIST_ERROR_MEMORY : HOIST_OK, i ? "swamp the wanted ones" : "");
        CHECK(i || (result.count == N && fabs(values[0] - N) < 1e-11));
        let_go(&a);
        let_go(&b);
    }
    close_path(path);
}

const struct test accuracy_tests[] = {TEST(penalties_of_any_size_and_sign),
                                      TEST(tiny_and_huge_masses),
                                      TEST(graded_matrices),
                                      TEST(eigenvalues_may_pass_the_range),
                                      TEST(massless_rows_need_any_b),
                                      TEST(only_swamped_pairs_cost_an_inverse),
                                      TEST(stiff_springs_leave_doubts),
                                      TEST(bad_input_is_named),
                                      TEST(slices_survive_a_failed_allocation),
                                      TEST(only_inversions_need_more_room),
                                      {0}};
