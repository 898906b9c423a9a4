/* A member's result depends on that member alone, to the last bit. */
#include "suites.h"

static const int64_t sizes[] = {3, 6, 9, 18, 35, 67};

static void check_all_same(const struct problem *p, const struct output *x, const struct output *y)
{
    for (int64_t k = 0; k < p->count; k++)
        check_same(p, &x[k], &y[k]);
}

static struct problem reversed(const struct problem *p)
{
    struct problem r = *p;
    r.inputs = scratch(p->count, sizeof *r.inputs);
    for (int64_t k = 0; k < p->count; k++)
        r.inputs[k] = p->inputs[p->count - 1 - k];
    return r;
}

static void reordered_batch(hoist_queue *queue, enum routine routine, hoist_type type)
{
    for (int i = 0; i < 2 * COUNT(sizes); i++) {
        const int64_t size = sizes[i / 2], count = size < 10 ? 37 : 3;
        const struct problem p = i % 2 ? problem_ragged(routine, type, size, count)
                                       : problem_random(routine, type, size, count);
        const struct problem r = reversed(&p);
        const struct placement placement =
            i % 2 ? placed((enum place)draw(PLACES), HOIST_POINTERS) : placed_anyhow();
        const struct output *forwards = run(queue, &p, placement),
                            *backwards = run(queue, &r, placement);
        for (int64_t k = 0; k < count; k++)
            check_same(&p, &forwards[k], &backwards[count - 1 - k]);
        free_scratch();
    }
}

static void dirty_workspace(hoist_queue *queue, enum routine routine, hoist_type type)
{
    hoist_queue *fresh = open_queue("");
    for (int i = 0; i < COUNT(sizes); i++) {
        const struct problem p = problem_random(routine, type, sizes[i], 2);
        const struct placement placement = placed_anyhow();
        const struct output *clean = run(fresh, &p, placement);
        const enum routine other = i % 2 ? PENCIL : (enum routine)draw(ROUTINES);
        const struct problem dirt = problem_random(other, (hoist_type)draw(SCALAR_TYPES), 24, 3);
        run(queue, &dirt, placed(placement.place, HOIST_STRIDED));
        check_all_same(&p, clean, run(queue, &p, placement));
        free_scratch();
    }
    OK(hoist_queue_destroy(fresh));
}

static void other_kinds_and_memories(hoist_queue *queue, enum routine routine, hoist_type type)
{
    for (int i = 0; i < COUNT(sizes); i++) {
        const struct problem p = problem_random(routine, type, sizes[i], 2);
        const struct output *first = run(queue, &p, placed(ON_HOST, HOIST_STRIDED));
        for (int way = 1; way < 2 * KINDS; way++)
            check_all_same(&p, first,
                           run(queue, &p, placed(way / KINDS ? ON_DEVICE : ON_HOST, way % KINDS)));
        free_scratch();
    }
}

/* Tiny square members without gaps between them have a kernel of their own. */
static void packed_or_apart(hoist_queue *queue, enum routine routine, hoist_type type)
{
    const int top = scalar_is_single(type) ? FLT_MAX_EXP : DBL_MAX_EXP;
    struct placement packed = placed(ON_DEVICE, HOIST_STRIDED);
    packed.tight = true;
    for (int64_t n = 2; n <= 6; n++) {
        struct problem p = problem_new(routine, type, 0, 70);
        problem_fill(&p, (struct shape){n, n, 0});
        p.inputs[1].matrices[A] = whole_zero(n, n);
        p.inputs[2].matrices[A] = shifted(p.inputs[2].matrices[A], top - 8);
        p.inputs[3].matrices[A] = shifted(p.inputs[3].matrices[A], -top / 2);
        AT(p.inputs[40].matrices[A], n - 1, 0) = NAN;
        check_all_same(&p, solve(queue, &p, packed),
                       run(queue, &p, placed(ON_DEVICE, HOIST_POINTERS)));
        free_scratch();
    }
}

/* The bounds of a batch must not choose its members' arithmetic. */
static void alone_or_among_larger_members(hoist_queue *queue, enum routine routine, hoist_type type)
{
    static const int64_t bounds[] = {8, 14, 70};
    for (int i = 0; i < COUNT(bounds); i++) {
        const struct problem p = problem_ragged(routine, type, bounds[i], 8);
        p.inputs[0] = input_random(&p, (struct shape){4, 3, 1});
        struct placement placement = placed(i % 2 ? ON_HOST : ON_DEVICE, HOIST_POINTERS);
        placement.slack = i == 2 ? 200 : 0;
        const struct output *together = run(queue, &p, placement);
        for (int64_t k = 0; k < p.count; k++) {
            const struct problem alone = member_alone(&p, k);
            check_same(&p, run(queue, &alone, placed(ON_DEVICE, HOIST_STRIDED)), &together[k]);
        }
        free_scratch();
    }
}

/* The host's checking mode runs a block's threads in the opposite order, so that a race between
 * them changes the result. On a GPU it only changes what fresh memory holds. */
static void compare_modes(enum routine routine, hoist_type type, int64_t size)
{
    hoist_queue *plain = open_queue("check=0"), *checking = open_queue("check=1");
    const int variants = variant_count(routine), first_variant = size > 100 ? (int)type % 2 : 0;
    const int step = size > 100 ? variants : size > 40 && variants > 3 ? 5 : 1;
    for (int variant = first_variant; variant < variants; variant += step) {
        struct problem p = problem_new(routine, type, variant, size > 40 ? 1 : 2);
        struct shape shape = shape_for(&p, size);
        if (size > 100)
            shape.m = shape.n = size;
        problem_fill(&p, shape);
        const struct placement placement = placed_anyhow();
        const struct output *first = run(plain, &p, placement);
        check_all_same(&p, first, run(checking, &p, placement));
        free_scratch();
    }
    OK(hoist_queue_destroy(plain));
    OK(hoist_queue_destroy(checking));
}

static void thread_order_in_shared_memory(hoist_queue *queue, enum routine routine, hoist_type type)
{
    static const int64_t small[] = {1, 2, 3, 5, 6, 7, 8, 9, 13, 17};
    (void)queue;
    for (int i = 0; i < COUNT(small); i++)
        compare_modes(routine, type, small[i]);
}

/* These members fit shared memory only without the checking mode. */
static void thread_order_in_either_memory(hoist_queue *queue, enum routine routine, hoist_type type)
{
    (void)queue;
    compare_modes(routine, type, 33);
    compare_modes(routine, type, 70);
}

static void thread_order_in_global_memory(hoist_queue *queue, enum routine routine, hoist_type type)
{
    (void)queue;
    compare_modes(routine, type, type == HOIST_C64 ? 131 : type == HOIST_F32 ? 243 : 173);
}

const struct queue_test bit_tests[] = {EACH(reordered_batch, BUT_MULTIPLY),
                                       EACH(dirty_workspace, BUT_MULTIPLY),
                                       EACH(other_kinds_and_memories, BUT_MULTIPLY),
                                       EACH(packed_or_apart, ONLY(LU)),
                                       EACH(alone_or_among_larger_members, BUT_MULTIPLY),
                                       EACH(thread_order_in_shared_memory, BUT_MULTIPLY),
                                       EACH(thread_order_in_either_memory, BUT_MULTIPLY),
                                       EACH(thread_order_in_global_memory, BUT_MULTIPLY),
                                       {0}};
