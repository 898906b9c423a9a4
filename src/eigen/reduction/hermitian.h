/* The workspace that holds A, whole and with both triangles, from the first stage to the last. All
 * of these are collective on the owners. */
#ifndef HOIST_EIGEN_REDUCTION_HERMITIAN_H
#define HOIST_EIGEN_REDUCTION_HERMITIAN_H

#include "dense/factor/qr.h"

/* The band reduction's panels are no wider. */
enum { WIDEST_BAND_PANEL = 64 };

struct hermitian_workspace {
    struct dense_workspace ws;
    struct qr_buffers qr; /* for the band reduction's panels */
    void *square;         /* for updates of a triangle, and triangular products */
    void *diagonal;       /* a second square, for the reduction of a pencil */
};

/* What to open or count h->ws with. */
struct dense_routine hermitian_routine(const struct operands *operands, const struct tiles *a,
                                       struct hermitian_workspace *h);

/* Replaces one triangle of a square part of the work matrix by the adjoint of the other. The
 * diagonal is made real, or else conjugated. */
void mirror(struct dense_workspace *ws, const struct tiles *a, bool from_upper, bool real_diagonal);

/* Divides the work matrix by the power of two that brings this, its largest entry, near 1, and
 * returns the exponent. */
int normalize(struct dense_workspace *ws, double largest);

#endif
