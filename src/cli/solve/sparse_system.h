/* A square system with a sparse A. Calls are collective unless they say otherwise. */
#ifndef HOIST_CLI_SOLVE_SPARSE_SYSTEM_H
#define HOIST_CLI_SOLVE_SPARSE_SYSTEM_H

#include "files/dense_rows.h"
#include "solve/problem.h"

#include <hoist/matrix.h>

struct sparse_system {
    MPI_Comm comm;
    const char *path; /* of A */
    hoist_matrix *a;
    int a_parts;                  /* doubles in a value of A */
    struct dense_rows b;          /* complex if either file is; the solution takes its place */
    struct dense_rows row_scales; /* the largest magnitude in each row of A, or 1 if that is 0 */
    /* Scratch: three vectors of A's type. */
    struct dense_rows work;
};

/* Reads the entries, unless the headers show that they will not fit. Without a file, B is A times
 * the vector of ones. The system is to be freed also if this fails. */
bool sparse_system_read(struct sparse_system *system, struct problem *problem,
                        struct failure *failure);

/* The systems of A's type that one column of B makes: two if only B is complex. */
static inline int sparse_system_parts(const struct sparse_system *system)
{
    return system->b.parts / system->a_parts;
}

/* Copies a part of a column of B into a vector of A's type. Not collective. */
void sparse_system_get(const struct sparse_system *system, int64_t column, int part, double *b);

/* This rank's sums of squares, in a type whose range holds the square of any double. */
struct residual_sums {
    long double residual, rhs;
    long double scaled_residual, scaled_rhs; /* with each row over its scale */
};

/* Replaces that part by its solution x, and adds to the sums. It uses the last scratch vector. */
bool sparse_system_put(const struct sparse_system *system, int64_t column, int part,
                       const double *x, struct residual_sums *sums, struct failure *failure);

struct residual {
    double relative; /* |b - A x| / |b| */
    double scaled;   /* the same with each row over its scale */
};

/* Of a column, from its sums. */
struct residual sparse_system_residual(const struct sparse_system *system,
                                       struct residual_sums sums);

void sparse_system_free(struct sparse_system *system);

#endif
