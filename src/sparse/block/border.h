/* Extends a preconditioner to the few constraint rows that border its matrix. */
#ifndef HOIST_SPARSE_BLOCK_BORDER_H
#define HOIST_SPARSE_BLOCK_BORDER_H

#include "sparse/block/splitting.h"

/* `inner` acts on whole vectors, ignores the border's rows and gives zeros there. It belongs to
 * `applied`, which is the split matrix or its transpose; `transpose` is the other of the two, or
 * NULL if they are Hermitian. With `definite`, a positive definite `inner` gives such a result.
 * Takes over `inner`, which may be NULL after a fault. Collective. */
struct linear_operator *border_create(const struct splitting *splitting,
                                      const struct sparse_matrix *applied,
                                      const struct sparse_matrix *transpose,
                                      struct linear_operator *inner, bool definite);

#endif
