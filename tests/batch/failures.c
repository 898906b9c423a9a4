/* One member fails. It gets its own info, and its neighbours keep the bits that they had. */
#include "suites.h"

enum { MEMBERS = 4 };
static const int64_t sizes[] = {2, 5, 8, 13, 37, 67};

struct trial_run {
    struct problem p;
    struct placement placement;
    struct output *before;
    int64_t victim;
};

static struct trial_run start_trial(hoist_queue *queue, struct problem p,
                                    struct placement placement)
{
    return (struct trial_run){p, placement, run(queue, &p, placement), draw(p.count)};
}

/* Runs the problem with another input in the victim's place, and returns its info. */
static int64_t info_with(hoist_queue *queue, const struct trial_run *t, struct input spoiled)
{
    const struct input healthy = t->p.inputs[t->victim];
    t->p.inputs[t->victim] = spoiled;
    const struct output *after = solve(queue, &t->p, t->placement);
    for (int64_t k = 0; k < t->p.count; k++)
        if (k != t->victim && t->p.routine != MULTIPLY)
            check_same(&t->p, &t->before[k], &after[k]);
    t->p.inputs[t->victim] = healthy;
    return after[t->victim].info;
}

static struct trial_run start_any_trial(hoist_queue *queue, enum routine routine, hoist_type type,
                                        int64_t size)
{
    const struct problem p = problem_random(routine, type, size, MEMBERS);
    return start_trial(queue, p, placed_anyhow());
}

/* The first, the last, or one between. */
static int64_t any_position(int64_t count)
{
    const int64_t choice = draw(4);
    return choice < 2 ? choice * (count - 1) : draw(count);
}

static void singular_member(hoist_queue *queue, enum routine routine, hoist_type type)
{
    for (int i = 0; i < 2 * COUNT(sizes); i++) {
        const struct trial_run t = start_any_trial(queue, routine, type, sizes[i / 2]);
        const struct input *in = t.p.inputs;
        const struct whole a = whole_random(in->matrices[A].m, in->matrices[A].n, type);
        const int64_t steps = smaller(a.m, a.n), j = any_position(steps);
        for (int64_t row = 0; row < a.m; row++)
            AT(a, row, j) = AT(a, row, steps - 1) = 0;
        CHECK(info_with(queue, &t, input_with(&t.p, a, in->matrices[B].n)) == j + 1);
        free_scratch();
    }
}

/* Elimination leaves an exact zero only if x / x is exactly 1. */
static void member_with_equal_rows(hoist_queue *queue)
{
    for (int i = 0; i < 2 * COUNT(sizes); i++) {
        const int64_t n = sizes[i / 2];
        struct problem p = problem_new(LU, i % 2 ? HOIST_F32 : HOIST_F64, 0, 20);
        for (int64_t k = 0; k < p.count; k++) {
            const struct whole a = whole_random(n, n, p.type);
            for (int64_t j = 0; j < n; j++)
                AT(a, 1 + k % (n - 1), j) = AT(a, 0, j);
            p.inputs[k] = input_with(&p, a, 0);
        }
        const struct output *outputs = run(queue, &p, placed_anyhow());
        for (int64_t k = 0; k < p.count; k++)
            CHECK(outputs[k].info == n);
        free_scratch();
    }
}

static void indefinite_member(hoist_queue *queue, enum routine routine, hoist_type type)
{
    for (int i = 0; i < 2 * COUNT(sizes); i++) {
        const int64_t n = sizes[i / 2], j = any_position(n);
        const struct trial_run t = start_any_trial(queue, routine, type, n);
        const struct whole a = whole_definite(n, type);
        /* The pivot is exactly zero, or negative although the diagonal entry is positive. */
        for (int64_t k = 0; k < n; k++)
            AT(a, j, k) = AT(a, k, j) = 0;
        if (i % 2 && j > 0)
            AT(a, j, j) = AT(a, j, 0) = AT(a, 0, j) = 4 * AT(a, 0, 0);
        struct input in = input_with(&t.p, a, t.p.inputs->matrices[B].n);
        if (routine == PENCIL) {
            in.matrices[B] = in.matrices[A];
            in.matrices[A] = t.p.inputs->matrices[A];
        }
        CHECK(info_with(queue, &t, in) == j + 1);
        free_scratch();
    }
}

static void rank_deficient_member(hoist_queue *queue, enum routine routine, hoist_type type)
{
    for (int i = 0; i < 3 * COUNT(sizes); i++) {
        const struct trial_run t = start_any_trial(queue, routine, type, sizes[i / 3]);
        const struct whole given = t.p.inputs->matrices[A];
        const bool by_rows = routine == LEAST_SQUARES && given.m < given.n;
        const struct whole a = by_rows ? adjoint(given) : copy_of(given);
        const int64_t j = any_position(smaller(a.m, a.n)), source = draw(larger(j, 1));
        const double factor = j == 0 || i % 3 == 0 ? 0 : i % 3 == 1 ? 1 : -1024;
        for (int64_t row = 0; row < a.m; row++)
            AT(a, row, j) = factor * AT(a, row, source);
        const int64_t sides = t.p.inputs->matrices[B].n;
        CHECK(info_with(queue, &t, input_with(&t.p, by_rows ? adjoint(a) : a, sides)) == j + 1);
        free_scratch();
    }
}

/* Puts a NaN or an infinity into one part of an entry that is read. */
static struct input with_bad_number(const struct problem *p, int operand, double bad)
{
    struct input in = *p->inputs;
    const struct whole a = in.matrices[operand] = copy_of(in.matrices[operand]);
    int64_t i, j;
    do {
        i = any_position(a.m);
        j = any_position(a.n);
    } while (isnan(creal(AT(a, i, j))));
    const bool imaginary = scalar_is_complex(p->type) && i != j && draw(2);
    AT(a, i, j) = imaginary ? from_parts(1, bad) : from_parts(bad, 0);
    return in;
}

static void member_that_is_not_finite(hoist_queue *queue, enum routine routine, hoist_type type)
{
    static const double bad[] = {NAN, INFINITY, -INFINITY};
    for (int i = 0; i < COUNT(sizes); i++) {
        const struct trial_run t = start_any_trial(queue, routine, type, sizes[i]);
        for (int operand = A; operand < operand_count(routine); operand++)
            for (int j = 0; j < (sizes[i] < 32 ? COUNT(bad) : 1); j++)
                CHECK(info_with(queue, &t, with_bad_number(&t.p, operand, bad[j])) ==
                      HOIST_INFO_NOT_FINITE);
        free_scratch();
    }
}

static void product_with_nan(hoist_queue *queue, enum routine routine, hoist_type type)
{
    for (int i = 0; i < COUNT(sizes); i++) {
        struct problem p = problem_new(routine, type, any_variant(routine), MEMBERS);
        p.alpha = 1;
        problem_fill(&p, shape_for(&p, sizes[i]));
        const struct trial_run t = start_trial(queue, p, placed_anyhow());
        p.inputs[t.victim] = with_bad_number(&p, (int)draw(2), NAN);
        const struct output *after = run(queue, &p, t.placement);
        for (int64_t k = 0; k < MEMBERS; k++) {
            const struct problem one = member_alone(&p, k);
            CHECK(after[k].info == 0 && (k == t.victim) == !!isnan(one_norm(after[k].matrices[C])));
            if (k != t.victim)
                judge(&one, &after[k]);
        }
    }
}

static void badly_described_member(hoist_queue *queue, enum routine routine, hoist_type type)
{
    const bool any_shape_is_right = routine == LU || routine == QR;
    for (int i = 0; i < 4; i++) {
        struct problem p = problem_new(routine, type, any_variant(routine), MEMBERS);
        const int64_t n = i % 2 ? 4 : 11;
        problem_fill(&p, (struct shape){n + 1, n, 2});
        struct trial_run t =
            start_trial(queue, p, placed(i / 2 ? ON_DEVICE : ON_HOST, HOIST_POINTERS));
        for (int operand = 0; operand < operand_count(routine); operand++) {
            for (enum defect defect = 1; defect < (any_shape_is_right ? MISSING_ROW : DEFECTS);
                 defect++) {
                t.victim = draw(MEMBERS);
                struct input in = p.inputs[t.victim];
                in.defect = defect;
                in.defective_operand = operand;
                CHECK(info_with(queue, &t, in) == HOIST_INFO_BAD_MEMBER);
            }
        }
        free_scratch();
    }
}

static void pivot_out_of_range(hoist_queue *queue, enum routine routine, hoist_type type)
{
    static const double offsets[] = {1, -1e9, 4294967296.0};
    for (int i = 0; i < COUNT(sizes); i++) {
        const struct trial_run t = start_any_trial(queue, routine, type, sizes[i]);
        t.p.inputs[t.victim].pivots.at[any_position(sizes[i])] = (double)sizes[i] + offsets[i % 3];
        const struct output *after = run(queue, &t.p, t.placement);
        for (int64_t k = 0; k < MEMBERS; k++)
            if (k != t.victim)
                check_same(&t.p, &t.before[k], &after[k]);
        CHECK(after[t.victim].info == HOIST_INFO_BAD_MEMBER);
        CHECK(identical(after[t.victim].matrices[B], t.p.inputs[t.victim].matrices[B]));
    }
}

const struct queue_test failure_tests[] = {
    EACH(singular_member, ONLY(LU) | ONLY(LU_SOLVE)),
    ONCE(member_with_equal_rows),
    EACH(indefinite_member, HERMITIAN - ONLY(EIGH)),
    EACH(rank_deficient_member, ONLY(QR) | ONLY(LEAST_SQUARES)),
    EACH(member_that_is_not_finite, BUT_MULTIPLY),
    EACH(product_with_nan, ONLY(MULTIPLY)),
    EACH(badly_described_member, ALL),
    EACH(pivot_out_of_range, ONLY(LU_SOLVE)),
    {0}};
