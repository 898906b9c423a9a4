/* Waits, allocations, workspace and limits, as a queue's state shows them. The arrays belong to the
 * test's queue, so a second queue that does the work holds nothing but workspace. */
#include "suites.h"

#include <malloc.h>

static int64_t batch_bytes(const struct problem *p)
{
    int64_t entries = 0;
    for (int64_t k = 0; k < p->count; k++)
        for (int i = 0; i < OPERANDS; i++)
            entries +=
                p->inputs[k % p->period].matrices[i].m * p->inputs[k % p->period].matrices[i].n;
    return entries * scalar_bytes(p->type);
}

/* Returns how much the worker's counts rose during the call. */
static hoist_queue_state solve_on(hoist_queue *worker, hoist_queue *queue, const struct problem *p,
                                  struct placement placement)
{
    struct laid *laid = lay(queue, p, placement);
    OK(hoist_queue_follow(worker, queue));
    const hoist_queue_state before = state_of(worker);
    OK(issue(worker, p, &laid->arguments));
    hoist_queue_state after = state_of(worker);
    after.waits -= before.waits;
    after.device_allocations -= before.device_allocations;
    OK(hoist_queue_follow(queue, worker));
    judge(p, collect(laid));
    return after;
}

/* With such bounds a routine cannot count on keeping even a member's vectors in shared memory. */
static struct placement loosely_bounded(int64_t excess)
{
    struct placement placement = placed(ON_DEVICE, HOIST_POINTERS);
    placement.slack = excess;
    return placement;
}

static void warm_calls_neither_wait_nor_allocate(hoist_queue *queue, enum routine routine,
                                                 hoist_type type)
{
    static const int64_t sizes[] = {3, 12, 66};
    hoist_queue *worker = open_queue("");
    for (int i = 0; i < COUNT(sizes); i++) {
        struct problem p = problem_random(routine, type, sizes[i], 2);
        const struct placement placement = placed(ON_DEVICE, (hoist_batch_kind)draw(KINDS));
        CHECK(solve_on(worker, queue, &p, placement).waits == 0);
        for (; p.count > 0; p.count--) {
            const hoist_queue_state warm = solve_on(worker, queue, &p, placement);
            CHECK(warm.waits == 0 && warm.device_allocations == 0);
        }
    }
    OK(hoist_queue_destroy(worker));
}

/* In checking mode the pool does not round. */
static void workspace_is_at_most_twice_the_batch(hoist_queue *queue, enum routine routine,
                                                 hoist_type type)
{
    static const int64_t sizes[] = {1, 3, 9, 20, 66};
    hoist_queue *holder = open_queue("check=1");
    (void)queue;
    for (int i = 0; i < 2 * COUNT(sizes); i++) {
        const int64_t size = sizes[i / 2];
        hoist_queue *worker = open_queue("check=1");
        struct problem p = problem_random(routine, type, size, size < 10 ? 50 : 2);
        const struct placement placement = placed(ON_DEVICE, (hoist_batch_kind)draw(KINDS));
        AT_MOST(solve_on(worker, holder, &p, placement).device_bytes_peak, 2 * batch_bytes(&p));
        OK(hoist_queue_destroy(worker));
        free_scratch();
    }
    OK(hoist_queue_destroy(holder));
}

/* Room for the bounds in every member would be many times the batch. */
static void workspace_of_a_ragged_batch(hoist_queue *queue, enum routine routine, hoist_type type)
{
    hoist_queue *holder = open_queue("check=1"), *worker = open_queue("check=1");
    const struct problem p = problem_ragged(routine, type, 30, 20);
    (void)queue;
    AT_MOST(solve_on(worker, holder, &p, placed(ON_DEVICE, HOIST_POINTERS)).device_bytes_peak,
            2 * batch_bytes(&p));
    OK(hoist_queue_destroy(worker));
    OK(hoist_queue_destroy(holder));
}

static void workspace_for_10000_of_order_3(hoist_queue *queue, enum routine routine,
                                           hoist_type type)
{
    hoist_queue *worker = open_queue("");
    struct problem p = problem_random(routine, type, 3, 7);
    p.count = 10000;
    AT_MOST(solve_on(worker, queue, &p, placed(ON_DEVICE, HOIST_STRIDED)).device_bytes_peak,
            2 * batch_bytes(&p));
    OK(hoist_queue_destroy(worker));
}

static void staging_does_not_pile_up(hoist_queue *queue)
{
    hoist_queue *worker = open_queue("check=1");
    for (int64_t n = 10; n <= 40; n++) {
        const struct problem p = problem_random(CHOLESKY, HOIST_F64, n, 4);
        AT_MOST(solve_on(worker, worker, &p, placed(ON_HOST, HOIST_STRIDED)).device_bytes,
                2 * batch_bytes(&p));
    }
    (void)queue;
    OK(hoist_queue_destroy(worker));
}

static void allocations_under_a_limit(hoist_queue *queue)
{
    hoist_queue *limited = open_queue("memory_limit=1M");
    void *first, *second = &first, *pinned;
    (void)queue;
    OK(hoist_queue_allocate(limited, HOIST_DEVICE, 600 << 10, &first));
    FAILS(hoist_queue_allocate(limited, HOIST_DEVICE, 600 << 10, &second), HOIST_ERROR_MEMORY,
          "memory_limit");
    CHECK(second == NULL);
    OK(hoist_queue_allocate(limited, HOIST_HOST, 2 << 20, &pinned));
    OK(hoist_queue_free(limited, first));
    OK(hoist_queue_allocate(limited, HOIST_DEVICE, 900 << 10, &second));
    AT_MOST(state_of(limited).device_bytes_peak, 1 << 20);
    OK(hoist_queue_destroy(limited));
}

static void small_arrays_leave_the_limit_free(hoist_queue *queue)
{
    hoist_queue *limited = open_queue("memory_limit=64K check=0");
    struct problem p = problem_random(CHOLESKY, HOIST_F64, 10, 4);
    void *small, *large;
    p.count = 500;
    solve_on(limited, queue, &p, placed(ON_HOST, HOIST_STRIDED));
    OK(hoist_queue_allocate(limited, HOIST_DEVICE, 8, &small));
    OK(hoist_queue_allocate(limited, HOIST_DEVICE, 60 << 10, &large));
    OK(hoist_queue_destroy(limited));
}

static void host_batch_larger_than_the_limit(hoist_queue *queue, enum routine routine,
                                             hoist_type type)
{
    enum { LIMIT = 64 << 10 };
    hoist_queue *limited = open_queue("memory_limit=64K");
    struct problem p =
        problem_new(routine, type, any_variant(routine), routine == MULTIPLY ? 500 : 7);
    problem_fill(&p, (struct shape){10, 10, 2});
    p.count = 500;
    CHECK(batch_bytes(&p) > 3 * (int64_t)LIMIT);
    const struct placement placement = placed(ON_HOST, (type + routine) % KINDS);
    AT_MOST(solve_on(limited, queue, &p, placement).device_bytes_peak, LIMIT);
    OK(hoist_queue_destroy(limited));
}

static void host_member_larger_than_the_limit(hoist_queue *queue, enum routine routine,
                                              hoist_type type)
{
    hoist_queue *limited = open_queue("memory_limit=16K");
    struct problem p = problem_new(routine, type, 0, 2);
    p.alpha = 1;
    problem_fill(&p, (struct shape){70, 70, 70});
    struct laid *laid = lay(queue, &p, placed(ON_HOST, type % KINDS));
    FAILS(issue(limited, &p, &laid->arguments), HOIST_ERROR_MEMORY, "memory_limit");
    collect_nothing(laid);
    p = problem_random(routine, type, 3, 2);
    solve(limited, &p, placed(ON_HOST, HOIST_STRIDED));
    OK(hoist_queue_destroy(limited));
}

/* A routine may do without workspace. If it cannot, it must refuse before it writes. */
static void no_room_for_workspace(hoist_queue *queue, enum routine routine, hoist_type type)
{
    hoist_queue *limited = open_queue("memory_limit=256");
    const struct problem p = problem_random(routine, type, 40, 2);
    struct laid *laid = lay(queue, &p, loosely_bounded(5000));
    OK(hoist_queue_wait(queue));
    const hoist_status status = issue(limited, &p, &laid->arguments);
    if (status != HOIST_OK)
        FAILS(status, HOIST_ERROR_MEMORY, "memory_limit");
    OK(hoist_queue_wait(limited));
    if (status == HOIST_OK)
        judge(&p, collect(laid));
    else
        collect_nothing(laid);
    AT_MOST(state_of(limited).device_bytes_peak, 256);
    OK(hoist_queue_destroy(limited));
}

/* The second call needs more workspace while the first may still be using its own. */
static void workspace_grows_and_is_kept(hoist_queue *queue, enum routine routine, hoist_type type)
{
    hoist_queue *worker = open_queue("");
    struct problem p = problem_new(routine, type, 0, 2);
    problem_fill(&p, (struct shape){66, 66, 2});
    struct laid *first = lay(queue, &p, loosely_bounded(5000));
    OK(hoist_queue_follow(worker, queue));
    OK(issue(worker, &p, &first->arguments));
    CHECK(solve_on(worker, queue, &p, loosely_bounded(6000)).waits == 0);
    judge(&p, collect(first));
    CHECK(solve_on(worker, queue, &p, loosely_bounded(5500)).device_allocations == 0);
    OK(hoist_queue_destroy(worker));
}

static void one_round(hoist_queue *queue, int round)
{
    hoist_queue *own = open_queue("");
    const struct problem p = problem_random(round % ROUTINES, HOIST_F64, round % 2 ? 3 : 10, 2);
    void *forgotten;
    OK(hoist_queue_allocate(own, round % 2 ? HOIST_HOST : HOIST_DEVICE, 1000, &forgotten));
    OK(hoist_queue_follow(own, queue));
    solve(own, &p, placed(round / 2 % 2 ? ON_DEVICE : ON_HOST, round / 4 % KINDS));
    OK(hoist_queue_follow(queue, own));
    OK(hoist_queue_destroy(own));
    OK(hoist_queue_wait(queue));
    free_scratch();
}

/* glibc counts the few small blocks that it keeps for each thread as used, so that cache is filled
 * first. */
static int64_t heap_bytes(void)
{
    for (size_t bytes = 8; bytes <= 2048; bytes += 16) {
        for (int i = 0; i < 16; i++)
            scratch(1, bytes);
        free_scratch();
    }
    const struct mallinfo2 heap = mallinfo2();
    return (int64_t)(heap.uordblks + heap.hblkhd);
}

/* The CUDA driver keeps its records of streams, events and allocations on the heap too. The least
 * that a leak can take is 32 bytes a round. */
static void a_thousand_rounds(hoist_queue *queue)
{
    enum { WARM_UP = 300, ROUNDS = 1000 };
    for (int round = 0; round < WARM_UP; round++)
        one_round(queue, round);
    const int64_t before = heap_bytes();
    for (int round = 0; round < ROUNDS; round++)
        one_round(queue, round);
    AT_MOST(heap_bytes() - before, 16 * ROUNDS);
    CHECK(state_of(queue).device_bytes == 0);
}

const struct queue_test resource_tests[] = {
    EACH(warm_calls_neither_wait_nor_allocate, ALL),
    EACH(workspace_is_at_most_twice_the_batch, ALL),
    EACH(workspace_of_a_ragged_batch, ALL),
    EACH(workspace_for_10000_of_order_3, EIGENPROBLEMS),
    ONCE(staging_does_not_pile_up),
    ONCE(allocations_under_a_limit),
    ONCE(small_arrays_leave_the_limit_free),
    EACH(host_batch_larger_than_the_limit, ALL),
    EACH(host_member_larger_than_the_limit, ALL),
    EACH(no_room_for_workspace, ALL),
    EACH(workspace_grows_and_is_kept, EIGENPROBLEMS | ONLY(LEAST_SQUARES)),
    ONCE(a_thousand_rounds),
    {0}};
