/* Usage: PROGRAM OPTIONS [SUITE_OR_TEST...] [--list]
 * The main program of the tests that take a context, which it creates with those options.
 * HOIST_TEST_VERBOSE in the environment prints every solve, and HOIST_TEST_THREADS asks for
 * MPI_THREAD_MULTIPLE. */
#include "support.h"

static const char *job_options;
static hoist_context *job_context;

const char *context_options(const char *more)
{
    const size_t size = strlen(job_options) + strlen(more) + 2;
    char *options = scratch((int64_t)size, 1);
    snprintf(options, size, "%s %s", job_options, more);
    return options;
}

static int run_on_context(const void *test)
{
    ((const struct test *)test)->run(job_context);
    CHECK(counters_of(job_context).device_bytes_used == 0);
    return 0;
}

int main(int argc, char **argv)
{
    int level;
    MPI_Init_thread(&argc, &argv,
                    getenv("HOIST_TEST_THREADS") ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED,
                    &level);
    CHECK(argc >= 2);
    job_options = argv[1];
    const struct selection selection = read_selection(argc - 2, argv + 2);
    OK(hoist_context_create(MPI_COMM_WORLD, job_options, &job_context));
    const hoist_binding *binding = &job_context->binding;
    if (is_first_rank() && !selection.list_only)
        printf("on %s: %d ranks, %d owners, transport %s\n", binding->device_name,
               job_context->size, binding->teams, binding->transport);
    run_tests(&(struct runner){suites, .test_size = sizeof(struct test), .run = run_on_context},
              selection);
    OK(hoist_context_destroy(job_context));
    MPI_Finalize();
    return 0;
}
