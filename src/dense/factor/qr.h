/* A = Q R by Householder reflectors, as ScaLAPACK's p?geqrf. Collective on the owners. */
#ifndef HOIST_DENSE_FACTOR_QR_H
#define HOIST_DENSE_FACTOR_QR_H

#include "dense/factor/apply_q.h"

/* The whole routine. All owners get tau, in host memory. Returns the position of the first zero on
 * R's diagonal, counted from 1, or 0. Given `left_exponent`, R stays divided by 2 to that. */
int64_t dense_qr(const struct operands *operands, struct tiles a, void *tau, int *left_exponent);

/* What a routine needs to factor panels and to apply their reflectors, beside row panels. */
struct qr_buffers {
    struct reflector_buffers reflectors;
    void *stacks; /* the arrays of tall-skinny QR, or a gathered panel */
};

/* For panels of up to `width` columns. */
struct qr_buffers reserve_qr(struct workspace_plan *plan, struct dense_workspace *ws,
                             int64_t width);

/* Factors a panel on the panel queue, and gives all owners its tau. Its top square must lie in one
 * block. A zero on R's diagonal is marked in ws->word, counting from `first`. */
void factor_qr_panel(struct dense_workspace *ws, const struct qr_buffers *buffers,
                     const struct tiles *panel, int64_t first, void *tau);

#endif
