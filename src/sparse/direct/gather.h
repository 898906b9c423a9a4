/* Moves a square matrix and its vectors to the first owner, and back. With one owner nothing moves.
 * All calls are collective. */
#ifndef HOIST_SPARSE_DIRECT_GATHER_H
#define HOIST_SPARSE_DIRECT_GATHER_H

#include "sparse/matrix/matrix.h"

/* Identities between the two distributions; both NULL with one owner. */
struct gather {
    struct sparse_matrix *in, *out;
};

/* For matrices distributed like `model`. After a fault it can only be released. */
struct gather gather_create(const struct sparse_matrix *model, hoist_type type);
void gather_release(struct gather *gather);

/* A new reference to the whole matrix, in CSR form. */
struct sparse_matrix *gather_matrix(const struct gather *gather, struct sparse_matrix *matrix);

/* The same for a pattern, whose values are not read. */
struct sparse_matrix *gather_pattern(const struct gather *gather, struct sparse_matrix *pattern);

/* Copy `count` vectors of `space`, or of its whole length, that lie one after another. */
void gather_vectors(const struct gather *gather, const struct vector_space *space, int64_t count,
                    const void *parts, void *whole);
void scatter_vectors(const struct gather *gather, const struct vector_space *space, int64_t count,
                     const void *whole, void *parts);

#endif
