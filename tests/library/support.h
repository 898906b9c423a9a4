/* Checks, test matrices, and a fixture that puts one into Hoist and judges results without it. */
#ifndef HOIST_TESTS_SUPPORT_H
#define HOIST_TESTS_SUPPORT_H

#include "dist/context/context.h"

#include <complex.h>
#include <hoist/hoist.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef double complex value;

/* A failed check prints the latest `describe`, and ends the job. */
PRINTF_LIKE(1) void describe(const char *format, ...);
_Noreturn PRINTF_LIKE(3) void fail_check(const char *file, int line, const char *format, ...);

#define CHECK(condition) ((condition) ? (void)0 : fail_check(__FILE__, __LINE__, "%s", #condition))
#define OK(call) check_status(__FILE__, __LINE__, call, HOIST_OK, "")
#define FAILS(call, status, words) check_status(__FILE__, __LINE__, call, status, words)
/* Written so that NaN fails. */
#define AT_MOST(got, limit) check_limit(__FILE__, __LINE__, #got, (double)(got), (double)(limit))
#define COUNT(array) (int)(sizeof(array) / sizeof *(array))

void check_status(const char *file, int line, hoist_status got, hoist_status wanted,
                  const char *words);
void check_limit(const char *file, int line, const char *name, double got, double limit);

/* Zeroed memory that lasts until the running test ends. */
void *scratch(int64_t count, size_t size);
void free_scratch(void);

/* Seeded, and the same on every rank; in [-1, 1). */
void seed(uint64_t number);
double uniform(void);
value *random_vector(int64_t n, hoist_type type);

/* A whole matrix, which every rank holds. Rows are added in order. */
struct model {
    int64_t n, rows, *starts, *columns;
    value *values;
};

struct model model_new(int64_t n, int64_t most_entries);
void model_add(struct model *m, int64_t column, value entry);
void model_end_row(struct model *m);
void model_scale(struct model *m, double factor);
value *model_apply(const struct model *m, hoist_transpose transpose, const value *x);
double norm(const value *x, int64_t n);
double distance(const value *x, const value *y, int64_t n);

/* Seven points on side^3 cells. `wall` is the weight of a wall face: 1 for Dirichlet, 0 for
 * Neumann. `wind` adds upwind convection, `twist` makes it complex Hermitian, `shift` moves the
 * diagonal. */
struct grid {
    int64_t side;
    double wall, wind, twist, shift;
};
struct model model_grid(struct grid grid);
/* A benchmark problem, by name. */
struct model model_problem(const char *name, int64_t side);

enum distribution { EVEN, FIRST_EMPTY, MIDDLE_EMPTY, LAST_EMPTY, ALL_BUT_ONE_EMPTY, DISTRIBUTIONS };

/* Set the leading fields, then call fixture_open. */
struct fixture {
    hoist_context *context;
    struct model model;
    hoist_type type;
    enum distribution distribution;
    int block; /* ranks hold whole blocks; 0 means 1 */
    int64_t first, rows;
    hoist_matrix *matrix;
};

/* Deals the rows, and rounds the model's entries to the type. */
void fixture_deal(struct fixture *f);
hoist_csr fixture_csr(const struct fixture *f);
/* Deals, and creates the matrix. */
void fixture_open(struct fixture *f);
void fixture_close(struct fixture *f);

void *to_type(hoist_type type, const value *x, int64_t count);
void from_type(hoist_type type, const void *array, value *x, int64_t count);
/* This rank's part of a whole vector, in the fixture's type, and back. */
void *fixture_part(const struct fixture *f, const value *x);
value *fixture_whole(const struct fixture *f, const void *part);

struct outcome {
    hoist_result result;
    value *x;
    double residual; /* |b - A x| / |b|, by the model */
};

/* `guess` may be NULL, and then x goes in as NaN. */
struct outcome fixture_run(const struct fixture *f, hoist_solver *solver, hoist_transpose transpose,
                           const value *b, const value *guess);
/* With a solver of its own. */
PRINTF_LIKE(3)
struct outcome fixture_solve(const struct fixture *f, const value *b, const char *options, ...);

hoist_counters counters_of(const hoist_context *context);
int64_t sum_over_ranks(const hoist_context *context, int64_t own);

/* The options that the job's contexts get, then `more`. */
const char *context_options(const char *more);

/* Each suite gets the job's context. */
struct test {
    const char *name;
    void (*run)(hoist_context *context);
};
#define TEST(name)                                                                                 \
    {                                                                                              \
#name, name                                                                                \
    }
/* Each program has a list of these; it and each list of tests end with zeros. */
struct suite {
    const char *name;
    const struct test *tests;
};
extern const struct suite suites[];

#endif
