/* The operator of shift-and-invert, and the count of eigenvalues that its factor gives. All calls
 * are collective. */
#ifndef HOIST_SPARSE_MODES_SHIFT_H
#define HOIST_SPARSE_MODES_SHIFT_H

#include "sparse/modes/band.h"
#include "sparse/modes/pencil.h"

/* Op = unit (A - shift B)^-1 B. Its eigenvalues are theta = unit / (lambda - shift), and `unit`
 * keeps them near 1. */
struct shift_invert {
    struct pencil *pencil;
    double shift, unit;
    /* Up to a constant, the eigenvalues below the shift. That is 0 if B is definite. */
    int64_t count;
    int64_t common_nullity; /* of A and B together, or -1 until it matters */
    /* Vectors are kept orthogonal to the constraints C. With K = A - shift B: */
    struct columns constraints, solved; /* C and K^-1 C */
    struct columns work;
    coefficient *inverse, *small[2]; /* (C^H K^-1 C)^-1, and work space */
    double *balance;
    struct band band;
};

/* For blocks of up to `block` columns. The owners must agree before it is used. */
struct shift_invert shift_invert_create(struct pencil *pencil, struct columns constraints,
                                        int64_t block, struct scope *scope);

/* Factors at `shift`. While the matrix is singular to working precision there, it tries up to
 * `retries` other shifts, at shift + step and then ever farther. False if all fail, or after a
 * fault. */
bool shift_invert_move(struct shift_invert *op, double shift, double step, int retries);

/* Y = Op X, for different arrays. False if that is not finite, or after a fault. */
bool shift_invert_apply(struct shift_invert *op, struct columns y, struct columns x);

#endif
