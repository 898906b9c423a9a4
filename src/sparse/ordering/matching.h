/* A permutation of a square matrix's rows that puts large entries on its diagonal. */
#ifndef HOIST_SPARSE_ORDERING_MATCHING_H
#define HOIST_SPARSE_ORDERING_MATCHING_H

#include "gpu/gpu.h"

/* Rows in host memory, without repeats. `sizes` holds the base-2 logarithm of each entry's modulus,
 * which is finite. */
struct weighted_rows {
    int32_t n;
    const int64_t *starts;
    const int32_t *columns;
    const float *sizes;
};

/* Fills the permutation `targets`, so that the entries (i, targets[i]) have the largest product.
 * Where the exact search would take much more than linear time, each entry is instead within 9%
 * of the largest of its row, under one scaling of the columns.
 * Returns -1 or, if the matrix is structurally singular, a row that a maximum matching leaves out;
 * such rows get the columns that are left. A lack of memory sets the fault. */
int32_t match_rows(const struct weighted_rows *rows, int32_t *targets, struct fault *fault);

#endif
