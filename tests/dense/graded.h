/* Systems with a known solution, one of whose pivots is subnormal. */
#ifndef HOIST_TESTS_GRADED_H
#define HOIST_TESTS_GRADED_H

#include "held.h"

/* What is made tiny: a column, a row, or both of a Hermitian definite matrix. */
enum grading { TINY_COLUMN, TINY_ROW, TINY_BOTH };
enum form { FULL, LOWER_ONLY, UPPER_ONLY };

/* a x = b, where x is `plain` with row k divided by `unit`, and the others by `others`. */
struct graded {
    hoist_type type;
    struct whole a, b, plain;
    int64_t k;
    double unit, others;
};

/* a is m by n, and diagonally dominant but for the scale of its row or column k. */
struct graded graded_system(hoist_type type, int64_t m, int64_t n, int64_t k, int64_t sides,
                            enum grading grading, enum form form);

/* Checks each entry of the solution, in the top rows of x, relative to its own scale. */
void check_graded(const struct graded *g, struct whole x);

#endif
