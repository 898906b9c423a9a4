/* The benchmark problems: seven-point stencils on n^3 cells of the unit cube, x fastest. */
#ifndef HOIST_BENCH_PROBLEMS_H
#define HOIST_BENCH_PROBLEMS_H

#include <stdbool.h>
#include <stdint.h>

enum problem_kind { POISSON, BUBBLES, ANISO, CONVECT, PROBLEM_KINDS };
enum { STENCIL = 7 };

struct problem {
    enum problem_kind kind;
    int64_t n;
    double drift; /* how far the bubbles have risen */
};

/* Sets the kind from its name, and returns whether there is such a problem. */
bool problem_named(const char *name, struct problem *problem);

/* Writes one row, in ascending columns, and returns its length. */
int problem_row(const struct problem *problem, int64_t row, int64_t columns[STENCIL],
                double values[STENCIL]);

/* Uniform in [-0.5, 0.5), and the same however the rows are distributed. */
double problem_rhs(int64_t row);

#endif
