/* Counts and distances that overflow a grid's dimension or a 32-bit index. */
#include "suites.h"

/* Small whole numbers make a product exact, and so the same in every member. */
static void make_exact(struct problem *p)
{
    p->alpha = p->alpha == 0 ? 0 : 2;
    p->beta = p->beta == 0 ? 0 : -1;
    for (int64_t k = 0; k < p->period; k++) {
        for (int operand = 0; operand < OPERANDS; operand++) {
            const struct whole a = p->inputs[k].matrices[operand];
            for (int64_t i = 0; i < a.m * a.n; i++)
                a.at[i] =
                    from_parts(ceil(9 * fabs(creal(a.at[i]))), ceil(9 * fabs(cimag(a.at[i]))));
        }
    }
}

/* A prime number of members is judged, and the rest repeat them. */
static void solve_many(hoist_queue *queue, enum routine routine, hoist_type type, int64_t size,
                       int64_t count, struct placement placement)
{
    struct problem p = problem_new(routine, type, any_variant(routine), 61);
    problem_fill(&p, (struct shape){size, size, 1});
    if (routine == MULTIPLY)
        make_exact(&p);
    p.count = count;
    solve(queue, &p, placement);
    free_scratch();
}

static void no_members_or_one(hoist_queue *queue, enum routine routine, hoist_type type)
{
    for (int way = 0; way < 2 * KINDS; way++) {
        const struct placement placement = placed(way / KINDS ? ON_DEVICE : ON_HOST, way % KINDS);
        struct problem p = problem_random(routine, type, way % 2 ? 3 : 12, 1);
        solve(queue, &p, placement);
        p.count = 0;
        struct laid *laid = lay(queue, &p, placement);
        OK(issue(queue, &p, &laid->arguments));
        /* An empty batch needs no arrays. */
        for (int i = 0; i < OPERANDS; i++) {
            laid->operands[i].batch.data = NULL;
            laid->operands[i].batch.pointers = NULL;
        }
        laid->arguments.list = laid->arguments.info = NULL;
        OK(issue(queue, &p, &laid->arguments));
        collect_nothing(laid);
    }
}

static void members_around_65536(hoist_queue *queue)
{
    for (int i = 0; i < 2 * ROUTINES; i++) {
        const struct placement placement = placed(i % 5 ? ON_DEVICE : ON_HOST, i % KINDS);
        solve_many(queue, i / 2, i % SCALAR_TYPES, 2, 65535 + i % 2, placement);
    }
}

/* The host would take seconds for each routine, so it runs one for each way of assigning matrices
 * to threads. */
static void millions_of_members(hoist_queue *queue)
{
    const unsigned routines = is_on_host(queue) ? ONLY(LU) | ONLY(EIGH) | ONLY(MULTIPLY) : ALL;
    for (enum routine routine = 0; routine < ROUTINES; routine++) {
        struct placement placement =
            placed(ON_DEVICE, routine % 3 ? HOIST_STRIDED : HOIST_INTERLEAVED);
        placement.tight = true;
        if (is_in(routine, routines))
            solve_many(queue, routine, HOIST_F32, is_in(routine, EIGENPROBLEMS) ? 2 : 1, 2100000,
                       placement);
    }
}

/* A thread for every part of the bounds would be far too many. */
static void few_large_products_among_many(hoist_queue *queue)
{
    struct problem p = problem_new(MULTIPLY, HOIST_F64, 0, 9973);
    p.alpha = 1;
    problem_fill(&p, (struct shape){1, 1, 1});
    p.inputs[5] = input_random(&p, (struct shape){150, 130, 2});
    make_exact(&p);
    p.count = 70000;
    solve(queue, &p, placed(ON_DEVICE, HOIST_POINTERS));
}

/* The last entries of A lie more than 2^31 entries from its first. Few pages are touched, as long
 * as no checking mode fills them. */
static void huge_distances(hoist_queue *queue)
{
    const int64_t far = ((int64_t)1 << 31) + 5;
    hoist_queue *plain = open_queue("check=0");
    (void)queue;
    for (int i = 0; i < 16 * ROUTINES; i++) {
        const int way = i % 4;
        const int64_t n = i / 4 % 2 ? 3 : 10;
        struct problem p = problem_new(i / 16, HOIST_F32, 0, way == 2 ? 1 : 3);
        p.alpha = 1;
        problem_fill(&p, (struct shape){n, n, n});
        struct placement placement = placed(i / 8 % 2 ? ON_DEVICE : ON_HOST, HOIST_STRIDED);
        placement.tight = true;
        if (way == 0) {
            placement.stride = far / 2 + 1;
        } else if (way == 3) {
            placement.kinds[A] = HOIST_INTERLEAVED;
            placement.stride = far / (n * n - 1) + 1;
        } else {
            /* Strided members share the gaps between their columns. */
            placement.kinds[A] = way == 1 ? HOIST_STRIDED : HOIST_POINTERS;
            placement.leading = far / (n - 1) + 1;
            placement.stride = n;
        }
        solve(plain, &p, placement);
        free_scratch();
    }
    OK(hoist_queue_destroy(plain));
}

const struct queue_test extent_tests[] = {
    EACH(no_members_or_one, ALL),        ONCE(members_around_65536), ONCE(millions_of_members),
    ONCE(few_large_products_among_many), ONCE(huge_distances),       {0}};
