/* Which path an eigenproblem takes, and the device memory that it needs. */
#ifndef HOIST_EIGEN_DRIVER_PLAN_H
#define HOIST_EIGEN_DRIVER_PLAN_H

#include "eigen/driver/vendor.h"
#include "eigen/reduction/band.h"
#include "eigen/reduction/chase.h"
#include "eigen/tridiagonal/tridiagonal.h"

#include <hoist/eigen.h>

/* Positions in the tree have 32 bits. */
#define LARGEST_EIGENPROBLEM ((int64_t)1 << 22)

struct eigenproblem {
    struct operands *operands;
    struct tiles a, b, z; /* B in its lower form, and the columns of Z that may be written */
    bool generalized;
};

struct eigen_plan {
    bool two_stage;
    int64_t bytes; /* on each owner, beside the operands */
};

/* The workspace for Z, in whole columns. Set the first two fields before it is opened. */
struct vector_workspace {
    bool two_stage, generalized;
    struct dense_workspace ws;
    struct reflector_buffers reflectors; /* for the band reduction's Q */
    void *square;                        /* for the product with B's factor */
};

struct dense_routine vector_routine(const struct operands *operands, struct vector_workspace *v);

static inline enum factorization vendor_kind(const struct eigenproblem *problem)
{
    return tiles_columns(&problem->z) > 0 ? FACTOR_EIGENVECTORS : FACTOR_EIGENVALUES;
}

/* What the back-transformation needs beside Z's workspace. */
struct back_transform_buffers {
    int64_t *list; /* where each of this owner's vectors comes from */
    struct vector_buffers vectors;
    struct sweep_buffers sweeps;
};

struct back_transform_buffers reserve_back_transform_buffers(struct workspace_plan *plan,
                                                             const struct dense_workspace *ws,
                                                             bool two_stage, int64_t vectors);

/* These are collective on the owners. The plan is the faster path if that fits, else the smaller.
 */
struct eigen_plan plan_eigenproblem(const struct eigenproblem *problem, int64_t available);

/* The least that any owner has free. With `trim`, pools first give up what they do not use. */
int64_t owners_available(struct owners *owners, bool trim);

/* Sets the fault, naming the number of GPUs that would do. */
void refuse_problem(const struct eigenproblem *problem, struct eigen_plan plan, int64_t available);

/* The least bytes on each owner. With `check`, sets the fault in the same way if they are not free.
 */
int64_t plan_shape(const hoist_context *context, const hoist_eigen_shape *shape, bool check);

#endif
