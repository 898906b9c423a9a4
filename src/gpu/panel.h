/* The part of the device contract that factors the inner panels of a recursive LU or QR. */
#ifndef HOIST_GPU_PANEL_H
#define HOIST_GPU_PANEL_H

#include "gpu/blas.h"

/* These widths are sizes of arrays in the kernels. */
enum { REAL_LU_WIDTH = 128, COMPLEX_LU_WIDTH = 64, HOUSEHOLDER_WIDTH = 32, GRAM_WIDTH = 64 };

static inline int64_t inner_panel_width(hoist_type type, enum factorization kind)
{
    if (kind == FACTOR_QR)
        return HOUSEHOLDER_WIDTH;
    return scalar_is_complex(type) ? COMPLEX_LU_WIDTH : REAL_LU_WIDTH;
}

/* The Householder QR of a tall block A = [A1; A2] of up to GRAM_WIDTH columns follows from its top
 * square A1 and from G = A^H A (Cholesky QR with Householder reconstruction):
 *
 *     G = R^H R,   A1 - R = V1 U,   V2 = A2 U^-1,   tau_j = -u_jj / r_jj,
 *
 * where r_jj takes the sign that LAPACK gives it. This replaces A1 by V1 and R, and G by U.
 *
 * The error grows with the square of A's condition, so the step is refused, unless with A's columns
 * scaled to length one |R^-1|_F^2 <= GRAM_GROWTH times the width. It is also refused if a g_jj
 * is out of range, or if under `least_tail` of a column's square lies below the diagonal, where
 * LAPACK's reflector may be the identity. Then A1 stays, U = I and tau = 0. */
struct gram_step {
    void *top, *gram, *tau;
    int32_t
        *accepted;   /* the panel's columns so far; once a step is refused, so are all later ones */
    int64_t leading; /* of the top; G is packed */
    int first, width; /* the step's columns of the panel */
    double least_square, most_square, least_tail;
};

enum { GRAM_GROWTH = 6 };

/* A panel has no more columns than rows. Its inner panels come in order, with the same space. */
struct gpu_panel_factorization {
    int64_t (*most_rows)(struct gpu_queue *queue, hoist_type type, enum factorization kind);
    /* Factors up to inner_panel_width columns from the diagonal entry `first` on, and writes their
     * pivots or tau. LU swaps whole rows of the panel, and keeps the first zero pivot in info. */
    void (*factor)(struct gpu_queue *queue, hoist_type type, enum factorization kind,
                   struct block a, int64_t first, struct factor_space space);
    void (*reflect_from_gram)(struct gpu_queue *queue, hoist_type type, struct gram_step step);
    int64_t workspace_bytes;
};

#endif
