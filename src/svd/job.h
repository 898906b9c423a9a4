/* The state of one call of hoist_svd. It runs on every rank, as a series of collective calls on
 * block-cyclic matrices. Ranks branch only on what those return, which is the same for all. */
#ifndef HOIST_SVD_JOB_H
#define HOIST_SVD_JOB_H

#include "dense/api/call.h"

/* A wide matrix is decomposed as its adjoint, so here m >= n. */
struct svd_job {
    hoist_context *context;
    hoist_type type;
    int64_t m, n;
    bool wants_left, wants_right;
    hoist_status status; /* after the first failure, steps do nothing */

    /* B is A at first. If any vectors are wanted it becomes A V, with each column times some power
     * of two. V is NULL unless the right vectors are wanted. */
    hoist_dense *b, *v;
    double *values, *eigenvalues; /* the second is workspace */
    int stages;
    int64_t repeated_columns; /* the sum of the orders of all stages but the first */

    double progress[2]; /* the shares of the call at which the present step begins and ends */
};

/* Makes a call that returns a status, unless an earlier one has failed. */
#define STEP(job, call) ((job)->status = (job)->status == HOIST_OK ? (call) : (job)->status)

/* These give NULL after a failure. */
static inline hoist_dense *svd_matrix(struct svd_job *job, int64_t rows, int64_t columns)
{
    const hoist_dense_shape shape = {.size = sizeof shape, .rows = rows, .columns = columns};
    hoist_dense *matrix = NULL;
    STEP(job, hoist_dense_create(job->context, job->type, &shape, &matrix));
    return matrix;
}

static inline hoist_dense *svd_view(struct svd_job *job, hoist_dense *matrix, hoist_range range)
{
    hoist_dense *view = NULL;
    STEP(job, hoist_dense_view(matrix, range, &view));
    return view;
}

/* Has the next step's reports of progress cover this share of what is left. */
static inline void svd_begin_step(struct svd_job *job, double share)
{
    job->progress[0] = job->progress[1];
    job->progress[1] += share * (1 - job->progress[0]);
}

#endif
