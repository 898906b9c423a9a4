/* A distributed matrix in block sparse row (BSR) form: the graph of its nodes, and a dense block
 * for each of the graph's entries. Multigrid sets up on this form, and applies the packed one of
 * bsr_spmv.h.
 *
 * A graph is a sparse matrix of floats whose values do not matter. So patterns, halos and symbolic
 * products are those of sparse matrices, with one entry for a whole block.
 *
 * Functions that return a matrix are collective. After a fault, or given a NULL one, they return
 * NULL on all owners. */
#ifndef HOIST_SPARSE_NODAL_BSR_H
#define HOIST_SPARSE_NODAL_BSR_H

#include "gpu/kernels/nodal/bsr.h"
#include "sparse/matrix/matrix.h"

struct bsr_matrix {
    struct scope scope;
    struct owners *owners;
    struct sparse_matrix *graph;
    hoist_type type;
    int height, width;   /* of a block */
    int64_t nodes;       /* this owner's block rows */
    struct csr csr;      /* the graph's starts and columns, with the blocks */
    int32_t *entry_rows; /* the row of each entry */
};

static inline struct numbering numbering_of(const struct halo *halo)
{
    return (struct numbering){halo->first, halo->owned, halo->ghosts};
}

/* Takes over the graph, and leaves the blocks to be filled in. */
struct bsr_matrix *bsr_create(struct sparse_matrix *graph, hoist_type type, int height, int width);
void bsr_destroy(struct bsr_matrix *m);

/* The graph of the nodes of `block` rows, which must not straddle owners. */
struct sparse_matrix *bsr_graph_of(const struct sparse_matrix *a, int block);

/* Takes over that graph. */
struct bsr_matrix *bsr_from_sparse(const struct sparse_matrix *a, struct sparse_matrix *graph,
                                   int block);

/* The CSR form of a square matrix, with the zeros in its blocks. */
struct sparse_matrix *bsr_to_sparse(const struct bsr_matrix *m);

/* A new partition, with `rows` for every `per` of a given one's. NULL after a fault. */
struct partition *partition_scaled(struct owners *owners, const struct partition *partition,
                                   int rows, int per);

/* Given `size` scalars for each of a halo's own nodes, returns them followed by those of its
 * ghosts, in `scope`; with no ghosts that may be `own` itself. Collective. */
const void *bsr_extend(const struct halo *halo, hoist_type type, const void *own, int64_t size,
                       struct scope *scope);

/* C = A B, or NULL without a fault if it would have over `most` blocks on all owners together.
 * With `wanted`, the rows that are empty in that matrix are left zero. */
struct bsr_matrix *bsr_multiply(const struct bsr_matrix *a, const struct bsr_matrix *b,
                                const struct bsr_matrix *wanted, int64_t most);

/* The blocks of A B on B's own pattern, into `values`. Collective. */
void bsr_multiply_on_pattern(const struct bsr_matrix *a, const struct bsr_matrix *b, void *values);

struct bsr_matrix *bsr_transpose(const struct bsr_matrix *a, bool conjugates);

#endif
