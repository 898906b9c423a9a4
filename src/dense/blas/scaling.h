/* Entrywise updates of the work matrix, and the scaling that keeps a factorization in range. */
#ifndef HOIST_DENSE_BLAS_SCALING_H
#define HOIST_DENSE_BLAS_SCALING_H

#include "dense/workspace/workspace.h"

/* block_update for this owner's part of a resident matrix, on the main queue. places[1].shift says
 * how far right of the diagonal the matrix's corner lies. */
void tiles_update(struct dense_workspace *ws, const struct tiles *t, struct region_args args);

/* Multiplies a region of a resident matrix by 2^exponent, in time for both queues. */
void rescale(struct dense_workspace *ws, const struct tiles *t, enum region region, int exponent);

/* The same on and above the diagonal of the window that starts at column `left`, on the main queue.
 */
void rescale_upper(struct dense_workspace *ws, const struct tiles *window, int64_t left,
                   int exponent);

/* Looks at a region of the target, and finds the even power of two to divide it by so that a
 * factorization, which may form `squares`, stays in range. That is 0 unless the largest entry is
 * extreme, and never more than is needed, which would push small entries out of range.
 *
 * Collective on the owners. Returns false after a fault, such as an entry that is not finite; the
 * message then has the matrix's `name`. */
bool find_scaling(struct dense_workspace *ws, enum region region, bool squares, const char *name,
                  int *exponent);

#endif
