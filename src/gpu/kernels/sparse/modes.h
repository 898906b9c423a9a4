/* Kernels for sparse Hermitian pencils. Items are rows. */
#ifndef HOIST_GPU_KERNELS_SPARSE_MODES_H
#define HOIST_GPU_KERNELS_SPARSE_MODES_H

#include "gpu/kernels/sparse/csr.h"

#define MODES_KERNELS(EACH, ROWS, SUM, CUSTOM)                                                     \
    EACH(add_rows)                                                                                 \
    EACH(size_rows)                                                                                \
    ROWS(compensated_spmv)

/* C = of_a A + of_b B, for sorted rows. Ghost g of A is C's column a_ghosts[g], and likewise for B.
 * Without c.values it writes the rows' lengths to c.starts. With them it fills the values and, if
 * they are given, the columns. Sums of zero are left out, unless it `keeps_zeros`. */
struct add_rows_args {
    struct csr a, b, c;
    const int32_t *a_ghosts, *b_ghosts;
    int64_t n;
    double of_a, of_b;
    bool keeps_zeros;
};

struct row_size {
    double diagonal; /* its real part */
    double others;   /* the sum of the other entries' magnitudes */
    double largest;  /* of |a_ij| |weights_j|, among the entries that are above `negligible` */
};

/* The weights continue in `ghosts`. Without them they are 1. */
struct size_rows_args {
    struct csr m;
    const void *weights, *ghosts;
    struct row_size *sizes;
    int64_t n;
    double negligible;
};

/* y = A x, summed as if in twice double precision, and bound_i = (|A| |x|)_i x_i / |x_i|. So
 * x^H y is free of cancellation within rows, and x^H bound = |x|^T |A| |x|. */
struct compensated_spmv_args {
    struct csr m;
    const void *x, *ghosts;
    void *y, *bound;
    int64_t n;
    int lanes;
};

#endif
