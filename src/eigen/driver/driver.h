/* The owners' part of an eigenproblem. It stops after the eigenvalues, so that all ranks can settle
 * which vectors they want. */
#ifndef HOIST_EIGEN_DRIVER_DRIVER_H
#define HOIST_EIGEN_DRIVER_DRIVER_H

#include "eigen/driver/plan.h"

enum eigen_stage {
    STAGE_FACTOR,
    STAGE_PENCIL,
    STAGE_BAND,
    STAGE_CHASE,
    STAGE_VALUES,
    STAGE_VECTORS,
    STAGE_CHASE_BACK,
    STAGE_BAND_BACK,
    STAGE_PENCIL_BACK,
    EIGEN_STAGES
};

/* Fill in the problem and the request, and leave the rest zero. */
struct eigensolver {
    struct eigenproblem problem;
    const hoist_eigen_request *request;

    struct eigen_plan plan;
    bool opened;
    bool tight; /* memory is so short that the pool must keep nothing between stages */
    struct hermitian_workspace matrix;
    struct scope scope;
    struct sweep_layout layout;
    void *tau, *kept; /* of the band reduction's reflectors; this owner's share of the chase's */
    struct merge_tree tree;
    int64_t *positions; /* of the ascending values, in the tree or in the vendor's matrix */

    int64_t info;
    double seconds[EIGEN_STAGES];
    double work[EIGEN_STAGES], done, started; /* for progress and times */
};

/* Collective on the owners, for an order above 0. `values` gets all n, unless there is a fault or
 * B is not positive definite. */
void eigensolver_find_values(struct eigensolver *s, double *values);

/* Writes the vectors with these numbers to the first columns of Z. */
void eigensolver_find_vectors(struct eigensolver *s, const int64_t *numbers, int64_t count);

void eigensolver_close(struct eigensolver *s);

#endif
