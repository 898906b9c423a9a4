/* Usage: test_batch OPTIONS [SUITE_OR_TEST...] [ROUTINE...] [TYPE...] [--list]
 * Runs each test on a new queue with those options. The routines are lu, lu_solve, cholesky,
 * cholesky_solve, qr, least_squares, eigh, pencil and multiply, and the types f32, f64, c32 and
 * c64. A test draws the same numbers whatever else is run. */
#include "suites.h"

static const struct suite queue_suites[] = {{"queues", queue_tests},
                                            {"arithmetic", arithmetic_tests},
                                            {"sweeps", sweep_tests},
                                            {"failures", failure_tests},
                                            {"matrices", matrix_tests},
                                            {"bits", bit_tests},
                                            {"misuse", misuse_tests},
                                            {"resources", resource_tests},
                                            {"extents", extent_tests},
                                            {"thresholds", threshold_tests},
                                            {0}};

static const char *job_options;
static unsigned chosen_routines, chosen_types;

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

/* Removes the arguments that are among the names. Returns their set, or all if there is none. */
static unsigned take_names(int *argc, char **argv, const char *const *names, int count)
{
    unsigned set = 0;
    int kept = 2;
    for (int i = 2; i < *argc; i++) {
        int k = 0;
        while (k < count && strcmp(argv[i], names[k]) != 0)
            k++;
        if (k < count)
            set |= ONLY(k);
        else
            argv[kept++] = argv[i];
    }
    *argc = kept;
    return set ? set : ~0U;
}

static int run_on_queue(const void *entry)
{
    const struct queue_test *test = entry;
    hoist_queue *queue = open_queue("");
    if (test->once)
        test->once(queue);
    for (int i = 0; i < ROUTINES * SCALAR_TYPES; i++) {
        const enum routine routine = i / SCALAR_TYPES;
        const hoist_type type = i % SCALAR_TYPES;
        if (!is_in(routine, test->routines & chosen_routines) || !(chosen_types & ONLY(type)))
            continue;
        describe("%s %s %s", test->name, routine_names[routine], type_names[type]);
        seed(first_seed() + (uint64_t)i);
        test->each(queue, routine, type);
        free_scratch();
    }
    OK(hoist_queue_destroy(queue));
    return 0;
}

int main(int argc, char **argv)
{
    CHECK(argc >= 2);
    job_options = argv[1];
    chosen_routines = take_names(&argc, argv, routine_names, ROUTINES);
    chosen_types = take_names(&argc, argv, type_names, SCALAR_TYPES);
    const struct selection selection = read_selection(argc - 2, argv + 2);
    hoist_queue *queue = open_queue("");
    if (!selection.list_only)
        printf("on %s\n", state_of(queue).device_name);
    OK(hoist_queue_destroy(queue));

    const struct runner runner = {queue_suites, .test_size = sizeof(struct queue_test),
                                  .run = run_on_queue};
    run_tests(&runner, selection);
    int started;
    MPI_Initialized(&started);
    CHECK(!started);
    print_worst_ratios();
    return 0;
}
