/* One eigenproblem of the benchmark, whose matrices are made from a formula whenever needed. */
#ifndef HOIST_BENCH_EIGEN_JOB_H
#define HOIST_BENCH_EIGEN_JOB_H

#include "require.h"

#include "dense/api/handle.h"

#include <hoist/eigen.h>

/* A matrix on the devices or, with an array, in the ranks' ordinary memory. */
struct matrix {
    hoist_dense *dense;
    void *array;
};

struct job {
    hoist_type type;
    int64_t n, vectors; /* the lowest so many, or 0 for values alone */
    bool generalized;
    hoist_context *context;
    struct matrix a, b, z;
    double *values;
};

/* matrices.c */

/* Zeros. In host memory each rank has a slab of columns. */
struct matrix matrix_create(const struct job *job, hoist_memory memory, int64_t columns);
void matrix_destroy(struct matrix *matrix);
/* Fills A and B: their lower triangles, or with `whole` all of them. */
void generate(const struct job *job, bool whole);

/* accuracy.c */

struct accuracy {
    double residual, orthogonality;
};

/* The ratios of a sample of the job's pairs. Overwrites A and B. */
struct accuracy measure_accuracy(const struct job *job);

/* vendor.c */

/* Solves for all vectors, which replace A, or for none. Returns the seconds that the routine took,
 * or a negative number if it does not take a problem this large. */
double time_vendor(const struct job *job);

#endif
