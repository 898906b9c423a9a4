/* Lists, selects and runs the tests of a program. */
#include "harness.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

struct selection read_selection(int count, char **arguments)
{
    struct selection selection = {.names = (const char *const *)arguments};
    while (selection.count < count && arguments[selection.count][0] != '-')
        selection.count++;
    for (int i = selection.count; i < count; i++)
        selection.list_only |= strcmp(arguments[i], "--list") == 0;
    return selection;
}

static const char *name_of(const void *test)
{
    return *(const char *const *)test;
}

static const void *next_test(const struct runner *runner, const void *test)
{
    return (const char *)test + runner->test_size;
}

static bool is_known(const struct runner *runner, const struct suite *suites, const char *name)
{
    for (const struct suite *suite = suites; suite && suite->name; suite++)
        for (const void *test = suite->tests; name_of(test); test = next_test(runner, test))
            if (strcmp(name, suite->name) == 0 || strcmp(name, name_of(test)) == 0)
                return true;
    return false;
}

static bool is_named(struct selection selection, const char *name)
{
    for (int i = 0; i < selection.count; i++)
        if (strcmp(selection.names[i], name) == 0)
            return true;
    return false;
}

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static int run_test(const struct runner *runner, const void *test)
{
    const double start = seconds();
    describe("%s", name_of(test));
    seed(first_seed());
    const int status = runner->run(test);
    free_scratch();
    if (is_first_rank())
        printf("%s %s (%.2f s)\n", status ? "FAILED" : "passed", name_of(test), seconds() - start);
    fflush(stdout);
    return status;
}

struct tally {
    int selected, first_failure;
};

/* Runs or lists all tests of the suites, or only the named ones. */
static void run_suites(const struct runner *runner, const struct suite *suites, bool all,
                       struct selection selection, struct tally *tally)
{
    for (const struct suite *suite = suites; suite && suite->name; suite++) {
        for (const void *test = suite->tests; name_of(test); test = next_test(runner, test)) {
            if (tally->first_failure && !runner->goes_on_after_failure)
                return;
            if (!all && !is_named(selection, suite->name) && !is_named(selection, name_of(test)))
                continue;
            tally->selected++;
            if (!selection.list_only) {
                const int status = run_test(runner, test);
                tally->first_failure = tally->first_failure ? tally->first_failure : status;
            } else if (is_first_rank()) {
                printf("%s %s\n", suite->name, name_of(test));
            }
        }
    }
}

int run_tests(const struct runner *runner, struct selection selection)
{
    for (int i = 0; i < selection.count; i++) {
        const char *name = selection.names[i];
        if (!is_known(runner, runner->suites, name) && !is_known(runner, runner->named_only, name))
            fail_check(__FILE__, __LINE__, "no suite or test is named %s; try --list", name);
    }
    const bool all = selection.count == 0;
    struct tally tally = {0};
    run_suites(runner, runner->suites, all, selection, &tally);
    run_suites(runner, runner->named_only, all && selection.list_only, selection, &tally);
    CHECK_WITH(tally.selected > 0, "name a suite or a test; try --list");
    return tally.first_failure;
}

static int run_plain(const void *test)
{
    ((const struct plain_test *)test)->run();
    return 0;
}

void run_plain_tests(const struct suite *suites, struct selection selection)
{
    run_tests(&(struct runner){suites, .test_size = sizeof(struct plain_test), .run = run_plain},
              selection);
}
