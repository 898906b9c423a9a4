/* Judges the solution of a dense system by its residual, recomputed from the original A. */
#ifndef HOIST_CLI_SOLVE_ACCURACY_H
#define HOIST_CLI_SOLVE_ACCURACY_H

#include "solve/dense_system.h"

/* The largest `error` of a solution that counts as accurate. */
#define ERROR_LIMIT 1e-6

/* Of one column, with r = b - A x. */
struct accuracy {
    int64_t column;    /* from 0 */
    double residual;   /* |r| / |b| */
    double optimality; /* |A^H r| / (|A| |b|) if A is tall, and otherwise 0 */
    /* The one of those two that should vanish or, if larger, the rounding error in computing it.
     * Infinite if x is not finite. */
    double error;
};

/* Finds the column with the largest error. Collective. */
bool measure_accuracy(const struct problem *problem, const struct dense_system *system,
                      struct accuracy *worst, struct failure *failure);

#endif
