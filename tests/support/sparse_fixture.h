/* Distributes a test matrix's rows over the ranks, creates it in Hoist, and solves with it. */
#ifndef HOIST_TESTS_SPARSE_FIXTURE_H
#define HOIST_TESTS_SPARSE_FIXTURE_H

#include "core/fault.h"
#include "models.h"

#include <hoist/solver.h>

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

/* Distributes the rows, and rounds the model's entries to the type. */
void fixture_distribute(struct fixture *f);
hoist_csr fixture_csr(const struct fixture *f);
/* Distributes the rows, and creates the matrix. */
void fixture_open(struct fixture *f);
void fixture_close(struct fixture *f);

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

#endif
