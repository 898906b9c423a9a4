/* Dense matrices spread over the ranks, and products with them.
 *
 * Arrays are stored by columns. Rows and columns count from 0. All calls are collective, and their
 * matrices must share a context and a type. A matrix that is written must not overlap another
 * argument. Matrices of any layouts can be mixed; one that is not on the devices passes through
 * them a window of columns at a time if it is too large. What cannot fit at all gives
 * HOIST_ERROR_MEMORY, with the bytes needed, before anything is written. */
#ifndef HOIST_DENSE_H
#define HOIST_DENSE_H

#include <hoist/context.h>

typedef struct hoist_dense hoist_dense;

typedef enum hoist_side { HOIST_LEFT, HOIST_RIGHT } hoist_side;
typedef enum hoist_diagonal { HOIST_STORED_DIAGONAL, HOIST_UNIT_DIAGONAL } hoist_diagonal;

/* A block-cyclic matrix on the owners. */
typedef struct hoist_dense_shape {
    size_t size;
    int64_t rows, columns;
    int64_t block;               /* 0 takes the option `block`, or else 512 */
    int grid_rows, grid_columns; /* their product is the number of teams; 0 and 0 let Hoist pick */
} hoist_dense_shape;

/* Allocates a matrix of zeros on the devices. On failure *matrix is NULL. */
HOIST_API hoist_status hoist_dense_create(hoist_context *context, hoist_type type,
                                          const hoist_dense_shape *shape, hoist_dense **matrix);

typedef enum hoist_layout_kind {
    HOIST_BLOCK_CYCLIC, /* as ScaLAPACK has it */
    HOIST_ROW_SLABS,    /* each rank has `slab` whole rows, in rank order */
    HOIST_COLUMN_SLABS, /* each rank has `slab` whole columns, in rank order */
    HOIST_ONE_RANK      /* `root` has it all */
} hoist_layout_kind;

/* How the caller's arrays make up a matrix. `memory`, `leading`, `slab`, `grid_row` and
 * `grid_column` describe this rank; the other fields of its kind are the same on all. */
typedef struct hoist_layout {
    size_t size;
    hoist_layout_kind kind;
    hoist_memory memory;
    int64_t rows, columns;
    int64_t leading; /* elements from one local column to the next */
    int64_t slab;
    int root;
    /* HOIST_BLOCK_CYCLIC: */
    int grid_rows, grid_columns;
    int grid_row, grid_column;     /* -1 and -1 on a rank outside the grid */
    int source_row, source_column; /* where the first block lies */
    int64_t row_block, column_block;
    int64_t first_row, first_column; /* where the matrix starts in the distributed array */
} hoist_layout;

/* Makes a matrix of the caller's own arrays, which must outlive it; nothing is copied. `local` may
 * be NULL on a rank that holds nothing. On failure *matrix is NULL. */
HOIST_API hoist_status hoist_dense_wrap(hoist_context *context, hoist_type type,
                                        const hoist_layout *layout, void *local,
                                        hoist_dense **matrix);

/* A rectangle of a matrix. */
typedef struct hoist_range {
    int64_t first_row, first_column, rows, columns;
} hoist_range;

/* Makes a matrix that is a part of another, and keeps that one alive. On failure *view is NULL. */
HOIST_API hoist_status hoist_dense_view(hoist_dense *matrix, hoist_range range, hoist_dense **view);

/* NULL is allowed. */
HOIST_API hoist_status hoist_dense_destroy(hoist_dense *matrix);

/* Fill a rectangle from, or read it into, an array on the rank `root`. The other ranks' `memory`,
 * `array` and `leading` are not used. */
HOIST_API hoist_status hoist_dense_set(hoist_dense *matrix, hoist_range range, int root,
                                       hoist_memory memory, const void *array, int64_t leading);
HOIST_API hoist_status hoist_dense_get(const hoist_dense *matrix, hoist_range range, int root,
                                       hoist_memory memory, void *array, int64_t leading);

/* B = op(A), between any two layouts. */
HOIST_API hoist_status hoist_dense_copy(hoist_transpose op, const hoist_dense *a, hoist_dense *b);

/* C = alpha op(A) op(B) + beta C. alpha and beta point to host values of the matrices' type. With
 * beta = 0, C's old values are not used. */
HOIST_API hoist_status hoist_dense_multiply(hoist_transpose op_a, hoist_transpose op_b,
                                            const void *alpha, const hoist_dense *a,
                                            const hoist_dense *b, const void *beta, hoist_dense *c);

/* C = alpha op(A) op(A)^H + beta C, in one triangle of C; the other is left as it is. For complex
 * types op cannot be HOIST_TRANSPOSE. */
HOIST_API hoist_status hoist_dense_rank_update(hoist_triangle triangle, hoist_transpose op,
                                               double alpha, const hoist_dense *a, double beta,
                                               hoist_dense *c);

/* In the next two calls X^* is the `mirror` of X: HOIST_TRANSPOSE if the matrix of which one
 * triangle is named is symmetric, and HOIST_CONJUGATE_TRANSPOSE if it is Hermitian. The other
 * triangle is not used, nor the imaginary parts on a Hermitian diagonal.
 *
 * C = alpha A B + beta C or, from the right, alpha B A + beta C, where A = A^*. */
HOIST_API hoist_status hoist_dense_multiply_symmetric(hoist_side side, hoist_triangle triangle,
                                                      hoist_transpose mirror, const void *alpha,
                                                      const hoist_dense *a, const hoist_dense *b,
                                                      const void *beta, hoist_dense *c);

/* C = P + P^* + beta C in one triangle of C, for P = alpha op(A) op(B)^*. If `b` is NULL,
 * C = alpha op(A) op(A)^* + beta C. For complex types op is HOIST_NO_TRANSPOSE or the mirror. A
 * Hermitian C needs a real beta and, without `b`, a real alpha. */
HOIST_API hoist_status hoist_dense_update_symmetric(hoist_triangle triangle, hoist_transpose mirror,
                                                    hoist_transpose op, const void *alpha,
                                                    const hoist_dense *a, const hoist_dense *b,
                                                    const void *beta, hoist_dense *c);

/* B = alpha op(A) B or, from the right, alpha B op(A). Only the named triangle of A is used. */
HOIST_API hoist_status hoist_dense_multiply_triangular(hoist_side side, hoist_triangle triangle,
                                                       hoist_transpose op, hoist_diagonal diagonal,
                                                       const void *alpha, const hoist_dense *a,
                                                       hoist_dense *b);

/* Replaces B by the solution of op(A) X = alpha B or, from the right, of X op(A) = alpha B. Only
 * the named triangle of A is used. */
HOIST_API hoist_status hoist_dense_solve_triangular(hoist_side side, hoist_triangle triangle,
                                                    hoist_transpose op, hoist_diagonal diagonal,
                                                    const void *alpha, const hoist_dense *a,
                                                    hoist_dense *b);

/* Replaces the named triangle of A by its inverse. *info, on every rank, is 0 or the position from
 * 1 of the first zero on the diagonal, and then A is unchanged. */
HOIST_API hoist_status hoist_dense_invert_triangular(hoist_triangle triangle,
                                                     hoist_diagonal diagonal, hoist_dense *a,
                                                     int64_t *info);

typedef enum hoist_norm {
    HOIST_NORM_MAX,      /* the largest magnitude */
    HOIST_NORM_ONE,      /* the largest column sum */
    HOIST_NORM_INFINITY, /* the largest row sum */
    HOIST_NORM_FROBENIUS
} hoist_norm;

/* A matrix that holds NaN has the norm NaN. */
HOIST_API hoist_status hoist_dense_norm(hoist_norm norm, const hoist_dense *a, double *value);

/* How far a square matrix is from symmetric or, if complex, Hermitian: the largest
 *
 *     |a_ij - conj(a_ji)| / sqrt(s_i s_j)
 *
 * to six digits. The scale s_i is the largest magnitude in row i. If `definite` is not 0, as for a
 * matrix that should be positive definite, it is |a_ii| unless that is 0. A difference of at most
 * `noise` times the largest scale counts as none; 0 <= noise < 1.
 *
 * *row >= *column name the entry, and both are 0 if *value is. Either pointer may be NULL. If an
 * entry or its mirror image is NaN or infinite, *value is NaN and that entry is named. */
HOIST_API hoist_status hoist_dense_asymmetry(const hoist_dense *a, int definite, double noise,
                                             double *value, int64_t *row, int64_t *column);

#endif
