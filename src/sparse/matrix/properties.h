/* The properties of a square matrix from which solvers and their parameters are chosen. */
#ifndef HOIST_SPARSE_MATRIX_PROPERTIES_H
#define HOIST_SPARSE_MATRIX_PROPERTIES_H

#include "sparse/matrix/matrix.h"

/* Rows are uneven if the largest is 2^UNEVEN_SPREAD times the smallest. */
enum { UNEVEN_SPREAD = 6 };

/* The same on all owners, except for the two rows. */
struct matrix_properties {
    bool hermitian;
    int sign;           /* +1 or -1 if it is Hermitian and the diagonal has one sign; else 0 */
    bool zero_row_sums; /* every row sums to zero, so the constant is a null vector */
    bool dominant;      /* most rows are diagonally dominant */
    bool narrow_band;   /* no entry is far from the diagonal, and it is not block diagonal */
    /* Signs of a stabilized saddle point, each in a good share of the rows: */
    int prevailing_sign; /* the diagonal's more frequent sign if it has both; else 0 */
    bool small_diagonals, skew_couplings;
    bool zero_diagonal;   /* some diagonal entry is zero */
    bool all_dominant;    /* every row is */
    bool nearly_dominant; /* in most rows the rest is under 1.8 times the diagonal */
    bool symmetric;       /* A = A^T, which differs from `hermitian` only for complex entries */
    bool balanced;        /* a quarter of the rows sum to almost zero, as a Laplacian's do */
    bool diagonal_rows;   /* some row holds only its diagonal */
    bool convective;      /* most rows lean on one side, as in a flow */
    bool transported;     /* most rows lean on it almost wholly */
    bool nonempty_zero_diagonal;         /* one is zero in a row that is not empty */
    int64_t zero_row, nonempty_zero_row; /* this owner's first such rows, or -1 */
};

/* Collective. */
struct matrix_properties sparse_find_properties(const struct sparse_matrix *m);

#endif
