/* The right singular vectors, from the job's V. */
#ifndef HOIST_SVD_RIGHT_VECTORS_H
#define HOIST_SVD_RIGHT_VECTORS_H

#include "svd/job.h"

/* Makes V orthonormal to rounding again, if much of it has been through several stages. */
void refine_right_vectors(struct svd_job *job);

/* Writes the first `count` columns of V to op(target). */
void deliver_right_vectors(struct svd_job *job, hoist_transpose op, hoist_dense *target,
                           int64_t count);

#endif
