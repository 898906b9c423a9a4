/* The harness of every C test: checks, scratch memory, random numbers, and the runner that lists,
 * selects and runs tests. It uses only libc and MPI, so that a program that stands for a user's can
 * link it without linking Hoist. support.h adds what tests of the library need, and petsc_runner.h
 * what tests of the PETSc and SLEPc plug-ins need. */
#ifndef HOIST_TESTS_HARNESS_H
#define HOIST_TESTS_HARNESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT(array) (int)(sizeof(array) / sizeof *(array))

/* A failed check prints its place and the latest `describe`, and ends the whole job. */
#define CHECK(condition) ((condition) ? (void)0 : fail_check(__FILE__, __LINE__, "%s", #condition))
/* Also prints `text`. */
#define CHECK_WITH(condition, text)                                                                \
    ((condition) ? (void)0 : fail_check(__FILE__, __LINE__, "%s: %s", #condition, text))
/* NaN fails it. */
#define AT_MOST(got, limit) check_limit(__FILE__, __LINE__, #got, (double)(got), (double)(limit))

__attribute__((format(printf, 1, 2))) void describe(const char *format, ...);
__attribute__((format(printf, 3, 4))) _Noreturn void fail_check(const char *file, int line,
                                                                const char *format, ...);
void check_limit(const char *file, int line, const char *name, double got, double limit);

/* Of MPI_COMM_WORLD. True if MPI is not running. */
bool is_first_rank(void);

/* The exit status that CTest reports as skipped. */
enum { SKIPPED = 77 };
/* Prints the reason, and exits with that status. Collective if MPI is running. */
__attribute__((format(printf, 1, 2))) _Noreturn void skip(const char *format, ...);

/* Zeroed memory that lasts until the running test ends, or until free_scratch. */
void *scratch(int64_t count, size_t size);
void free_scratch(void);

/* Ranks that make the same calls get the same numbers. The runner seeds each test with
 * first_seed(), which is 1 unless the environment has a number in HOIST_TEST_SEED. */
uint64_t first_seed(void);
void seed(uint64_t number);
/* In [-1, 1), with 24 bits, so that a float holds it exactly. */
double uniform(void);
/* In [0, 1), with 53 bits. */
double random_fraction(void);
/* From 0 to count - 1. */
int64_t draw(int64_t count);

/* A suite is a named array of tests that ends with {0}. Tests differ in their function's type, so
 * each runner has its own struct for one, which starts with the name and then the function. */
// clang-format off
#define TEST(function) {#function, function}
// clang-format on
struct suite {
    const char *name;
    const void *tests;
};

struct selection {
    const char *const *names; /* of suites or tests; none selects all */
    int count;
    bool list_only;
};

/* Reads the arguments `[SUITE_OR_TEST...] [--list]`. Other options may follow the names. */
struct selection read_selection(int count, char **arguments);

struct runner {
    /* Both end with {0}. The second may be NULL, and its tests run only if they are named. */
    const struct suite *suites, *named_only;
    size_t test_size;
    /* Returns 0 if the test has passed. */
    int (*run)(const void *test);
    bool goes_on_after_failure;
};

/* Runs the selected tests in the suites' order, and prints "passed NAME" or "FAILED NAME" on the
 * first rank. Returns what the first failed test returned, or 0. An unknown name fails a check. */
int run_tests(const struct runner *runner, struct selection selection);

/* The runner for tests that take no argument. */
struct plain_test {
    const char *name;
    void (*run)(void);
};
void run_plain_tests(const struct suite *suites, struct selection selection);

#endif
