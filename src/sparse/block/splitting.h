/* A square matrix's rows and columns, divided into the blocks of gpu/kernels/sparse/saddle.h. Each
 * row stays on its owner. All calls are collective. */
#ifndef HOIST_SPARSE_BLOCK_SPLITTING_H
#define HOIST_SPARSE_BLOCK_SPLITTING_H

#include "gpu/kernels/sparse/saddle.h"
#include "sparse/matrix/matrix.h"

struct splitting {
    struct scope scope;
    const struct sparse_matrix *matrix;
    const double *fields; /* the caller's numbers, or NULL */
    double *labels;       /* with the ghosts */
    /* splitting_number fills in the rest. */
    struct partition *partitions[BLOCKS];
    struct vector_space spaces[BLOCKS];
    int64_t orders[BLOCKS];
    int32_t *rows[BLOCKS];
};

/* Leaves the labels to be filled in. */
struct splitting splitting_open(const struct sparse_matrix *matrix, const double *fields);
void splitting_close(struct splitting *splitting);

/* Fetches the ghosts' labels. */
void splitting_share_labels(const struct splitting *splitting);

/* Numbers the rows within their blocks. Returns false after a fault. */
bool splitting_number(struct splitting *splitting);

/* A block of the matrix, with `left`, `right`, `factor` and `lifts` as in struct
 * block_entries_args. A factor of 0 stands for 1. */
struct block_request {
    enum saddle_block rows, columns;
    const void *left, *right;
    double factor;
    bool lifts;
};
struct sparse_matrix *splitting_extract(const struct splitting *splitting,
                                        struct block_request request);

/* Copies a block's rows of x to `part`. The entries are of `type`. Not collective. */
void splitting_restrict(const struct splitting *splitting, enum saddle_block block, hoist_type type,
                        void *part, const void *x);

#endif
