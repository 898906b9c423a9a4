/* The singular values and the V that makes the columns of A V orthogonal. */
#ifndef HOIST_SVD_STAGES_H
#define HOIST_SVD_STAGES_H

#include "svd/job.h"

/* Sets the job's values, B and V, given B = A. */
void find_singular_values(struct svd_job *job);

#endif
