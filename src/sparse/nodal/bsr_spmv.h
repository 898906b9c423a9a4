/* A block sparse matrix packed for products with vectors. */
#ifndef HOIST_SPARSE_NODAL_BSR_SPMV_H
#define HOIST_SPARSE_NODAL_BSR_SPMV_H

#include "sparse/nodal/bsr.h"

struct bsr_packing {
    bool single;     /* doubles are rounded to floats */
    bool transposed; /* the operator is the transpose, not conjugated, and so are its weights */
};

/* An operator with `multiply`, whose weights are a block for each node, as in
 * gpu/kernels/nodal/bsr.h. It does not need m afterwards. Collective; takes and gives NULL after a
 * fault. */
struct linear_operator *bsr_pack(const struct bsr_matrix *m, struct bsr_packing packing);

/* For such an operator, the same as `multiply` with a product of zero. */
void bsr_weigh(const struct linear_operator *packed, const struct spmm_terms *terms);

#endif
