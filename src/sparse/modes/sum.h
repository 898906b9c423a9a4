/* Sums of square sparse matrices whose rows are distributed alike. The rules of matrix.h apply. */
#ifndef HOIST_SPARSE_MODES_SUM_H
#define HOIST_SPARSE_MODES_SUM_H

#include "sparse/matrix/matrix.h"

/* A matrix with an entry wherever A or B has one. Its values mean nothing. */
struct sparse_matrix *sparse_union(const struct sparse_matrix *a, const struct sparse_matrix *b);

/* of_a A + of_b B, without zeros. `pattern` holds the union of the two, and lends the sum its halo
 * and, if nothing cancels, its columns. */
struct sparse_matrix *sparse_add(double of_a, const struct sparse_matrix *a, double of_b,
                                 const struct sparse_matrix *b, struct sparse_matrix *pattern);

#endif
