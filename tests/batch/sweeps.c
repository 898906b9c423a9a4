/* Random members of many sizes, in every kind of batch and memory. */
#include "suites.h"

static void solve_random(hoist_queue *queue, struct problem p, struct shape shape,
                         struct placement placement)
{
    problem_fill(&p, shape);
    solve(queue, &p, placement);
    free_scratch();
}

static void tiny_members(hoist_queue *queue, enum routine routine, hoist_type type)
{
    for (int64_t size = 0; size <= 9; size++) {
        for (int variant = 0; variant < variant_count(routine); variant++) {
            for (int way = 0; way < 2 * KINDS; way++) {
                struct placement placement = placed(way / KINDS ? ON_DEVICE : ON_HOST, way % KINDS);
                placement.tight = draw(3) == 0;
                const struct problem p = problem_new(routine, type, variant, 1 + draw(4));
                solve_random(queue, p, shape_for(&p, size), placement);
            }
        }
    }
}

static void members_around_a_panel_and_a_warp(hoist_queue *queue, enum routine routine,
                                              hoist_type type)
{
    static const int64_t sizes[] = {15, 16, 17, 24, 31, 32, 33, 60, 65};
    for (int i = 0; i < COUNT(sizes); i++) {
        for (int variant = 0; variant < variant_count(routine); variant++) {
            const struct problem p = problem_new(routine, type, variant, 2);
            const struct shape shape = shape_for(&p, sizes[i]);
            solve_random(queue, p, shape, placed_anyhow());
        }
    }
}

static void members_of_order_128(hoist_queue *queue, enum routine routine, hoist_type type)
{
    for (int variant = 0; variant < variant_count(routine); variant += routine == PENCIL ? 5 : 1) {
        const struct problem p = problem_new(routine, type, variant, 2);
        const struct shape shape = shape_for(&p, 128);
        solve_random(queue, p, shape, placed_anyhow());
    }
}

static void tall_and_wide_members(hoist_queue *queue, enum routine routine, hoist_type type)
{
    static const struct shape shapes[] = {{200, 100, 1}, {100, 200, 2}, {1100, 3, 2},
                                          {3, 1100, 1},  {2100, 35, 1}, {35, 2100, 2},
                                          {7, 0, 2},     {0, 7, 2},     {7, 5, 0}};
    for (int i = 0; i < COUNT(shapes); i++) {
        const struct problem p = problem_new(routine, type, any_variant(routine), 2);
        solve_random(queue, p, shapes[i], placed_anyhow());
    }
}

/* Each of these matrices takes more than 227 KB. */
static void members_beyond_shared_memory(hoist_queue *queue, enum routine routine, hoist_type type)
{
    static const int64_t orders[SCALAR_TYPES] = {259, 177, 175, 131};
    const struct problem p = problem_new(routine, type, (int)type % 2, 2);
    const int64_t n = orders[type];
    solve_random(queue, p, (struct shape){n, n, routine == MULTIPLY ? n : 2}, placed_anyhow());
}

static void qr_of_order_600(hoist_queue *queue)
{
    solve_random(queue, problem_new(QR, HOIST_F64, 0, 1), (struct shape){600, 600, 0},
                 placed(ON_DEVICE, HOIST_STRIDED));
}

/* More members than a block has threads, and a number that fills no whole warp. */
static void hundreds_of_members(hoist_queue *queue, enum routine routine, hoist_type type)
{
    for (int way = 0; way < 2 * KINDS; way++) {
        const struct problem p = problem_random(routine, type, 2 + draw(5), 301);
        solve(queue, &p, placed(way / KINDS ? ON_DEVICE : ON_HOST, way % KINDS));
        free_scratch();
    }
}

static void members_of_differing_sizes(hoist_queue *queue, enum routine routine, hoist_type type)
{
    static const int64_t bounds[][2] = {{3, 40}, {8, 40}, {12, 30}, {40, 12}, {90, 6}};
    for (int i = 0; i < COUNT(bounds); i++) {
        for (enum place place = 0; place < PLACES; place++) {
            const struct problem p = problem_ragged(routine, type, bounds[i][0], bounds[i][1]);
            struct placement placement = placed(place, HOIST_POINTERS);
            placement.slack = draw(2) * 3;
            solve(queue, &p, placement);
            free_scratch();
        }
    }
}

/* Their vectors do not fit shared memory, and there are more of them than workspace is made for. */
static void many_members_under_huge_bounds(hoist_queue *queue, enum routine routine,
                                           hoist_type type)
{
    struct problem p = problem_new(routine, type, 0, 3);
    const int64_t n = type == HOIST_C64 ? 34 : 65;
    problem_fill(&p, (struct shape){n, n, 1});
    p.count = 35;
    struct placement placement = placed(type % 2 ? ON_DEVICE : ON_HOST, HOIST_POINTERS);
    placement.slack = 5000;
    solve(queue, &p, placement);
}

/* These orders need more room than the bounds just above them. */
static void members_that_need_more_than_their_bound(hoist_queue *queue)
{
    static const int64_t cases[][2] = {{128, 1}, {256, 2}, {256, 44}};
    for (int i = 0; i < COUNT(cases); i++) {
        struct problem p = problem_new(EIGH, HOIST_F64, 0, 1);
        p.job = HOIST_VALUES_AND_VECTORS;
        problem_fill(&p, (struct shape){cases[i][0], cases[i][0], 1});
        struct placement placement = placed(ON_DEVICE, HOIST_POINTERS);
        placement.slack = cases[i][1];
        solve(queue, &p, placement);
        free_scratch();
    }
}

static void mixed_kinds(hoist_queue *queue, enum routine routine, hoist_type type)
{
    const int mixtures = KINDS * KINDS * (routine == MULTIPLY ? KINDS : 1);
    for (int i = 0; i < 4 * mixtures; i++) {
        const int mixture = i / 4;
        const struct problem p = problem_random(routine, type, i % 2 ? 4 : 11, 5);
        solve(queue, &p,
              (struct placement){
                  .place = i / 2 % 2 ? ON_DEVICE : ON_HOST,
                  .kinds = {mixture % KINDS, mixture / KINDS % KINDS, mixture / KINDS / KINDS}});
        free_scratch();
    }
}

static void one_matrix_for_all_members(hoist_queue *queue, enum routine routine, hoist_type type)
{
    for (int i = 0; i < 8; i++) {
        const int operand = routine == MULTIPLY && i / 4 ? B : A;
        const struct problem p = problem_random(routine, type, i % 2 ? 3 : 20, 40);
        struct placement placement = placed_anyhow();
        placement.place = i / 2 % 2 ? ON_DEVICE : ON_HOST;
        placement.kinds[operand] = HOIST_STRIDED;
        placement.repeats[operand] = true;
        for (int64_t k = 1; k < p.count; k++) {
            p.inputs[k].matrices[operand] = p.inputs[0].matrices[operand];
            p.inputs[k].pivots = p.inputs[0].pivots;
        }
        solve(queue, &p, placement);
    }
}

static void products_without_info(hoist_queue *queue, enum routine routine, hoist_type type)
{
    for (int i = 0; i < 4; i++) {
        const struct problem p = problem_random(routine, type, 6, 5);
        struct laid *laid =
            lay(queue, &p,
                placed(i / 2 ? ON_DEVICE : ON_HOST, i % 2 ? HOIST_STRIDED : HOIST_INTERLEAVED));
        laid->arguments.info = NULL;
        OK(issue(queue, &p, &laid->arguments));
        judge(&p, collect(laid));
    }
}

static void thousands_of_right_hand_sides(hoist_queue *queue, enum routine routine, hoist_type type)
{
    static const int64_t sides[] = {1024, 1025, 4096};
    for (int i = 0; i < COUNT(sides); i++) {
        const struct problem p = problem_new(routine, type, i % variant_count(routine), 2);
        struct shape shape = shape_for(&p, i == 1 ? 19 : 5);
        *(routine == MULTIPLY ? &shape.n : &shape.k) = sides[i];
        solve_random(queue, p, shape, placed_anyhow());
    }
}

const struct queue_test sweep_tests[] = {
    EACH(tiny_members, ALL),
    EACH(members_around_a_panel_and_a_warp, ALL),
    EACH(members_of_order_128, ALL),
    EACH(tall_and_wide_members, RECTANGULAR),
    EACH(members_beyond_shared_memory, ALL),
    ONCE(qr_of_order_600),
    EACH(hundreds_of_members, ALL),
    EACH(members_of_differing_sizes, ALL),
    EACH(many_members_under_huge_bounds, ONLY(EIGH) | ONLY(LEAST_SQUARES)),
    ONCE(members_that_need_more_than_their_bound),
    EACH(mixed_kinds, WITH_B),
    EACH(one_matrix_for_all_members, SOLVES | ONLY(MULTIPLY)),
    EACH(products_without_info, ONLY(MULTIPLY)),
    EACH(thousands_of_right_hand_sides, WITH_B - ONLY(PENCIL)),
    {0}};
