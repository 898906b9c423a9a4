/* What the host learns of a sparse matrix's rows, and gives back. All calls are collective. */
#ifndef HOIST_SPARSE_MODES_ROWS_H
#define HOIST_SPARSE_MODES_ROWS_H

#include "gpu/kernels/sparse/modes.h"
#include "sparse/matrix/properties.h"

/* The size of each of this owner's rows, in host memory; see struct size_rows_args. NULL on all
 * owners after a fault. */
struct row_size *rows_measure(const struct sparse_matrix *m, const void *weights, double negligible,
                              struct scope *scope);

/* A vector on the device with these real entries. */
void *rows_upload(const struct vector_space *space, const double *entries, struct scope *scope);

/* The median of the positive numbers, to a factor of 2, or 1 if there are none. Those far above the
 * lowest percentile do not count, as penalties must not. */
double rows_typical(const struct vector_space *space, const double *numbers);

double owners_largest(const struct owners *owners, double value);

/* (M + M^H) / 2, packed, if M is Hermitian but for rounding. Otherwise NULL, with a row that is not
 * in *row, in the owners' numbering; after a fault that is -1. */
struct sparse_matrix *rows_hermitian_part(struct sparse_matrix *m, int64_t *row);

#endif
