/* Operators distributed by rows: sparse matrices, or callbacks that apply one.
 *
 * Each rank holds a run of consecutive rows, possibly none, and the runs follow rank order. A
 * vector is distributed like the rows. Messages count rows and columns from `index_base`. */
#ifndef HOIST_MATRIX_H
#define HOIST_MATRIX_H

#include <hoist/context.h>

typedef struct hoist_matrix hoist_matrix;

/* One rank's rows in compressed sparse row form. Columns may come in any order; repeated ones are
 * added. With b = index_base, a stored column c stands for the global column c + column_offset or,
 * when there is a map, for column_map[c - b]. */
typedef struct hoist_csr {
    size_t size;
    hoist_memory memory;    /* where all four arrays live */
    int index_bytes;        /* 4 or 8: the width of row_starts, columns and column_map */
    int index_base;         /* 0 or 1 */
    int64_t rows;           /* on this rank */
    int64_t entries;        /* on this rank */
    const void *row_starts; /* rows + 1 positions, from b to entries + b; unread if rows is 0 */
    const void *columns;
    const void *values;
    int64_t column_offset;
    const void *column_map;
    int64_t column_map_length;
    /* Optional: more entries of the same rows, for codes that keep the couplings to other ranks
     * apart. Its own `plus` must be NULL. */
    const struct hoist_csr *plus;
} hoist_csr;

/* Copies a matrix to the devices. Its order is the sum of the ranks' rows. Collective. A malformed
 * row gives HOIST_ERROR_ARGUMENT and a NaN or infinity HOIST_ERROR_NOT_FINITE, each naming the
 * row. On failure *matrix is NULL. */
HOIST_API hoist_status hoist_matrix_create(hoist_context *context, hoist_type type,
                                           const hoist_csr *csr, hoist_matrix **matrix);

/* The same for a matrix with any number of columns. They are distributed in runs like the rows,
 * and this rank holds `local_columns` of them: that is the length of its part of x in A x. Unless
 * it equals csr->rows on every rank, calls that need a square matrix give HOIST_ERROR_ARGUMENT. */
HOIST_API hoist_status hoist_matrix_create_rectangular(hoist_context *context, hoist_type type,
                                                       const hoist_csr *csr, int64_t local_columns,
                                                       hoist_matrix **matrix);

/* Takes new values for the pattern that the matrix was created with, and moves nothing else: only
 * `memory`, `entries`, `values` and `plus` are read. Collective. On failure the old values stay. */
HOIST_API hoist_status hoist_matrix_set_values(hoist_matrix *matrix, const hoist_csr *csr);

/* Computes y from x, both this rank's part of a vector in host memory, and returns 0 on success. It
 * is called on every rank at once, on the thread that called Hoist, so it may communicate and may
 * call Hoist on other objects. */
typedef int (*hoist_apply_function)(void *user, hoist_transpose op, const void *x, void *y);

/* Makes an operator that is applied by calling back. Collective. */
HOIST_API hoist_status hoist_matrix_create_callback(hoist_context *context, hoist_type type,
                                                    int64_t rows, hoist_apply_function apply,
                                                    void *user, hoist_matrix **matrix);

/* Says that each run of `block_size` rows belongs to one mesh node, for multigrid. It must divide
 * every rank's rows. Collective. */
HOIST_API hoist_status hoist_matrix_set_block_size(hoist_matrix *matrix, int block_size);

/* Gives multigrid the positions of the mesh nodes. `points`, in host memory, has one point of
 * `dimensions` numbers, 1 to 3, for each run of `rows_per_point` of this rank's rows. They are
 * copied; dimensions = 0 removes them. Without a near-null space, a matrix with at least as many
 * rows a node as dimensions gets their rigid-body modes. Collective. */
HOIST_API hoist_status hoist_matrix_set_coordinates(hoist_matrix *matrix, int dimensions,
                                                    int rows_per_point, const double *points);

/* Says which field each of this rank's rows is in, counted from 0, such as velocity or pressure.
 * That helps to find a saddle point's constraints where the entries do not show them. A negative
 * number declares its row a constraint, whose entries in the constraints' columns only stand in for
 * the Schur complement, as a pressure mass matrix does. `fields`, in host memory, is copied; NULL
 * puts all of this rank's rows in field 0. Collective. */
HOIST_API hoist_status hoist_matrix_set_fields(hoist_matrix *matrix, const int *fields);

typedef enum hoist_space {
    HOIST_NULL_SPACE,           /* A v = 0: kept out of solutions */
    HOIST_TRANSPOSE_NULL_SPACE, /* the same for the transpose: kept out of right-hand sides */
    HOIST_NEAR_NULL_SPACE       /* A v is small, as for rigid-body modes: guides multigrid */
} hoist_space;

/* Replaces a space by the span of `count` vectors and, if `constant` is nonzero, of the constant
 * vector; with neither, the space is removed. vectors[i] points to this rank's part of vector i, in
 * `memory`. The vectors need not be orthonormal; dependent ones are dropped. Multigrid ignores a
 * space of more than 64. Collective. */
HOIST_API hoist_status hoist_matrix_set_space(hoist_matrix *matrix, hoist_space space, int constant,
                                              int count, hoist_memory memory,
                                              const void *const *vectors);

typedef enum hoist_gradient_flag {
    /* The numbers belong to this rank's edges: each one's end less its start. A periodic mesh needs
       this. */
    HOIST_EDGE_VECTORS = 1,
    HOIST_ZERO_MASS = 2 /* there is no mass term, so gradients are left alone without a test */
} hoist_gradient_flag;

/* Says that the matrix is curl curl plus a mass term on lowest-order edge elements, which gets it
 * an auxiliary-space preconditioner. `gradient` has the matrix's type and rows, and a column for
 * each vertex: -1 where an edge begins and +1 where it ends. `coordinates`, in host memory, holds
 * `dimensions` numbers for each of this rank's columns in turn. With 0 dimensions only gradients
 * are corrected, and iteration counts grow with the mesh. `flags` is a sum of the above, or 0. All
 * is copied, and lasts through new values; a NULL gradient removes it. Collective. On failure what
 * was set before stays. */
HOIST_API hoist_status hoist_matrix_set_gradient(hoist_matrix *matrix, hoist_matrix *gradient,
                                                 int dimensions, const double *coordinates,
                                                 int flags);

/* The same for edge elements of any order. In place of coordinates it takes the interpolation of
 * nodal vector fields to the edge space: `count` is `dimensions` for a matrix for each component,
 * or 1 for one whose columns hold each node's components in turn. A NULL gradient says that the
 * mass term is zero. Collective. */
HOIST_API hoist_status hoist_matrix_set_interpolations(hoist_matrix *matrix, hoist_matrix *gradient,
                                                       int dimensions, int count,
                                                       hoist_matrix *const *interpolations);

/* y = A x, or the same with the transpose. x is distributed like the columns and y like the rows,
 * or the other way round. Both live in `memory`. Collective. */
HOIST_API hoist_status hoist_matrix_multiply(hoist_matrix *matrix, hoist_transpose op,
                                             hoist_memory memory, const void *x, void *y);

/* Gives up the handle; solvers that use the matrix keep it alive. Collective. NULL is allowed. */
HOIST_API hoist_status hoist_matrix_destroy(hoist_matrix *matrix);

#endif
