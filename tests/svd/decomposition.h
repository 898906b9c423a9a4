/* A call of hoist_svd on a whole matrix, and the tests that its result must pass. */
#ifndef HOIST_TESTS_SVD_DECOMPOSITION_H
#define HOIST_TESTS_SVD_DECOMPOSITION_H

#include "held.h"

/* How many left and right vectors are asked for. NO_MATRIX passes NULL. */
struct wanted {
    int64_t left, right;
};
enum { NO_MATRIX = -1 };

struct decomposition {
    hoist_type type;
    struct whole a, u, vh;
    double *values;
};

/* A is rounded to the type and so stored, and U and V^H are stored at random. Checks that A is left
 * as it was, and that all ranks have the same descending values. */
struct decomposition decompose(hoist_context *context, hoist_type type, struct whole a,
                               enum storage storage, struct wanted wanted);

/* The vectors that are there are orthonormal, and fit A and the values to rounding error. */
void judge(struct decomposition given);

/* The values differ from `exact` by a few roundings of the largest. */
void judge_values(struct decomposition d, const double *exact);

/* A matrix with these singular values and random vectors. */
struct whole with_values(int64_t m, int64_t n, hoist_type type, const double *values);

#endif
