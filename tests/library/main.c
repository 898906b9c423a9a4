/* Usage: test_library|test_dense|test_eigen|test_tasks OPTIONS [SUITE_OR_TEST...]
 * Runs the named suites and tests, or all, on a context with those options. HOIST_TEST_VERBOSE in
 * the environment prints every solve, and HOIST_TEST_THREADS asks for MPI_THREAD_MULTIPLE. */
#include "support.h"

static const char *job_options;

const char *context_options(const char *more)
{
    const size_t size = strlen(job_options) + strlen(more) + 2;
    char *options = scratch((int64_t)size, 1);
    snprintf(options, size, "%s %s", job_options, more);
    return options;
}

static bool is_named(const char *name, int argc, char **argv)
{
    for (int i = 2; i < argc; i++)
        if (strcmp(argv[i], name) == 0)
            return true;
    return argc == 2;
}

int main(int argc, char **argv)
{
    int level;
    MPI_Init_thread(&argc, &argv,
                    getenv("HOIST_TEST_THREADS") ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED,
                    &level);
    CHECK(argc >= 2);
    job_options = argv[1];
    hoist_context *context;
    OK(hoist_context_create(MPI_COMM_WORLD, job_options, &context));
    const hoist_binding *binding = &context->binding;
    int ran = 0;
    for (int s = 0; suites[s].name; s++) {
        for (const struct test *test = suites[s].tests; test->name; test++) {
            if (!is_named(suites[s].name, argc, argv) && !is_named(test->name, argc, argv))
                continue;
            const double start = MPI_Wtime();
            describe("%s", test->name);
            seed(1);
            test->run(context);
            free_scratch();
            CHECK(counters_of(context).device_bytes_used == 0);
            if (context->rank == 0)
                printf("ok %s (%.2f s)\n", test->name, MPI_Wtime() - start);
            fflush(stdout);
            ran++;
        }
    }
    CHECK(ran > 0);
    if (context->rank == 0)
        printf("%d tests held on %s: %d ranks, %d owners, transport %s\n", ran,
               binding->device_name, context->size, binding->teams, binding->transport);
    OK(hoist_context_destroy(context));
    MPI_Finalize();
    return 0;
}
