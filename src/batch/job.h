/* A batched call whose arguments have been checked, and the two ways to run it. As in the public
 * API, a member is one problem of a batch. */
#ifndef HOIST_BATCH_JOB_H
#define HOIST_BATCH_JOB_H

#include "batch/queue.h"
#include "gpu/kernels/batch/batch.h"

struct batch_job {
    hoist_type type;
    struct batch_args args;
    bool written[BATCH_OPERANDS];
    int64_t list_length, list_entry_bytes;
    bool list_written;
};

/* For arrays that the device can reach. */
void launch_job(hoist_queue *queue, const struct batch_job *job);

/* For arrays in host memory. The job has ended when this returns. */
void pipeline_job(hoist_queue *queue, const struct batch_job *job);

#endif
