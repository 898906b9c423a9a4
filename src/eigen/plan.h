/* Which path an eigenproblem takes, and the device memory that it needs. */
#ifndef HOIST_EIGEN_PLAN_H
#define HOIST_EIGEN_PLAN_H

#include "eigen/band.h"
#include "eigen/tridiagonal.h"
#include "eigen/vendor.h"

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

/* What the workspaces for A and for Z must offer. */
#define MATRIX_NEEDS                                                                               \
    (NEED_ONE_WINDOW | NEED_ALIGNED | NEED_LEAN | NEED_QR | NEED_REFLECTORS | NEED_ROW_PANELS |    \
     NEED_SQUARE)
unsigned vector_needs(const struct eigenproblem *problem, bool two_stage);

static inline enum factorization vendor_kind(const struct eigenproblem *problem)
{
    return tiles_columns(&problem->z) > 0 ? FACTOR_EIGENVECTORS : FACTOR_EIGENVALUES;
}

/* What the way back needs beside Z's workspace. */
struct back_space {
    int64_t *list;
    struct vector_space vectors;
    struct sweep_space sweeps;
};

struct back_space reserve_back_space(struct workspace_plan *plan, const struct dense_workspace *ws,
                                     bool two_stage, int64_t vectors);

/* These are collective on the owners. The plan is the faster path if that fits, else the leaner. */
struct eigen_plan plan_eigenproblem(const struct eigenproblem *problem, int64_t available);

/* The least that any owner has free. With `trim`, pools first give up what they do not use. */
int64_t owners_available(struct owners *owners, bool trim);

/* Sets the fault, naming the number of GPUs that would do. */
void refuse_problem(const struct eigenproblem *problem, struct eigen_plan plan, int64_t available);

/* The least bytes on each owner. With `check`, sets the fault in the same way if they are not free.
 */
int64_t plan_shape(const hoist_context *context, const hoist_eigen_shape *shape, bool check);

#endif
