/* A whole eigenproblem in one call of cuSOLVER or LAPACK, on a single owner. */
#ifndef HOIST_EIGEN_DRIVER_VENDOR_H
#define HOIST_EIGEN_DRIVER_VENDOR_H

#include "dense/workspace/workspace.h"

/* What the vendor's routine needs beside A. */
struct vendor_buffers {
    struct factor_space factor;
    void *copy;   /* of A */
    void *probes; /* a few vectors, for the test of orthogonality */
};

struct vendor_buffers reserve_vendor_buffers(struct workspace_plan *plan,
                                             const struct dense_workspace *ws,
                                             enum factorization kind);

/* Gives the ascending values, and the positions of their vectors in the work matrix. Returns false,
 * with that matrix as it was, unless the problem was solved. */
bool solve_by_vendor(struct dense_workspace *ws, enum factorization kind, double *values,
                     int64_t *positions);

#endif
