/* Kernels that compare a block of a square matrix with its mirror image across the diagonal. */
#ifndef HOIST_GPU_KERNELS_DENSE_ASYMMETRY_H
#define HOIST_GPU_KERNELS_DENSE_ASYMMETRY_H

#include <stdint.h>

#define ASYMMETRY_KERNELS(EACH)                                                                    \
    EACH(diagonal_magnitudes)                                                                      \
    EACH(row_magnitudes)                                                                           \
    EACH(row_asymmetries)

/* A warp covers a patch of this shape, so that it reads runs of consecutive entries from both the
 * block and its mirror image. */
enum { PATCH_ROWS = 8, PATCH_COLUMNS = 4 };

/* The low bits of an asymmetry key, which hold the complement of the column. The others are those
 * of the asymmetry as a double. So the largest key has the largest asymmetry, or NaN, and among
 * equals the first column. */
#define KEY_COLUMN_BITS INT64_C(0xffffffff)

/* `block` is the `rows` by `columns` part of A whose corner is (first_row, first_column), and
 * `mirror` the `columns` by `rows` part whose corner is (first_column, first_row). `maxima` and
 * `roots` have an element for each row of A. The kernels raise maxima[i] to:
 *
 *   diagonal_magnitudes   the bits of |a_ii|. Items are the block's columns; `mirror` is not read.
 *   row_magnitudes        the bits of |a_ij|, over both parts.
 *   row_asymmetries       the key of |a_ij - conj(a_ji)| / (roots[i] roots[j]), for j <= i, unless
 *                         the difference is at most `negligible`; of NaN if either is not finite.
 *
 * The items of the last two are the block's entries, padded to whole patches. An entry that is not
 * finite has the magnitude 0. */
struct mirrored_args {
    const void *block, *mirror;
    const double *roots;
    int64_t *maxima;
    int64_t n, rows, columns, first_row, first_column, leading, mirror_leading;
    double negligible;
};
#define diagonal_magnitudes_args mirrored_args
#define row_magnitudes_args mirrored_args
#define row_asymmetries_args mirrored_args

#endif
