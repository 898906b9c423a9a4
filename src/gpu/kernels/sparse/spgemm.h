/* The kernels for the product of two sparse matrices. */
#ifndef HOIST_GPU_KERNELS_SPARSE_SPGEMM_H
#define HOIST_GPU_KERNELS_SPARSE_SPGEMM_H

#include "gpu/kernels/sparse/csr.h"

#define SPGEMM_KERNELS(EACH, ROWS, SUM, CUSTOM) CUSTOM(spgemm) CUSTOM(spgemm_long_rows)

/* The largest hash table, and the most columns of a bitmap, that shared memory holds. */
enum { SHARED_SLOTS = 2048, SHARED_COLUMNS = 1 << 17 };
enum { FEWEST_LANES = 2 };

/* Rows of C = A B. The rows of B from `split` on are in `b_tail`; zeros of A are skipped. Items are
 * the rows in `list`, or all rows. Without c.columns a row's length goes to c.starts; with them the
 * row is filled. A row that is too much for a launch is appended to `overflow`.
 *
 * In `spgemm` a group of `lanes` threads gathers a row in a hash table of `slots`, both powers of
 * two, with at least FEWEST_LANES on a GPU. It takes rows of A up to the length `longest`.
 *
 * In spgemm_long_rows a thread block marks a row's columns in a bitmap of `words`, and gives them
 * sorted. Without `overflow` the blocks are as large as they can be, and take any row. A bitmap
 * that is not in shared memory needs `bitmaps`, with 2 * words for each of `bitmap_count`. */
struct spgemm_args {
    struct csr a, b, b_tail, c;
    const int32_t *list;
    int32_t *overflow;
    int64_t *overflow_count;
    int32_t *bitmaps;
    int64_t n, split, slots, longest, words, bitmap_count;
    int lanes;
    bool sorted;
};
#define spgemm_long_rows_args spgemm_args

#endif
