/* Passes over this rank's own part of a sub-matrix, in the caller's array. None is collective. */
#ifndef HOIST_SCALAPACK_LOCAL_H
#define HOIST_SCALAPACK_LOCAL_H

#include "job.h"

enum region { WHOLE_MATRIX, LOWER_TRIANGLE, BELOW_DIAGONAL, UPPER_TRIANGLE, ABOVE_DIAGONAL };

/* The triangle that UPLO names, without a unit diagonal. */
enum region named_triangle(const struct job *job);

bool are_finite(hoist_type type, const void *entries, int64_t count);

/* A region other than the whole needs a square sub-matrix. */
bool local_is_finite(const struct job *job, const struct operand *x, enum region region);

bool local_is_zero(const struct job *job, const struct operand *x);
void local_clear(const struct job *job, const struct operand *x);

#endif
