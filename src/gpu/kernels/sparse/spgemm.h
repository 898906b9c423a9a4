/* The kernel for the product of two sparse matrices. */
#ifndef HOIST_GPU_KERNELS_SPARSE_SPGEMM_H
#define HOIST_GPU_KERNELS_SPARSE_SPGEMM_H

#include "gpu/kernels/sparse/csr.h"

#define SPGEMM_KERNELS(EACH, ROWS, SUM, CUSTOM) CUSTOM(spgemm)

/* Larger tables do not fit in shared memory, and come from the caller. */
enum { SHARED_SLOTS = 2048 };
enum { FEWEST_LANES = 2 };

/* Rows of C = A B. The rows of B from `split` on are in `b_tail`; zeros of A are skipped.
 *
 * A group of `lanes` threads gathers a row in a hash table of `slots`, both powers of two, with at
 * least FEWEST_LANES on a GPU. Without c.columns it writes the row's length to c.starts; with them
 * it fills the row. A row that does not fit is appended to `overflow`. Items are the rows in
 * `list`, or all rows. A large table needs `table_columns` and `table_values`, with room for
 * `tables` of them. */
struct spgemm_args {
    struct csr a, b, b_tail, c;
    const int32_t *list;
    int32_t *overflow;
    int64_t *overflow_count;
    int32_t *table_columns;
    void *table_values;
    int64_t n, split, slots, tables;
    int lanes;
    bool sorted;
};

#endif
