/* The eigenpairs that have been found. Their vectors are orthonormal in the pencil's metric. */
#ifndef HOIST_SPARSE_MODES_LOCKED_H
#define HOIST_SPARSE_MODES_LOCKED_H

#include "sparse/modes/pencil.h"

struct mode {
    double value;
    double rounding; /* about the most that rounding in A, B and the vector could move it */
    double mass;     /* |x^H B x| */
    int64_t column;
    bool wanted;
};

struct locked {
    struct scope scope;
    int64_t capacity;
    struct columns vectors; /* in the order in which they came */
    struct mode *modes;     /* ascending */
};

/* Makes room for `more` pairs. Collective; false after a fault. */
bool locked_reserve(struct locked *locked, const struct column_space *space, int64_t more);

/* Adds a copy of x. Not collective. */
void locked_add(struct locked *locked, const struct column_space *space, struct mode mode,
                const void *x);

/* The number of values below x. */
int64_t locked_below(const struct locked *locked, double x);

/* The Rayleigh quotient of a vector. `work` has two columns. Collective; NaN after a fault. */
struct mode measure_mode(const struct pencil *pencil, const void *x, struct columns work);

/* Eigenvalues that are closer to the mode than this cannot be told from it by counting. */
double mode_margin(const struct pencil *pencil, const struct mode *mode);

#endif
