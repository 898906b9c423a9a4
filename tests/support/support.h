/* What tests of the library include: the harness, checks of Hoist's statuses, sparse test matrices,
 * and the runner for tests that take a context. */
#ifndef HOIST_TESTS_SUPPORT_H
#define HOIST_TESTS_SUPPORT_H

#include "dist/context/context.h"
#include "sparse_fixture.h"

#include <hoist/hoist.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OK(call) check_status(__FILE__, __LINE__, call, HOIST_OK, "")
/* The message must contain `words`. */
#define FAILS(call, status, words) check_status(__FILE__, __LINE__, call, status, words)

void check_status(const char *file, int line, hoist_status got, hoist_status wanted,
                  const char *words);

hoist_counters counters_of(const hoist_context *context);
int64_t sum_over_ranks(const hoist_context *context, int64_t own);

/* Gets the job's context, and must give back all device memory that it takes. */
struct test {
    const char *name;
    void (*run)(hoist_context *context);
};

/* A program that has no main of its own defines this, and context_runner.c runs it. */
extern const struct suite suites[];

/* The options of the job's context, then `more`. */
const char *context_options(const char *more);

#endif
