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

static inline bool sizes_vary(const struct batch_args *a)
{
    bool vary = false;
    for (int operand = 0; operand < a->operands; operand++)
        vary |= a->arrays[operand].rows || a->arrays[operand].columns;
    return vary;
}

/* For arrays that the device can reach. The first takes any routine. */
void launch_job(hoist_queue *queue, const struct batch_job *job);
void launch_products(hoist_queue *queue, const struct batch_job *job);

/* For arrays in host memory. The job has ended when this returns. */
void pipeline_job(hoist_queue *queue, const struct batch_job *job);

#endif
