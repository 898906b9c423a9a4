/* The matrices of bench_sparse: those of problems.h, and three that are no seven-point stencil on a
 * lexicographic grid. */
#ifndef HOIST_BENCH_SYSTEMS_H
#define HOIST_BENCH_SYSTEMS_H

#include "problems.h"

enum { LONGEST_ROW = 81, RIGID_MOTIONS = 6 };

struct system_kind {
    const char *name;
    enum problem_kind base;
    int block, longest; /* rows for each cell, and entries in a row */
    int (*row)(const struct problem *problem, int64_t row, int64_t *columns, double *values);
};

/* NULL if there is none of that name. */
const struct system_kind *system_named(const char *name);

/* One entry of a motion that strains no spring of `elastic`. */
double rigid_motion(const struct problem *problem, int motion, int64_t row);

#endif
