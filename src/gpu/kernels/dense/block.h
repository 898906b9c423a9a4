/* Kernels on a local block of a dense matrix, stored by columns: copies, row swaps, scaling, norms,
 * and the steps of the factorizations that no BLAS has. Items are a block's entries unless
 * stated. */
#ifndef HOIST_GPU_KERNELS_DENSE_BLOCK_H
#define HOIST_GPU_KERNELS_DENSE_BLOCK_H

#include "core/scalar.h"
#include "gpu/kernels/common/encodings.h"
#include "gpu/kernels/dense/asymmetry.h"
#include "gpu/kernels/dense/region.h"

#define BLOCK_KERNELS(EACH, THREAD_BLOCK)                                                          \
    EACH(copy_entries)                                                                             \
    THREAD_BLOCK(permute_rows)                                                                     \
    EACH(update_entries)                                                                           \
    EACH(add_triangles)                                                                            \
    EACH(largest_entry)                                                                            \
    ASYMMETRY_KERNELS(EACH)                                                                        \
    EACH(line_sums)                                                                                \
    EACH(mark_zero_diagonal)                                                                       \
    EACH(flag_subnormal_diagonal)                                                                  \
    EACH(divide_by_diagonal)                                                                       \
    EACH(column_exponents)                                                                         \
    EACH(scale_columns_up)                                                                         \
    EACH(scale_columns_down)                                                                       \
    EACH(explicit_reflectors)                                                                      \
    EACH(reflector_diagonal)                                                                       \
    EACH(signed_lu_step)                                                                           \
    EACH(signed_lu_finish)

/* to(to_lists[0][i], to_lists[1][j]) = from(from_lists[0][i], from_lists[1][j]) for i below `rows`.
 * A NULL list is 0, 1, 2, ... Strides are in elements, so a transpose is a swap of strides. */
struct copy_entries_args {
    void *to;
    const void *from;
    const int64_t *to_lists[2], *from_lists[2];
    int64_t n, rows, to_strides[2], from_strides[2];
    bool conjugate;
};

/* Gives each of the `count` rows from `top` on the entry of row top + from[k]. If that lies below
 * them, it gets that of row top + back[k] in turn, so it is fetched from memory once. An item
 * takes every nth of the `columns`, and `count` entries take at most PERMUTED_BYTES. */
enum { PERMUTED_BYTES = 32 << 10 };

struct permute_rows_args {
    void *top;
    const int64_t *from, *back;
    int64_t n, columns, count, leading;
};

/* On the entries whose global row and column are in the region:
 *
 * update_entries sets a = 2^exponent (factor a + added) + constant I. `added` may be NULL, and a
 * factor of 0 leaves a unread. With `real_diagonal`, the diagonal's imaginary part becomes 0.
 *
 * largest_entry, whose items each take a strided share of the entries, raises *largest to the bits
 * of max |a_ij| or, `by_parts`, of the largest real or imaginary part. These bits order NaN above
 * infinity. */
struct region_args {
    void *a;
    const void *added;
    int64_t *largest;
    int64_t n, rows, columns, leading, added_leading;
    struct index_map places[2];
    struct number factor;
    double constant;
    enum region region;
    int exponent;
    bool real_diagonal, by_parts;
};
#define update_entries_args region_args
#define largest_entry_args region_args

/* Adds the lower triangles of squares that follow each other in `added` to those along a's
 * diagonal, and leaves that diagonal real if asked. */
struct add_triangles_args {
    void *a;
    const void *added;
    int64_t n, order, leading;
    bool real_diagonal;
};

/* The sums of 2^exponent |a_ij|, or of their squares, along lines, which are rows or columns. Each
 * line is split among `parts` items, and item t of line l writes sums[t + parts * l]. */
struct line_sums_args {
    const void *a;
    double *sums;
    int64_t n, parts, length, along, across;
    int exponent;
    bool squared;
};

/* Items are diagonal entries; zeros are marked as row first + i. */
struct mark_zero_diagonal_args {
    const void *a;
    int64_t *mark;
    int64_t n, leading, first;
};

/* These guard a trsm for a x = b, which multiplies by the diagonal's reciprocals and so overflows
 * on a subnormal one. Before it flag_subnormal_diagonal, whose items are b's entries, copies them
 * to `kept`, and sets *mark to `stamp` if an entry of the diagonal is subnormal. If so
 * divide_by_diagonal, whose items are b's columns, then solves again from `kept`, by division. */
struct subnormal_args {
    const void *a;
    void *b, *kept;
    int64_t *mark;
    int64_t n, order, down, across, leading, stamp;
    bool lower, conjugate;
};
#define flag_subnormal_diagonal_args subnormal_args
#define divide_by_diagonal_args subnormal_args

/* These guard an LU or a QR against underflow, by factoring A D for a diagonal D of powers of two.
 * Each column is split among `parts` items.
 *
 * column_exponents writes each column's largest exponent, shifted, and after the last whether the
 * square of any entry underflows; these words start as zeros. Only if one does, scale_columns_up
 * brings each column up to 2^ceiling, and scale_columns_down sets U = U D^-1, or the same for R. If
 * `info` is not NULL, it then gets the first zero pivot. */
struct column_scaling_args {
    void *a;
    int64_t *exponents;
    int32_t *info;
    int64_t n, parts, rows, columns, leading;
    int ceiling;
};
#define column_exponents_args column_scaling_args
#define scale_columns_up_args column_scaling_args
#define scale_columns_down_args column_scaling_args

/* explicit_reflectors copies reflectors from `a` to `v`: with `top`, the first rows get their ones
 * and zeros. A reflector whose tau is 0 becomes zero. reflector_diagonal, whose items are the
 * reflectors, turns the diagonal of V^H V, in `v`, into 1 / tau, or 1. Its real part is taken to be
 * |v|^2 / 2, so a reflector is unitary even if underflow spoiled the norm that tau came from. */
struct reflector_args {
    const void *a, *tau;
    void *v;
    int64_t n, rows, leading, v_leading;
    bool top;
};
#define explicit_reflectors_args reflector_args
#define reflector_diagonal_args reflector_args

/* Householder reconstruction, as LAPACK's orhr_col: turns the square top of a matrix Q with
 * orthonormal columns into Householder form, by the LU factorization Q - S = V U without pivoting,
 * where the signs S are chosen to keep each pivot at least one.
 *
 * signed_lu_step, whose items are the entries past row and column `step`, eliminates in q and
 * leaves the scaling for later. signed_lu_finish writes U, tau, and to `top` V below S R. */
struct signed_lu_args {
    void *q, *u, *top, *tau;
    const void *r;
    int64_t n, order, step, q_leading, r_leading, top_leading;
};
#define signed_lu_step_args signed_lu_args
#define signed_lu_finish_args signed_lu_args

#endif
