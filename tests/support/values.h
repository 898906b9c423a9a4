/* Tests compute in double complex, and convert to and from the four scalar types. */
#ifndef HOIST_TESTS_VALUES_H
#define HOIST_TESTS_VALUES_H

#include "harness.h"

#include <complex.h>
#include <hoist/base.h>

typedef double complex value;

/* These two return scratch memory. Every type holds the random entries exactly. */
value *random_vector(int64_t n, hoist_type type);
void *to_type(hoist_type type, const value *x, int64_t count);
void from_type(hoist_type type, const void *array, value *x, int64_t count);

#endif
