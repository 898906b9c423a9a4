/* The left singular vectors. */
#ifndef HOIST_SVD_LEFT_VECTORS_H
#define HOIST_SVD_LEFT_VECTORS_H

#include "svd/job.h"

/* Writes the first columns of U to op(target), given the job's B, which is overwritten. */
void find_left_vectors(struct svd_job *job, hoist_transpose op, hoist_dense *target);

#endif
