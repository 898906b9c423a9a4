/* Usage: test_batch OPTIONS [SUITE_OR_TEST...] [ROUTINE...] [TYPE...]
 * Runs what is named, or all, each test on a new queue with those options. The routines are lu,
 * lu_solve, cholesky, cholesky_solve, qr, least_squares, eigh, pencil and multiply, and the types
 * f32, f64, c32 and c64. A test draws the same numbers whatever else is run; a number in
 * HOIST_TEST_SEED makes them others. */
#include "harness.h"

static const struct {
    const char *name;
    const struct queue_test *tests;
} all_suites[] = {{"queues", queue_tests},    {"arithmetic", arithmetic_tests},
                  {"sweeps", sweep_tests},    {"failures", failure_tests},
                  {"matrices", matrix_tests}, {"bits", bit_tests},
                  {"misuse", misuse_tests},   {"resources", resource_tests},
                  {"extents", extent_tests},  {"thresholds", threshold_tests}};

static const char *job_options;

const char *queue_options(const char *more)
{
    static char options[512];
    CHECK(snprintf(options, sizeof options, "%s %s", job_options, more) < (int)sizeof options);
    return options;
}

hoist_queue *open_queue(const char *more)
{
    hoist_queue *queue;
    OK(hoist_queue_create(0, queue_options(more), &queue));
    return queue;
}

struct selection {
    char **words;
    int count, unused;
    unsigned routines, types;
};

static bool is_named(const struct selection *s, const char *name)
{
    for (int i = 0; i < s->count; i++)
        if (strcmp(s->words[i], name) == 0)
            return true;
    return false;
}

/* The set of the names that are among the words, or all if none is. */
static unsigned select_among(struct selection *s, const char *const *names, int count)
{
    unsigned set = 0;
    for (int i = 0; i < count; i++)
        set |= (unsigned)is_named(s, names[i]) << i;
    s->unused -= __builtin_popcount(set);
    return set ? set : ~0U;
}

static void run_test(const struct queue_test *test, const struct selection *s)
{
    const char *chosen = getenv("HOIST_TEST_SEED");
    const uint64_t first_seed = 1 + (chosen ? 1000 * strtoull(chosen, NULL, 10) : 0);
    hoist_queue *queue = open_queue("");
    printf("%s\n", test->name);
    fflush(stdout);
    if (test->once) {
        describe("%s", test->name);
        seed(first_seed);
        test->once(queue);
    }
    for (int i = 0; i < ROUTINES * SCALAR_TYPES; i++) {
        const enum routine routine = i / SCALAR_TYPES;
        const hoist_type type = i % SCALAR_TYPES;
        if (!(test->routines & s->routines & ONLY(routine)) || !(s->types & ONLY(type)))
            continue;
        describe("%s %s %s", test->name, routine_names[routine], type_names[type]);
        seed(first_seed + (uint64_t)i);
        test->each(queue, routine, type);
        free_scratch();
    }
    free_scratch();
    OK(hoist_queue_destroy(queue));
}

int main(int argc, char **argv)
{
    CHECK(argc >= 2);
    job_options = argv[1];
    struct selection s = {.words = argv + 2, .count = argc - 2, .unused = argc - 2};
    s.routines = select_among(&s, routine_names, ROUTINES);
    s.types = select_among(&s, type_names, SCALAR_TYPES);
    int ran = 0, started;
    for (int i = 0; i < COUNT(all_suites); i++) {
        for (const struct queue_test *test = all_suites[i].tests; test->name; test++) {
            if (s.unused > 0 && !is_named(&s, all_suites[i].name) && !is_named(&s, test->name))
                continue;
            run_test(test, &s);
            ran++;
        }
    }
    MPI_Initialized(&started);
    CHECK(ran > 0 && !started);
    hoist_queue *queue = open_queue("");
    print_worst_ratios();
    printf("%d tests held on %s\n", ran, state_of(queue).device_name);
    OK(hoist_queue_destroy(queue));
    return 0;
}
