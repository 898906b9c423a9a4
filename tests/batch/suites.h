/* The tests of test_batch, which run on a queue and without MPI. */
#ifndef HOIST_TESTS_BATCH_SUITES_H
#define HOIST_TESTS_BATCH_SUITES_H

#include "problem.h"

/* A test runs once, or once for each type and each routine of a set. */
struct queue_test {
    const char *name;
    void (*once)(hoist_queue *queue);
    void (*each)(hoist_queue *queue, enum routine routine, hoist_type type);
    unsigned routines;
};
// clang-format off
#define ONCE(name) {#name, name, NULL, 0}
#define EACH(name, routines) {#name, NULL, name, routines}
// clang-format on

/* Each list ends with zeros. */
extern const struct queue_test sweep_tests[], failure_tests[], matrix_tests[], bit_tests[],
    extent_tests[], resource_tests[], misuse_tests[], queue_tests[], arithmetic_tests[],
    threshold_tests[];

/* The job's options and then `more`, valid until the next call. */
const char *queue_options(const char *more);
/* On the first device, with those options. */
hoist_queue *open_queue(const char *more);

#endif
