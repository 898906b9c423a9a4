/* Sends sparse rows along the links of a halo. All calls are collective; the result belongs to
 * `scope`, and is empty where nothing arrives or after a fault. */
#ifndef HOIST_SPARSE_MATRIX_REMOTE_ROWS_H
#define HOIST_SPARSE_MATRIX_REMOTE_ROWS_H

#include "sparse/matrix/matrix.h"

struct remote_rows {
    struct global_csr csr;
    int64_t entries;
};

/* The rows of b that stand for the ghosts of `halo`, in their order. */
struct remote_rows fetch_ghost_rows(const struct halo *halo, const struct sparse_matrix *b,
                                    struct scope *scope);

/* Values that take the place of a matrix's own: `size` scalars for each entry. */
struct block_values {
    void *values;
    hoist_type type;
    int size;
};

/* The same with such values. */
struct remote_rows fetch_ghost_blocks(const struct halo *halo, const struct sparse_matrix *b,
                                      struct block_values blocks, struct scope *scope);

/* Hands the ghost rows of a's local transpose to their owners. What arrives is a row for each entry
 * of the halo's sent_index. */
struct remote_rows return_ghost_rows(const struct sparse_matrix *a, struct csr transpose,
                                     struct scope *scope);

#endif
