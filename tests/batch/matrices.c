/* Matrices with structure, with repeated eigenvalues, with graded entries, and at the ends of the
 * type's range. */
#include "suites.h"

enum structure {
    ZERO,
    IDENTITY,
    DIAGONAL,
    RANK_ONE,
    TRIDIAGONAL,
    BLOCK_DIAGONAL,
    REPEATED,
    CLUSTERED,
    GRADED_DOWN,
    GRADED_UP,
    /* These are indefinite or singular, and their pivots depend on rounding. */
    EIGENPROBLEMS_ONLY,
    WILKINSON = EIGENPROBLEMS_ONLY,
    ZERO_DIAGONAL,
    GRADED_SPECTRUM,
    GRADED_TO_UNDERFLOW,
    TINY_COUPLING,
    STRUCTURES
};

/* Its entries are powers of two, so that elimination leaves exact zeros. */
static struct whole rank_one(int64_t n, hoist_type type)
{
    const value units[] = {1, -1, I, -I};
    const struct whole u = whole_zero(n, 1);
    for (int64_t i = 0; i < n; i++) {
        u.at[i] = units[draw(scalar_is_complex(type) ? 4 : 2)];
        u.at[i] *= (double)(1 << draw(3));
    }
    return product(u, adjoint(u));
}

static double spectrum_at(enum structure structure, hoist_type type, int64_t i, int64_t n)
{
    if (structure == REPEATED)
        return (double)(1 + i % 2);
    if (structure == CLUSTERED)
        return i == 0 ? 2 : 1 + (double)i * scalar_epsilon(type);
    return pow(scalar_epsilon(type), (double)i / (double)n) * (i % 2 ? -1 : 1);
}

static struct whole with_spectrum(enum structure structure, int64_t n, hoist_type type)
{
    const struct factors qr = lapack_qr(whole_random(n, n, type));
    const struct whole q = lapack_q(qr.a, qr.list), d = whole_zero(n, n);
    for (int64_t i = 0; i < n; i++)
        AT(d, i, i) = spectrum_at(structure, type, i, n);
    return mirrored(product(product(q, d), adjoint(q)), HOIST_LOWER);
}

/* The powers of two by which a graded matrix's rows or columns are scaled. */
static int grade(enum structure structure, hoist_type type, int64_t i, int64_t n)
{
    int range = scalar_is_single(type) ? 20 : 50;
    if (structure == GRADED_TO_UNDERFLOW)
        range = scalar_is_single(type) ? 80 : 560;
    return (int)(-range * (structure == GRADED_UP ? n - 1 - i : i) / larger(n - 1, 1));
}

/* The entry that replaces x in a positive definite matrix. */
static value entry_of(enum structure structure, hoist_type type, value x, int64_t i, int64_t j,
                      int64_t n)
{
    const int64_t apart = llabs(i - j);
    switch (structure) {
    case IDENTITY:
        return apart == 0;
    case DIAGONAL:
        return apart == 0 ? (double)(1 + i * 7 % 5) : 0;
    case TRIDIAGONAL:
        return apart <= 1 ? x : 0;
    case BLOCK_DIAGONAL:
        return i / 3 == j / 3 ? x : 0;
    case WILKINSON:
        return apart == 0 ? fabs((double)i - (double)(n - 1) / 2) : apart == 1;
    case ZERO_DIAGONAL:
        return apart == 1;
    case TINY_COUPLING:
        return apart == 0 ? i == 0 : x * (scalar_is_single(type) ? 0x1p-72 : 0x1p-530);
    default:
        return 0;
    }
}

static struct whole structured(const struct problem *p, enum structure structure,
                               struct shape shape)
{
    const int64_t n = larger(shape.m, shape.n);
    const hoist_type type = p->type;
    if (structure == RANK_ONE)
        return whole_part(rank_one(n, type), shape.m, shape.n);
    if (structure == REPEATED || structure == CLUSTERED || structure == GRADED_SPECTRUM)
        return whole_part(with_spectrum(structure, n, type), shape.m, shape.n);
    const struct whole a = whole_part(whole_definite(n, type), shape.m, shape.n);
    const bool graded =
        structure == GRADED_DOWN || structure == GRADED_UP || structure == GRADED_TO_UNDERFLOW;
    /* Only one side can be graded without making the rank a matter of rounding. */
    const bool by_rows = p->routine == LEAST_SQUARES && a.m < a.n;
    const bool by_columns = !by_rows && is_in(p->routine, ONLY(QR) | ONLY(LEAST_SQUARES));
    for (int64_t j = 0; j < a.n; j++)
        for (int64_t i = 0; i < a.m; i++)
            AT(a, i, j) = graded ? AT(a, i, j) *
                                       ldexp(1, by_columns ? 0 : grade(structure, type, i, a.m)) *
                                       ldexp(1, by_rows ? 0 : grade(structure, type, j, a.n))
                                 : entry_of(structure, type, AT(a, i, j), i, j, n);
    return a;
}

/* Member k has structure k. */
static void structured_members(hoist_queue *queue, enum routine routine, hoist_type type)
{
    static const int64_t sizes[] = {1, 2, 3, 3, 4, 5, 5, 6, 7, 8, 8, 9, 12, 21, 33, 66};
    const int count = is_in(routine, EIGENPROBLEMS) ? STRUCTURES : EIGENPROBLEMS_ONLY;
    for (int i = 0; i < COUNT(sizes); i++) {
        struct problem p = problem_new(routine, type, any_variant(routine), count);
        if (i % 4)
            p.job = HOIST_VALUES_AND_VECTORS;
        const struct shape shape = shape_for(&p, sizes[i]);
        for (int k = 0; k < count; k++)
            p.inputs[k] = input_with(&p, structured(&p, k, shape), shape.k);
        solve(queue, &p, placed_anyhow());
        free_scratch();
    }
}

/* With A = B every eigenvalue is 1; with B = I the problem is a standard one. */
static void degenerate_pencils(hoist_queue *queue, enum routine routine, hoist_type type)
{
    static const int64_t orders[] = {3, 5, 8, 20};
    for (int i = 0; i < 3 * COUNT(orders); i++) {
        const int64_t n = orders[i / 3];
        struct problem p = problem_new(routine, type, i % 3 * 4 + i % 2, 2);
        problem_fill(&p, (struct shape){n, n, 0});
        p.inputs[0].matrices[A] = p.inputs[0].matrices[B];
        p.inputs[1].matrices[B] = identity(n);
        solve(queue, &p, placed_anyhow());
    }
}

/* Multiplies rows and columns by the given powers of a graded diagonal matrix. */
static struct whole regraded(hoist_type type, struct whole a, int row_power, int column_power)
{
    const struct whole b = copy_of(a);
    for (int64_t j = 0; j < a.n; j++)
        for (int64_t i = 0; i < a.m; i++)
            AT(b, i, j) *= ldexp(1, row_power * grade(GRADED_DOWN, type, i, a.m) +
                                        column_power * grade(GRADED_DOWN, type, j, a.n));
    return b;
}

/* With B graded as D B D, and A to match, the eigenvalues are those of the plain pencil. */
static void graded_pencils(hoist_queue *queue, enum routine routine, hoist_type type)
{
    static const int64_t orders[] = {2, 3, 5, 8, 20};
    for (int i = 0; i < 6 * COUNT(orders); i++) {
        struct problem plain = problem_new(routine, type, i % 3 * 4 + i % 2, 1), graded = plain;
        problem_fill(&plain, (struct shape){orders[i / 6], orders[i / 6], 0});
        const int a_power = plain.pencil == HOIST_AX_BX ? 1 : -1;
        const int lower = plain.triangle == HOIST_LOWER;
        struct input in = *plain.inputs;
        in.matrices[A] = regraded(type, in.matrices[A], a_power, a_power);
        in.matrices[B] = regraded(type, in.matrices[B], 1, 1);
        graded.inputs = &in;
        struct output *out = run(queue, &graded, placed_anyhow());
        out->matrices[A] = regraded(type, out->matrices[A], plain.pencil == HOIST_BAX ? -1 : 1, 0);
        out->matrices[B] = regraded(type, out->matrices[B], -lower, lower - 1);
        judge(&plain, out);
    }
}

/* The powers of two for a member's inputs, and those that its outputs then have. */
struct powers {
    int a, b, list;
    bool upper_only; /* the multipliers or reflectors under the diagonal do not scale */
};

static struct powers input_powers(const struct problem *p, int power, bool both)
{
    return (struct powers){.a = p->routine == CHOLESKY_SOLVE ? power / 2 : power,
                           .b = p->routine != PENCIL || both ? power : 0,
                           .upper_only = p->routine == LU_SOLVE};
}

static struct powers output_powers(const struct problem *p, struct powers in)
{
    switch (p->routine) {
    case LU:
    case QR:
        return (struct powers){.a = in.a, .upper_only = true};
    case CHOLESKY:
        return (struct powers){.a = in.a / 2};
    case EIGH:
        return (struct powers){.list = in.a};
    case PENCIL:
        return (struct powers){.a = -in.b / 2, .b = in.b / 2, .list = in.a - in.b};
    default:
        return (struct powers){0};
    }
}

/* `sign` is 1 to apply the powers, and -1 to undo them. */
static void rescale(const struct problem *p, struct whole *matrices, struct powers powers, int sign)
{
    const struct whole a = shifted(matrices[A], sign * powers.a);
    for (int64_t j = 0; powers.upper_only && j < a.n; j++)
        for (int64_t i = j + 1; i < a.m; i++)
            AT(a, i, j) = AT(matrices[A], i, j);
    matrices[A] = a;
    if (is_in(p->routine, WITH_B))
        matrices[B] = shifted(matrices[B], sign * powers.b);
}

/* Its norms are below 1, and it is well conditioned, so the results have a like size. */
static struct whole tame_matrix(const struct problem *p, struct shape shape)
{
    const int64_t n = larger(shape.m, shape.n);
    const struct whole a = is_in(p->routine, EIGENPROBLEMS)
                               ? mirrored(whole_random(n, n, p->type), HOIST_LOWER)
                               : whole_definite(n, p->type);
    return shifted(whole_part(a, shape.m, shape.n), -1 - ilogb(one_norm(a)));
}

/* The first member is huge, the second tiny, and the squares of the others' entries leave the
 * range. The results are scaled back, and judged as those of an ordinary problem. */
static void solve_scaled(hoist_queue *queue, struct problem p, struct shape shape)
{
    const bool single = scalar_is_single(p.type), both = p.pencil == HOIST_AX_BX && draw(2);
    const int top = single ? FLT_MAX_EXP : DBL_MAX_EXP, bottom = single ? FLT_MIN_EXP : DBL_MIN_EXP;
    const int small_entries = 2 * (ilogb((double)larger(shape.m, shape.n)) / 2);
    const int powers[] = {top - 4, bottom + 5 + small_entries, top / 2 + 8, -top / 2 - 8};
    CHECK(p.count == COUNT(powers));
    for (int k = 0; k < COUNT(powers); k++) {
        struct whole *matrices = p.inputs[k].matrices;
        p.inputs[k] = input_with(&p, tame_matrix(&p, shape), shape.k);
        if (p.routine != PENCIL && is_in(p.routine, WITH_B))
            matrices[B] = shifted(matrices[B], -small_entries - 2);
        rescale(&p, matrices, input_powers(&p, powers[k], both), 1);
        for (int i = 0; i < operand_count(p.routine); i++)
            matrices[i] = held_as(p.type, matrices[i]);
    }
    struct output *outputs = run(queue, &p, placed_anyhow());
    for (int k = 0; k < COUNT(powers); k++) {
        const struct powers in = input_powers(&p, powers[k], both), out = output_powers(&p, in);
        rescale(&p, p.inputs[k].matrices, in, -1);
        rescale(&p, outputs[k].matrices, out, -1);
        outputs[k].list = shifted(outputs[k].list, -out.list);
        CHECK(outputs[k].info == 0);
    }
    judge(&p, outputs);
}

static void huge_and_tiny_entries(hoist_queue *queue, enum routine routine, hoist_type type)
{
    static const int64_t sizes[] = {1, 2, 3, 5, 8, 12, 35, 66};
    for (int i = 0; i < COUNT(sizes); i++) {
        for (int repeat = 0; repeat < (sizes[i] < 32 ? variant_count(routine) : 1); repeat++) {
            const int variant = sizes[i] < 32 ? repeat : any_variant(routine);
            const struct problem p = problem_new(routine, type, variant, 4);
            solve_scaled(queue, p, shape_for(&p, sizes[i]));
            free_scratch();
        }
    }
}

const struct queue_test matrix_tests[] = {EACH(structured_members, BUT_MULTIPLY),
                                          EACH(degenerate_pencils, ONLY(PENCIL)),
                                          EACH(graded_pencils, ONLY(PENCIL)),
                                          EACH(huge_and_tiny_entries, BUT_MULTIPLY),
                                          {0}};
