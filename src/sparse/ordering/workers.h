/* Threads that live for one call and run its jobs, and the memory that they use. */
#ifndef HOIST_SPARSE_ORDERING_WORKERS_H
#define HOIST_SPARSE_ORDERING_WORKERS_H

#include "core/fault.h"
#include "dist/team/cores.h"

#include <stddef.h>
#include <stdint.h>

struct workers;
struct worker;

/* The tasks run(worker, argument, i) for i below `count`, which is at least 1. */
struct job {
    void (*run)(struct worker *worker, void *argument, int32_t index);
    void *argument;
    int32_t count;
    /* The queue's. */
    int32_t started;
    struct job *next;
};

/* Starts up to threads - 1 threads on `allowed`. Each worker has `marks` marks. Returns NULL after
 * a fault. */
struct workers *workers_start(int threads, const cpu_set_t *allowed, int64_t marks,
                              struct fault *fault);
/* Joins the threads, and frees all memory that the workers hold. */
void workers_stop(struct workers *workers);

/* Runs a job and all jobs that its tasks submit, first in, first out. The caller works too.
 * Returns false, with the fault set, if a task has ever lacked memory. */
bool workers_run(struct workers *workers, struct job job);

/* The job must last until its last task has started. */
void worker_submit(struct worker *worker, struct job *job);

/* The functions below never return NULL: a lack of memory ends the task, and no other starts. */

/* Memory that lasts until the task ends, or until a rewind to an earlier worker_scratch_used. */
void *worker_scratch(struct worker *worker, int64_t count, size_t size);
void *worker_zeros(struct worker *worker, int64_t count, size_t size);
size_t worker_scratch_used(const struct worker *worker);
void worker_rewind(struct worker *worker, size_t used);

/* Memory for any task, until worker_free or workers_stop. worker_free takes NULL too. */
void *worker_allocate(struct worker *worker, int64_t count, size_t size);
void worker_free(struct worker *worker, void *memory);

/* The worker's own marks. They are all 0, and who sets some must clear them again. */
int32_t *worker_marks(struct worker *worker);

#endif
